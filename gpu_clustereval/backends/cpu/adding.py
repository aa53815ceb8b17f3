"""Sum the lines of a table by group."""

from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array

from ...support import Floats, Integers, spans
from ...tiling import Block

DENSE_GROUPS = 24  # up to here, a dense product is the quicker


def membership(groups: Integers, count: int, dtype: Any, weights: Floats | None = None) -> Any:
    """The sparse matrix that sums rows by group."""
    size = len(groups)
    entries = np.ones(size, dtype) if weights is None else weights.astype(dtype, copy=False)
    return csc_array((entries, groups, np.arange(size + 1)), shape=(count, size))


def sum_by_subcluster(block: Block, table: Floats) -> Floats:
    """For a table with a line for each of the block's rows, which counts by its weight."""
    count, groups = len(block.sizes), block.subclusters
    if count > DENSE_GROUPS and (table.flags.c_contiguous or (np.diff(groups) < 0).any()):
        return membership(groups, count, np.float64, block.weights) @ table
    factors = np.zeros((count, len(block)))
    factors[groups, np.arange(len(block))] = 1 if block.weights is None else block.weights
    if count <= DENSE_GROUPS:
        return factors @ table
    # SciPy would copy a transposed table, so BLAS takes a few subclusters at a time.
    sums, starts = np.empty((count, table.shape[1])), np.append(0, np.cumsum(block.sizes))
    for some in spans(count, DENSE_GROUPS // 2):
        rows = slice(starts[some.start], starts[some.stop])
        np.matmul(factors[some, rows], table[rows], out=sums[some])
    return sums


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
