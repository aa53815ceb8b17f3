"""Every index, as its record describes it: against the slow references, in its range, and invariant."""

import math

import numpy as np
import pytest
from cases import TOLERANCES, TUNED_METRICS, blobs, rival_labelings, uneven_case
from catalogue_checks import assert_all_scores, expected_of_points, expected_scores
from scipy.spatial.distance import pdist, squareform

import gpu_clustereval as ce
from gpu_clustereval.backends.cpu.backend import NumpyBackend
from gpu_clustereval.indices.catalogue import CATALOGUE

POINTS, LABELS = blobs([34, 28, 27], width=3, separation=2)  # every index is defined here
EXPECTED = expected_of_points(POINTS, LABELS)


def all_of(points, labels=LABELS, **keywords):
    return ce.evaluate(points, labels, indices="all", **keywords)


def test_there_are_79_and_all_are_defined_on_plain_data(backend):
    result = all_of(POINTS)
    assert len(result) == len(CATALOGUE) == 82
    assert np.isfinite(list(result.values())).all()
    assert_all_scores(result, EXPECTED)


@pytest.mark.parametrize("name", CATALOGUE)
def test_each_index_alone(name):
    assert_all_scores(ce.evaluate(POINTS, LABELS, indices=name), EXPECTED)
    if CATALOGUE[name].needs_points:
        with pytest.raises(ValueError, match="euclidean"):
            ce.evaluate(POINTS, LABELS, metric="cosine", indices=name)
    else:
        options = {"metric": "precomputed", "metric_params": {"p": 3}}
        assert_all_scores(ce.evaluate(pdist(POINTS), LABELS, indices=name, **options), EXPECTED)


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("metric", TUNED_METRICS)
def test_metrics(metric, dtype, backend):
    points, labels = blobs([30, 27, 33], width=6, seed=TUNED_METRICS.index(metric), separation=1)
    labels[:2] = -1
    points = (np.round(points) % 2 if metric in ("hamming", "jaccard") else points).astype(dtype)
    params = {"p": 3} if metric == "minkowski" else {}
    result = all_of(points, labels, metric=metric, metric_params=params)
    assert_all_scores(result, expected_of_points(points, labels, metric, **params), TOLERANCES[dtype])


@pytest.mark.parametrize("seed", [1, 2])
def test_uneven_clusters_in_many_tiles(seed, shrink_tiles):
    points, labels, _ = uneven_case(seed)
    shrink_tiles(14)
    assert_all_scores(all_of(points, labels), expected_of_points(points, labels))


@pytest.mark.parametrize("sizes", [[3, 4, 5, 6] * 4, [45, 26]])
@pytest.mark.parametrize("form", ["points", "distances"])
def test_trees_and_neighbours_in_many_tiles(sizes, form, shrink_tiles):
    points, labels = blobs(sizes, width=2, separation=1.5)
    shrink_tiles(10)
    options = {} if form == "points" else {"metric": "precomputed", "metric_params": {"p": 2}}
    result = all_of(points if form == "points" else pdist(points), labels, **options)
    assert math.isfinite(result["dbcv"])
    assert_all_scores(result, expected_of_points(points, labels))


@pytest.mark.parametrize(
    ("metric", "side"), [("euclidean", 12), ("cityblock", None), ("cosine", None), ("minkowski", None)]
)
def test_integer_data_keeps_its_ties(metric, side, shrink_tiles):
    rng = np.random.default_rng(0)
    labels = rng.permutation(np.arange(84) % 3)
    points = rng.integers(1, 4, (84, 3)) + np.eye(3, dtype=int)[labels]
    params = {"p": 3} if metric == "minkowski" else {}
    if side:
        shrink_tiles(side)
    result = all_of(points, labels, metric=metric, metric_params=params, precision="float32")
    assert_all_scores(result, expected_of_points(points, labels, metric, **params), 1e-5)


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_whitened_integer_data_keeps_its_ties(metric):
    points = np.round(POINTS).astype(int)
    distances = squareform(pdist(points, metric))
    assert_all_scores(
        all_of(points, metric=metric), expected_scores(distances, LABELS, features=3, tie=1e-12)
    )


def test_distances_without_a_triangle_inequality_and_given_medoids(backend):
    condensed = np.random.default_rng(0).exponential(size=math.comb(len(LABELS), 2))
    medoids = np.unique(LABELS, return_index=True)[1]
    result = all_of(squareform(condensed), metric="precomputed", medoids=medoids)
    assert "dbcv" not in result
    assert_all_scores(result, expected_scores(squareform(condensed), LABELS, medoids=medoids))


@pytest.mark.parametrize("side", [None, 16])
def test_many_labelings(side, shrink_tiles):
    labelings = {"true": LABELS, **rival_labelings(POINTS, 1), "one": LABELS * 0, "noise": LABELS * 0 - 1}
    if side:
        shrink_tiles(side)
    results = ce.compare(POINTS, labelings, indices="all")
    for name in list(labelings)[:-2]:
        assert_all_scores(results[name], expected_of_points(POINTS, labelings[name]))


