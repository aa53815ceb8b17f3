"""The pruned walk on the GPU: one list of patches, with the host out of the loop."""

from collections import Counter
from functools import partial

import numpy as np
import pytest
from cases import blobs
from hard_inputs import rng
from pruning_cases import assert_pruning_changes_nothing

import gpu_clustereval as ce
from gpu_clustereval.backends.cpu.backend import HOST
from gpu_clustereval.statistics.cluster_sums.pruning import pruned_walk
from gpu_clustereval.statistics.cluster_sums.pruning.cluster_slots import ClusterSlots


def kernels_of(launches):
    return {name.removeprefix("walk_slots") for name, _ in launches if name.startswith("walk_")}


@pytest.fixture
def traffic(cupy, launches, force, monkeypatch):
    """Gives a pruned call's launches, waits and new arrays, and the sizes of its long transfers."""
    if cupy.is_available():
        pytest.skip("only the stand-in lets its calls be counted")
    counts, transfers = Counter(), []

    def spy(owner, name, note):
        function = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, **k: note(*a) or function(*a, **k))

    spy(cupy.ndarray, "get", lambda array: transfers.append(array.size))
    spy(cupy, "asarray", lambda array, *_: transfers.append(array.size * isinstance(array, np.ndarray)))
    spy(
        cupy.ndarray, "__init__", lambda *_: counts.update(["arrays"])
    )  # each of CuPy's own launches gives one
    waiting = [(cupy.ndarray, name) for name in ("get", "__int__", "__float__", "__bool__")]
    for owner, name in (*waiting, (cupy, "flatnonzero"), (cupy, "unique"), (cupy.cuda, "get_current_stream")):
        spy(owner, name, lambda *_: counts.update(["waits"]))
    monkeypatch.setattr(pruned_walk, "SAMPLE_ROWS", 20)
    force(strategy="pruned")

    def of_call(function, points, labels):
        on_device = cupy.asarray(points.astype("f4")), cupy.asarray(labels)
        for each in (counts, launches, transfers):
            each.clear()
        function(*on_device, backend="cupy")
        return dict(counts, launches=len(launches)), [size for size in transfers if size >= len(labels)]

    return of_call


@pytest.mark.parametrize(
    ("function", "per_row"), [(ce.silhouette_score, 0), (ce.silhouette_samples, 1), (ce.evaluate, 3)]
)
def test_launches_and_waits_do_not_grow_with_the_clusters(traffic, function, per_row):
    """Each row has a near copy, so every cluster has rivals for its medoid."""
    seen = []
    for k in (4, 24):
        points, labels = blobs([480 // k] * k, 2, separation=30)
        points = np.vstack([points - points.min(), (points - points.min()) * (1 + 2e-7)])
        counts, transfers = traffic(function, points, np.tile(labels, 2) * 3 + 1)
        assert transfers == [960] * per_row  # only the results for each row come back
        seen.append(counts)
    assert seen[0] == seen[1]
    assert seen[0]["launches"] <= (60 if function is ce.evaluate else 20)


def test_nor_do_they_where_moments_tighten_the_bounds(traffic, monkeypatch):
    monkeypatch.setattr(pruned_walk.PrunedWalk, "_moments_pay", lambda *_: True)
    few, many = (
        traffic(ce.silhouette_score, *blobs([70 + size for size in range(k)], 2, separation=1))[0]
        for k in (4, 14)
    )
    assert few == many


@pytest.mark.parametrize("metric", ["cosine", "sqeuclidean"])
def test_a_closed_form_sends_nothing_for_each_row(traffic, metric):
    assert not traffic(partial(ce.silhouette_score, metric=metric), *blobs([50, 40, 30], 3))[1]


@pytest.mark.parametrize("backend", ["cupy", "numpy"])
@pytest.mark.parametrize("names", [[0, 1, 2], [-1, 0, 1], [7, -(2**62), 2**62], np.uint8([0, 255, 3])])
def test_labels_on_the_gpu_give_what_those_on_the_host_do(cupy, names, backend):
    points, codes = blobs([20, 15, 10], 3, separation=1)
    table = np.asarray(names)[np.column_stack([codes, codes])]
    options = {"indices": "all", "backend": backend}
    found = ce.evaluate(cupy.asarray(points), cupy.asarray(table)[:, 1], **options)
    wanted = ce.evaluate(points, table[:, 1], **options)
    assert found.scores == pytest.approx(wanted.scores, rel=1e-9, nan_ok=True)
    for ours, theirs in ((found.rows, wanted.rows), (found.clusters, wanted.clusters)):
        for name in theirs:
            assert ours[name].dtype == theirs[name].dtype
            np.testing.assert_allclose(ours[name], theirs[name], rtol=1e-9)


def test_labels_that_the_gpu_cannot_sort_are_read_on_the_host(cupy, monkeypatch):
    def fail(*_, **__):
        raise MemoryError("std::bad_alloc")

    monkeypatch.setattr(cupy, "unique", fail)
    points, labels = blobs([20, 15, 10], 3)
    found = ce.silhouette_score(points, cupy.asarray(labels), backend="cupy")
    assert found == pytest.approx(ce.silhouette_score(points, labels), rel=1e-12)


@pytest.mark.parametrize("width", [3, 1030])
def test_a_stack_of_products(cupy, width):
    from gpu_clustereval.backends.cuda.backend import CupyBackend

    left, right = rng().normal(size=(3, width, 66)).swapaxes(1, 2), rng().normal(size=(3, 5, width))
    found = CupyBackend(left, HOST).product(cupy.asarray(left), cupy.asarray(right))
    np.testing.assert_allclose(found.get(), left @ right.mT, atol=1e-12)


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
