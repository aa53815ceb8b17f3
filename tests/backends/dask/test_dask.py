"""A real cluster of worker processes on loopback gives the local scores."""

import math
import os
import threading
from collections import Counter, defaultdict
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from cases import TOLERANCES, basic_indices, blobs, rival_labelings, uneven_case
from catalogue_checks import assert_all_scores
from hard_inputs import D, V, X, changed, y
from matplotlib.figure import Figure
from pruning_cases import assert_pruning_changes_nothing, stretched, ties
from scipy.sparse import csr_array
from slow_reference import assert_matches, evaluate_points

import gpu_clustereval as ce
from gpu_clustereval.backends import choice
from gpu_clustereval.backends.cpu.backend import NumpyBackend
from gpu_clustereval.backends.protocol import GpuMemoryError
from gpu_clustereval.inputs.data.source import Source
from gpu_clustereval.inputs.interop.dask import _as_declared
from gpu_clustereval.inputs.labels.encoding import encode_labels
from gpu_clustereval.inputs.labels.joint import JointLabelings
from gpu_clustereval.tiling.blocks import cut_blocks
from gpu_clustereval.tiling.schedules import all_pairs

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")
da = pytest.importorskip("dask.array")

from gpu_clustereval.backends.dask import shards, tasks, walk  # noqa: E402
from gpu_clustereval.backends.dask.placement import place_pairs  # noqa: E402


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(
            n_workers=2, scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False}, **options
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize(
    ("metric", "dtype"),
    [
        ("euclidean", "float64"),
        ("euclidean", "float32"),
        ("cosine", "float64"),
        ("minkowski", "float64"),
        ("hamming", "float32"),
    ],
)
@pytest.mark.parametrize("compiled", [False, True])
def test_scores_and_tables_match_the_reference(metric, dtype, compiled, client, force):
    force(compiled=compiled)
    points, labels, params = uneven_case(len(metric + dtype) | 1, metric)
    points = points.astype(dtype)
    options = {"metric": metric, "metric_params": params, "indices": basic_indices(metric)}
    result = ce.evaluate(da.from_array(points, chunks=(17, 2)), labels, client=client, **options)
    assert_matches(result, evaluate_points(points, labels, metric, **params), TOLERANCES[dtype])


def test_many_labelings_of_points_from_the_client(client):
    points, labels = blobs([60, 30, 4])
    labelings = {"true": labels, **rival_labelings(points, 0), "one": labels * 0, "noise": labels * 0 - 1}
    results, local = ce.compare(points, labelings, client=client), ce.compare(points, labelings)
    for name, result in results.items():
        assert result.scores == pytest.approx(local[name].scores, rel=1e-11, nan_ok=True)
    for name in list(labelings)[:-2]:
        assert_matches(results[name], evaluate_points(points, labelings[name]))


def test_all_indices_can_be_distributed(client):
    result, local = ce.evaluate(X, y, indices="all", client=client), ce.evaluate(X, y, indices="all")
    assert (len(result), result.undefined) == (82, local.undefined)
    assert_all_scores(result, local.scores)


