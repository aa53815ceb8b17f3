"""Find each cluster's medoid, and measure the distances to the medoids."""

import numpy as np

from ..backends.protocol import Backend, ShardResult
from ..inputs import TIE, Data, JointLabelings, Partition, Points
from ..inputs.metrics.paired import measure_paired
from ..support import Array, Floats, Integers, numbered, on_host, spans
from ..tiling import Extremes, FusedReductions, RowMeans, RowTally
from .blocks import clusters_of
from .cluster_sums.pruning.cluster_slots import ClusterSlots
from .cluster_sums.row_means import sums_to_clusters

CLUSTERS_AT_ONCE = RIVALS_AT_ONCE = 256


def find_medoids(backend: Backend, data: Data, partition: Partition, means: RowMeans) -> Integers:
    """The member with the least sum of distances in each cluster. Of tied ones, the lowest row."""
    xp, codes, weights = backend.xp, backend.codes_of(partition), partition.weights
    least = backend.to_host(backend.least_by(means.own_sums, codes, partition.k))
    is_pair = (partition.sizes == 2) & ((least > 0) | (weights is None))  # their two sums are equal
    limits = np.where(is_pair, np.inf, least * (1 + max(means.error_bound, TIE)))
    contenders = backend.to_host(xp.flatnonzero(means.own_sums <= xp.asarray(limits)[codes]))
    clusters = clusters_of(backend, partition, contenders)
    order = np.argsort(clusters, kind="stable")
    contenders, clusters = contenders[order], clusters[order]
    best = clusters.searchsorted(np.arange(partition.k))
    if weights is not None:  # of two rows that differ, the heavier wins
        best[is_pair] += (
            weights[contenders[best[is_pair]]] * (1 + TIE) < weights[contenders[best[is_pair] + 1]]
        )
    medoids = contenders[best]
    is_open = (np.bincount(clusters) > 1) & (partition.sizes > 2) & (least > 0)
    if means.error_bound and is_open.any():
        rivals, clusters = contenders[is_open[clusters]], clusters[is_open[clusters]]
        rivals, clusters = _without_copies(backend, data, rivals, clusters)
        sums = _direct_own_sums(backend, data, partition, rivals, clusters)
        np.minimum.at(least := np.full(partition.k, np.inf), clusters, sums)
        tied = sums <= least[clusters] * (1 + TIE)
        settled, firsts = np.unique(clusters[tied], return_index=True)
        medoids[settled] = rivals[tied][firsts]
    return medoids


def _without_copies(
    backend: Backend, data: Data, rivals: Integers, clusters: Integers
) -> tuple[Integers, Integers]:
    """Copies of a cluster's first rival cannot beat it, and there may be many. A lone rival has won."""
    _, firsts, places = np.unique(clusters, return_index=True, return_inverse=True)
    kept = backend.to_host(distances_to(backend, data.among(rivals), firsts, places)) > 0
    kept[firsts[places[kept]]] = True
    return rivals[kept], clusters[kept]


def _direct_own_sums(
    backend: Backend, data: Data, partition: Partition, rows: Integers, clusters: Integers
) -> Floats:
    """By float64 direct differences. The rows' `clusters` ascend."""
    if len(rows) and data.has_product and backend.takes_slots(data.width, partition):
        slots, unused = ClusterSlots(backend, data, partition), Extremes(JointLabelings([partition]))
        pairs = slots.pair_up(rows, clusters, np.arange(len(rows)), clusters)
        means = slots.meet(pairs, None, FusedReductions(own_sums=True), unused, lambda _: None, direct=True)
        assert means
        return backend.to_host(means.own_sums[backend.xp.asarray(rows)])
    sums = np.empty(len(rows))
    for cluster, first, count in zip(
        *np.unique(clusters, return_index=True, return_counts=True), strict=True
    ):
        members = partition.members_of(cluster)
        shared = sums_to_clusters, data.among(members), np.zeros_like(members)
        for span in spans(first + count, RIVALS_AT_ONCE, start=first):
            places, weights = members.searchsorted(rows[span]), partition.weights_of(members)
            sums[span] = backend.map_shards(*shared, places, 1, weights=weights)[0][0]
    return sums


def distances_to(backend: Backend, data: Data, references: Integers, choices: Array) -> Array:
    """From each member to the reference of its choice."""
    return backend.map_shards(_to_references, data, choices, references)[1][0]


def _to_references(backend: Backend, data: Data, choices: Array, references: Integers) -> ShardResult:
    is_dense = isinstance(data, Points) and not data.sparse
    if not (is_dense and data.metric.own_kernel and len(references) * data.width <= backend.block_size):
        partners = references[on_host(choices)]
        return 0, [backend.xp.asarray(paired_distances(backend, data, np.arange(len(choices)), partners))]
    chosen, points, distances = (
        backend.indices(choices),
        data.take(references),
        backend.xp.empty(len(choices)),
    )

    def measure(span: slice) -> None:
        distances[span] = measure_paired(
            backend, data.metric, data.take(span), points.take(chosen[span], axis=0)
        )

    list(backend.map_blocks(measure, len(choices), data.width))
    return 0, [distances]


def paired_distances(backend: Backend, data: Data, rows: Integers, partners: Integers) -> Floats:
    def of_block(span: slice) -> Floats:
        return backend.to_host(data.paired_distances(rows[span], partners[span]))

    return np.concatenate(list(backend.map_blocks(of_block, len(rows), data.width)))


def nearest_other_medoids(
    backend: Backend, data: Data, partition: Partition, medoids: Integers
) -> tuple[Floats, Floats]:
    """Each member's two least distances to the medoids of other clusters."""
    _, (least, second) = backend.map_shards(_to_other_references, data, partition.codes, medoids)
    return least, second


def _to_other_references(backend: Backend, data: Data, codes: Integers, medoids: Integers) -> ShardResult:
    xp, tally = backend.xp, RowTally(backend.xp, len(codes), ranked=True)

    def offer_block(span: slice) -> None:
        for some in spans(len(medoids), CLUSTERS_AT_ONCE):
            clusters = xp.arange(some.start, some.stop)
            own = xp.nonzero(clusters[:, None] == xp.asarray(codes[span]))
            table = data.distances(medoids[some], numbered(span))
            tally.offer(span, table, xp.ones(len(table)), clusters, own)

    list(backend.map_blocks(offer_block, len(codes), max(data.width, min(len(medoids), CLUSTERS_AT_ONCE))))
    found = tally.finish(error_bound=0)
    return 0, [backend.to_host(found.least), backend.to_host(found.second)]
