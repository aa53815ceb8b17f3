"""What a row that is labelled as noise holds does not matter."""

import numpy as np
import pandas as pd
import pytest
from hard_inputs import X, changed, y
from scipy.sparse import csr_array

import gpu_clustereval as ce

NOISE = [0, 31]
LABELS = changed(y, NOISE, -1)


def without_noise(points, **options):
    scores = ce.evaluate(np.delete(points, NOISE, axis=0), np.delete(y, NOISE), **options).scores
    return pytest.approx({name: value for name, value in scores.items() if "covered" not in name}, rel=1e-9)


def scores_of(data, **options):
    return {
        name: value for name, value in ce.evaluate(data, LABELS, **options).items() if "covered" not in name
    }


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("value", [np.nan, np.inf, 0, 1e308])
def test_dense_and_sparse_points(backend, metric, value):
    points = changed(X, NOISE, value)
    assert scores_of(points, metric=metric) == without_noise(X, metric=metric)
    assert scores_of(csr_array(points), metric=metric, backend="numpy") == without_noise(X, metric=metric)


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis", "haversine", lambda a, b: abs(a - b).sum()])
def test_metrics_that_look_at_the_data(metric):
    assert scores_of(changed(X / 50, NOISE, np.nan), metric=metric) == without_noise(X / 50, metric=metric)


@pytest.mark.parametrize(
    "blanked",
    [
        lambda points: pd.DataFrame(points).convert_dtypes(),
        lambda points: np.where(np.isnan(points), None, points).tolist(),
        lambda points: np.ma.masked_invalid(points),
    ],
)
def test_blanks_of_other_kinds(blanked):
    assert scores_of(blanked(changed(X, NOISE, np.nan))) == without_noise(X)
    with pytest.raises(ValueError, match="at row 1, column 0"):
        ce.evaluate(blanked(changed(X, [0, 1], np.nan)), LABELS)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_a_row_counts_if_any_labeling_keeps_it(form):
    with pytest.raises(ValueError, match="nan at row 31, column 0"):
        ce.compare(form(changed(X, NOISE, np.nan)), [LABELS, changed(y, 0, -1)])
    with pytest.raises(ValueError, match="Row 32 of X is all 0"):
        ce.evaluate(form(changed(X, [0, 32], 0)), LABELS, metric="cosine")


@pytest.mark.parametrize(("metric", "value"), [("euclidean", np.nan), ("cosine", 0)])
def test_the_report_and_the_estimate(metric, value, tmp_path):
    points = changed(X, NOISE, value)
    result = ce.evaluate(points, LABELS, metric=metric)
    result.save_report(tmp_path / "report.html", points)
    assert "Map of the rows" in ce.plot_projection(points, result).get_title()
    assert ce.estimate_silhouette(points, LABELS, metric=metric).value == pytest.approx(result["silhouette"])
