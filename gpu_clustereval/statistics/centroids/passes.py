"""Passes that measure rows to the means of clusters, where the rows lie. They serve either kind of points."""

from typing import Any, TypeAlias

import numpy as np

from ...backends.protocol import Backend, Pass, ShardResult
from ...inputs import Points
from ...support import Advance, Array, Floats, on_host, spans
from ...support.cancellation import measure_again
from ...tiling import RowTally
from ..blocks import sum_by_group
from .dense_means import DenseMeans
from .sparse_means import SparseMeans

Means: TypeAlias = DenseMeans | SparseMeans

CLUSTERS_AT_ONCE = 256
MIDPOINT_ERROR = 1e-9  # of the squared distances that one to a midpoint is made from


def with_means(
    backend: Backend,
    points: Points,
    codes: Array,
    _: None,
    work: Pass,
    means: Means,
    *shared: Any,
    **weights: Floats,
) -> ShardResult:
    return work(backend, points, codes, means.on(backend), *shared, **weights)


def cluster_spans(means: Means) -> list[slice]:
    return spans(means.high.shape[0], CLUSTERS_AT_ONCE)


def _table_width(means: Means, points: Points) -> int:
    """The values that a row takes while it is measured to all means."""
    return max(points.width, cluster_spans(means)[0].stop)


def measure_own(backend: Backend, points: Points, codes: Array, means: Means) -> ShardResult:
    """Each row's squared distance to its own mean."""
    own, squares = backend.indices(codes), backend.xp.empty(len(codes))

    def measure(span: slice) -> None:
        squares[span] = means.paired(backend, own[span], points.take(span))

    list(backend.map_blocks(measure, len(codes), points.width))
    return 0, [squares]


def measure_others(
    backend: Backend,
    points: Points,
    codes: Array,
    means: Means,
    added: Floats,
    ranked: bool,
    advance: Advance = lambda share: None,
) -> ShardResult:
    """Each row's least squared distance to another mean, plus what is `added` for that one. See RowMeans."""
    xp, own = backend.xp, backend.indices(codes)
    tally, on_device = RowTally(backend.xp, len(codes), ranked), xp.asarray(added)
    ones, clusters = xp.ones(len(added)), xp.arange(len(added))

    def offer_block(span: slice) -> int:
        block = points.take(span)
        for some in cluster_spans(means):
            table = means.table(backend, some, block)
            table += on_device[some][:, None]
            lines = own[span] - some.start
            rows = xp.flatnonzero((lines >= 0) & (lines < len(table)))
            table[lines[rows], rows] = np.inf
            tally.offer(span, table, ones[some], clusters[some])
        return span.stop - span.start

    for count in backend.map_blocks(offer_block, len(codes), _table_width(means, points)):
        advance(count / len(codes))
    return 0, list(tally.finish(error_bound=0).arrays[1:])


def sum_distances(
    backend: Backend, points: Points, codes: Array, means: Means, ours: slice, theirs: slice
) -> ShardResult:
    """From the rows of our clusters (lines) to their centroids (columns)."""
    shape = ours.stop - ours.start, theirs.stop - theirs.start

    def of_block(span: slice) -> Array:
        return backend.xp.sqrt(means.table(backend, theirs, points.take(span)).T)

    return sum_by_group(backend, of_block, codes - ours.start, *shape, points.width), []


def weigh_near_midpoints(
    backend: Backend, points: Points, codes: Array, means: Means, weights: Array, limit: float
) -> ShardResult:
    """A row counts for each other cluster where its squared distance to their midpoint is within `limit`."""
    codes = on_host(codes)
    xp, order = backend.xp, np.argsort(codes, kind="stable")
    high, low, weights = means.high, means.low, xp.asarray(weights)

    def of_block(span: slice) -> float:
        block, own = points.take(order[span]), xp.asarray(codes[order[span]])
        present, places = map(xp.asarray, np.unique(codes[order[span]], return_inverse=True))
        own_squares = means.paired(backend, own, block)

        def of_clusters(some: slice) -> float:
            def directly(i: Array, j: Array) -> Array:
                ours, theirs = own[j], i + some.start
                halfway = ((high[theirs] - high[ours]) + (low[theirs] - low[ours])) / 2
                return means.squared_lengths(backend, block[j] - high[ours] - low[ours] - halfway)

            terms = means.table(backend, some, block) + own_squares
            to_middle = terms / 2 - means.table(backend, some, high[present], low[present])[:, places] / 4
            close_calls = xp.abs(to_middle - limit) <= MIDPOINT_ERROR * terms
            measure_again(backend, to_middle, close_calls, directly, high.shape[1])
            shares = xp.minimum(weights[some][:, None], weights[own])
            counted = (to_middle <= limit) & (xp.arange(some.start, some.stop)[:, None] != own)
            return float(xp.where(counted & (shares < np.inf), shares, 0.0).sum())

        return sum(map(of_clusters, cluster_spans(means)))

    return sum(backend.map_blocks(of_block, len(codes), _table_width(means, points))), []
