"""What follows from the distances between centroids, and from rows to the other clusters' centroids."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from ...inputs.metrics import TIE
from ...support.arrays import Array, Floats, Integers, numbered, spans
from ..blocks import sum_by_group
from .dense import Centroids
from .sparse import SparseCentroids

CLUSTERS_AT_ONCE = 512
MIDPOINT_ERROR = 1e-9  # of the squared distances that one to a midpoint is made from


@dataclass(frozen=True)
class CentroidGaps:
    least: float
    greatest: float
    sums: Floats  # from each centroid to all others


def measure_gaps(centroids: Centroids) -> CentroidGaps:
    backend, k = centroids.backend, centroids.partition.k
    xp = backend.xp

    def of_band(rows: slice) -> tuple[float, float, Floats]:
        least, greatest, sums = math.inf, 0.0, xp.zeros(rows.stop - rows.start)
        for some in spans(k, CLUSTERS_AT_ONCE):
            gaps = xp.sqrt(centroids.squared_distances(some, centroids.high[rows], centroids.low[rows]))
            itself = xp.arange(some.start, some.stop)[:, None] == xp.arange(rows.start, rows.stop)
            least = min(least, float(xp.where(itself, np.inf, gaps).min()))
            greatest = max(greatest, float(gaps.max()))
            sums += gaps.sum(axis=0)
        return least, greatest, backend.to_host(sums)

    least, greatest, sums = zip(*backend.map_blocks(of_band, k, _width(centroids)), strict=True)
    return CentroidGaps(min(least), max(greatest), np.concatenate(sums))


def least_joint_spread(centroids: Centroids) -> float:
    """Over pairs of clusters, the least mean distance of their rows to their own centroid."""
    # Among clusters of one size, only the two tightest can take part. n rows allow few sizes.
    order = np.lexsort((centroids.spreads, centroids.partition.sizes))
    sizes = centroids.partition.sizes[order]
    contending = np.arange(len(sizes)) < np.searchsorted(sizes, sizes) + 2
    sizes, sums = sizes[contending], (sizes * centroids.spreads[order])[contending]
    return min(
        float(((sums[at] + sums[at + 1 :]) / (sizes[at] + sizes[at + 1 :])).min())
        for at in range(len(sizes) - 1)
    )


def least_crossed_spread(centroids: Centroids) -> float:
    """The same, with each row measured to the other cluster's centroid."""
    backend, partition = centroids.backend, centroids.partition

    def sums_between(ours: slice, theirs: slice) -> Floats:
        start = partition.starts[ours.start]
        members = partition.order[start : start + partition.sizes[ours].sum()]
        sums = sum_by_group(
            backend,
            lambda span: backend.xp.sqrt(
                centroids.squared_distances(theirs, centroids.points.take(members[span])).T
            ),
            partition.codes[members] - ours.start,
            ours.stop - ours.start,
            theirs.stop - theirs.start,
            centroids.points.width,
        )
        return backend.to_host(sums)

    least = math.inf
    for first, second in combinations_with_replacement(spans(partition.k, CLUSTERS_AT_ONCE), 2):
        there = sums_between(first, second)
        back = there if first is second else sums_between(second, first)
        means = (there + back.T) / (partition.sizes[first, None] + partition.sizes[second])
        least = means.min(where=numbered(first)[:, None] != numbered(second), initial=least)
    return least


def nearest_other_centroid(centroids: Centroids) -> Floats:
    """Each member's distance to it."""
    backend, xp = centroids.backend, centroids.backend.xp

    def of_block(span: slice) -> Floats:
        least = xp.full(span.stop - span.start, np.inf)
        for _, squares, own in _to_centroids(centroids, numbered(span)):
            least = xp.minimum(least, xp.where(own, np.inf, squares).min(axis=0))
        return backend.to_host(xp.sqrt(least))

    return np.concatenate(list(backend.map_blocks(of_block, centroids.partition.n, _width(centroids))))


def density_between(centroids: Centroids, radius: float) -> float:
    """The mean over pairs of clusters of their rows near the midpoint, over those at the denser centroid."""
    backend, partition, xp = centroids.backend, centroids.partition, centroids.backend.xp
    limit = (radius * (1 + TIE)) ** 2
    densities = partition.sum_by_cluster(backend.to_host(centroids.squares) <= limit)
    weights = xp.asarray(np.where(densities > 0, 1 / densities, np.inf))

    def of_block(span: slice) -> float:
        members, total = partition.order[span], 0.0
        codes, own_squares = partition.codes[members], centroids.squares[xp.asarray(members)]
        present = slice(int(codes[0]), int(codes[-1]) + 1)
        for some, squares, own in _to_centroids(centroids, members):
            gaps = centroids.squared_distances(some, centroids.high[present], centroids.low[present])
            squares += own_squares
            to_middle = squares / 2 - gaps[:, xp.asarray(codes - present.start)] / 4
            lines, columns = xp.nonzero(xp.abs(to_middle - limit) <= MIDPOINT_ERROR * squares)
            for part in spans(len(lines), backend.block_size // centroids.points.width):
                i, j = lines[part], columns[part]
                to_middle[i, j] = _to_midpoints(centroids, members[backend.to_host(j)], i + some.start)
            shares = xp.minimum(weights[some][:, None], weights[xp.asarray(codes)])
            total += float(xp.where((to_middle <= limit) & ~own & (shares < np.inf), shares, 0.0).sum())
        return total

    return sum(backend.map_blocks(of_block, partition.n, _width(centroids))) / math.comb(partition.k, 2)


def _to_midpoints(centroids: Centroids, members: Integers, others: Array) -> Array:
    """Squared, from these members to halfway between their own centroid and another."""
    if isinstance(centroids, SparseCentroids):
        return centroids.to_midpoints(members, others)
    own, high, low = centroids.codes[centroids.backend.xp.asarray(members)], centroids.high, centroids.low
    halfway = ((high[others] - high[own]) + (low[others] - low[own])) / 2
    return centroids.backend.row_sums(centroids.residuals(members) - halfway, squared=True)


def _to_centroids(centroids: Centroids, members: Integers) -> Iterator[tuple[slice, Array, Array]]:
    """Some clusters at a time: the squared distances [cluster][member], and which are to a member's own."""
    xp = centroids.backend.xp
    block, codes = centroids.points.take(members), centroids.codes[xp.asarray(members)]
    for some in spans(centroids.partition.k, CLUSTERS_AT_ONCE):
        yield (
            some,
            centroids.squared_distances(some, block),
            xp.arange(some.start, some.stop)[:, None] == codes,
        )


def _width(centroids: Centroids) -> int:
    return max(centroids.points.width, min(centroids.partition.k, CLUSTERS_AT_ONCE))
