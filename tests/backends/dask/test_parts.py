"""Walks over pairs of groups, merged without a cluster, on both backends."""

import pickle
import time
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from itertools import product

import numpy as np
import pytest
from cases import TOLERANCES, blobs, rival_labelings
from catalogue_checks import assert_all_scores
from hard_inputs import X, y
from slow_reference import assert_matches

import gpu_clustereval as ce
from gpu_clustereval.backends.cpu.backend import NumpyBackend
from gpu_clustereval.backends.dask.worker import Setting, outline_of
from gpu_clustereval.support.arrays import spans

walk = pytest.importorskip("gpu_clustereval.backends.dask.walk")


def run_in_parts(points, backend):
    """In place of NumpyBackend.run: as a cluster would, but with the results merged in a random order."""
    whole = NumpyBackend.run

    def run(self, data, schedule, reducers, advance):
        if isinstance(data.members, walk._Places):
            return whole(self, data, schedule, reducers, advance)

        def groups(blocks):
            for some in spans(len(blocks), 3):
                rows = data.rows_of(np.concatenate([block.members for block in blocks[some]]))
                yield walk.Group(blocks[some], schedule.meets[some], some.start, rows, points[rows])

        setting = Setting(data.metric, data.float32_ok, backend, 1, outline_of(points, data.metric))
        found = [
            walk.walk_groups(ours, theirs, (setting, schedule, walk.pack(reducers)))
            for ours, theirs in product(groups(schedule.rows), groups(schedule.columns))
            if any(
                met.start < theirs.first + len(theirs.blocks) and theirs.first < met.stop
                for met in ours.meets
            )
        ]
        merged = reduce(
            walk.merge_reducers, [found[at] for at in np.random.default_rng(0).permutation(len(found))]
        )
        for reducer, part in zip(reducers, pickle.loads(merged), strict=True):
            reducer.merge(part)
        return None

    return run


@pytest.mark.parametrize(
    ("dtype", "rounded", "several"),
    [("float64", False, True), ("float32", True, False), ("float32", True, True)],
)
def test_findings_merge_in_any_order(dtype, rounded, several, backend, monkeypatch):
    points, labels = blobs([45, 3, 1, 9, 20], width=2)
    points = (np.round(points) if rounded else points).astype(dtype)
    labelings = [labels, *rival_labelings(points, 1).values()] if several else [labels]
    expected = ce.compare(points, labelings, backend="numpy")
    monkeypatch.setattr(NumpyBackend, "tile_side", 14)
    monkeypatch.setattr(NumpyBackend, "run", run_in_parts(points, backend))
    for name, result in ce.compare(points, labelings, backend="numpy").items():
        assert_matches(result, expected[name], TOLERANCES[dtype])


@pytest.mark.parametrize("rounded", [False, True])
def test_every_reducer_merges(rounded, monkeypatch):
    points, labels = blobs([35, 4, 9, 20], width=2, separation=1.5)
    points = np.round(points * 2) if rounded else points
    labelings = [labels, rival_labelings(points, 1)["sixths"]]
    expected = ce.compare(points, labelings, indices="all")
    monkeypatch.setattr(NumpyBackend, "tile_side", 8)
    monkeypatch.setattr(NumpyBackend, "max_held_values", 400)
    monkeypatch.setattr(NumpyBackend, "run", run_in_parts(points, "numpy"))
    for name, result in ce.compare(points, labelings, indices="all").items():
        assert_all_scores(result, expected[name].scores)


def test_a_workers_threads_take_turns_on_the_gpu(cupy, monkeypatch):
    from gpu_clustereval.backends.cuda.backend import CupyBackend

    backend, running = CupyBackend(X, NumpyBackend(1, threadable=False)), []
    monkeypatch.setattr("gpu_clustereval.backends.choice.start_gpu", lambda *_: backend)
    setting = Setting(ce.evaluate(X, y).metric, False, "cupy", 1, X)

    def count_running(*_):
        running.append(None)
        time.sleep(0.02)
        count = len(running)
        running.pop()
        return count

    with ThreadPoolExecutor(3) as threads:
        assert set(threads.map(lambda _: setting.run(X, np.arange(60), count_running), range(3))) == {1}
