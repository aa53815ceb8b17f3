"""Numbers on which other tools go wrong: offsets, scales, dtypes and degenerate geometry."""

import math

import numpy as np
import pytest
from cases import TOLERANCES, blobs
from hard_inputs import BASE, Q, V, X, assert_scores, rng, y
from scipy.spatial.distance import cdist, pdist
from slow_reference import assert_matches, evaluate_points

import gpu_clustereval as ce

pytestmark = pytest.mark.usefixtures("backend")


@pytest.mark.parametrize("precision", [None, "float32"])
@pytest.mark.parametrize(
    "points",
    [
        pytest.param(X + 1.7e9, id="timestamps"),
        pytest.param(X * 0.01 + [5e5, 5.4e6], id="utm"),
        pytest.param(X * 1e-9, id="1e-9"),
        pytest.param(X * 1e-170, id="1e-170"),
        pytest.param(X * 1e170, id="1e170"),
        pytest.param(X * 1e307, id="1e307"),
        pytest.param(X * 1e-310, id="subnormal"),
        pytest.param((X * 1e20).astype("f4"), id="float32-1e20"),
        pytest.param((X * 1e-25).astype("f4"), id="float32-1e-25"),
        pytest.param((X * 1e-38).astype("f4"), id="float32-subnormal"),
        pytest.param(X.astype("f4"), id="float32"),
        pytest.param(X.astype(">f8"), id="big-endian"),
        pytest.param(np.round(X * 1e9).astype("i8") + 17 * 10**17, id="nanoseconds"),
    ],
)
def test_offsets_and_scales_keep_the_base_scores(points, precision):
    assert_scores(ce.evaluate(points, y, precision=precision), tolerance=1e-5, **BASE)


@pytest.mark.parametrize(
    ("points", "scores"),
    [
        (X * 1e-3 + 1e6 * (y > 0)[:, None], {"silhouette": 0.760687, "davies_bouldin": 0.331964}),
        ((X * 100).astype("f2"), {"calinski_harabasz": 359.479, "davies_bouldin": 0.457665}),
        (np.round(X * 15 + 50).astype("u1"), {"silhouette": 0.676198}),
        (np.round(X * 10).astype("i8") + 2**60, {"silhouette": 0.675464}),
        (np.round(X * 10 + 50).astype("u8") + np.uint64(2**63), {"silhouette": 0.675464}),
    ],
)
def test_known_values(points, scores):
    assert_scores(ce.evaluate(points, y), **scores)


@pytest.mark.parametrize("side", [None, 16])
@pytest.mark.parametrize("precision", TOLERANCES)
@pytest.mark.parametrize(
    "points",
    [
        pytest.param(X * 1e-3 + 1e6 * (y > 0)[:, None], id="tight-and-far"),
        pytest.param(X * 1e-3 + 1e6 * (np.arange(60) % 2)[:, None], id="each-cluster-in-two-places"),
        pytest.param(X * 10.0 ** (-8 * y[:, None]), id="nested-scales"),
        pytest.param(np.r_[X[:-1], [[1e14, 0]]], id="outlier"),
        pytest.param(np.r_[X[:40] * 1e-100, X[40:]], id="1e-100-beside-1"),
        pytest.param(np.r_[X[:-1] * 1e-9, [[3e38, 0]]].astype("f4"), id="float32-sentinel"),
        pytest.param(np.r_[X[:30], X[:30] + 1e-7], id="near-duplicates"),
        pytest.param(np.c_[X, np.full(60, 1e25)], id="huge-constant-column"),
    ],
)
def test_mixed_scales_keep_every_digit(points, precision, side, shrink_tiles):
    if side:
        shrink_tiles(side)
    assert_matches(
        ce.evaluate(points, y, precision=precision), evaluate_points(points, y), TOLERANCES[precision]
    )


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
@pytest.mark.parametrize("dtype", TOLERANCES)
def test_small_angles(metric, dtype):
    points = (V + 1e4).astype(dtype)
    result = ce.evaluate(points, y, metric=metric)
    assert_matches(result, evaluate_points(points, y, metric), TOLERANCES[dtype])
    if (metric, dtype) == ("cosine", "float32"):
        assert_scores(result, silhouette=0.514905)


def test_cosine_ignores_the_length_of_each_row():
    assert_scores(ce.evaluate(V * 1e-17, y, metric="cosine"), silhouette=0.501057)
    assert_scores(
        ce.evaluate(V * np.logspace(-300, 300, 60)[:, None], y, metric="cosine"), silhouette=0.501057
    )


