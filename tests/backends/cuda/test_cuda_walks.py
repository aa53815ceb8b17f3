"""The paths inside the GPU's walks: full tiles, the chain of kernels, chunks of a matrix, short launches."""

import time

import numpy as np
import pytest
from cases import TOLERANCES, blobs
from hard_inputs import rng
from scipy.spatial.distance import pdist, squareform
from slow_reference import assert_matches, evaluate_points

import gpu_clustereval as ce


def check(points, labels, metric="euclidean", **options):
    result = ce.evaluate(points, labels, metric=metric, backend="cupy", **options)
    tolerance = TOLERANCES[options.get("precision", points.dtype.name)]
    assert_matches(result, evaluate_points(points, labels, metric), tolerance)


def tiles_by_kernel(launches):
    tiles = {}
    for name, blocks in launches:
        if name.startswith("walk_points"):
            kind = " ".join(name.removeprefix("walk_points<").split(", ")[:2])
            tiles[kind] = tiles.get(kind, 0) + blocks
    return tiles


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize(
    ("metric", "width"),
    [
        ("euclidean", 3),
        ("euclidean", 33),
        ("sqeuclidean", 24),
        ("cityblock", 8),
        ("hamming", 5),
        ("jaccard", 17),
    ],
)
def test_tiles_of_one_cluster_a_side(cupy, tune, metric, width, dtype):
    tune(block_rows=200)
    points, labels = blobs([390, 128, 140], width)
    check(
        (np.round(points) % 3 if metric in ("hamming", "jaccard") else points).astype(dtype), labels, metric
    )


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("width", [1, 2, 4, 7, 8, 9, 16, 23, 24, 32, 33, 40, 41, 64, 65, 137])
def test_widths_around_the_stages(cupy, width, dtype):
    points, labels = blobs([20, 9, 3], width)
    for metric in ("euclidean", "cityblock"):
        check(points.astype(dtype), labels, metric)


@pytest.mark.parametrize(
    ("dtype", "metric", "kernel"),
    [
        ("float32", "euclidean", "float PRODUCT"),
        ("float64", "euclidean", "double PRODUCT"),
        ("float32", "cosine", "float PRODUCT"),
    ],
)
def test_wide_data_takes_the_product_alone_at_any_offset(launches, dtype, metric, kernel):
    points, labels = blobs([256, 100], width=48 if metric == "euclidean" else 250)
    check((points + 1e4 * (metric == "euclidean")).astype(dtype), labels, metric)
    assert tiles_by_kernel(launches) == {kernel: 9}


@pytest.mark.parametrize(("dtype", "ctype"), [("float32", "float"), ("float64", "double")])
@pytest.mark.parametrize("gap", [0, 1e-4])
def test_only_the_tile_with_a_close_pair_is_measured_again(launches, dtype, ctype, gap):
    points, labels = rng().normal(size=(384, 48)), np.arange(384) // 128
    points[300] = points[5] + gap
    check(points.astype(dtype), labels)
    tiles = tiles_by_kernel(launches)
    assert (tiles[f"{ctype} PRODUCT"], tiles[f"{ctype} SQEUCLIDEAN"]) == (9, 1)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine"])
def test_a_pair_that_float32_cannot_tell_apart_goes_to_float64(launches, metric):
    points, labels = rng().normal(size=(384, 48)), np.arange(384) // 128
    points[300] = points[5] + 1e-5
    check(points, labels, metric, precision="float32")
    assert [count for kind, count in tiles_by_kernel(launches).items() if "double" in kind] == [1]


def test_a_product_that_keeps_failing_is_passed_over(launches, tune):
    tune(block_rows=64)
    points, _ = blobs([300, 276], width=32, separation=1000)
    check(points.astype("f4"), np.arange(576) % 3, indices="silhouette")
    tiles = tiles_by_kernel(launches)
    assert tiles["float PRODUCT"] < tiles["float SQEUCLIDEAN"] / 3


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("seed", range(3))
def test_ties_stay_ties_under_the_product(cupy, seed, dtype):
    random = np.random.default_rng(seed)
    check((random.integers(0, 2, (90, 40)) * 3 + 77).astype(dtype), random.integers(0, 25, 90))


@pytest.mark.parametrize("width", [128, 1000])
@pytest.mark.parametrize("seed", range(3))
def test_float32_products_of_repeated_values_near_the_guard(cupy, seed, width):
    """Equal terms round the same way, so their errors add up instead of cancelling."""
    random = np.random.default_rng(seed)
    sides = np.where(np.arange(40) % 2, 1, -1)[:, None]
    points = sides * np.where(random.random((40, width)) < 0.11, -1, 1) * random.uniform(1, 2)
    check(points.astype("f4"), np.arange(40) % 4)


def test_tied_counts_take_no_second_walk(launches):
    points, labels = blobs([20] * 8, width=6)
    check((points > 0).astype("f4"), labels, "hamming")
    assert list(tiles_by_kernel(launches)) == ["float HAMMING"]


