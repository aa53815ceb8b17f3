"""Indices made of the distances to each cluster's medoid."""

import math

import numpy as np

from ...statistics.collection import Statistics
from ...statistics.needs import Need
from .centroids import SAME_POINT
from .record import COINCIDING, Index, Number, mean_contrast, ratio


def _medoid_silhouette(stats: Statistics) -> Number:
    nearest, second, _ = np.sort([stats.to_own_medoid, *stats.to_other_medoids], axis=0)
    return stats.partition.mean(np.where(nearest > 0, 1 - nearest / second, 1))


def _calinski_harabasz_medoid(stats: Statistics) -> Number:
    partition, own, overall = stats.partition, stats.to_own_medoid, stats.to_overall_medoid
    between, within = partition.total((overall - own) * (overall + own)), partition.total(own * own)
    return ratio(between / (partition.k - 1), within / (partition.headcount - partition.k))


INDICES = (
    Index(
        "energy",
        lambda stats: stats.total_in_user_units(stats.energies.sum(), 1),
        Need.MEDOIDS,
        "elbow",
        "The sum of each row's distance to its cluster's most central row, the medoid.",
        degree=1,
        at_equal_k="lower",
        takes_one_cluster=True,
        takes_singletons=True,
        takes_weights=True,
    ),
    Index(
        "dunn_medoid",
        lambda stats: ratio(stats.least_medoid_gap, stats.energies.max()) / stats.partition.mass_to_rows,
        Need.MEDOIDS,
        "higher",
        "The distance between the two closest medoids, divided by the largest cluster energy.",
        at_equal_k="higher",
        why_nan=COINCIDING,
        takes_weights=True,
    ),
    Index(
        "silhouette_at_medoids",
        lambda stats: stats.medoid_silhouettes.mean(),
        Need.MEDOIDS,
        "higher",
        "The mean silhouette of the medoids, which are the most central row of each cluster.",
        bounds=(-1, 1),
        takes_weights=True,
    ),
    Index(
        "medoid_silhouette",
        _medoid_silhouette,
        Need.MEDOIDS,
        "higher",
        "How much nearer rows are to their nearest medoid than to the second nearest, from 0 to 1.",
        "Van der Laan, Pollard and Bryan (2003)",
        bounds=(0, 1),
        takes_weights=True,
    ),
    Index(
        "medoid_silhouette_labelled",
        lambda stats: mean_contrast(stats, stats.to_own_medoid, stats.to_other_medoids[0]),
        Need.MEDOIDS,
        "higher",
        "How much nearer rows are to their own cluster's medoid than to the next one, from -1 to 1.",
        bounds=(-1, 1),
        takes_weights=True,
    ),
    Index(
        "davies_bouldin_medoid",
        lambda stats: stats.medoid_ratios.mean(),
        Need.MEDOIDS,
        "lower",
        "Like davies_bouldin, but measured from each cluster's most central row instead of its mean.",
        why_nan=SAME_POINT,
        takes_weights=True,
    ),
    Index(
        "calinski_harabasz_medoid",
        _calinski_harabasz_medoid,
        Need.MEDOIDS | Need.OVERALL_MEDOID,
        "higher",
        "Like calinski_harabasz, but measured from each cluster's most central row instead of its mean.",
        bounds=(-math.inf, math.inf),
        takes_weights=True,
    ),
)
