"""Indices made of the distances to each cluster's medoid."""

from ..statistics.plan import Need
from .record import Index, ratio
from .separation import DAVIES_BOULDIN, DUNN

ENERGY = Index(
    "energy",
    lambda stats: stats.energies.sum(),
    Need.MEDOIDS,
    "elbow",
    "Sum of distances to medoids (k-medoids loss)",
    degree=1,
    compares_clusters=False,
    at_equal_k="lower",
)
DUNN_MEDOID = Index(
    "dunn_medoid",
    lambda stats: ratio(stats.least_medoid_gap, stats.energies.max()),
    Need.MEDOIDS,
    "higher",
    "Least medoid gap over largest energy; one k only",
    zero_over_zero=DUNN.zero_over_zero,
    at_equal_k="higher",
)
DAVIES_BOULDIN_MEDOID = Index(
    "davies_bouldin_medoid",
    lambda stats: stats.medoid_ratios.mean(),
    Need.MEDOIDS,
    "lower",
    "Davies-Bouldin with medoids for centroids",
    zero_over_zero=DAVIES_BOULDIN.zero_over_zero,
)
SILHOUETTE_AT_MEDOIDS = Index(
    "silhouette_at_medoids",
    lambda stats: stats.medoid_silhouettes.mean(),
    Need.MEDOIDS,
    "higher",
    "Mean silhouette of the medoid rows",
    bounds=(-1, 1),
)
