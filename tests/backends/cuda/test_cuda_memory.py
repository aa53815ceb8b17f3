"""Jobs larger than the GPU's memory, under a limit on CuPy's pool."""

import gc
from contextlib import contextmanager, nullcontext

import numpy as np
import pytest
from cases import TOLERANCES, blobs
from catalogue_checks import assert_all_scores
from hard_inputs import X, changed, rng, y
from scipy.spatial.distance import squareform
from slow_reference import assert_matches

import gpu_clustereval as ce
from gpu_clustereval.backends import choice


@pytest.fixture(autouse=True)
def pool(cupy):
    """Empty, so that no array of the test lands in a large block which a limit could not free."""
    gc.collect()
    cupy.get_default_memory_pool().free_all_blocks()
    return cupy.get_default_memory_pool()


@contextmanager
def room_for(cupy, count):
    """Allows `count` more bytes on the device."""
    gc.collect()
    pool = cupy.get_default_memory_pool()
    pool.free_all_blocks()
    pool.set_limit(size=pool.total_bytes() + count)
    try:
        yield
    finally:
        pool.set_limit(size=0)


def assert_fits(cupy, count, data, labels, tolerance=1e-9, **options):
    wanted = ce.evaluate(data, labels, backend="numpy", **options)
    with room_for(cupy, count):
        result = ce.evaluate(data, labels, backend="cupy", **options)
    assert_matches(result, wanted, tolerance)


@pytest.mark.parametrize(
    ("metric", "precision", "on_device"), [("euclidean", "float64", False), ("cosine", "float32", True)]
)
def test_points_that_do_not_fit(cupy, metric, precision, on_device):
    """On the device, it is their sorted copy that has no room."""
    # A real card needs scratch space too, and has the speed for a size at which that does not count.
    points, labels = blobs(np.array([900, 290, 3, 2, 1]) * (10 if cupy.is_available() else 1), width=60)
    points[7] = points[100] + 1e-4
    data, options = cupy.asarray(points) if on_device else points, {"metric": metric, "precision": precision}
    copies = points.nbytes * (1.5 if precision == "float32" else 1)  # the twins need float64 too
    assert_fits(cupy, int(0.9 * copies), data, labels, TOLERANCES[precision], **options)


def test_the_row_means_of_many_labelings_do_not_pile_up(cupy):
    n = 40_000 if cupy.is_available() else 200
    points, labelings = rng().normal(size=(n, 2)), [np.arange(n) < cut for cut in range(50, 110)]
    with room_for(cupy, 2000 * n):
        results = ce.compare(points, labelings, indices="silhouette", backend="cupy")
    assert results[59]["silhouette"] == pytest.approx(ce.silhouette_score(points, labelings[59]), abs=1e-9)


def test_all_indices_in_less_room_than_the_distances_take(cupy):
    points, labels = blobs([2500, 1500, 1000] if cupy.is_available() else [200, 120, 80], separation=1)
    with room_for(cupy, 4 * len(points) ** 2):
        result = ce.evaluate(points, labels, indices="all", backend="cupy")
    assert_all_scores(result, ce.evaluate(points, labels, indices="all", backend="numpy").scores)


@pytest.mark.parametrize("held", [0, 0.4])
@pytest.mark.parametrize(
    ("metric", "dtype", "precision"),
    [("euclidean", "f4", "float32"), ("cityblock", "f8", "float32"), ("correlation", "f8", "float64")],
)
def test_pieces_that_are_made_on_demand(cupy, tune, metric, dtype, precision, held, monkeypatch):
    from gpu_clustereval.backends.cuda import backend, held_points

    points, labels = blobs([130, 60, 3, 2, 1], width=25)
    points[7] = points[100] + 1e-4
    tune(largest_block=50 * 28)
    monkeypatch.setattr(backend, "UPLOAD_SHARE", 0)
    monkeypatch.setattr(held_points, "free_bytes", lambda: 3 * held * points.astype(precision).nbytes)
    options = {"metric": metric, "precision": precision}
    assert_fits(
        cupy, 10**7, points.astype(dtype), changed(labels, [0, 9], -1), TOLERANCES[precision], **options
    )


@pytest.mark.parametrize("form", ["fortran", "big-endian", "integers", "mapped"])
def test_streamed_points_of_any_form(cupy, form, monkeypatch, tmp_path):
    from gpu_clustereval.backends.cuda import backend

    monkeypatch.setattr(backend, "UPLOAD_SHARE", 0)
    np.save(tmp_path / "points.npy", X)
    data = {
        "fortran": np.asfortranarray(X),
        "big-endian": X.astype(">f4"),
        "integers": (X * 100).astype(int) + 2**60,
        "mapped": np.load(tmp_path / "points.npy", mmap_mode="r"),
    }[form]
    assert_fits(cupy, 10**7, data, y, 1e-5)
    with pytest.raises(ValueError, match="nan at row 3, column 1"):
        ce.evaluate(changed(X, (3, 1), np.nan), y, backend="cupy")


