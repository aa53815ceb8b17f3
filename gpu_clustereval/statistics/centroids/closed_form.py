"""Mean squared distances from rows to clusters, in closed form."""

from dataclasses import replace

import numpy as np

from ...backends.protocol import Backend, Passed, Wanted
from ...inputs.points import Points
from ...pairs.row_tally import RowMeans, RowTally
from ...support.arrays import Array, Integers, spans
from ...support.progress import Advance
from .dense import Centroids, squares_to_centroids

CLUSTERS_AT_ONCE = 256


def closed_form_means(centroids: Centroids, wanted: Wanted, advance: Advance) -> RowMeans:
    """The squared distances from x to a cluster sum to size * |x - centroid|^2 + its scatter."""
    backend, partition, points = centroids.backend, centroids.partition, centroids.points
    xp = backend.xp
    own_sums, nothing = xp.empty(partition.n), xp.empty(0)
    sizes, within = xp.asarray(partition.sizes), xp.asarray(centroids.within)
    for span in spans(partition.n, backend.block_size):
        own = centroids.codes[span]
        own_sums[span] = sizes[own] * centroids.squares[span] + within[own]
    means = RowMeans(own_sums, nothing, nothing, nothing, error_bound=1e-9)
    if not wanted.other_means:
        return means
    shared = centroids.high, centroids.low, within / sizes, wanted.runner_up
    _, (least, second, runner_up) = backend.across(
        _rank_centroids, points, partition.codes, None, *shared, advance=advance
    )
    return replace(means, least=least, second=second, runner_up=runner_up)


def _rank_centroids(
    backend: Backend,
    points: Points,
    codes: Integers,
    _: None,
    high: Array,
    low: Array,
    variances: Array,
    ranked: bool,
    advance: Advance = lambda share: None,
) -> Passed:
    xp, k = backend.xp, len(variances)
    high, low, variances = map(xp.asarray, (high, low, variances))
    own = backend.indices(codes)
    tally, ones, clusters = RowTally(backend, len(codes), ranked), xp.ones(k), xp.arange(k)

    def offer_block(span: slice) -> int:
        block = points.take(span)
        for some in spans(k, CLUSTERS_AT_ONCE):
            means = squares_to_centroids(backend, high[some], low[some], block)
            means += variances[some][:, None]
            lines = own[span] - some.start
            rows = xp.flatnonzero((lines >= 0) & (lines < len(means)))
            means[lines[rows], rows] = np.inf
            tally.offer(span, means, ones[some], clusters[some])
        return len(block)

    for count in backend.map_blocks(offer_block, len(codes), max(points.width, min(k, CLUSTERS_AT_ONCE))):
        advance(count / len(codes))
    return 0, list(tally.finish(error_bound=0).arrays[1:])
