"""Pairs are skipped only where they cannot change a score, and only where that pays."""

import numpy as np
import pytest
from cases import blobs, peak_megabytes
from pruning_cases import (
    KINDS,
    assert_pruning_changes_nothing,
    heavy_tails,
    stretched,
    ties,
    tight_and_far,
    uneven,
)
from scipy.spatial.distance import cdist

import gpu_clustereval as ce
from gpu_clustereval.backends.cpu.backend import NumpyBackend


@pytest.fixture
def visited(monkeypatch):
    """The number of pairs in each schedule that was run."""
    counts, run = [], NumpyBackend.run

    def count(backend, data, schedule, *others):
        counts.append(schedule.n_pairs)
        run(backend, data, schedule, *others)

    monkeypatch.setattr(NumpyBackend, "run", count)
    return counts


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_pruned_walk_gives_the_scores_of_the_full_one(kind, dtype, monkeypatch):
    for seed, side in enumerate([48, 96, 30]):
        monkeypatch.setattr(NumpyBackend, "tile_side", side)
        points, labels = kind(np.random.default_rng(seed))
        indices = [None, "silhouette", "dunn"][(seed + (dtype == "float32")) % 3]
        assert_pruning_changes_nothing(points.astype(dtype), labels, [2**21, 300][seed % 2], indices=indices)


@pytest.mark.parametrize(
    ("kind", "dtype"),
    [(heavy_tails, "float32"), (ties, "float32"), (tight_and_far, "float64"), (stretched, "float32")],
)
def test_a_pruned_walk_with_cupy(kind, dtype, cupy, tune):
    tune(largest_block=200**2)
    points, labels = kind(np.random.default_rng(1))
    assert_pruning_changes_nothing(points.astype(dtype), labels, backend="cupy")


def test_weighted_dunn_alone_is_pruned_with_cupy(cupy, tune):
    tune(largest_block=200**2)
    points, labels = blobs([1, 3, 30, 60, 90], 3)
    weights = np.random.default_rng(0).lognormal(size=len(labels))
    assert_pruning_changes_nothing(points, labels, backend="cupy", indices="dunn", sample_weight=weights)


@pytest.mark.parametrize("slots", [False, True])
def test_close_calls_are_settled_in_tables_that_fit_the_gpu(cupy, tune, monkeypatch, slots):
    from gpu_clustereval.backends.cuda.backend import CupyBackend

    monkeypatch.setattr(CupyBackend, "takes_slots", lambda *_: slots)
    sizes, measure = [], CupyBackend.measure

    def count(backend, points, left, right):
        sizes.append(len(left) * len(right))
        return measure(backend, points, left, right)

    monkeypatch.setattr(CupyBackend, "measure", count)
    tune(largest_block=64**2)
    labels, along = np.repeat([0, 1, 2], 100), np.tile(np.linspace(0, 1, 100), 3)
    points = np.column_stack([5.0 * labels, along])  # each row of the middle line ties
    assert_pruning_changes_nothing(points, labels, backend="cupy")
    assert 0 < max(sizes) <= 64**2


def test_a_gpu_is_not_kept_waiting_for_bounds_on_little_data(cupy, tune, monkeypatch):
    tune(largest_block=100**2)
    points, labels = blobs([100] * 12, 2, separation=100)
    expected = ce.silhouette_score(points, labels, backend="numpy")
    monkeypatch.setattr("gpu_clustereval.statistics.planner.PrunedWalk", None)
    assert ce.silhouette_score(points, labels, backend="cupy") == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("metric", ["cosine", "correlation", "sqeuclidean"])
def test_dunn_is_pruned_where_distances_are_squares(metric, monkeypatch):
    monkeypatch.setattr(NumpyBackend, "tile_side", 48)
    for seed, scale in enumerate([1e-3, 1, 1e3]):
        points, labels = blobs([1, 3, 30, 60, 60, 90], 5, seed, 2 + 4 * seed)
        assert_pruning_changes_nothing(points * scale, labels, metric=metric)


def test_rows_against_clusters_serve_medoids_beside_dunn(monkeypatch):
    monkeypatch.setattr(NumpyBackend, "tile_side", 48)
    assert_pruning_changes_nothing(*uneven(np.random.default_rng(4)), 100, indices=["energy", "dunn"])


def test_thousands_of_clusters():
    points, labels = blobs(np.random.default_rng(0).integers(1, 4, 2000), 2, separation=100)
    assert_pruning_changes_nothing(points, labels)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_clustered_data_takes_few_pairs_by_default(metric, visited):
    points, labels = blobs([300] * 30, 16)
    result = ce.evaluate(points, labels, metric=metric)
    assert sum(visited) < 0.15 * len(labels) ** 2 / 2
    means = cdist(points[::40], points, metric) @ np.eye(30)[labels] / 300
    own = np.arange(len(means)), labels[::40]
    inside, means[own] = means[own] * 300 / 299, np.inf
    expected = (means.min(axis=1) - inside) / np.maximum(means.min(axis=1), inside)
    np.testing.assert_allclose(result.rows["silhouette"][::40], expected, rtol=0, atol=1e-9)


def test_random_labels_take_one_full_walk(visited):
    points, labels = blobs([300] * 20, 4)
    ce.silhouette_score(points, np.random.default_rng(0).permutation(labels))
    assert len(visited) == 1


def test_compare_takes_the_cheaper_way(visited):
    points, labels = blobs([300] * 30, 8, separation=9)
    fine = ce.compare(points, [labels, np.minimum(labels, 28)], indices="silhouette")
    assert sum(visited) < 0.3 * len(labels) ** 2 / 2
    visited.clear()
    coarse = ce.compare(points, [labels, labels % 2, labels % 3], indices="silhouette")
    assert len(visited) == 1
    assert coarse[0]["silhouette"] == pytest.approx(fine[0]["silhouette"], rel=1e-12)


def test_memory_does_not_grow_with_rows_times_clusters():
    points, labels = blobs([10] * 3000, 2, separation=300)
    _, megabytes = peak_megabytes(lambda: ce.silhouette_score(points, labels, n_jobs=1))
    assert megabytes < 40  # a table of all rows and clusters would take 720


def test_an_estimate_measures_its_rows_against_few_clusters(visited):
    points, labels = blobs([600] * 20, 4)
    found = ce.estimate_silhouette(points, labels)
    assert sum(visited) < 0.2 * found.n_rows * len(labels)
    widths, rows = ce.silhouette_samples(points, labels), found.rows
    assert found.value == pytest.approx(widths[rows].mean(), rel=1e-12)


def test_very_many_medoids_are_not_copied_at_once():
    points, options = np.ones((20_000, 512), "f4"), {"indices": "energy", "n_jobs": 1}
    points[::2] = 0
    labels, medoids = np.arange(20_000) // 2, np.arange(0, 20_000, 2)
    found, megabytes = peak_megabytes(lambda: ce.evaluate(points, labels, medoids=medoids, **options))
    assert found["energy"] == pytest.approx(10_000 * 512**0.5)
    assert megabytes < 20