@pytest.mark.parametrize(("k", "square"), [(3, False), (60, False), (3, True)])
def test_a_mapped_matrix_that_does_not_fit(cupy, k, square, tmp_path):
    """With 60 clusters, the sums do not fit either."""
    n = 700
    condensed, labels = rng().exponential(size=n * (n - 1) // 2), rng().integers(-1, k, n)
    np.save(tmp_path / "distances.npy", squareform(condensed) if square else condensed)
    mapped = np.load(tmp_path / "distances.npy", mmap_mode="r")
    assert_fits(cupy, condensed.nbytes // 3, mapped, labels, metric="precomputed")


def test_a_bad_entry_in_a_later_piece_is_named(cupy, tune):
    tune(largest_block=100)
    with pytest.raises(ValueError, match=r"rows 57 and 59 \(entry 1768\) is nan"):
        ce.evaluate(changed(np.ones(1770), 1768, np.nan), y, metric="precomputed", backend="cupy")


def test_many_clusters_in_little_memory(cupy):
    labels = np.arange(800) // 2
    assert_fits(cupy, 800 * 400 * 8 // 3, rng().normal(size=(800, 3)), labels)


@pytest.mark.parametrize("on_device", [False, True])
@pytest.mark.parametrize("count", [1, 5000], ids=["at the start", "on the way"])
def test_the_cpu_takes_over_from_a_full_gpu(cupy, count, on_device, monkeypatch, force):
    monkeypatch.delenv(choice.DEFAULT_VARIABLE)
    force(gpu=True)
    points, labels = blobs([600, 400])
    data = cupy.asarray(points) if on_device else points
    with room_for(cupy, count):
        with pytest.warns(UserWarning, match="ran out of memory, so the CPU takes over"):
            result = ce.evaluate(data, labels)
        with pytest.raises(MemoryError, match="backend='numpy'"):
            ce.evaluate(data, labels, backend="cupy")
    assert (result.backend, result.scores) == ("numpy", ce.evaluate(points, labels, backend="numpy").scores)


@pytest.mark.parametrize(
    "error",
    [
        MemoryError("std::bad_alloc"),
        MemoryError("bad allocation"),
        RuntimeError("merge_sort: failed on 2nd step: cudaErrorMemoryAllocation: out of memory"),
    ],
)
def test_the_cpu_takes_over_from_a_sort_that_ran_out(cupy, error, monkeypatch):
    def fail(*_, **__):
        raise error

    monkeypatch.delenv(choice.DEFAULT_VARIABLE)
    for sort in ("argsort", "unique"):
        monkeypatch.setattr(cupy, sort, fail)
    for call, data in ((ce.evaluate, X), (ce.agreement, y)):
        with pytest.warns(UserWarning, match="ran out of memory, so the CPU takes over"):
            assert call(cupy.asarray(data), y).backend == "numpy"


def test_the_hosts_memory_is_not_taken_for_the_gpus(cupy, monkeypatch):
    monkeypatch.setattr(cupy, "argsort", lambda _: np.empty(2**60, np.uint8))
    with pytest.raises(MemoryError, match="Unable to allocate"):
        ce.evaluate(X, y, backend="cupy")


def test_columns_of_a_table_leave_a_full_gpu_in_pieces(cupy, monkeypatch):
    monkeypatch.setattr("gpu_clustereval.support.arrays.HOST_STEP", 100)
    points, labels = blobs([600, 400])
    columns = cupy.asarray(points)[:, :2]
    with room_for(cupy, 2048):
        assert (
            ce.evaluate(columns, labels, backend="numpy").scores == ce.evaluate(points[:, :2], labels).scores
        )


@pytest.mark.parametrize(
    ("data", "metric"),
    [(X.astype("f4"), "cosine"), (np.ones(1770), "precomputed"), (changed(X, (3, 1), np.nan), "euclidean")],
    ids=["points", "matrix", "bad input"],
)
def test_the_memory_goes_back_to_the_card(pool, data, metric, monkeypatch, request):
    from gpu_clustereval.backends.cuda import memory

    before = pool.total_bytes()  # what other tests have left in use
    monkeypatch.setattr(memory, "IDLE_SHARE", (before + 1) / memory.cupy.cuda.runtime.memGetInfo()[1])
    gc.disable()
    request.addfinalizer(gc.enable)
    with pytest.raises(ValueError, match="nan") if np.isnan(data).any() else nullcontext():
        ce.evaluate(data, y, metric=metric, backend="cupy")
    if np.isnan(data).any():
        gc.collect()
        ce.evaluate(X, y, backend="cupy")  # releases what the exception held
    assert pool.total_bytes() == before


def test_counting_labels_leaves_nothing_on_the_card(cupy, pool, monkeypatch):
    from gpu_clustereval.backends.cuda import labels

    given, in_use = cupy.asarray(np.arange(30_000) % 5), []
    before = pool.used_bytes()

    @contextmanager
    def using_device(_):
        yield
        in_use.append(pool.used_bytes())  # which would keep the pool from releasing the sort's blocks

    monkeypatch.setattr(labels, "using_device", using_device)
    assert labels.partition_on_gpu(given).sizes.tolist() == [6000] * 5
    assert in_use == [before]
