"""A row's mean distances to the clusters: in closed form, or directly for chosen rows."""

import numpy as np

from ..arrays import Floats, Integers, numbered, spans
from ..backends.extremes import TIE
from ..backends.protocol import Backend, Data, Wanted
from ..backends.row_tally import RowMeans, RowTally
from ..inputs.partition import Partition
from .blocks import sum_by_group
from .centroids import Centroids

CLUSTERS_AT_ONCE = 256


def closed_form_means(centroids: Centroids, wanted: Wanted) -> RowMeans:
    """The squared distances from x to a cluster sum to size * |x - centroid|^2 + its scatter."""
    backend, partition, points = centroids.backend, centroids.partition, centroids.points
    xp, codes = backend.xp, partition.codes
    tally = RowTally(backend, partition.n, wanted.runner_up)
    tally.own_sums[:] = xp.asarray(partition.sizes[codes] * centroids.squares + centroids.within[codes])
    variances, ones, clusters = (
        xp.asarray(centroids.within / partition.sizes),
        xp.ones(partition.k),
        xp.arange(partition.k),
    )

    def offer_block(span: slice) -> None:
        block = points.take(span)
        for some in spans(partition.k, CLUSTERS_AT_ONCE):
            means = centroids.squared_distances(some, block)
            means += variances[some][:, None]
            own = np.flatnonzero((codes[span] >= some.start) & (codes[span] < some.stop))
            means[xp.asarray(codes[span][own] - some.start), xp.asarray(own)] = np.inf
            tally.offer(span, means, ones[some], clusters[some])

    if wanted.other_means:
        list(
            backend.map_blocks(
                offer_block, partition.n, max(points.width, min(partition.k, CLUSTERS_AT_ONCE))
            )
        )
    return tally.finish(doubt=1e-9)


def direct_means(
    backend: Backend, data: Data, partition: Partition, rows: Integers
) -> tuple[Floats, Floats, Integers]:
    """For these rows: the sum inside their cluster, the least mean to another, and that cluster."""
    own_sums, least, runner_up = np.empty(len(rows)), np.empty(len(rows)), np.empty(len(rows), np.intp)
    for span in spans(len(rows), min(256, 2**21 // partition.k)):
        sums = _sums_to_clusters(backend, data, partition, rows[span])
        own = partition.codes[rows[span]], np.arange(sums.shape[1])
        own_sums[span] = sums[own]
        means = sums / partition.sizes[:, None]
        means[own] = np.inf
        least[span] = means.min(axis=0)
        runner_up[span] = (means <= least[span] * (1 + TIE)).argmax(axis=0)
    return own_sums, least, runner_up


def _sums_to_clusters(backend: Backend, data: Data, partition: Partition, rows: Integers) -> Floats:
    sums = sum_by_group(
        backend,
        lambda span: backend.distances(data, numbered(span), rows),
        partition.codes,
        partition.k,
        len(rows),
        data.width,
    )
    return backend.to_host(sums)


def settle_runner_up(backend: Backend, data: Data, partition: Partition, means: RowMeans) -> Integers:
    """Each row's nearest other cluster. Close calls are measured directly, and the first of a tie wins."""
    scale = np.maximum(means.least, means.own_sums / partition.sizes[partition.codes])
    close = np.flatnonzero(means.second - means.least <= max(means.doubt, 2 * TIE) * scale)
    runner_up = means.runner_up.copy()
    runner_up[close] = direct_means(backend, data, partition, close)[2]
    return runner_up


def silhouette_widths(own_sums: Floats, least: Floats, sizes: Integers) -> Floats:
    """`sizes` are those of the rows' clusters. A row alone in its cluster scores 0, as does 0/0."""
    own = own_sums / np.maximum(sizes - 1, 1)
    larger = np.maximum(own, least)
    return np.divide(least - own, larger, out=np.zeros(len(own)), where=(sizes > 1) & (larger > 0))
