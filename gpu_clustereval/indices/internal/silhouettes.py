"""Indices made of each row's mean distances to the clusters."""

from ...statistics.needs import Need
from .record import Index

INDICES = (
    Index(
        "silhouette",
        lambda stats: stats.mean_silhouette,
        Need.SILHOUETTES,
        "higher",
        "How much nearer rows are to their own cluster than to the next one, from -1 to 1.",
        "Rousseeuw (1987)",
        bounds=(-1, 1),
        takes_weights=True,
    ),
    Index(
        "silhouette_covered",
        lambda stats: stats.mean_silhouette * stats.partition.coverage,
        Need.SILHOUETTES,
        "higher",
        "The silhouette, except that rows which are left out as noise count as 0.",
        bounds=(-1, 1),
        counts_noise=True,
        takes_weights=True,
    ),
    Index(
        "silhouette_cluster_mean",
        lambda stats: stats.cluster_silhouettes[stats.partition.headcounts > 1].mean(),
        Need.SILHOUETTES,
        "higher",
        "The silhouette, except that every cluster counts equally, whatever its size.",
        bounds=(-1, 1),
        takes_weights=True,
    ),
)
