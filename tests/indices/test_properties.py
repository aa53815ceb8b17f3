"""Seeded cases against the slow reference, and changes that must not move a score."""

import numpy as np
import pytest
import slow_reference
from cases import TOLERANCES, TUNED_METRICS, basic_indices, blobs, uneven_case
from scipy.spatial.distance import pdist, squareform
from slow_reference import assert_matches, evaluate_points

import gpu_clustereval as ce
from gpu_clustereval.indices.catalogue import CATALOGUE, DEFAULT_NAMES

pytestmark = pytest.mark.usefixtures("backend")
SEEDS = range(4)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("metric", TUNED_METRICS)
def test_points_match_the_reference(metric, dtype, seed, shrink_tiles):
    points, labels, params = uneven_case(seed + 10 * TUNED_METRICS.index(metric), metric)
    points = points.astype(dtype)
    if seed >= 2:
        shrink_tiles(24)
    expected = evaluate_points(points, labels, metric, **params)
    indices = (
        basic_indices(metric) if dtype == "float64" else None
    )  # sums of squared distances would force float64
    result = ce.evaluate(points, labels, metric=metric, metric_params=params, indices=indices)
    assert_matches(result, expected, TOLERANCES[dtype])


@pytest.mark.parametrize("side", [None, 8, 30])
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("square", [False, True])
def test_matrices_match_the_reference(square, seed, side, shrink_tiles):
    _, labels, _ = uneven_case(seed)
    # No triangle inequality holds here.
    condensed = np.random.default_rng(seed).exponential(size=len(labels) * (len(labels) - 1) // 2)
    if side:
        shrink_tiles(side)
    result = ce.evaluate(squareform(condensed) if square else condensed, labels, metric="precomputed")
    assert_matches(result, slow_reference.evaluate(squareform(condensed), labels))


@pytest.mark.parametrize("side", [None, 10, 20])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "precomputed"])
def test_many_small_clusters(metric, side, shrink_tiles):
    points, labels = blobs([1, 2, 3, 4, 5] * 8, width=4)
    if side:
        shrink_tiles(side)
    result = ce.evaluate(pdist(points) if metric == "precomputed" else points, labels, metric=metric)
    assert_matches(result, evaluate_points(points, labels, metric.replace("precomputed", "euclidean")))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock"])
@pytest.mark.parametrize("name", DEFAULT_NAMES)
def test_an_index_alone_equals_it_among_all(name, metric, shrink_tiles):
    points, labels = blobs([70, 3, 1, 9])
    shrink_tiles(24)
    if CATALOGUE[name].needs_points and metric != "euclidean":
        with pytest.raises(ValueError, match="euclidean"):
            ce.evaluate(points, labels, metric=metric, indices=name)
        return
    result = ce.evaluate(points, labels, metric=metric, indices=name)
    assert list(result.scores) == [name]
    assert_matches(result, evaluate_points(points, labels, metric))


@pytest.mark.parametrize("seed", SEEDS)
def test_row_order(seed):
    points, labels = blobs([40, 9, 25, 1], width=5, seed=seed)
    order = np.random.default_rng(seed).permutation(len(labels))
    before, after = ce.evaluate(points, labels), ce.evaluate(points[order], labels[order])
    assert after.scores == pytest.approx(before.scores, rel=1e-11)
    np.testing.assert_allclose(after.rows["silhouette"], before.rows["silhouette"][order], atol=1e-11)
    np.testing.assert_array_equal(order[after.medoids], before.medoids)


@pytest.mark.parametrize("seed", SEEDS)
def test_relabelling(seed):
    points, labels = blobs([40, 9, 25, 1], seed=seed)
    names = np.random.default_rng(seed).permutation(["w", "x", "y", "z"])
    before, after = ce.evaluate(points, labels), ce.evaluate(points, names[labels])
    assert after.scores == pytest.approx(before.scores, rel=1e-11)
    np.testing.assert_array_equal(after.rows["runner_up"], names[before.rows["runner_up"]])
    np.testing.assert_array_equal(after.medoids, before.medoids[np.argsort(names)])


@pytest.mark.parametrize("precision", TOLERANCES)
@pytest.mark.parametrize("shift", [1e4, -1e9, 1e13])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock"])
def test_shift(metric, shift, precision):
    points, labels = blobs([40, 9, 25])
    points = np.round(points * 256) / 256  # so that the shift is exact
    result = ce.evaluate(points + shift, labels, metric=metric, precision=precision)
    assert_matches(result, evaluate_points(points, labels, metric), TOLERANCES[precision])


@pytest.mark.parametrize(
    ("dtype", "exponent"),
    [("float64", -1000), ("float64", -200), ("float64", 1010), ("float32", -100), ("float32", 120)],
)
@pytest.mark.parametrize(
    "metric", ["euclidean", "minkowski", "chebyshev", "sqeuclidean", "cosine", "correlation", "precomputed"]
)
def test_scale(metric, dtype, exponent):
    points, labels = blobs([40, 9, 25], width=4)
    data = (pdist(points) if metric == "precomputed" else points).astype(dtype)
    options = {
        "metric": metric,
        "metric_params": {"p": 5} if metric == "minkowski" else None,
        "indices": basic_indices(metric),
    }
    before, after = (
        ce.evaluate(data, labels, **options),
        ce.evaluate(np.ldexp(data, exponent), labels, **options),
    )
    power = {"sqeuclidean": 2, "cosine": 0, "correlation": 0}.get(metric, 1)
    for name, value in after.scores.items():
        with np.errstate(over="ignore"):
            wanted = np.ldexp(before[name], exponent * power * CATALOGUE[name].degree)
        assert value == pytest.approx(wanted, rel=1e-9, abs=0), name


@pytest.mark.parametrize("side", [6, 17, 64, 100])
@pytest.mark.parametrize("dtype", TOLERANCES)
def test_tile_size(dtype, side, shrink_tiles):
    points, labels = blobs([130, 64, 1, 2, 65, 7], width=6)
    points = points.astype(dtype)
    shrink_tiles(side)
    assert_matches(ce.evaluate(points, labels), evaluate_points(points, labels), TOLERANCES[dtype])


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "precomputed"])
def test_threads_change_no_bit(metric, shrink_tiles):
    points, labels = blobs([90, 30, 5, 4, 3])
    data = pdist(points) if metric == "precomputed" else points
    shrink_tiles(12)
    one, many = (ce.evaluate(data, labels, metric=metric, n_jobs=jobs, backend="numpy") for jobs in (1, 5))
    assert one.scores == many.scores
    np.testing.assert_equal((one.rows, one.clusters), (many.rows, many.clusters))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock"])
def test_ties_in_integer_data_go_to_the_first(metric, dtype, seed, shrink_tiles):
    rng = np.random.default_rng(seed)
    cells = rng.permutation([(x, y) for x in range(9) for y in range(9)])
    labels = rng.permutation(9)[cells[:, 0] // 3 * 3 + cells[:, 1] // 3]
    labels[(cells == (1, 1)).all(axis=1)] = -1  # leaves four tied medoids
    points = (cells * 7 + 1001).astype(dtype)
    if seed % 2:
        shrink_tiles(20)
    result = ce.evaluate(points, labels, metric=metric)
    assert_matches(result, evaluate_points(points, labels, metric), TOLERANCES[dtype])
