"""Many labelings in one walk over the pairs, against the slow reference for each."""

from dataclasses import replace

import numpy as np
import pytest
import slow_reference
from cases import TOLERANCES, TUNED_METRICS, basic_indices, blobs, rival_labelings, uneven_case
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform
from slow_reference import assert_matches, evaluate_points

import gpu_clustereval as ce
from gpu_clustereval.backends.cpu import adding, sharing
from gpu_clustereval.backends.cpu.backend import HOST, NumpyBackend
from gpu_clustereval.backends.machines import GPU
from gpu_clustereval.indices.catalogue import select_indices
from gpu_clustereval.inputs import Source, encode_labels, resolve_metric
from gpu_clustereval.inputs.metrics.catalogue import METRICS
from gpu_clustereval.statistics import planner
from gpu_clustereval.statistics.cluster_sums import all_pairs as pairs
from gpu_clustereval.statistics.needs import Need, Request


def assert_all_match(results, points, labelings, metric="euclidean", tolerance=1e-9, **params):
    assert list(results) == list(labelings)
    for name, labels in labelings.items():
        assert_matches(results[name], evaluate_points(points, labels, metric, **params), tolerance)


def defaults_of_evaluate(metric):
    """Those of compare add merit, which has a walk of its own."""
    return [index.name for index in select_indices(None, METRICS[metric])]


@pytest.fixture
def walks(monkeypatch):
    """The number of labelings in each walk that came to an end."""
    counts, extremes = [], pairs.Extremes
    monkeypatch.setattr(
        pairs, "Extremes", lambda joint: counts.append(len(joint.partitions)) or extremes(joint)
    )
    return counts


@pytest.mark.parametrize(("dtype", "side"), [("float64", 24), ("float32", None)])
@pytest.mark.parametrize("metric", TUNED_METRICS)
def test_points(metric, dtype, side, shrink_tiles, walks):
    seed = TUNED_METRICS.index(metric)
    points, labels, params = uneven_case(seed, metric)
    points = points.astype(dtype)
    labelings = {"true": labels, **rival_labelings(points, seed)}
    if side:
        shrink_tiles(side)
    # Sums of squared distances would force float64.
    indices = basic_indices(metric) if dtype == "float64" else defaults_of_evaluate(metric)
    results = ce.compare(points, labelings, metric=metric, metric_params=params, indices=indices)
    assert_all_match(results, points, labelings, metric, TOLERANCES[dtype], **params)
    assert walks == [5]


