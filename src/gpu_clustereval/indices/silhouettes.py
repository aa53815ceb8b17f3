"""Indices made of each row's mean distances to the clusters."""

from ..statistics.plan import Need
from .record import Index

SILHOUETTE = Index(
    "silhouette",
    lambda stats: stats.silhouettes.mean(),
    Need.SILHOUETTES,
    "higher",
    "How much nearer rows are to their own cluster",
    "Rousseeuw (1987)",
    bounds=(-1, 1),
)
SILHOUETTE_COVERED = Index(
    "silhouette_covered",
    lambda stats: stats.silhouettes.mean() * stats.partition.coverage,
    Need.SILHOUETTES,
    "higher",
    "The silhouette, with noise rows scoring 0",
    bounds=(-1, 1),
    counts_noise=True,
)