def test_proportional_rows_are_at_cosine_distance_zero():
    points = np.array([[1, 3, 7], [5, 2, 1], [2, 9, 4]])[y] * np.arange(1, 61)[:, None]
    assert_scores(ce.evaluate(points, y, metric="cosine"), silhouette=1, dunn=math.inf, energy=0)


@pytest.mark.parametrize("ratio", [1e-3, 1e-7, 1e-13])
@pytest.mark.parametrize("offset", [0, 1e3])
def test_a_tiny_ssb_keeps_its_digits(ratio, offset):
    points = (
        X - np.array([X[y == cluster].mean(axis=0) for cluster in range(3)])[y] + ratio * y[:, None] + offset
    )
    result = ce.evaluate(points, y)
    assert result["r_squared"] < 1e-5
    assert_matches(result, evaluate_points(points, y))


@pytest.mark.parametrize("points", [np.r_[Q, 5 * Q], np.r_[Q, 5 * Q, Q + 100], np.r_[X[:4], X[3::-1]]])
def test_a_shared_centroid_is_infinitely_bad(points):
    assert ce.evaluate(points, np.arange(len(points)) // 4)["davies_bouldin"] == math.inf


@pytest.mark.parametrize("points", [np.c_[y, y] * 1.0, np.c_[y, y] * 0.1 + 0.1, np.c_[y, y].astype("f4") / 3])
def test_perfect_clusters(points):
    result = ce.evaluate(points, y)
    perfect = {
        "silhouette": 1,
        "davies_bouldin": 0,
        "calinski_harabasz": math.inf,
        "dunn": math.inf,
        "sse": 0,
    }
    assert {name: result[name] for name in perfect} == perfect
    assert not result.undefined


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
@pytest.mark.parametrize("value", [0, 0.1])
def test_identical_rows(metric, value):
    points = np.full((60, 2), value)
    result = ce.evaluate(points if metric == "euclidean" else pdist(points), y, metric=metric)
    zeros = {"silhouette", "silhouette_covered", "silhouette_at_medoids", "sse", "ssb", "tss", "energy"}
    assert {name for name, score in result.items() if score == 0} == zeros
    assert (
        {name for name, score in result.items() if math.isnan(score)}
        == set(result) - zeros
        == set(result.undefined)
    )
    assert "identical" in result.undefined["calinski_harabasz"]
    assert result.medoids.tolist() == [0, 20, 40]


@pytest.mark.parametrize("dtype", TOLERANCES)
def test_a_duplicate_across_clusters(dtype):
    points = X.astype(dtype)
    points[20] = points[0]
    result = ce.evaluate(points, y)
    assert result["dunn"] == 0
    assert_scores(result, silhouette=0.642005)


def test_a_singleton():
    result = ce.evaluate(X, np.r_[3, y[1:]])
    assert result.rows["silhouette"][0] == 0
    assert_scores(result, silhouette=0.343120, davies_bouldin=1.175349)


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
@pytest.mark.parametrize(
    ("labels", "reason", "r_squared"), [(y * 0, "only one cluster", 0), (np.arange(60), "of its own", 1)]
)
def test_one_cluster_or_one_for_each_row(labels, reason, r_squared, metric):
    data = X if metric == "euclidean" else pdist(X)
    result = ce.evaluate(data, labels, metric=metric)
    assert set(result) - set(result.undefined) == {"sse", "ssb", "tss", "r_squared", "energy"}
    assert all(reason in why and math.isnan(result[name]) for name, why in result.undefined.items())
    tss = X.var(axis=0).sum() * 60
    assert_scores(result, r_squared=r_squared, tss=tss, sse=tss * (1 - r_squared))
    assert np.isnan(result.rows["silhouette"]).all()
    for function in (ce.silhouette_score, ce.silhouette_samples, ce.dunn_score):
        with pytest.raises(ValueError, match=reason):
            function(data, labels, metric=metric)
    for function in (ce.calinski_harabasz_score, ce.davies_bouldin_score):
        with pytest.raises(ValueError, match=reason):
            function(X, labels)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "precomputed"])
def test_nothing_but_noise(metric):
    result = ce.evaluate(pdist(X) if metric == "precomputed" else X, np.full(60, -1), metric=metric)
    assert (result.n_clusters, result.coverage) == (0, 0)
    assert result.undefined == dict.fromkeys(result, "every row is noise")
    assert "every row is noise" in str(result)


