"""Sum the lines of a table by group."""

from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array

from ...support import Floats, Integers
from ...tiling import Block

DENSE_GROUPS = 24  # up to here, a dense product is the quicker


def membership(groups: Integers, count: int, dtype: Any, weights: Floats | None = None) -> Any:
    """The sparse matrix that sums rows by group."""
    size = len(groups)
    entries = np.ones(size, dtype) if weights is None else weights.astype(dtype, copy=False)
    return csc_array((entries, groups, np.arange(size + 1)), shape=(count, size))


def sum_by_subcluster(block: Block, table: Floats) -> Floats:
    """For a table with a line for each of the block's rows, which counts by its weight."""
    if len(block.sizes) > DENSE_GROUPS:
        return membership(block.subclusters, len(block.sizes), np.float64, block.weights) @ table
    factors = np.zeros((len(block.sizes), len(block)))
    factors[block.subclusters, np.arange(len(block))] = 1 if block.weights is None else block.weights
    return factors @ table


def merge_subclusters(block: Block, sums: Floats) -> Floats:
    """From a line for each of the block's subclusters, to one for each cluster of every labeling."""
    if len(block.labels) == 1:
        return sums
    runs = block.merging
    if len(runs.clusters) > DENSE_GROUPS * len(block.labels) // 4:
        starts = np.append(runs.starts, len(runs.order))
        return (
            csr_array((np.ones(len(runs.order)), runs.order, starts), (len(runs.clusters), len(sums))) @ sums
        )
    factors = np.zeros((len(runs.clusters), len(sums)))
    factors[runs.lines, runs.order] = 1
    return factors @ sums