@pytest.mark.parametrize(
    "points",
    [
        pytest.param(X + 1.7e9, id="far-from-the-origin"),
        pytest.param(np.c_[X, X.sum(axis=1) + 1e-4 * np.sin(np.arange(60))], id="ill-conditioned"),
        pytest.param(np.c_[np.arange(60) % 5, np.arange(60) // 5], id="ties"),
    ],
)
def test_passes_over_the_rows_with_noise_and_clusters_that_span_shards(points, client):
    order = np.random.default_rng(0).permutation(60)
    points, labels = points[order], np.where(np.arange(60) % 11, y[order], -1)
    names = ["simplified_silhouette", "s_dbw", "ratkowsky_lance", "gdi51_cross", "medoid_silhouette"]
    names += ["log_det_ratio", "trace_wib", "scott_symons"]
    result = ce.evaluate(da.from_array(points, chunks=(7, -1)), labels, indices=names, client=client)
    assert not result.undefined
    assert_all_scores(result, ce.evaluate(points, labels, indices=names).scores)


@pytest.mark.parametrize(
    "points",
    [
        pytest.param(X * 1e-3 + 1e6 * (y > 0)[:, None], id="shards-of-different-size"),
        pytest.param(np.round(X * 10).astype("i8") + 2**60, id="large-integers"),
        pytest.param(X * 1e-170, id="tiny"),
        pytest.param(np.r_[X[:10], -X[:10], X[10:20] * 3, X[10:20] * -3, X[40:]], id="one-centroid"),
        pytest.param(np.c_[np.arange(60) % 5, np.arange(60) // 5], id="ties"),
    ],
)
def test_hard_numbers(points, client):
    result = ce.evaluate(da.from_array(points, chunks=(13, -1)), y, client=client)
    assert_matches(result, ce.evaluate(points, y))


def test_medoids_alone_and_a_function_for_a_metric(client):
    options = {"metric": lambda first, second: np.abs(first - second).sum(), "indices": "energy"}
    assert_matches(ce.evaluate(X, y, client=client, **options), evaluate_points(X, y, "cityblock"))


def test_a_medoid_is_at_no_distance_from_itself(client):
    options = {"metric": "russellrao", "indices": ["energy", "silhouette_at_medoids"]}
    assert_matches(ce.evaluate(V > 0, y, client=client, **options), ce.evaluate(V > 0, y, **options))


def test_the_points_stay_on_the_workers(client, monkeypatch):
    fetched, fetch, client_process = [], shards.ShardedPoints.fetch, os.getpid()
    monkeypatch.setattr(
        shards.ShardedPoints, "fetch", lambda *given: fetched.append(len(given[1])) or fetch(*given)
    )

    def make(block, here=client_process):
        assert os.getpid() != here or not block.size
        return np.c_[block % 4 * 5 + np.sin(block), np.cos(block)]

    rows = np.arange(3000)
    lazy = da.arange(3000, chunks=400).map_blocks(
        make, new_axis=1, chunks=((400,) * 7 + (200,), (2,)), meta=np.empty((0, 0))
    )
    result = ce.evaluate(lazy[lazy[:, 1] < 2], rows % 4, client=client)  # of unknown length
    assert_matches(result, ce.evaluate(make(rows, None), rows % 4))
    assert sum(fetched) == 4  # the medoids


@pytest.mark.parametrize(
    ("data", "keywords", "message"),
    [
        (X, {"metric": "mahalanobis"}, "cannot be distributed"),
        (csr_array(X), {}, "Sparse points cannot"),
        (D, {"metric": "precomputed"}, "without Dask"),
        (da.from_array(D), {}, "square, like a distance matrix"),
        (da.from_array(np.ma.masked_equal(X, X[47, 1]), (20, 1)), {}, "nan at row 47, column 1"),
        (da.from_array(X, (20, 2)).map_blocks(np.copy, dtype=int), {}, "row 0, column 0, but declares"),
        (da.from_array(X, (20, 2)).map_blocks(lambda rows: rows[1:]), {}, r"has the shape \(19, 2\)"),
        (changed(np.zeros((60, 2), int), slice(30, None), 2**60 + 1), {}, "at row 30, column 0"),
        (np.where(np.arange(60)[:, None] == 47, np.nan, X), {}, "nan at row 47, column 0"),
        (np.where(np.arange(60)[:, None] == 47, 0, X), {"metric": "cosine"}, "Row 47 of X is all 0"),
        (
            X,
            {"metric": lambda first, second: -1.0 if first[0] + second[0] == X[41, 0] + X[7, 0] else 1.0},
            "rows 7 and 41",
        ),
    ],
)
def test_refusals(data, keywords, message, client):
    with pytest.raises(ValueError, match=message):
        ce.evaluate(data, y, client=client, **keywords)


@pytest.mark.parametrize("noise", [slice(0, 25), slice(None)])
def test_noise_rows_may_hold_anything(noise, client):
    points, labels = X.copy(), y.copy()
    points[noise], labels[noise] = np.nan, -1
    found = ce.evaluate(da.from_array(points, chunks=(20, -1)), labels, client=client)
    assert found.scores == pytest.approx(ce.evaluate(X, labels).scores, rel=1e-11, nan_ok=True)


def test_a_dataframe_from_parquet(client, tmp_path):
    frames = pytest.importorskip("dask.dataframe")
    table = pd.DataFrame({"a": X[:, 0], "b": pd.array(y, "Int64"), "label": y, "id": y + 2**60 + 1, "c": y})
    frames.from_pandas(table, npartitions=4).to_parquet(tmp_path)
    lazy = frames.read_parquet(tmp_path)  # Dask fuses the files where it reads only some columns
    options = {"indices": ["sse", "davies_bouldin"], "client": client}
    result = ce.evaluate(lazy[["a", "b"]], lazy["label"], **options)
    assert_matches(result, evaluate_points(np.c_[X[:, 0], y], y))
    with pytest.raises(ValueError, match="row 0, column 1, which float64 cannot hold"):
        ce.evaluate(lazy[["a", "id"]], y, **options)
    with pytest.raises(ValueError, match="same rows in another order"):
        ce.evaluate(lazy[["a", "c"]], table["label"][::-1], **options)


def test_labels_are_computed_on_the_workers(client):
    def make(block, here=os.getpid()):  # noqa: B008
        assert os.getpid() != here
        return block

    labels = da.from_array(y).map_blocks(make, meta=y[:0])
    assert ce.evaluate(X, labels, indices="sse", client=client)["sse"] == pytest.approx(
        ce.evaluate(X, y)["sse"]
    )


def test_a_chunk_for_each_column_makes_several_shards(client, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_BYTES", 160)
    setting = shards.Setting(ce.evaluate(X, y).metric, False, "numpy", 1)
    source = Source.read(da.from_array(X, (-1, 1)), setting.metric, keep_lazy=True)
    data = shards.shard(tasks.Tasks(client), source, setting, NumpyBackend(1, False), None)
    assert [len(rows) for *_, rows in data.by_shard(np.arange(60))] == [20, 20, 20]


def test_a_client_must_be_one():
    with pytest.raises(TypeError, match=r"dask\.distributed\.Client"):
        ce.evaluate(X, y, client="tcp://127.0.0.1:1")


@pytest.mark.parametrize("full", [False, True])
def test_workers_that_have_a_gpu(full, client, cupy, monkeypatch, force):
    """The walks run in this process, since only that has the emulation."""
    submit, used = tasks.Tasks.submit, set()

    def walk_here(self, work, *arguments, **options):
        if work is not walk.walk_groups:
            return submit(self, work, *arguments, **options)
        first, second, (setting, *rest) = self.gather(arguments)
        used.add(setting.backend)
        if full and setting.backend == "cupy":
            raise GpuMemoryError
        return self.hold(work(first, second, (setting, *rest)))

    monkeypatch.setattr(tasks.Tasks, "submit", walk_here)
    monkeypatch.setattr(client, "run", lambda work, *arguments: {"here": work(*arguments)})
    force(gpu=True)
    monkeypatch.delenv(choice.DEFAULT_VARIABLE)
    points = np.array([[0, 0], [0, 0], [1, 1e-4], [9, 0], [-1, 0], [-9, 0]], "float32")
    with pytest.warns(UserWarning, match="the CPU takes over") if full else nullcontext():
        result = ce.evaluate(points, [0, 0, 1, 1, 2, 2], indices="dunn", client=client)
    assert (result.backend, result["dunn"]) == (
        "numpy" if full else "cupy",
        pytest.approx(1 / math.hypot(8, 1e-4), rel=1e-12),
    )
    assert used == {"cupy", result.backend}


def test_chunks_on_a_gpu_come_to_the_host(cupy):
    declared = {"array-location": [(0, 60), (0, 2)], "chunk-shape": X.shape, "dtype": X.dtype}
    np.testing.assert_array_equal(_as_declared(cupy.asarray(X), {None: declared}), X, strict=True)


def test_the_command(client, in_scratch_folder):
    from command import CLEAN, save, scores

    save(CLEAN)
    before = client.cluster.scheduler.transition_counter
    found = scores(f"data.csv --labels group --scheduler {client.scheduler.address}")
    assert found == pytest.approx(ce.compare(X, [y])[0].scores, rel=1e-11)
    assert client.cluster.scheduler.transition_counter > before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--scheduler 127.0.0.1", "an address like"),
        ("--scheduler nonsense://127.0.0.1:1", "an address like"),
        ("--scheduler 127.0.0.1:1 --metric mahalanobis", "mahalanobis cannot be distributed"),
    ],
)
def test_the_command_refuses_before_it_reads(options, message, in_scratch_folder):
    from command import error_of, save

    save("")
    assert message in error_of(f"data.csv --labels group {options}")


def test_plots_fetch_only_their_sample(monkeypatch):
    from gpu_clustereval.report import measuring

    points, labels = blobs([300, 200, 5])
    result, sizes, place = ce.evaluate(points, labels, backend="numpy"), [], NumpyBackend.place
    monkeypatch.setattr(measuring, "MAX_PAIRS", 40**2)

    def drawn(data):
        heat_map, projection = Figure().subplots(2)
        ce.plot_cluster_distances(data, result, heat_map)
        ce.plot_projection(data, result, projection)
        return np.r_[heat_map.images[0].get_array().ravel(), projection.collections[0].get_offsets().ravel()]

    expected = drawn(points)
    monkeypatch.setattr(NumpyBackend, "place", lambda *given: sizes.append(len(given[1])) or place(*given))
    np.testing.assert_allclose(drawn(da.from_array(points, chunks=(70, 1))), expected)
    assert 0 < max(sizes) < 200


def test_progress_of_a_closed_form(client, progress_steps):
    ce.evaluate(X, y, metric="cosine", indices="silhouette", client=client)
    assert sum(progress_steps) == pytest.approx(1)
    assert max(progress_steps) < 0.6


def test_a_worker_may_be_killed(client, monkeypatch):
    points, labels = blobs([5000, 2000, 30, 3], width=8)
    victim, killed = client.run(os.getpid).popitem()[1], threading.Event()
    walk_on_workers = walk.walk_on_workers

    def walk_and_kill(*arguments):
        def advance(_):
            if not killed.is_set():
                killed.set()
                os.kill(victim, 9)

        return walk_on_workers(*arguments[:-1], advance)

    monkeypatch.setattr("gpu_clustereval.backends.dask.backend.walk_on_workers", walk_and_kill)
    monkeypatch.setattr(walk, "GROUP_ROWS", 400)
    # On a busy machine the restart takes longer than the cluster would wait for it.
    with dask.config.set({"distributed.deploy.lost-worker-timeout": "10 minutes"}):
        assert_matches(ce.evaluate(points, labels, client=client), ce.evaluate(points, labels))
        client.wait_for_workers(2, timeout=300)
    assert victim not in client.run(os.getpid).values()


@pytest.mark.parametrize("workers", [4, 16, 100])
def test_a_worker_needs_few_blocks_and_the_work_is_even(workers):
    costs = {(first, second): 1.0 for first in range(200) for second in range(first, 200)}
    placed, needed = place_pairs(costs, {f"w{number}": 1 for number in range(workers)}), defaultdict(set)
    for pair, worker in placed.items():
        needed[worker].update(pair)
    assert np.mean(list(map(len, needed.values()))) / 200 < 1.6 / math.sqrt(workers)
    assert np.ptp(list(Counter(placed.values()).values())) <= 1
    assert len(set(list(placed.values())[:workers])) == workers  # or those that wait would steal


@pytest.mark.parametrize("k", [2, 150, 5000])
def test_the_graph_stays_under_100000_tasks(k, monkeypatch):
    """With the smallest blocks and shards that are allowed, so that there are as many as at any size."""

    class Counting(tasks.Tasks):
        def __init__(self):
            self.threads, self.count = {f"w{number}": 4 for number in range(100)}, Counter()

        def submit(self, work, *_, near=None, urgent=False):
            self.count[getattr(work, "func", work).__name__, urgent] += 1

    monkeypatch.setattr(walk, "GROUP_ROWS", 1)
    counting, n = Counting(), 200_000
    joint = JointLabelings([encode_labels(np.random.default_rng(0).integers(k, size=n), None)])
    setting = shards.Setting(ce.evaluate(X, y).metric, False, "numpy", 1, X)
    data = shards.ShardedPoints(
        counting,
        [None] * shards.MAX_SHARDS,
        np.arange(0, n + 1, n // shards.MAX_SHARDS),
        setting,
        NumpyBackend(1, False),
    )
    walk.submit_walk(counting, data, all_pairs(cut_blocks(joint, 768)), [])
    assert 20_000 < counting.count.total() < 100_000
    assert all(urgent == name.startswith("merge") for name, urgent in counting.count)  # or findings pile up


@pytest.mark.parametrize("kind", [stretched, ties])
def test_a_pruned_walk_on_the_workers(kind, client):
    assert_pruning_changes_nothing(*kind(np.random.default_rng(0)), client=client)


@pytest.mark.parametrize(
    ("metric", "indices"), [("euclidean", "all"), ("cosine", None), ("cityblock", "silhouette")]
)
def test_weights_reach_the_workers(client, metric, indices):
    random, labels = np.random.default_rng(0), np.arange(3000) % 3 - (np.arange(3000) % 50 == 0)
    points, weights = random.normal(size=(3000, 3)) + labels[:, None], random.integers(4, size=3000) / 3
    options = {"metric": metric, "indices": indices, "sample_weight": weights}
    found, expected = (
        ce.evaluate(points, labels, client=client, **options),
        ce.evaluate(points, labels, **options),
    )
    assert found.scores == pytest.approx(expected.scores, rel=1e-9)


def test_merit_takes_counts_on_the_workers(client):
    random, labels = np.random.default_rng(0), np.arange(90) % 4 - 1
    points, counts = random.normal(size=(90, 2)) + labels[:, None], random.integers(4, size=90)
    expected = ce.evaluate(points.repeat(counts, 0), labels.repeat(counts), indices="merit")["merit"]
    assert ce.evaluate(points, labels, counts=counts, indices="merit", client=client)[
        "merit"
    ] == pytest.approx(expected)
