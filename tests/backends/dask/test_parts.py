"""Walks over pairs of blocks, merged without a cluster, on both backends."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from itertools import combinations_with_replacement

import numpy as np
import pytest
from cases import TOLERANCES, blobs, rival_labelings
from hard_inputs import X, y

import gpu_clustereval as ce
from gpu_clustereval.backends.bands import Layout
from gpu_clustereval.backends.cpu.backend import NumpyBackend
from gpu_clustereval.backends.dask.partials import Block, Common, merge_clusters, merge_rows, walk_two_blocks
from gpu_clustereval.backends.dask.worker import Setting, outline_of
from gpu_clustereval.backends.protocol import Wanted
from gpu_clustereval.inputs.cells import Cells
from gpu_clustereval.inputs.labels import encode_labels


@pytest.mark.parametrize(
    ("dtype", "rounded", "several"),
    [("float64", False, True), ("float32", True, False), ("float32", True, True)],
)
def test_findings_merge_in_any_order(dtype, rounded, several, backend, shrink_tiles):
    points, labels = blobs([45, 3, 1, 9, 20], width=2)
    points = (np.round(points) if rounded else points).astype(dtype)
    labelings = [labels, *rival_labelings(points, 1).values()] if several else [labels]
    expected = list(ce.compare(points, labelings, backend="numpy").values())
    cells, metric = Cells([encode_labels(each, -1) for each in labelings]), ce.evaluate(X, y).metric
    layout = Layout(cells, 30, 30)
    setting = Setting(metric, dtype == "float32", backend, 0, 1, outline_of(points, metric))
    common = Common(
        setting, Wanted(True, True, True, True), cells.firsts, cells.sizes, np.flatnonzero(layout.spanning)
    )
    blocks = [
        Block(
            number,
            layout.order[band.span],
            layout.clusters[:, layout.slots[band.span]],
            points[layout.order[band.span]],
        )
        for number, band in enumerate(layout.bands)
    ]
    shrink_tiles(8)
    found = [walk_two_blocks(*pair, common) for pair in combinations_with_replacement(blocks, 2)]
    found = [found[at] for at in np.random.default_rng(0).permutation(len(found))]

    extremes = reduce(merge_clusters, found).extremes
    rows = [
        merge_rows(at, *(each for each in found if at in each.rows)).rows[at] for at in range(len(blocks))
    ]
    assert not any(each.unfinished for each in rows)
    for labeling, (partition, wanted) in enumerate(zip(cells.partitions, expected, strict=True)):
        own = extremes.of_labeling(cells.clusters_of(labeling))
        assert own.gaps.min() / own.diameters.max() == pytest.approx(wanted["dunn"], rel=TOLERANCES[dtype])
        np.testing.assert_array_equal(partition.labels[own.nearest], wanted.clusters["nearest"])
        places = layout.places[cells.members_of(labeling)]
        sums, far = (
            np.concatenate([each.means[labeling].arrays[part] for each in rows])[places] for part in (0, 1)
        )
        others = partition.sizes[partition.codes] - 1
        near = sums / np.maximum(others, 1)
        widths = np.where(others > 0, (far - near) / np.maximum(near, far), 0)
        np.testing.assert_allclose(
            widths, np.delete(wanted.rows["silhouette"], wanted.noise_rows), atol=TOLERANCES[dtype]
        )


def test_a_workers_threads_take_turns_on_the_gpu(cupy, monkeypatch):
    from gpu_clustereval.backends.cuda.backend import CupyBackend

    backend, running = CupyBackend(X, NumpyBackend(1, threadable=False)), []
    monkeypatch.setattr("gpu_clustereval.backends.choice.start_gpu", lambda *_: backend)
    setting = Setting(ce.evaluate(X, y).metric, False, "cupy", 0, 1, X)

    def count_running(*_):
        running.append(None)
        time.sleep(0.02)
        count = len(running)
        running.pop()
        return count

    with ThreadPoolExecutor(3) as threads:
        assert set(threads.map(lambda _: setting.run(X, np.arange(60), count_running), range(3))) == {1}
