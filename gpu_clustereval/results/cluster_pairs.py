"""What `cluster_pairs` returns."""

from collections.abc import Hashable

import numpy as np

from ..statistics.between_clusters.cluster_distances import ClusterDistances
from .advice.cluster_doubts import ClusterDoubts
from .scores import Columns


class ClusterPairs(Columns):
    """The result of `cluster_pairs`: a table with a line for each ordered pair of clusters.

    It is a dict of these columns, and prints as a table:

    - `label`, `other`: the two clusters.
    - `mean_distance`, `min_distance`: the mean and the least distance from a row of one to a row of the
      other.
    - `runner_up_share`: the share of the first cluster's rows whose next closest cluster is the other.

    Attributes
    ----------
    clusters : Columns
        Each cluster's `label`, `size`, `mean_distance` between two of its rows, `silhouette` and
        `misplaced_share`, which is the share of its rows that are closer to another cluster on average.
    alike : list of tuple
        The pairs of labels that may be one cluster, the likeliest first. They are neighbours with a crowded
        border: at least 9% of the rows that have the other as runner-up lie on it.
    loose : list
        The labels of the clusters with a `misplaced_share` of a quarter or more, the worst first. Neither
        list names a cluster that is apart, as a ring around another is.

    Examples
    --------
    >>> import numpy as np
    >>> import gpu_clustereval as ce
    >>> X = np.random.default_rng(0).normal(size=(600, 3))  # one cloud, cut in two
    >>> pairs = ce.cluster_pairs(X, np.where(X[:, 0] > 0, "right", "left"))
    >>> pairs.alike
    [('left', 'right')]
    """

    clusters: Columns
    alike: list[tuple[Hashable, Hashable]]
    loose: list[Hashable]

    @staticmethod
    def of(distances: ClusterDistances, doubts: ClusterDoubts) -> "ClusterPairs":
        partition, k, labels = doubts.partition, doubts.partition.k, doubts.partition.labels
        masses = np.bincount(
            partition.codes.astype(np.int64) * k + doubts.runners_up, partition.weights, k * k
        )
        first, second = np.nonzero(~np.eye(k, dtype=bool))
        pairs = ClusterPairs(
            label=labels[first],
            other=labels[second],
            mean_distance=distances.means[first, second],
            min_distance=distances.least[first, second],
            runner_up_share=masses[first * k + second] / partition.masses[first],
        )
        pairs.clusters = Columns(
            label=labels,
            size=partition.headcounts,
            mean_distance=distances.means.diagonal().copy(),
            silhouette=doubts.result.clusters["silhouette"],
            misplaced_share=doubts.misplaced,
        )
        named = labels.tolist()
        pairs.alike = [(named[pair.first], named[pair.second]) for pair in doubts.alike]
        pairs.loose = labels[doubts.loose].tolist()
        return pairs
