"""Inputs that are hard for ranks, trees, neighbours and determinants."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from cases import blobs
from catalogue_checks import assert_all_scores, expected_of_points
from hard_inputs import D, X, y
from scipy.spatial.distance import pdist

import gpu_clustereval as ce
from gpu_clustereval.backends.cpu.backend import NumpyBackend
from gpu_clustereval.indices.internal import ranks, record
from gpu_clustereval.statistics.distance_ranks import value_walk
from gpu_clustereval.statistics.distance_ranks.concordance import Concordance

RANKS = [index.name for index in ranks.INDICES]
SCATTER = ["det_ratio", "log_det_ratio", "ksq_detw", "trace_wib", "scott_symons"]
Q = np.array([[1.0, 0], [0, 1], [-1, 0], [0, -1]])


def dbcv(points, labels=y, **keywords):
    return ce.evaluate(points, labels, indices="dbcv", **keywords)["dbcv"]


@pytest.mark.parametrize(
    ("points", "labels"),
    [
        pytest.param(X + 1.7e9, y, id="timestamps"),
        pytest.param(X * 1e-3 + 1e6 * (y > 0)[:, None], y, id="far-apart"),
        pytest.param(np.c_[X, X[::-1, 0]] * 1e-3 + 1e7 * y[:, None], y, id="far-apart-on-a-line"),
        pytest.param(np.round(X * 10).astype("i8") + 2**60, y, id="large-integers"),
        pytest.param(np.r_[Q, 5 * Q], np.arange(8) // 4, id="one-centroid"),
        pytest.param(np.r_[Q, 5 * Q, Q + 100] * 0.1, np.arange(12) // 4, id="two-share-a-centroid"),
        pytest.param(np.c_[y, y] * 0.1 + 0.1, y, id="perfect"),
        pytest.param(np.full((60, 2), 0.1), y, id="identical"),
        pytest.param(np.eye(30), np.arange(30) % 3, id="equidistant"),
        pytest.param(
            np.eye(60) + np.random.default_rng(0).random((60, 60)) * 1e-4, y, id="nearly-equidistant"
        ),
        pytest.param(np.r_[X[:30], X[:30]], y, id="duplicates"),
        pytest.param(np.c_[[0, 1, 2, 4, 6, 8, 9, 10, 12, 13, 15, 18]], np.arange(12) // 4, id="on-a-line"),
        pytest.param(X[:3], [0, 0, 1], id="three-rows"),
    ],
)
def test_hard_geometry(points, labels, backend):
    result = ce.evaluate(points, labels, metric="euclidean", indices="all")
    exact = points - points.min() if points.dtype.kind == "i" else points
    assert_all_scores(result, expected_of_points(exact, labels))


@pytest.mark.parametrize("others", [[], ["davies_bouldin"], ["calinski_harabasz"]])
def test_a_row_on_two_centroids_whatever_else_is_asked(others, backend):
    points, labels = np.c_[[0.1, 0.2, -0.1, -0.2, 0, 1, -1, 0]], [0] * 5 + [1] * 3
    result = ce.evaluate(points, labels, indices=[*others, "simplified_silhouette", "wemmert_gancarski"])
    assert result["simplified_silhouette"] == 0
    assert "on another" in result.undefined["wemmert_gancarski"]


@pytest.mark.parametrize("scale", [1e170, 1e-170])
def test_a_function_may_give_distances_of_any_size(scale):
    result = ce.evaluate(
        X, y, metric=lambda first, second: scale * np.abs(first - second).sum(), indices="all"
    )
    plain = ce.evaluate(X, y, metric="cityblock", indices=["r_squared", "point_biserial", "dbcv", "energy"])
    assert list(result.undefined) == ["wcnn"]
    assert [result[name] for name in plain] == pytest.approx(
        np.multiply(list(plain.values()), [1, 1, 1, scale]), rel=1e-9, abs=0
    )


@pytest.mark.parametrize("room", [4, 50, 700])
@pytest.mark.parametrize("kind", ["continuous", "integer", "one-cluster-dominates"])
def test_ranks_in_many_passes(kind, room, monkeypatch):
    monkeypatch.setattr(NumpyBackend, "max_held_values", room)
    points, labels = blobs([3, 2, 40] if kind.startswith("one") else [15, 12, 10], separation=1)
    points = np.round(points) if kind == "integer" else points
    assert_all_scores(ce.evaluate(points, labels, indices=RANKS), expected_of_points(points, labels))


@pytest.mark.parametrize("margin", [1e-3, 3.5])
@pytest.mark.parametrize("rounded", [False, True])
def test_c_index_does_not_depend_on_its_sample(margin, rounded, monkeypatch):
    monkeypatch.setattr(value_walk, "FIRST_MARGIN", margin)
    points, labels = blobs([90, 70, 60], separation=1)
    points = np.round(points) if rounded else points
    assert_all_scores(
        ce.evaluate(points, labels, indices="c_index"), expected_of_points(points, labels), 1e-13
    )


def test_counts_past_32_bits_equal_those_of_a_full_sort():
    points, labels = blobs([900, 700, 500], separation=0.5)
    distances, together = pdist(np.round(points * 4)), pdist(labels[:, None]) == 0
    within, between = np.sort(distances[together]), np.sort(distances[~together])
    plus, minus = int(np.searchsorted(within, between).sum()), int(np.searchsorted(between, within).sum())
    assert minus > 2**32
    assert ce.evaluate(np.round(points * 4), labels, indices="gamma")["gamma"] == (plus - minus) / (
        plus + minus
    )


def test_counts_past_63_bits_keep_their_last_digit():
    counts = Concordance(2**33, 2**34, concordant=2**66 + 1, discordant=2**66 - 1)
    assert ranks.gamma(counts) == ranks.anosim_r(counts) == 2.0**-66
    assert ranks.g_plus(counts) == float(Fraction(2**66 - 1, math.comb(3 * 2**33, 2)))
    assert ranks.tau(counts) == pytest.approx(2 / (2**33.5 * 3 * 2**32.5))


def test_a_metric_that_changes_its_mind_is_an_error(monkeypatch):
    monkeypatch.setattr(NumpyBackend, "max_held_values", 20)
    calls = itertools.count(1)
    with pytest.raises(ValueError, match="different distances"):
        ce.evaluate(X[::2], y[::2], metric=lambda *_: 1 / next(calls), indices="gamma")


@pytest.mark.parametrize("name", RANKS)
def test_too_many_rows_to_rank_are_refused_at_once(name):
    rows = np.arange(3_000_000)
    with pytest.raises(ValueError, match=f"{name} is refused.*70,000 rows, not 3,000,000"):
        ce.evaluate(rows[:, None], rows % 2, indices=["silhouette", name])


def test_all_lists_the_ranks_as_undefined_past_the_limit(monkeypatch):
    monkeypatch.setattr(record, "MAX_RANKED_ROWS", 59)
    results = ce.compare(X, [y, np.r_[-1, y[1:]]], indices="all")
    assert [name for name, reason in results[0].undefined.items() if "59 rows" in reason] == RANKS
    assert not set(RANKS) & set(results[1].undefined)


def test_dbcv_does_not_move_with_row_order_scale_or_precision(backend):
    rng = np.random.default_rng(0)
    orders = [rng.permutation(60) for _ in range(50 if backend == "numpy" else 2)]
    values = [dbcv(X[order], y[order]) for order in orders] + [dbcv(X * 1e-9), dbcv(X.astype("f4"))]
    assert values == pytest.approx([0.667480] * len(values), abs=1e-6)


@pytest.mark.parametrize("width", [384, 1000])
def test_dbcv_in_many_dimensions(width, backend):
    points = np.random.default_rng(0).normal(size=(60, width)) + 4 * y[:, None]
    expected = 0.670085 if width == 384 else expected_of_points(points, y, "sqeuclidean")["dbcv"]
    assert dbcv(points, metric="euclidean" if width == 384 else "sqeuclidean") == pytest.approx(
        expected, abs=1e-6
    )


def test_dbcv_counts_noise_rows():
    assert dbcv(np.r_[X, X[:15] + 50], np.r_[y, [-1] * 15]) == pytest.approx(dbcv(X) * 0.8, rel=1e-12)


def test_dbcv_from_distances_takes_the_number_of_features():
    assert dbcv(D, metric="precomputed", metric_params={"p": 2}) == pytest.approx(dbcv(X), rel=1e-12)
    for params, message in ((None, "Give it as p"), ({"p": 0.5}, "number of features, not 0.5")):
        with pytest.raises(ValueError, match=message):
            dbcv(D, metric="precomputed", metric_params=params)


@pytest.mark.parametrize(
    "points",
    [
        pytest.param(np.c_[X, np.full(60, 0.1)], id="constant"),
        pytest.param(np.c_[X, y * 0.1], id="constant-within-clusters"),
        pytest.param(np.c_[X, X @ [0.3, 0.7]], id="follows-from-others"),
        pytest.param(np.c_[X, X @ [0.3, 0.7]].astype("f4"), id="follows-in-float32"),
        pytest.param(np.random.default_rng(0).normal(size=(60, 58)), id="too-few-rows"),
    ],
)
def test_singular_scatter_is_undefined(points, backend):
    result = ce.evaluate(points, y, indices=SCATTER)
    assert [name for name, reason in result.undefined.items() if "singular" in reason] == SCATTER


def test_ill_conditioned_scatter_keeps_its_digits(backend):
    third = X @ [0.3, 0.7] + 1e-5 * np.random.default_rng(1).normal(size=60)
    points = np.c_[X * [1e-30, 1e20], third]
    result = ce.evaluate(points, y, indices=SCATTER)
    assert not result.undefined
    assert_all_scores(result, expected_of_points(points, y))


def test_determinants_beyond_floats_leave_their_logarithms():
    points, labels = blobs([300, 300], width=200)
    result = ce.evaluate(points, labels, indices=SCATTER)
    groups = [points[labels == cluster] for cluster in (0, 1)]
    expected = sum(300 * np.linalg.slogdet(np.cov(group.T, ddof=0)).logabsdet for group in groups)
    assert result["ksq_detw"] == math.inf
    assert result["scott_symons"] == pytest.approx(expected, rel=1e-10)
    assert result["det_ratio"] == pytest.approx(1 + result["trace_wib"], rel=1e-10)  # for two clusters
