"""Reductions over blocks that several statistics share."""

import math
from collections.abc import Callable

import numpy as np

from ..backends.protocol import Backend
from ..support.arrays import Array, Floats, Integers, spans


def sum_by_group(
    backend: Backend,
    block_of: Callable[[slice], Array],
    groups: Integers,
    count: int,
    width: int,
    cost: int = 1,
) -> Array:
    """The (count, width) sums by group of rows that `block_of` makes a span at a time.

    `cost` is the number of values that it handles for a row, where that is more than `width`.
    """

    on_device = backend.indices(groups)

    def sum_block(span: slice) -> tuple[Array, Array]:
        if count <= span.stop - span.start:
            return slice(None), backend.sum_by(block_of(span), on_device[span], count)
        present, places = np.unique(groups[span], return_inverse=True)
        return backend.xp.asarray(present), backend.sum_by(block_of(span), places, len(present))

    total = backend.xp.zeros((count, width))
    for present, sums in backend.map_blocks(sum_block, len(groups), max(width, cost)):
        total[present] += sums
    return total


def compare_clusters(
    backend: Backend, spreads: Floats, gaps_between: Callable[[slice, slice], Array], width: int
) -> tuple[Floats, float]:
    """Each cluster's worst (spread + other spread) / gap, and the least gap. 0/0 gives NaN."""
    xp, k = backend.xp, len(spreads)
    side = max(math.isqrt(backend.block_size), min(width, backend.block_size // 64))
    on_device = xp.asarray(spreads)

    def compare_band(rows: slice) -> tuple[Floats, float]:
        worst, least = np.zeros(k), math.inf
        for columns in spans(k, rows.stop - rows.start, start=rows.start):
            gaps = gaps_between(rows, columns)
            if columns == rows:
                diagonal = xp.arange(len(gaps))
                gaps[diagonal, diagonal] = np.inf
            least = min(least, float(gaps.min()))
            ratios = (on_device[rows][:, None] + on_device[columns]) / gaps
            worst[rows] = np.maximum(worst[rows], backend.to_host(ratios.max(axis=1)))
            worst[columns] = np.maximum(worst[columns], backend.to_host(ratios.max(axis=0)))
        return worst, least

    worst, least = np.zeros(k), math.inf
    for band_worst, band_least in backend.map_blocks(compare_band, k, side):
        worst, least = np.maximum(worst, band_worst), min(least, band_least)
    return worst, least
