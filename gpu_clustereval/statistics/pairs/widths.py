"""The exact silhouettes of some rows, from the backend's tiles between them and all rows."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ...backends.bands import Band, Layout
from ...backends.protocol import Backend, Data
from ...backends.runs import Reduction, Runs
from ...inputs.cells import Cells
from ...inputs.partition import Partition
from ...support.arrays import Array, Floats, Integers, spans
from ...support.progress import Advance
from ..row_means import silhouette_widths

TASK_BANDS = 16


def measure_widths(
    backend: Backend, data: Data, partition: Partition, members: Integers, advance: Advance
) -> Floats:
    layout = Layout(Cells([partition]), backend.tile_side, backend.tile_side)
    layout.append_sample(members)
    maker_for, _ = backend.tiles(data, layout, direct=False)
    tasks = [layout.bands[span] for span in spans(len(layout.bands), TASK_BANDS)]
    pieces = math.ceil(len(members) / backend.tile_side)
    widths = np.empty(len(members))
    for span in spans(len(members), math.ceil(len(members) / pieces)):
        positions = slice(layout.n + span.start, layout.n + span.stop)
        band, codes = Band(positions, slice(0, partition.k), positions), partition.codes[members[span]]
        strip = _Strip(backend, layout, codes, partial(maker_for, band))
        for bands, part in zip(tasks, backend.map(strip.measure, tasks), strict=True):
            strip.add(*part)
            advance(band.rows / len(members) * sum(other.rows for other in bands) / layout.n)
        widths[span] = silhouette_widths(backend, *strip.finish(), codes, partition.sizes)
    return widths


class _Strip:
    """Some rows against all. Sums are held only to the clusters that span bands, so any k fits."""

    def __init__(
        self,
        backend: Backend,
        layout: Layout,
        codes: Integers,
        new_maker: Callable[[], Callable[[Band], Array]],
    ):
        self._backend = backend
        self._layout = layout
        self._codes = backend.xp.asarray(codes)
        self._new_maker = new_maker
        self._own, self._least = self._nothing_yet()
        self._spanning: dict[int, Array] = {}

    def measure(self, bands: list[Band]) -> tuple[Array, Array, list[tuple[int, Array]]]:
        """Any thread may call it."""
        backend, layout, make = self._backend, self._layout, self._new_maker()
        (own, least), partial_sums = self._nothing_yet(), []
        for band in bands:
            tile, clusters = make(band), layout.clusters[0, band.slots]
            if layout.spanning[clusters[0]]:
                partial_sums.append((int(clusters[0]), backend.row_sums(tile)))
            else:
                (sums,) = backend.reduce_by(tile, Runs(layout.slots[band.span]), [Reduction.ADD])
                own, least = self._offer(own, least, sums, clusters)
        return own, least, partial_sums

    def add(self, own: Array, least: Array, partial_sums: list[tuple[int, Array]]) -> None:
        self._own, self._least = self._own + own, self._backend.xp.minimum(self._least, least)
        for cluster, sums in partial_sums:
            self._spanning[cluster] = sums + self._spanning.get(cluster, 0.0)

    def finish(self) -> tuple[Array, Array]:
        """Each row's sum inside its cluster, and its least mean distance to another."""
        own, least = self._own, self._least
        for cluster, sums in self._spanning.items():
            own, least = self._offer(own, least, sums[:, None], np.array([cluster]))
        return own, least

    def _nothing_yet(self) -> tuple[Array, Array]:
        return self._backend.xp.zeros(len(self._codes)), self._backend.xp.full(len(self._codes), np.inf)

    def _offer(self, own: Array, least: Array, sums: Array, clusters: Integers) -> tuple[Array, Array]:
        """`sums` has a column for each of these whole clusters."""
        xp = self._backend.xp
        inside = self._codes[:, None] == xp.asarray(clusters)
        means = xp.where(inside, np.inf, sums / xp.asarray(self._layout.cells.sizes[clusters]))
        return own + xp.where(inside, sums, 0.0).sum(axis=1), xp.minimum(least, means.min(axis=1))
