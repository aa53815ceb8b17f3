"""Indices made of the distances to each cluster's medoid."""

import math

import numpy as np

from ...statistics.collection import Statistics
from ...statistics.plan import Need
from .centroids import SAME_POINT
from .record import COINCIDING, Index, Number, mean_contrast, ratio


def _medoid_silhouette(stats: Statistics) -> Number:
    nearest, second, _ = np.sort([stats.to_own_medoid, *stats.to_other_medoids], axis=0)
    return np.where(nearest > 0, 1 - nearest / second, 1).mean()


def _calinski_harabasz_medoid(stats: Statistics) -> Number:
    n, k, own = stats.partition.n, stats.partition.k, stats.to_own_medoid
    overall = stats.to_overall_medoid
    return ratio((overall - own) @ (overall + own) / (k - 1), own @ own / (n - k))


INDICES = (
    Index(
        "energy",
        lambda stats: stats.in_user_units(stats.energies.sum(), 1),
        Need.MEDOIDS,
        "elbow",
        "Sum of distances to medoids (k-medoids loss)",
        degree=1,
        at_equal_k="lower",
        takes_one_cluster=True,
        takes_singletons=True,
    ),
    Index(
        "dunn_medoid",
        lambda stats: ratio(stats.least_medoid_gap, stats.energies.max()),
        Need.MEDOIDS,
        "higher",
        "Least medoid gap over top energy; one k only",
        at_equal_k="higher",
        why_nan=COINCIDING,
    ),
    Index(
        "silhouette_at_medoids",
        lambda stats: stats.medoid_silhouettes.mean(),
        Need.MEDOIDS,
        "higher",
        "Mean silhouette of the medoid rows",
        bounds=(-1, 1),
    ),
    Index(
        "medoid_silhouette",
        _medoid_silhouette,
        Need.MEDOIDS,
        "higher",
        "How much nearer rows are to one medoid",
        "Van der Laan, Pollard and Bryan (2003)",
        bounds=(0, 1),
    ),
    Index(
        "medoid_silhouette_labelled",
        lambda stats: mean_contrast(stats, stats.to_own_medoid, stats.to_other_medoids[0]),
        Need.MEDOIDS,
        "higher",
        "The silhouette, measured to medoids",
        bounds=(-1, 1),
    ),
    Index(
        "davies_bouldin_medoid",
        lambda stats: stats.medoid_ratios.mean(),
        Need.MEDOIDS,
        "lower",
        "Davies-Bouldin with medoids for centroids",
        why_nan=SAME_POINT,
    ),
    Index(
        "calinski_harabasz_medoid",
        _calinski_harabasz_medoid,
        Need.MEDOIDS | Need.OVERALL_MEDOID,
        "higher",
        "Calinski-Harabasz with medoids for centroids",
        bounds=(-math.inf, math.inf),
    ),
)
