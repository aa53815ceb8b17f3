"""Reductions over blocks that several statistics share."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from ..backends.protocol import Backend
from ..inputs import Partition
from ..support import Array, Floats, Integers, on_host, spans

MAX_ROWS_TO_SORT = 4096  # in a block; more rows are narrower, and quicker to sum than to sort
SORTED_ROWS_PER_GROUP = 32  # rows are sorted only so far apart, so that a file is still read front to back


def clusters_of(backend: Backend, partition: Partition, members: Integers) -> Integers:
    return backend.to_host(backend.codes_of(partition)[backend.xp.asarray(members)])


def sum_by_cluster(backend: Backend, partition: Partition, values: Array) -> Floats:
    """Of a value for each member, which lies on the backend's device. Like all such sums, it is weighted."""
    total, codes = np.zeros(partition.k), backend.codes_of(partition)
    for span in spans(len(codes), max(backend.block_size, partition.k)):
        total += backend.to_host(
            backend.sum_by(values[span], codes[span], partition.k, partition.weights_of(span))
        )
    return total


def sum_over_members(backend: Backend, partition: Partition, values: Array) -> float:
    weights = partition.weights
    return float((values if weights is None else values * backend.xp.asarray(weights)).sum())


def sum_by_group(
    backend: Backend,
    block_of: Callable[[Any], Array],
    groups: Array,
    count: int,
    width: int,
    cost: int = 1,
    any_order: bool = False,
    weights: Floats | None = None,
) -> Array:
    """The (count, width) sums by group of rows that `block_of` makes a span at a time.

    `cost` is the number of values that it handles for a row, where that is more than `width`.
    With `any_order`, it may get the numbers of the rows in place of a span.
    """
    on_device, order = backend.indices(groups), None
    rows_at_once = backend.block_size // max(width, cost)
    # Among more groups than a block has rows, its sums would be as large as itself, and slow to add up.
    if any_order and rows_at_once < min(len(groups), count, MAX_ROWS_TO_SORT + 1):
        groups = on_host(groups)
        keys = np.arange(len(groups)) // (SORTED_ROWS_PER_GROUP * count) * count + groups
        order = np.argsort(
            keys.astype(np.min_scalar_type(keys.max())), kind="stable"
        )  # short keys go by radix

    def sum_block(span: slice) -> tuple[Array, Array]:
        rows = span if order is None else order[span]
        factors = None if weights is None else weights[rows]
        if order is None and count <= span.stop - span.start:
            return slice(None), backend.sum_by(block_of(span), on_device[span], count, factors)
        present, places = np.unique(on_host(groups[rows]), return_inverse=True)
        return backend.xp.asarray(present), backend.sum_by(block_of(rows), places, len(present), factors)

    total = backend.xp.zeros((count, width))
    for present, sums in backend.map_blocks(sum_block, len(groups), max(width, cost)):
        total[present] += sums
    return total


class ClusterGaps(NamedTuple):
    worst_ratios: Floats  # each cluster's greatest (spread + other spread) / gap. 0/0 gives NaN
    least: float
    greatest: float
    sums: Floats  # from each cluster to all others


def compare_clusters(
    backend: Backend, spreads: Floats, gaps_between: Callable[[slice, slice], Array], width: int
) -> ClusterGaps:
    xp, k = backend.xp, len(spreads)
    side = max(math.isqrt(backend.block_size), min(width, backend.block_size // 64))
    on_device = xp.asarray(spreads)

    def compare_with_later(rows: slice) -> ClusterGaps:
        worst, least, greatest, sums = np.zeros(k), math.inf, 0.0, np.zeros(k)
        for columns in spans(k, rows.stop - rows.start, start=rows.start):
            gaps = gaps_between(rows, columns)
            greatest = max(greatest, float(gaps.max()))
            sums[rows] += backend.to_host(gaps.sum(axis=1))
            if columns == rows:
                diagonal = xp.arange(len(gaps))
                gaps[diagonal, diagonal] = np.inf
            else:
                sums[columns] += backend.to_host(gaps.sum(axis=0))
            least = min(least, float(gaps.min()))
            ratios = (on_device[rows][:, None] + on_device[columns]) / gaps
            worst[rows] = np.maximum(worst[rows], backend.to_host(ratios.max(axis=1)))
            worst[columns] = np.maximum(worst[columns], backend.to_host(ratios.max(axis=0)))
        return ClusterGaps(worst, least, greatest, sums)

    def merge(ours: ClusterGaps, theirs: ClusterGaps) -> ClusterGaps:
        worst = np.maximum(ours.worst_ratios, theirs.worst_ratios)
        return ClusterGaps(
            worst, min(ours.least, theirs.least), max(ours.greatest, theirs.greatest), ours.sums + theirs.sums
        )

    return reduce(merge, backend.map_blocks(compare_with_later, k, side))