def test_all_labelings_share_the_walks(monkeypatch):
    walks, run = [], NumpyBackend.run
    monkeypatch.setattr(NumpyBackend, "run", lambda *all: walks.append(type(all[3][0]).__name__) or run(*all))
    ce.compare(POINTS, rival_labelings(POINTS, 1), indices=[name for name in CATALOGUE if name != "dbcv"])
    # Trees are grown for each labeling by itself. The first PairKinds gathers the within pairs.
    shared = [name for name in walks if not name.startswith("_Lightest")]
    assert shared == ["ClusterSums", "MeasuredNeighbours", "RowTable", "PairKinds", "PairKinds"]


def test_threads_change_no_bit(monkeypatch):
    monkeypatch.setattr(NumpyBackend, "tile_side", 11)
    monkeypatch.setattr(NumpyBackend, "max_held_values", 300)
    assert all_of(POINTS, n_jobs=1).scores == all_of(POINTS, n_jobs=5).scores


def test_aliases_are_equal():
    result, aliases = all_of(POINTS), [index for index in CATALOGUE.values() if index.alias_of]
    assert [index.name for index in aliases] == ["xie_beni", "pearson_gamma", "gdi11"]
    assert all(result[index.name] == result[index.alias_of] for index in aliases)


@pytest.mark.parametrize("seed", range(12))
def test_scores_stay_in_their_bounds(seed):
    points, labels, _ = (
        uneven_case(seed) if seed % 3 else (*blobs([30, 40], seed=seed, separation=10**seed), {})
    )
    for each in (labels, np.random.default_rng(seed).permutation(labels)):
        for name, value in all_of(points, each).items():
            low, high = CATALOGUE[name].bounds
            assert math.isnan(value) or low <= value <= high, name


@pytest.mark.parametrize("seed", range(3))
def test_the_true_partition_beats_a_shuffled_one(seed):
    points, labels = blobs([30, 40, 35], seed=seed, separation=10)
    results = ce.compare(points, [np.random.default_rng(99).permutation(labels), labels], indices="all")
    judging = [index for index in CATALOGUE.values() if index.direction and index.prefers_true_partition]
    assert len(judging) == 78
    assert [index.name for index in judging if results.best(index.name) != 1] == []


def test_row_order_and_label_names(backend):
    order = np.random.default_rng(0).permutation(len(LABELS))
    assert_all_scores(all_of(POINTS[order], np.array(["z", "x", "y"])[LABELS[order]]), EXPECTED)


@pytest.mark.parametrize("shift", [1e4, -1e9, 1e13])
def test_shift(shift, backend):
    points = np.round(POINTS * 256) / 256  # so that the shift is exact
    assert_all_scores(all_of(points + shift), expected_of_points(points, LABELS))


@pytest.mark.parametrize(
    ("dtype", "exponent"), [("float64", -1000), ("float64", 90), ("float64", 1010), ("float32", -100)]
)
def test_scale(dtype, exponent, backend):
    before, after = all_of(POINTS.astype(dtype)), all_of(np.ldexp(POINTS.astype(dtype), exponent))
    per_square = 2 * exponent * math.log(2) * len(LABELS)
    with np.errstate(over="ignore"):
        expected = {
            name: np.ldexp(value, exponent * (CATALOGUE[name].degree or 0)) for name, value in before.items()
        }
        expected["ksq_detw"] = np.ldexp(before["ksq_detw"], exponent * 6)
    expected["banfeld_raftery"] += per_square
    expected["scott_symons"] += 3 * per_square
    assert_all_scores(after, expected)


def test_rotation():
    turned = all_of(POINTS @ np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3))).Q)
    moved = [
        name for name, value in turned.items() if value != pytest.approx(float(EXPECTED[name]), rel=1e-9)
    ]
    assert moved == [name for name, index in CATALOGUE.items() if not index.survives_rotation]


@pytest.mark.parametrize("labels", [LABELS * 0, np.arange(len(LABELS)), LABELS * 0 - 1])
def test_degenerate_labelings(labels, backend):
    result, k = all_of(POINTS, labels), len(set(labels) - {-1})
    defined = {name for name, value in result.items() if not math.isnan(value)}
    assert set(result.undefined) == set(CATALOGUE) - defined
    takes = {0: lambda _: False, 1: lambda index: index.takes_one_cluster}.get(
        k, lambda index: index.takes_singletons
    )
    assert defined == {name for name, index in CATALOGUE.items() if takes(index)}
    if k == 1:
        one = {
            "det_ratio": 1,
            "trace_wib": 0,
            "max_diameter": pdist(POINTS).max(),
            "average_within": pdist(POINTS).mean(),
        }
        assert {name: result[name] for name in one} == pytest.approx(one)