@pytest.mark.parametrize(("square", "side", "seed"), [(False, None, 0), (True, None, 1), (False, 8, 2)])
def test_matrices(square, side, seed, shrink_tiles, walks):
    points, labels, _ = uneven_case(seed)
    labelings = {"true": labels, **rival_labelings(points, seed)}
    condensed = np.random.default_rng(seed).exponential(size=len(labels) * (len(labels) - 1) // 2)
    if side:
        shrink_tiles(side)
    data = squareform(condensed) if square else condensed
    results = ce.compare(data, labelings, metric="precomputed", indices=defaults_of_evaluate("precomputed"))
    for name, labels in labelings.items():
        assert_matches(results[name], slow_reference.evaluate(squareform(condensed), labels))
    assert walks == [5]


@pytest.mark.parametrize("dtype", TOLERANCES)
def test_subclusters_that_fill_whole_tiles(dtype, shrink_tiles, backend):
    points, labels = blobs([260, 270, 130], width=24)
    labelings = {"three": labels, "first two": labels // 2, "outer two": labels % 2, "two": labels - 1}
    if backend == "numpy":
        shrink_tiles(100)
    results = ce.compare(points.astype(dtype), labelings, indices=["silhouette", "dunn"])
    assert_all_match(results, points.astype(dtype), labelings, tolerance=TOLERANCES[dtype])


@pytest.mark.parametrize("name", ["silhouette", "dunn", "sse", "energy"])
@pytest.mark.parametrize("metric", ["cityblock", "precomputed"])
def test_one_kind_of_statistic_alone(name, metric, shrink_tiles):
    points, labels = blobs([50, 3, 1, 30])
    labelings = {"true": labels, **rival_labelings(points, 1)}
    del labelings["random"]  # so that no cluster reaches from end to end
    shrink_tiles(12)
    data = pdist(points, "cityblock") if metric == "precomputed" else points
    assert_all_match(ce.compare(data, labelings, metric=metric, indices=name), points, labelings, "cityblock")


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("side", [None, 20])
def test_ties_in_integer_data_go_to_the_first(dtype, side, shrink_tiles):
    rng = np.random.default_rng(0)
    grid = rng.permutation([(x, y) for x in range(9) for y in range(9)])
    labelings = {
        "blocks": rng.permutation(9)[grid[:, 0] // 3 * 3 + grid[:, 1] // 3],
        "stripes": np.array([2, -1, 0, 1, 3])[grid[:, 0] // 2],
        "diagonals": grid.sum(axis=1) % 3,
    }
    points = (grid * 7 + 1001).astype(dtype)
    if side:
        shrink_tiles(side)
    assert_all_match(ce.compare(points, labelings), points, labelings, tolerance=TOLERANCES[dtype])


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "precomputed"])
def test_degenerate_labelings_equal_evaluate_and_stop_no_other(metric, backend):
    points, labels = blobs([12, 9, 5])
    data, rows = pdist(points) if metric == "precomputed" else points, np.arange(len(labels))
    labelings = {
        "noise": labels * 0 - 1,
        "one": labels * 0,
        "true": labels,
        "one and noise": np.minimum(labels, 1) - 1,
        "each": rows,
        "one row": np.where(rows == 3, 0, -1),
    }
    for name, result in ce.compare(data, labelings, metric=metric, indices="all").items():
        alone = ce.evaluate(data, labelings[name], metric=metric, indices="all")
        assert result.scores == pytest.approx(alone.scores, rel=1e-11, abs=1e-12, nan_ok=True)
        assert (result.undefined, result.coverage) == (alone.undefined, alone.coverage)
        assert list(result.clusters) == list(alone.clusters)
        assert ("silhouette" in result.undefined) == (name != "true")


@pytest.mark.parametrize("dense_groups", [0, 1000])
def test_each_way_to_merge_subclusters_on_the_cpu(dense_groups, monkeypatch):
    monkeypatch.setattr(adding, "DENSE_GROUPS", dense_groups)
    monkeypatch.setattr(NumpyBackend, "tile_side", 16)
    points, _ = blobs([70])
    labelings = rival_labelings(points, 0) | {"more": np.arange(70) % 5}
    assert_all_match(
        ce.compare(points, labelings, indices=basic_indices("l1"), metric="l1"),
        points,
        labelings,
        "cityblock",
    )


def test_each_pair_is_measured_once_for_all():
    points, _ = blobs([60])
    labelings, calls = rival_labelings(points, 0), []

    def metric(first, second):
        calls.append(1)
        return np.abs(first - second).sum()

    ce.silhouette_score(points, labelings["halves"], metric=metric)
    for_one = len(calls)
    ce.compare(points, labelings, metric=metric, indices=["silhouette", "dunn", "sse"])
    assert len(calls) == 2 * for_one


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_labelings_whose_sums_do_not_fit_walk_apart(metric, backend, walks, shrink_tiles, monkeypatch):
    points, _ = blobs([60])
    labelings = rival_labelings(points, 1)
    shrink_tiles(4)
    monkeypatch.setattr(sharing, "MAX_OPEN", 9)
    if backend == "cupy":
        from gpu_clustereval.backends.cuda import backend as module

        monkeypatch.setattr(module, "MERGED_SHARE", 8 * 35 * 60 / module.free_bytes())
    data = pdist(points) if metric == "precomputed" else points
    results = ce.compare(data, labelings, metric=metric, indices=defaults_of_evaluate(metric))
    for name, labels in labelings.items():
        assert_matches(results[name], evaluate_points(points, labels))
    assert 1 < len(walks) < sum(walks) == 4


@pytest.mark.parametrize(("k", "expected"), [(5, [3]), (300, [1, 1, 1])])
def test_fine_labelings_that_cut_across_each_other_are_quicker_apart(k, expected, walks):
    rng = np.random.default_rng(0)
    ce.compare(rng.normal(size=(4100, 2)), rng.integers(k, size=(3, 4100)), indices="silhouette")
    assert walks == expected


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_the_gpu_splits_only_labelings_that_cut_across_each_other(cupy, metric, walks, monkeypatch):
    from gpu_clustereval.backends.cuda import backend as module

    monkeypatch.setattr(module, "GPU", replace(GPU, walk=0))  # as if the rows were many
    points, labels = blobs([50] * 4)
    data = cupy.asarray(pdist(points) if metric == "precomputed" else points)
    unrelated = np.random.default_rng(0).integers(9, size=(3, 200))
    for labelings, expected in (([labels, labels // 2, labels % 2], [3]), (unrelated, [1, 1, 1])):
        walks.clear()
        results = ce.compare(data, labelings, metric=metric, indices="silhouette", backend="cupy")
        assert_all_match(results, points, dict(enumerate(labelings)))
        assert walks == expected


@pytest.mark.parametrize(("related", "strategy"), [(True, "all pairs"), (False, "pruned")])
def test_on_a_gpu_a_labeling_that_can_be_pruned_joins_only_related_ones(related, strategy, monkeypatch):
    """Unrelated ones would be split, and it would then take a whole walk by itself."""
    monkeypatch.setattr(NumpyBackend, "machine", GPU)
    monkeypatch.setattr(planner, "least_cost", lambda *_: 1e9)
    random, n = np.random.default_rng(0), 100_000
    labels = random.integers(100, size=n)
    rivals = [labels >> bit & 1 if related else random.integers(2, size=n) for bit in [*range(6)] * 2]
    source = Source.read(np.zeros((n, 32)), resolve_metric("euclidean", None))
    requests = [
        Request(encode_labels(each, None), Need.SILHOUETTES, None, source.metric)
        for each in [labels, *rivals]
    ]
    assert planner.Planner(HOST, source, requests).routes[0].strategy == strategy


def test_the_gpu_does_not_read_a_matrix_more_often_than_apart(cupy, walks, monkeypatch):
    from gpu_clustereval.backends.cuda import matrix_tiles

    monkeypatch.setattr(matrix_tiles, "LARGEST_TABLE", 16 * 60)
    points, _ = blobs([60])
    labelings = dict(enumerate(np.random.default_rng(0).integers(6, size=(2, 60))))
    results = ce.compare(pdist(points), labelings, metric="precomputed", indices="silhouette", backend="cupy")
    assert_all_match(results, points, labelings)
    assert walks == [1, 1]


def test_cuts_of_a_tree_carry_few_sums_and_so_always_walk_together(walks, monkeypatch):
    points, _ = blobs([400])
    tree = linkage(points, "ward")
    monkeypatch.setattr(NumpyBackend, "tile_side", 16)
    monkeypatch.setattr(sharing, "CARRIED_BUDGET", 4000)
    ce.compare(points, [fcluster(tree, k, "maxclust") for k in range(2, 21)], indices="silhouette")
    assert walks == [19]


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_threads_change_no_bit(metric, monkeypatch):
    monkeypatch.setattr(NumpyBackend, "tile_side", 12)
    points, _ = blobs([130])
    data = pdist(points) if metric == "precomputed" else points
    one, many = (ce.compare(data, rival_labelings(points, 1), metric=metric, n_jobs=jobs) for jobs in (1, 5))
    for name in one:
        assert one[name].scores == many[name].scores
        np.testing.assert_equal((one[name].rows, one[name].clusters), (many[name].rows, many[name].clusters))


def test_given_medoids_read_only_their_rows_of_a_matrix(backend):
    points, labels = blobs([9, 8, 7])
    labelings = {"three": labels, "two": labels % 2}
    medoids = {name: np.unique(each, return_index=True)[1] for name, each in labelings.items()}
    unread = np.delete(np.arange(24), np.concatenate(list(medoids.values())))
    square = squareform(pdist(points))
    square[np.ix_(unread, unread)] = np.nan
    indices = [*slow_reference.MEDOID_FOUR]
    condensed = squareform(square, checks=False)
    results = ce.compare(condensed, labelings, metric="precomputed", medoids=medoids, indices=indices)
    for name, each in labelings.items():
        assert_matches(results[name], evaluate_points(points, each, medoids=medoids[name]))