@pytest.mark.parametrize("on_device", [False, True])
@pytest.mark.parametrize(("dtype", "k", "square"), [("f4", 5, False), ("f8", 700, False), ("i2", 40, True)])
def test_a_matrix_wider_than_a_chunk(cupy, tune, dtype, k, square, on_device):
    tune(largest_block=300_000, task_rows=256 if k == 5 else 7)
    n = 1100 if k > 100 else 2200
    condensed, labels = rng().uniform(1, 999, n * (n - 1) // 2).astype(dtype), rng().integers(-1, k, n)
    stored = squareform(condensed) if square else condensed
    wanted = ce.evaluate(stored, labels, metric="precomputed", backend="numpy")
    result = ce.evaluate(
        cupy.asarray(stored) if on_device else stored, labels, metric="precomputed", backend="cupy"
    )
    assert_matches(result, wanted)


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_the_shortest_launches_give_the_same_scores_and_fill_the_bar(launches, tune, metric, monkeypatch):
    from gpu_clustereval.backends.cuda import pacing
    from gpu_clustereval.engine import job

    class Bar(list):
        def __enter__(self):
            return self.append

        def __exit__(self, *_):
            pass

    bar = Bar()
    monkeypatch.setattr(job, "progress_bar", lambda _, hint: bar)
    monkeypatch.setattr(pacing, "FIRST_WORK", 0)
    tune(launch_seconds=0)
    points, labels = blobs([200, 90, 4], width=30)
    points[:40] = points[40:80]  # so that tiles are handed down
    result = ce.evaluate(
        pdist(points) if metric == "precomputed" else points, labels, metric=metric, backend="cupy"
    )
    assert_matches(result, evaluate_points(points, labels))
    assert {blocks for name, blocks in launches if name.startswith(("walk", "measure"))} == {1}
    assert len(bar) > 4
    assert sum(bar) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("seconds_a_block", [1e-6, 1e-4])
def test_launches_settle_at_the_set_time(cupy, seconds_a_block, monkeypatch):
    """On a pretended clock, and with a kernel that turns ten times slower on the way."""
    from gpu_clustereval.backends.cuda.pacing import FIRST_WORK, Pacer
    from gpu_clustereval.backends.cuda.tuning import TUNING

    count, lasted, covered = int(5 / seconds_a_block), [], []

    def kernel(blocks, first):
        covered.append(range(first, first + blocks))
        lasted.append(blocks * seconds_a_block * (10 if first > count / 2 else 1))
        readings.extend([lasted[-1], 0])

    readings = []
    with monkeypatch.context() as patch:
        patch.setattr(time, "perf_counter", readings.pop)
        Pacer(FIRST_WORK // 10).run(kernel, count)
    assert [part.start for part in covered] == [0, *(part.stop for part in covered[:-1])]
    assert covered[-1].stop == count
    assert np.median(lasted) == pytest.approx(TUNING.launch_seconds, rel=0.05)
    assert np.sum(np.array(lasted) > 1.1 * TUNING.launch_seconds) == 1


def paced(seconds, monkeypatch):
    """How long each launch lasts, as a share of the set time, if the blocks take these seconds."""
    from gpu_clustereval.backends.cuda.pacing import FIRST_WORK, Pacer
    from gpu_clustereval.backends.cuda.tuning import TUNING

    lasted, readings = [], []

    def kernel(blocks, first):
        lasted.append(seconds[first : first + blocks].sum())
        readings.extend([lasted[-1], 0])

    with monkeypatch.context() as patch:
        patch.setattr(time, "perf_counter", readings.pop)
        Pacer(FIRST_WORK // 10).run(kernel, len(seconds))
    return np.array(lasted) / TUNING.launch_seconds


def test_a_stretch_of_empty_patches_does_not_lengthen_the_launch_after_it(cupy, monkeypatch):
    assert paced(np.repeat([1e-4, 1e-9, 1e-4], [10_000, 2_000_000, 2_000_000]), monkeypatch).max() < 5


def test_one_stall_does_not_shorten_the_later_launches(cupy, monkeypatch):
    assert np.median(paced(np.r_[0.2, np.full(2_000_000, 1e-6)], monkeypatch)) == pytest.approx(1, rel=0.05)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock"])
@pytest.mark.parametrize("seed", range(3))
def test_float32_dunn_rests_on_two_float64_distances(cupy, tune, metric, seed):
    """Near copies of every row make rivals that float32 cannot put in order."""
    tune(block_rows=150)
    points, labels = blobs([140, 70, 9], width=[5, 30, 40][seed], seed=seed, separation=1)
    points = np.vstack([points, points * (1 + 1e-7 * rng().normal(size=points.shape))])
    labelings = [np.tile(each, 2) for each in (labels, labels - 1, labels % 2)][: 1 + seed]
    options = {"metric": metric, "indices": ["dunn", "min_separation", "max_diameter"]}
    found = ce.compare(points, labelings, backend="cupy", precision="float32", **options)
    for name, wanted in ce.compare(points, labelings, backend="numpy", **options).items():
        assert found[name].scores == pytest.approx(wanted.scores, rel=1e-12)


@pytest.mark.parametrize("many_ties", [False, True])
def test_dunn_is_confirmed_by_a_walk_only_among_many_ties(launches, many_ties, monkeypatch):
    from gpu_clustereval.backends.cuda import point_tiles

    if many_ties:
        monkeypatch.setattr(point_tiles, "FEW_PAIRS", 0)
    points, labels = blobs([200, 190], width=6)
    found = ce.evaluate(points, labels, indices="dunn", precision="float32", backend="cupy")
    assert found["dunn"] == pytest.approx(ce.dunn_score(points, labels), rel=1e-12)
    assert ("double SQEUCLIDEAN" in tiles_by_kernel(launches)) == many_ties
