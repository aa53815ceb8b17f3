"""Merge tables with a line for each cell into tables with a line for each cluster of every labeling."""

import copy

import cupy
import numpy as np

from ...inputs.cells import list_cells
from ...support.arrays import Array
from ..bands import Layout
from ..protocol import BetterApart
from ..runs import Reduction
from .launch import MERGE_LINES, RUN, blocks_for
from .memory import LARGEST_TABLE, MERGED_SHARE, free_bytes

TALLY_LINES = 4  # that each labeling keeps


def merge_lines(table: Array, places: Array, lines: Array, count: int, how: Reduction) -> Array:
    """The table's line places[i], if it has that, goes into lines[i]. `lines` is sorted."""
    rows, width = table.shape
    merged = cupy.full((count, width), np.inf) if how == Reduction.LEAST else cupy.zeros((count, width))
    blocks = blocks_for(blocks_for(len(places), RUN) * width)
    MERGE_LINES(blocks, cupy.ascontiguousarray(table), rows, width, places, lines, len(places), how, merged)
    return merged


def check_merged_sums_fit(layout: Layout) -> None:
    lines = layout.most_open(layout.spanning) + layout.most_open() + TALLY_LINES * len(layout.clusters)
    if layout.cells.several and lines * layout.n > min(LARGEST_TABLE, free_bytes() * MERGED_SHARE / 8):
        raise BetterApart


class Merger:
    """For tables whose lines are the cells in `slots`. Merged tables have a line for each of `clusters`."""

    def __init__(self, layout: Layout, slots: slice):
        self._layout = layout
        self.clusters = layout.clusters[0, slots]
        if layout.cells.shared:
            self.clusters, lines, places = list_cells(layout.clusters[:, slots])
            self._lines, self._places = (cupy.asarray(part, dtype=np.int64) for part in (lines, places))

    def part(self, slots: slice) -> "Merger":
        """Of one for all cells. The host does no work for each cell, of which there can be millions."""
        layout = self._layout
        if not layout.cells.shared:
            return Merger(layout, slots)
        present = (layout.ends > layout.starts[slots.start]) & (layout.begins < layout.starts[slots.stop])
        part = copy.copy(self)
        part.clusters = self.clusters[present]
        part._lines = cupy.asarray(np.cumsum(present) - 1, dtype=np.int64)[self._lines]
        part._places = self._places - slots.start
        return part

    def __call__(self, table: Array, how: Reduction = Reduction.ADD) -> Array:
        if not self._layout.cells.shared:
            return table
        return merge_lines(table, self._places, self._lines, len(self.clusters), how)
