"""The clusters of all labelings in one band, and sums over a tile by those."""

from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ...inputs.cells import NOISE, list_cells
from ...support.arrays import Floats, Integers
from ..bands import Band, Layout
from .segments import Segments

DENSE_GAIN = 6  # additions that a dense product makes in the time of a sparse one's
CELL_SUM_COST = 32  # in lines of a dense product


class BandClusters:
    """Sums have a line for each of `clusters`. Those that span bands come first."""

    def __init__(self, layout: Layout, band: Band):
        self.band = band
        self.members = layout.order[band.span]
        self.cell_clusters = layout.clusters[:, band.slots]  # [labeling][cell]
        self.segments = Segments(layout.slots[band.span])
        self.clusters = self.cell_clusters[0]  # one labeling's band holds whole clusters, or part of one
        self._merger: Any = None  # from cells to clusters
        self._row_merger: Any = None  # from rows to clusters, where that is quicker than by way of cells
        if layout.cells.shared:
            present, lines, cells = list_cells(self.cell_clusters)
            order = np.argsort(~layout.spanning[present], kind="stable")
            self.clusters = present[order].astype(np.intp)
            self._plan_merging(np.argsort(order)[lines], cells)
        self.spanning = self.clusters[layout.spanning[self.clusters]]
        self.owners = layout.cells.owners[self.clusters]
        self.counts = np.bincount(
            self.owners, minlength=len(self.cell_clusters)
        )  # of each labeling's clusters
        self.has_noise = (self.cell_clusters == NOISE).any(axis=1)

    def _plan_merging(self, lines: Integers, cells: Integers) -> None:
        rows, shape = self.band.rows, (len(self.clusters), self.cell_clusters.shape[1])
        self._merger = csr_array((np.ones(len(lines), bool), (lines, cells)), shape=shape)
        cost = min(shape[0], DENSE_GAIN * len(lines) / shape[1])  # for each cell
        if cost == shape[0]:
            self._merger = self._merger.toarray()
        if 2 * shape[1] > rows and cost * (rows - shape[1]) < CELL_SUM_COST * rows:
            self._row_merger = self._merger[:, self.segments.groups]

    @cached_property
    def row_clusters(self) -> NDArray[Any]:
        """[labeling][row]"""
        return self.cell_clusters[:, self.segments.groups]

    def sum_rows(self, tile: Floats) -> Floats:
        """For a tile whose rows are this band."""
        if self._row_merger is None:
            return self.merge_cells(self.segments.sum_rows(tile))
        return _apply(self._row_merger, tile)

    def sum_columns(self, tile: Floats) -> Floats:
        """For a tile whose columns are this band."""
        if self._row_merger is None:
            return self.merge_cells(self.segments.sum_columns(tile))
        return _apply(self._row_merger, tile.T)

    def merge_cells(self, sums: Floats) -> Floats:
        """For sums with a line for each cell."""
        return sums if self._merger is None else _apply(self._merger, sums)


def _apply(merger: Any, lines: Floats) -> Floats:
    """In float64, since these sums are long. Mergers are kept as booleans, to save memory."""
    order: Literal["K", "C"] = "K" if isinstance(merger, np.ndarray) else "C"  # SciPy would copy it again
    return merger.astype(np.float64) @ lines.astype(np.float64, order, copy=False)
