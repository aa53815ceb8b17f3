"""From the least and greatest distances between cells, to each cluster's gap and diameter."""

from collections.abc import Iterator

import cupy
import numpy as np
from numpy.typing import NDArray

from ...inputs.cells import NOISE
from ...support.arrays import Array, Integers, spans
from ..bands import Layout
from ..extremes import Extremes
from ..protocol import Backend
from ..runs import Reduction
from .merging import Merger


class CellExtremes:
    """Tables have the merger's cells as lines, and those in `columns` as columns."""

    def __init__(self, backend: Backend, layout: Layout, error_bound: float):
        count = len(layout.cells.sizes)
        self.found = Extremes(count, error_bound)
        self._backend = backend
        self._layout = layout
        self._clusters = cupy.asarray(layout.clusters)
        self._error = error_bound
        # Each cluster's very least gap, the cluster across it, and the least gap to any other.
        self._least, self._second = np.full((2, count), np.inf)
        self._across = np.full(count, NOISE)

    def note_diameters(self, of_cells: Array) -> None:
        clusters, diameters = np.broadcast_arrays(self._layout.clusters, of_cells.get())
        self.found.note_inside(clusters[clusters != NOISE], diameters[clusters != NOISE])

    def note_farthest(self, table: Array, merger: Merger, columns: slice) -> None:
        for clusters, block, others in self._blocks(
            merger(table, Reduction.GREATEST), merger.clusters, columns
        ):
            inside = others == cupy.asarray(clusters)[:, None]
            self.found.note_inside(clusters, cupy.where(inside, block, 0.0).max(axis=1).get())

    def note_gaps(self, table: Array, merger: Merger, columns: slice) -> None:
        for clusters, block, others in self._blocks(merger(table, Reduction.LEAST), merger.clusters, columns):
            outside = (others != cupy.asarray(clusters)[:, None]) & (others != NOISE)
            gaps = cupy.where(outside, block, np.inf)
            self.found.note_gaps(self._backend, gaps, clusters, others)
            if self._error:
                self._rank(gaps, clusters, others)

    def _blocks(
        self, table: Array, clusters: Integers, columns: slice
    ) -> Iterator[tuple[Integers, Array, Array]]:
        """With the columns' clusters in the labeling of each line."""
        cells, others = self._layout.cells, self._clusters[:, columns]
        for part in spans(table.shape[1], self._backend.longest_axis):
            theirs = others[:, part]
            for span in spans(len(table), self._backend.block_size // theirs.shape[1]):
                some = clusters[span]
                yield (
                    some,
                    table[span, part],
                    theirs[cupy.asarray(cells.owners[some])] if cells.shared else theirs,
                )

    def _rank(self, gaps: Array, clusters: Integers, others: Array) -> None:
        lowest = gaps.min(axis=1)
        nearest = cupy.where(gaps == lowest[:, None], others, NOISE).max(axis=1)
        second = cupy.where(others == nearest[:, None], np.inf, gaps).min(axis=1).get()
        least, across, before = lowest.get(), nearest.get(), self._least[clusters]
        loser = np.where(across == self._across[clusters], np.inf, np.maximum(least, before))
        self._second[clusters] = np.minimum(self._second[clusters], np.minimum(second, loser))
        self._across[clusters] = np.where(least < before, across, self._across[clusters])
        self._least[clusters] = np.minimum(least, before)

    def doubtful(self) -> NDArray[np.bool_]:
        """The clusters with two neighbours that rounding could have swapped. A gap of 0 is exact."""
        return (self._second < self._least * (1 + self._error)) & (self._least > 0)
