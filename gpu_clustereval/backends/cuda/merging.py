"""Merge the lines of tables, by cluster."""

import cupy
import numpy as np

from ...support import Array, Floats
from ...tiling import Block, Reduction
from .launch import MERGE_LINES, RUN, blocks_for


def merge_lines(
    table: Array,
    places: Array,
    lines: Array,
    count: int,
    how: Reduction = Reduction.ADD,
    weights: Array = None,
) -> Array:
    """The table's line places[i] goes into lines[i]. `lines` is sorted, and `weights` go with the table."""
    places, lines = (cupy.asarray(part, dtype=np.int64) for part in (places, lines))
    width = table.shape[1]
    merged = cupy.full((count, width), np.inf) if how == Reduction.LEAST else cupy.zeros((count, width))
    blocks = blocks_for(blocks_for(len(places), RUN) * width)
    weights = None if weights is None else cupy.asarray(weights)
    MERGE_LINES(
        blocks, cupy.ascontiguousarray(table), width, places, lines, len(places), weights, how, merged
    )
    return merged


def by_cluster(block: Block, table: Array) -> Array:
    """For a table of sums with a line for each of the block's subclusters."""
    if len(block.labels) == 1:
        return table
    return merge_lines(table, block.merging.order, block.merging.lines, len(block.clusters))


def squares_by_cluster(block: Block, table: Array, subclusters: Array, count: int, weights: Array) -> Floats:
    """The same, with the columns summed by their `subclusters`, which ascend, and times their `weights`."""
    columns = by_cluster(block, table).T
    return merge_lines(columns, cupy.arange(len(columns)), subclusters, count, weights=weights).get().T
