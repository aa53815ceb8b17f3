"""Indices made of each row's mean distances to the clusters."""

from ...statistics.collection import Statistics
from ...statistics.needs import Need
from .record import Index, Number


def _mean_over_clusters(stats: Statistics) -> Number:
    partition = stats.partition
    return (partition.sum_by_cluster(stats.silhouettes) / partition.masses)[partition.headcounts > 1].mean()


INDICES = (
    Index(
        "silhouette",
        lambda stats: stats.partition.mean(stats.silhouettes),
        Need.SILHOUETTES,
        "higher",
        "How much nearer rows are to their own cluster than to the next one, from -1 to 1.",
        "Rousseeuw (1987)",
        bounds=(-1, 1),
        takes_weights=True,
    ),
    Index(
        "silhouette_covered",
        lambda stats: stats.partition.mean(stats.silhouettes) * stats.partition.coverage,
        Need.SILHOUETTES,
        "higher",
        "The silhouette, except that rows which are left out as noise count as 0.",
        bounds=(-1, 1),
        counts_noise=True,
        takes_weights=True,
    ),
    Index(
        "silhouette_cluster_mean",
        _mean_over_clusters,
        Need.SILHOUETTES,
        "higher",
        "The silhouette, except that every cluster counts equally, whatever its size.",
        bounds=(-1, 1),
        takes_weights=True,
    ),
)
