"""Distances between sparse rows, as good as direct differences in float64.

Over the rare columns, a distance is the two rows' lengths less twice their overlap, which only shared
entries add to. Pairs that are close beside their lengths are measured directly. Common columns always
are, so an offset there costs nothing. A pair gets the same bits in any table.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...support import Floats, Integers, spans
from ...support.cancellation import measure_again
from ...support.csr import Csr, dense_product, for_entries, reduce_rows, spans_by_cost

if TYPE_CHECKING:
    from ..data.sparse_points import SparsePoints

TRUSTED = 1 / 16  # of the two lengths. It loses four bits at most, so no close call needs a second look.


def sparse_table(points: SparsePoints, rows: Integers, columns: Integers) -> Floats:
    split, ours, theirs = points.prepared.split, points.rows_of(rows), points.rows_of(columns)
    if points.ranked and not (split.exact_below or points.metric.tie):
        pairs = np.repeat(rows, len(columns)), np.tile(columns, len(rows))  # the product would part ties
        return sparse_pairs(points, *pairs).reshape(len(rows), len(columns))
    cityblock = points.metric.kernel == "cityblock"
    if cityblock:
        table = _lesser_sums(split.rare[ours], split.rare[theirs].T.tocsr(), points.device.block_size)
    else:
        table = _products(*split.factors, ours, theirs, points.device.block_size)
    lengths = split.lengths[ours][:, None] + split.lengths[theirs]
    longest = split.lengths[ours].max(initial=0) + split.lengths[theirs].max(initial=0)
    table *= -2
    table += lengths
    if split.common.size:
        from scipy.spatial.distance import cdist  # slow to import

        table += cdist(split.common[ours], split.common[theirs], "cityblock" if cityblock else "sqeuclidean")

    all_apart = not split.exact_below and table.min(initial=np.inf) >= TRUSTED * longest
    if 2 * longest >= split.exact_below and not all_apart:
        if split.exact_below:  # whole numbers keep their ties wherever direct differences would
            floor = np.maximum(TRUSTED * lengths, 2 * split.exact_below) * (2 * lengths >= split.exact_below)
        else:
            floor = np.multiply(lengths, TRUSTED, out=lengths)
        measure_again(
            points.device, table, table < floor, lambda i, j: _sum_differences(points, ours[i], theirs[j]), 1
        )
    return _rooted(points, table)


def sparse_pairs(points: SparsePoints, rows: Integers, partners: Integers) -> Floats:
    return _rooted(points, _sum_differences(points, points.rows_of(rows), points.rows_of(partners)))


def _rooted(points: SparsePoints, sums: Floats) -> Floats:
    return np.sqrt(sums, out=sums) if points.metric.kernel == "euclidean" else sums


def _sum_differences(points: SparsePoints, rows: Integers, partners: Integers) -> Floats:
    matrix, sums = points.prepared.matrix, np.empty(len(rows))
    term = np.abs if points.metric.kernel == "cityblock" else np.square
    starts, stops = matrix.indptr[:-1], matrix.indptr[1:]
    entries = (stops[rows] - starts[rows]) + (stops[partners] - starts[partners])
    for span in spans_by_cost(entries, points.device.block_size):
        differences = matrix[rows[span]] - matrix[partners[span]]
        sums[span] = reduce_rows(differences, term(differences.data))
    return sums


def _products(frequent: Csr, rest: Csr, ours: Integers, theirs: Integers, budget: int) -> Floats:
    """Either part adds a pair's terms in the order of the columns."""
    if rest.nnz:
        table = dense_product(rest[ours], rest[theirs].T.tocsr())
    else:
        table = np.zeros((len(ours), len(theirs)))
    if frequent.nnz:
        left = frequent[ours]
        for span in spans(len(theirs), budget // frequent.shape[1]):
            table[:, span] += left @ frequent[theirs[span]].T.toarray(order="C")
    return table


def _lesser_sums(left: Csr, right: Csr, budget: int) -> Floats:
    """Like left @ right, where two entries of one sign give the lesser magnitude, and others give 0."""
    table = np.empty((left.shape[0], right.shape[1]))
    matches = np.diff(right.indptr)[left.indices].astype(np.float64)
    for span in spans_by_cost(reduce_rows(left, matches), budget):
        block = left[span]
        met = right[block.indices]  # a line for each of the block's entries
        ours = for_entries(met, block.data)
        lesser = np.abs(np.clip(met.data, np.minimum(ours, 0), np.maximum(ours, 0)))
        lines = for_entries(met, for_entries(block, np.arange(block.shape[0]) * right.shape[1]))
        sums = np.bincount(lines + met.indices, lesser, table[span].size)
        table[span] = sums.reshape(table[span].shape)
    return table
