"""The metrics that share the GPU's extended kernel: feature weights, digits, and undefined distances."""

import numpy as np
import pytest
import slow_reference
from cases import blobs
from hard_inputs import V, X, changed, rng, y
from scipy.spatial.distance import pdist, squareform
from slow_reference import assert_matches

import gpu_clustereval as ce


@pytest.mark.parametrize("metric", ["minkowski", "chebyshev", "correlation", "jaccard"])
def test_a_feature_of_weight_0_does_not_count(cupy, metric):
    points, labels = blobs([66, 9, 2, 1], width=19, separation=1)
    points = np.round(points) % 2 if metric == "jaccard" else points
    points[:2] *= metric != "jaccard"
    points[:, 3] *= 1e6  # it has no weight
    params = {"w": changed(rng().random(19), 3, 0)} | ({"p": 70} if metric == "minkowski" else {})
    found = ce.evaluate(points, labels, metric=metric, metric_params=params, backend="cupy")
    plain = pdist(changed(points, (slice(None), 3), 0), metric, **params)
    assert_matches(found, slow_reference.evaluate(squareform(plain), labels))


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_close_rows_far_from_the_centre_keep_their_digits(cupy, metric):
    far = X * 1e-3 + np.array([[0, 0], [1e9, 0], [3e8, 1e9]])[y]
    found = ce.evaluate(cupy.asarray(far * [2.0**600, 2.0**-600]), y, metric=metric, backend="cupy")
    assert_matches(found, slow_reference.evaluate(squareform(pdist(far, metric)), y))


@pytest.mark.parametrize("spread", [1e-2, 1e-9])
def test_close_and_opposite_places(cupy, spread):
    places = np.array([[0.7, 2.0], [-0.7, 2.0 - np.pi], [-0.7, 2.0 - np.pi]])[y] + spread * X
    for rows in (y < 2, y < 3):
        job = {"X": places[rows], "labels": y[rows], "metric": "haversine"}
        assert_matches(ce.evaluate(**job, backend="cupy"), ce.evaluate(**job, backend="numpy"))


@pytest.mark.parametrize(
    ("points", "metric", "params", "message"),
    [
        (changed(V, [4, 9], 0), "braycurtis", {}, "between rows 4 and 9 is nan"),
        (changed(changed(X, (4, 0), np.nan), (9, 1), np.nan), "nan_euclidean", {}, "rows 4 and 9 is nan"),
        (changed(V, 4, 0.1), "correlation", {"w": np.arange(8.0)}, "and 4 is nan"),
        (X, "cosine", {"w": [1, -1]}, "from 0 upwards"),
        (X, "cityblock", {"w": [1, 2, 3]}, "each of the 2 columns"),
    ],
)
def test_what_is_not_defined_is_refused(cupy, points, metric, params, message):
    with pytest.raises(ValueError, match=message):
        ce.silhouette_score(points, y, metric=metric, backend="cupy", **params)


def test_one_empty_row_is_at_no_distance_from_itself(cupy):
    points, options = changed(np.abs(V), 4, 0), {"metric": "braycurtis", "indices": "all"}
    found, wanted = (ce.evaluate(points, y, backend=name, **options) for name in ("cupy", "numpy"))
    assert found.scores == pytest.approx(wanted.scores, rel=1e-9, nan_ok=True)
