"""What `cluster_pairs` returns."""

from collections.abc import Hashable

import numpy as np

from ..statistics.between_clusters.cluster_distances import ClusterDistances
from .advice.cluster_doubts import ClusterDoubts
from .scores import Columns


class ClusterPairs(Columns):
    """Columns with an entry for each ordered pair of two clusters. It prints as a table.

    They are label, other, mean_distance, min_distance, and runner_up_share, which is the share of the first
    cluster's rows whose next closest cluster is the other.

    Attributes
    ----------
    clusters : columns with an entry for each cluster: label, size, mean_distance between two of its rows,
        silhouette, and misplaced_share, which is the share of its rows with a negative silhouette.
    alike : the pairs of labels that may be one cluster, the likeliest first.
    loose : the labels of the clusters that hold together badly, the worst first.
    """

    clusters: Columns
    alike: list[tuple[Hashable, Hashable]]
    loose: list[Hashable]

    @staticmethod
    def of(distances: ClusterDistances, doubts: ClusterDoubts) -> "ClusterPairs":
        partition, k, labels = doubts.partition, doubts.partition.k, doubts.partition.labels
        counts = np.bincount(partition.codes.astype(np.int64) * k + doubts.runners_up, minlength=k * k)
        first, second = np.nonzero(~np.eye(k, dtype=bool))
        pairs = ClusterPairs(
            label=labels[first],
            other=labels[second],
            mean_distance=distances.means[first, second],
            min_distance=distances.least[first, second],
            runner_up_share=counts[first * k + second] / partition.sizes[first],
        )
        pairs.clusters = Columns(
            label=labels,
            size=partition.sizes,
            mean_distance=distances.means.diagonal().copy(),
            silhouette=doubts.result.clusters["silhouette"],
            misplaced_share=doubts.misplaced,
        )
        named = labels.tolist()
        pairs.alike = [(named[pair.first], named[pair.second]) for pair in doubts.alike]
        pairs.loose = labels[doubts.loose].tolist()
        return pairs