@pytest.mark.parametrize(
    ("data", "metric"), [([[1.5, 2]], None), ([], "precomputed"), ([[0]], "precomputed")]
)
def test_a_single_row(data, metric):
    result = ce.evaluate(data, ["only"], metric=metric)
    assert (result["sse"], result["energy"], result.medoids.tolist()) == (0, 0, [0])


@pytest.mark.parametrize("dtype", TOLERANCES)
def test_a_near_tie_between_medoids_is_settled_in_float64(dtype):
    angles = np.arange(40) * (2 * np.pi / 40)
    ring = np.c_[np.cos(angles), np.sin(angles)].astype("f4")  # only its rounding parts the sums
    points, labels = np.r_[ring, ring * 3 + 20].astype(dtype), np.arange(80) // 40
    expected = evaluate_points(points, labels).clusters["medoid"]
    assert expected != [0, 40]
    assert ce.evaluate(points, labels).medoids.tolist() == expected


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock"])
def test_wide_float32_rows_of_repeated_values(metric):
    """Equal terms round the same way, so their errors add up instead of cancelling."""
    points, labels = blobs([12, 10, 8], width=3000, separation=0.5)
    points = np.where(points > 0, 0.1, 0.7).astype("f4")
    assert_matches(ce.evaluate(points, labels, metric=metric), evaluate_points(points, labels, metric), 1e-5)


@pytest.mark.parametrize(("metric", "power"), [("cityblock", 1), ("euclidean", 2)])
def test_float32_sums_keep_many_small_terms_beside_a_large_one(metric, power):
    """Every 16 features add just under half a last digit to the first feature's 1."""
    points = np.zeros((4, 4096), "f4")
    points[[1, 3], 0] = 1
    points[[1, 3], 16:] = (0.99 * 2.0**-28) ** (1 / power)
    points[2:, 1] = 1
    labels = [0, 0, 1, 1]
    assert_matches(ce.evaluate(points, labels, metric=metric), evaluate_points(points, labels, metric), 1e-5)


@pytest.mark.parametrize("side", [None, 4])
def test_a_near_tie_between_least_gaps_is_settled_in_float64(side, shrink_tiles):
    points = np.array([[1, 2e-4], [9, 0], [-1, 1e-4], [-9, 0], [0, 0], [0, 9]], "f4")
    if side:
        shrink_tiles(side)
    labels = np.array([0, 0, 1, 1, 2, 2])
    least = cdist(points, points)[labels[:, None] != labels].min()
    assert ce.evaluate(points, labels, indices="min_separation")["min_separation"] == pytest.approx(
        least, rel=1e-12
    )


def test_a_large_minkowski_power():
    points = X * 1e-3 + 1e3 * (y > 0)[:, None]
    result = ce.evaluate(points, y, metric="minkowski", metric_params={"p": 1e12})
    assert_matches(result, evaluate_points(points, y, "chebyshev"))


def test_hamming_tells_apart_what_float32_cannot():
    points = 1 + 1e-12 * rng().integers(0, 3, (60, 5))
    result = ce.evaluate(points, y, metric="hamming", precision="float32")
    assert_matches(result, evaluate_points(points, y, "hamming"), 1e-5)


def test_numpy_error_settings_do_not_matter():
    with np.errstate(all="raise"):
        assert ce.evaluate(np.c_[y, y] * 1e-300, y)["dunn"] == math.inf


def _lopsided(width, heads, tails):
    """Rows of one large feature and many small equal ones."""
    return np.column_stack([heads, np.repeat(np.c_[tails], width - 1, axis=1)]).astype("f4")


@pytest.mark.parametrize("width", [32, 40, 128, 400])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean"])
@pytest.mark.parametrize("head", [0.4750436, 0.4, 0.18])
def test_float32_products_whose_roundings_all_point_one_way(width, metric, head):
    pair = _lopsided(width, [1.0579284, head], [0.00080993795, 0.0014324917])
    points = np.r_[pair, -pair]
    for labels in ([0, 0, 1, 1], [0, 1, 1, 0]):
        assert_matches(
            ce.evaluate(points, labels, metric=metric), evaluate_points(points, labels, metric), 1e-5
        )


@pytest.mark.parametrize("width", [32, 128])
def test_float32_sums_that_round_opposite_ways(width):
    points = _lopsided(width, [0, 1, -1], np.array([0, 1.01, 0.99]) * 2.0**-24)
    result = ce.evaluate(points, [0, 0, 1], metric="cityblock")
    assert_matches(result, evaluate_points(points, [0, 0, 1], "cityblock"), 1e-5)
