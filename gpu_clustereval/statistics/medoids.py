"""Find each cluster's medoid, and measure the distances to the medoids."""

import numpy as np

from ..backends.protocol import Backend, ShardResult
from ..inputs import TIE, Data, Partition
from ..support import Floats, Integers, numbered, spans
from ..tiling import RowMeans, RowTally
from .cluster_sums.row_means import sums_to_clusters

CLUSTERS_AT_ONCE = 256


def find_medoids(backend: Backend, data: Data, partition: Partition, means: RowMeans) -> Integers:
    """The member with the least sum of distances in each cluster. Of tied ones, the lowest row."""
    order, starts = partition.order, partition.starts
    sums = backend.to_host(means.own_sums)[order]
    least = np.minimum.reduceat(sums, starts)
    contending = sums <= np.repeat(least, partition.sizes) * (1 + max(means.error_bound, TIE))
    if partition.weights is None:
        contending |= np.repeat(partition.sizes == 2, partition.sizes)  # two rows always tie
    else:  # of two rows that differ, the heavier wins
        first = starts[(partition.sizes == 2) & (least > 0)]
        ours, theirs = partition.weights[order[first]], partition.weights[order[first + 1]]
        contending[first], contending[first + 1] = ours * (1 + TIE) >= theirs, True
    medoids = np.minimum.reduceat(np.where(contending, order, partition.n), starts)
    if means.error_bound:
        rivals = np.add.reduceat(contending, starts, dtype=np.intp)
        for cluster in np.flatnonzero((rivals > 1) & (partition.sizes > 2) & (least > 0)).tolist():
            members = partition.members_of(cluster)
            contenders = np.flatnonzero(contending[starts[cluster] : starts[cluster] + len(members)])
            medoids[cluster] = members[
                _best_by_direct_sums(
                    backend, data.among(members), contenders, len(members), partition.weights_of(members)
                )
            ]
    return medoids


def _best_by_direct_sums(
    backend: Backend, cluster: Data, contenders: Integers, size: int, weights: Floats | None
) -> int:
    # Copies of the first contender cannot beat it, and there may be many.
    first = np.zeros_like(contenders)
    apart = distances_to(backend, cluster.among(contenders), first[:1], first) > 0
    contenders = np.concatenate([contenders[:1], contenders[apart]])
    if len(contenders) == 1:
        return int(contenders[0])
    codes = np.zeros(size, np.intp)
    sums = np.concatenate(
        [
            backend.map_shards(sums_to_clusters, cluster, codes, contenders[span], 1, weights=weights)[0][0]
            for span in spans(len(contenders), 256)
        ]
    )
    return int(contenders[(sums <= sums.min() * (1 + TIE)).argmax()])


def distances_to(backend: Backend, data: Data, references: Integers, choices: Integers) -> Floats:
    """From each member to the reference of its choice."""
    return backend.map_shards(_to_references, data, choices, references)[1][0]


def _to_references(backend: Backend, data: Data, choices: Integers, references: Integers) -> ShardResult:
    return 0, [paired_distances(backend, data, np.arange(len(choices)), references[choices])]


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
