"""A row's mean distances to the clusters: in closed form, or directly for chosen rows."""

from dataclasses import replace

import numpy as np

from ..backends.protocol import Backend, Data, Passed, Wanted
from ..inputs.metrics import TIE
from ..inputs.partition import Partition
from ..inputs.points import Points
from ..pairs.row_tally import RowMeans, RowTally
from ..support.arrays import Array, Floats, Integers, numbered, spans
from ..support.progress import Advance
from .blocks import sum_by_group
from .centroids.dense import Centroids, squares_to_centroids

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


def direct_means(
    backend: Backend, data: Data, partition: Partition, rows: Integers
) -> tuple[Floats, Floats, Integers]:
    """For these rows: the sum inside their cluster, the least mean to another, and that cluster."""
    own_sums, least, runner_up = np.empty(len(rows)), np.empty(len(rows)), np.empty(len(rows), np.intp)
    for span in spans(len(rows), min(256, 2**21 // partition.k)):
        sums = backend.across(sums_to_clusters, data, partition.codes, rows[span], partition.k)[0]
        own = partition.codes[rows[span]], np.arange(sums.shape[1])
        own_sums[span] = sums[own]
        means = sums / partition.sizes[:, None]
        means[own] = np.inf
        least[span] = means.min(axis=0)
        runner_up[span] = (means <= least[span] * (1 + TIE)).argmax(axis=0)
    return own_sums, least, runner_up


def sums_to_clusters(backend: Backend, data: Data, codes: Integers, references: Integers, k: int) -> Passed:
    """[cluster][reference]"""
    sums = sum_by_group(
        backend,
        lambda span: backend.distances(data, numbered(span), references),
        codes,
        k,
        len(references),
        data.width,
    )
    return backend.to_host(sums), []


def settle_runner_up(backend: Backend, data: Data, partition: Partition, means: RowMeans) -> Integers:
    """Each row's nearest other cluster. Close calls are measured directly, and the first of a tie wins."""
    own_sums, least, second = map(backend.to_host, (means.own_sums, means.least, means.second))
    scale = np.maximum(least, own_sums / partition.sizes[partition.codes])
    close = np.flatnonzero(second - least <= max(means.error_bound, 2 * TIE) * scale)
    runner_up = backend.to_host(means.runner_up).copy()
    runner_up[close] = direct_means(backend, data, partition, close)[2]
    return runner_up


def silhouette_widths(
    backend: Backend, own_sums: Array, least: Array, codes: Integers, sizes: Integers
) -> Floats:
    """`codes` are the rows' clusters. A row alone in its cluster scores 0, as does 0/0."""
    xp, widths = backend.xp, backend.xp.empty(len(codes))
    others, on_device = xp.asarray(sizes - 1.0), backend.indices(codes)
    for span in spans(len(codes), backend.block_size):
        count = others[on_device[span]]
        own = own_sums[span] / xp.maximum(count, 1.0)
        larger = xp.maximum(own, least[span])
        widths[span] = xp.where((count > 0) & (larger > 0), (least[span] - own) / larger, 0.0)
    return backend.to_host(widths)
