"""`use`, `dims` and `scale` mean the same in every function that takes data."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.preprocessing import StandardScaler

import gpu_clustereval as ce

RANDOM = np.random.default_rng(0)
LABELS = np.arange(90) % 3
RAW = (RANDOM.normal(size=(90, 4)) + 3 * np.eye(4)[LABELS]) * [1, 1000, 0.01, 5] + 7
SCALED = StandardScaler().fit_transform(RAW[:, :3])
KMEANS = KMeans(3, n_init=1)
CALLS = {
    "evaluate": lambda X, **k: ce.evaluate(X, LABELS, **k)["dunn"],
    "compare": lambda X, **k: ce.compare(X, [LABELS], **k)[0]["merit"],
    "estimate": lambda X, **k: ce.estimate_silhouette(X, LABELS, **k).value,
    "cluster_pairs": lambda X, **k: ce.cluster_pairs(X, LABELS, **k).to_frame()["mean_distance"].sum(),
    "permanova": lambda X, **k: ce.permanova(X, LABELS, permutations=9, **k).statistic,
    "batch_mixing": lambda X, **k: ce.batch_mixing(X, LABELS, **k)["bras"],
    "sweep": lambda X, **k: ce.sweep(X, KMEANS, {"n_clusters": [3]}, **k)["n_clusters=3"]["silhouette"],
    "null_test": lambda X, **k: ce.null_test(X, KMEANS, n_samples=1, **k).observed["davies_bouldin"],
    "null_test alone": lambda X, **k: list(ce.null_test(X, n_samples=19, **k).p_values.values()),
    "gap_statistic": lambda X, **k: ce.gap_statistic(X, KMEANS, [2, 3], n_samples=2, **k).gap.sum(),
    "stability": lambda X, **k: ce.stability(X, KMEANS, n_samples=3, **k).clusters["jaccard"].sum(),
}


@pytest.mark.parametrize("name", CALLS)
def test_they_give_the_scores_of_the_prepared_points(name):
    anndata, expected = pytest.importorskip("anndata"), pytest.approx(CALLS[name](SCALED), rel=1e-7)
    cells = anndata.AnnData(
        obs=pd.DataFrame(index=list(map(str, range(90)))), obsm={"a": RAW, "b": RAW[::-1]}
    )
    assert CALLS[name](cells, use="a", dims=3, scale=True) == expected
    assert CALLS[name](pd.DataFrame(RAW), dims=3, scale=True) == expected


def test_scaling_follows_the_weights_on_each_backend(backend):
    counts = RANDOM.integers(4, size=90)
    repeated = StandardScaler().fit_transform(RAW.repeat(counts, axis=0))
    expected = ce.silhouette_score(repeated, LABELS.repeat(counts))
    assert ce.evaluate(RAW, LABELS, scale=True, counts=counts)["silhouette"] == pytest.approx(
        expected, abs=1e-9
    )


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_gap_is_named_or_its_row_is_noise(form):
    points = RAW.copy()
    points[5, 2] = np.nan
    with pytest.raises(ValueError, match="row 5, column 2"):
        ce.evaluate(form(points), LABELS, scale=True)
    found = ce.evaluate(form(points), np.where(np.arange(90) == 5, -1, LABELS), scale=True)["silhouette"]
    rest = StandardScaler().fit_transform(np.delete(RAW, 5, axis=0))
    assert found == pytest.approx(ce.silhouette_score(rest, np.delete(LABELS, 5)), abs=1e-9)


def test_a_report_measures_what_was_scored(tmp_path):
    results = (
        ce.compare(RAW, {"three": LABELS}, dims=3, scale=True),
        ce.sweep(RAW, KMEANS, {"n_clusters": [3]}, dims=3, scale=True),
    )
    for result, plain in zip(
        results,
        (ce.compare(SCALED, {"three": LABELS}), ce.sweep(SCALED, KMEANS, {"n_clusters": [3]})),
        strict=True,
    ):
        assert not result.data_cautions
        result.save_report(tmp_path / "scaled.html", RAW)
        plain.save_report(tmp_path / "plain.html", SCALED)
        shown = [
            re.search(r"it shows [\d.]+%", (tmp_path / name).read_text("utf-8"))
            for name in ("scaled.html", "plain.html")
        ]
        assert shown[0][0] == shown[1][0]


@pytest.mark.parametrize(("metric", "message"), [("gower", "does not allow"), ("hamming", "does not allow")])
def test_other_metrics_refuse_it(metric, message):
    with pytest.raises(ValueError, match=f"scale=True .* {message}"):
        ce.evaluate(RAW, LABELS, metric=metric, scale=True)


def test_a_dask_frame_is_cut_and_swept_like_its_pandas_frame():
    dask_frames = pytest.importorskip("dask.dataframe")
    frame, labels = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3))), np.arange(80) % 3
    lazy, grid = dask_frames.from_pandas(frame, 3), {"n_clusters": [2, 3]}
    assert ce.evaluate(lazy, labels, dims=2).scores == ce.evaluate(frame, labels, dims=2).scores
    assert str(ce.sweep(lazy, KMeans(), grid)) == str(ce.sweep(frame, KMeans(), grid))
