"""How many rows an estimate starts with, and whether that is quicker than the exact silhouette."""

import numpy as np

from ..inputs import Partition, Source
from ..statistics.planner import share_of_walk
from ..support import Integers

DEFAULT_TOLERANCE = 0.005

# Rows times the tolerance. Below 7.7, rows that went unseen could fill the interval by themselves.
FIRST_DRAW = 10
FEWEST_ROWS = 100

# The share of the rows that costs about as much as the exact walk. That visits only half the pairs, and
# each more quickly: in float32 or a fused kernel, and a matrix in its stored order.
BREAK_EVEN_FOR_POINTS = 1 / 4
BREAK_EVEN_FOR_MATRICES = 1 / 8


def first_share(n: int, tolerance: float) -> float:
    return max(FEWEST_ROWS, FIRST_DRAW / tolerance) / n


def counts_for(share: float, sizes: Integers) -> Integers:
    """Rounded up, so every cluster has a row."""
    return np.ceil(min(share, 1.0) * sizes).astype(np.intp)


def first_rows(partition: Partition, tolerance: float = DEFAULT_TOLERANCE) -> int:
    return int(counts_for(first_share(partition.n, tolerance), partition.sizes).sum())


def repays(rows: int, partition: Partition, source: Source) -> bool:
    """Never where the silhouette follows from the centroids."""
    metric, exact = source.metric, min(1, share_of_walk(source, partition))
    share = BREAK_EVEN_FOR_MATRICES if metric.precomputed else BREAK_EVEN_FOR_POINTS
    return rows < share * exact * partition.n


def would_help(partition: Partition, source: Source) -> bool:
    """Whether an estimate at the default tolerance spares the walk over the pairs."""
    if partition.n < FIRST_DRAW / DEFAULT_TOLERANCE:  # it would take all rows
        return False
    closed = share_of_walk(source, partition) < 1
    return partition.k > 1 and (closed or repays(first_rows(partition), partition, source))
