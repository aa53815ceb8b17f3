"""The pruned walk on the GPU: one list of patches, with the host out of the loop."""

from collections import Counter

import numpy as np
import pytest
from cases import blobs
from hard_inputs import rng
from pruning_cases import assert_pruning_changes_nothing

import gpu_clustereval as ce
from gpu_clustereval.statistics.cluster_sums.pruning.cluster_slots import ClusterSlots


def kernels_of(launches):
    return {name.removeprefix("walk_slots") for name, _ in launches if name.startswith("walk_")}


def test_launches_and_waits_do_not_grow_with_the_clusters(cupy, launches, force, monkeypatch):
    if cupy.is_available():
        pytest.skip("only the stand-in lets its calls be counted")
    counts, downloads = Counter(), []

    def count(owner, name, kind):
        function = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, **k: counts.update([kind]) or function(*a, **k))

    get = cupy.ndarray.get
    monkeypatch.setattr(
        cupy.ndarray, "get", lambda array, **k: downloads.append(array.size) or get(array, **k)
    )
    count(cupy.ndarray, "__init__", "arrays")  # each of CuPy's own launches gives one
    for name in ("get", "__int__", "__float__", "__bool__"):
        count(cupy.ndarray, name, "waits")
    for owner, name in ((cupy, "flatnonzero"), (cupy.cuda, "get_current_stream")):
        count(owner, name, "waits")
    monkeypatch.setattr("gpu_clustereval.statistics.cluster_sums.pruning.pruned_walk.SAMPLE_ROWS", 20)
    force(strategy="pruned")
    seen = []
    for k in (4, 48):
        points, labels = blobs([480 // k] * k, 2, separation=30)
        for each in (counts, launches, downloads):
            each.clear()
        ce.silhouette_samples(points.astype("f4"), labels, backend="cupy")
        seen.append((len(launches), dict(counts)))
        assert [size for size in downloads if size >= 480] == [480]  # the widths
    assert seen[0] == seen[1]
    assert seen[0][0] <= 20
    assert seen[0][1]["waits"] <= 40


@pytest.mark.parametrize(
    ("width", "dtype", "metric", "kernels"),
    [
        (33, "float32", "euclidean", {"<float, PRODUCT, true>", "<float, SQEUCLIDEAN, true>"}),
        (24, "float32", "cosine", {"<float, PRODUCT, false>", "<float, SQEUCLIDEAN, false>"}),
        (24, "float64", "euclidean", {"<double, PRODUCT, false>"}),
    ],
)
def test_clusters_of_several_patches_in_several_batches(launches, tune, width, dtype, metric, kernels):
    tune(block_rows=200, batch_patches=5)
    points, labels = blobs([270, 40, 9, 1], width, separation=1)
    points[:3], labels[:3] = points[3:6] + 1e-6, labels[3:6]  # their patches are handed down
    labels[10:20] = -1
    options = {"indices": ["silhouette", "dunn"], "sample_weight": rng().uniform(1, 9, len(labels))}
    assert_pruning_changes_nothing(points.astype(dtype), labels, backend="cupy", metric=metric, **options)
    assert kernels_of(launches) == {*kernels, "<double, SQEUCLIDEAN, false>"}


@pytest.mark.parametrize("batch", [3, 1000])
def test_float32_dunn_rests_on_two_float64_distances(cupy, tune, force, batch):
    """Near copies of every cluster make rivals that float32 cannot put in order."""
    tune(batch_patches=batch)
    points, labels = blobs([30, 20, 9], width=5)
    points = np.vstack([points * (1 + 1e-8 * rng().normal()) + 40 * copy for copy in range(3)])
    labels = np.concatenate([labels + 3 * copy for copy in range(3)])
    options = {"indices": ["dunn", "min_separation", "max_diameter"]}
    wanted = ce.evaluate(points, labels, backend="numpy", **options)
    force(strategy="pruned")
    found = ce.evaluate(points, labels, backend="cupy", precision="float32", **options)
    assert found.plan.strategy == "pruned"
    assert found.scores == pytest.approx(wanted.scores, rel=1e-12)


@pytest.mark.parametrize("backend", ["numpy", "cupy"])
def test_outliers_around_a_large_cluster_take_few_slots(cupy, force, monkeypatch, backend):
    counts, lay_out = [], ClusterSlots._lay_out

    def counted(*arguments):
        slots = lay_out(*arguments)
        counts.append(len(slots.members))
        return slots

    monkeypatch.setattr(ClusterSlots, "_lay_out", counted)
    force(compiled=backend == "numpy")
    points = np.vstack([rng().normal(size=(120, 20)), 30 * np.eye(20)])
    assert_pruning_changes_nothing(points, np.r_[[20] * 120, :20], backend=backend, indices="silhouette")
    assert 0 < max(counts) < 3 * len(points)


def test_chosen_rows_meet_their_own_cluster_too(launches, force, monkeypatch):
    from gpu_clustereval.statistics.cluster_sums import sampled

    points, labels = blobs([150, 90, 30, 1], 2)
    widths = ce.silhouette_samples(points, labels, backend="numpy")
    monkeypatch.setattr(sampled, "Costs", lambda *_: type("Free", (), {"preparing": 0}))
    force(strategy="pruned")
    found = ce.estimate_silhouette(points, labels, backend="cupy")
    assert kernels_of(launches) == {"<double, SQEUCLIDEAN, false>"}
    assert found.value == pytest.approx(widths[found.rows].mean(), rel=1e-9)
