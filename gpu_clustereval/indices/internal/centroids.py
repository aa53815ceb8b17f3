"""Indices made of the distances to and between centroids."""

import math

import numpy as np

from ...statistics.collection import Statistics
from ...statistics.needs import Need
from .record import COINCIDING, Index, Number, mean_contrast, ratio

SAME_POINT = "0/0: two clusters are the same single point"
_AND_SQUARES = Need.CENTROIDS | Need.SQUARES


def _pbm(stats: Statistics) -> Number:
    centroids = stats.centroids
    gain = ratio(centroids.to_overall_mean, stats.partition.k * stats.partition.total(centroids.to_own))
    return np.square(stats.in_user_units(centroids.gaps.greatest, 1) * gain)


def _over_squared(variance: Number, gap: Number) -> Number:
    return np.square(ratio(np.sqrt(variance), gap))


def _variance(stats: Statistics) -> Number:
    return stats.within_squares.sum() / stats.partition.mass


def _wemmert_gancarski(stats: Statistics) -> Number:
    partition = stats.partition
    ratios = partition.sum_by_cluster(np.divide(*stats.centroids.to_own_and_other))
    return np.maximum(partition.masses - ratios, 0).sum() / partition.mass


def _sd_scat(stats: Statistics) -> Number:
    overall = np.hypot.reduce(stats.centroids.total_by_feature) / stats.partition.n
    return ratio(stats.centroids.variance_lengths.mean(), overall)


def _sd_dis(stats: Statistics) -> Number:
    gaps = stats.centroids.gaps
    return ratio(gaps.greatest, gaps.least) * stats.in_user_units((1 / gaps.sums).sum(), -1)


def _ratkowsky_lance(stats: Statistics) -> Number:
    shares = stats.centroids.between_by_feature / stats.centroids.total_by_feature
    return np.sqrt(shares.mean() / stats.partition.k)


_RAY_TURI = Index(
    "ray_turi",
    lambda stats: _over_squared(_variance(stats), stats.centroids.gaps.least),
    _AND_SQUARES,
    "lower",
    "The variance within clusters, divided by the squared distance of the two closest centroids.",
    "Ray and Turi (1999)",
    why_nan=COINCIDING,
    takes_weights=True,
)

INDICES = (
    Index(
        "d_index",
        lambda stats: stats.in_user_units(stats.partition.mean(stats.centroids.to_own), 1),
        Need.CENTROIDS,
        "elbow",
        "The mean distance from a row to the centroid of its cluster.",
        "Lebart, Morineau and Piron (2000)",
        degree=1,
        at_equal_k="lower",
        takes_one_cluster=True,
        takes_singletons=True,
        takes_weights=True,
    ),
    Index(
        "davies_bouldin",
        lambda stats: stats.centroids.worst_ratios.mean(),
        Need.CENTROIDS,
        "lower",
        "How spread out each cluster and its most similar neighbour are, relative to their distance.",
        "Davies and Bouldin (1979)",
        why_nan=SAME_POINT,
        takes_weights=True,
    ),
    Index(
        "davies_bouldin_rms",
        lambda stats: stats.centroids.worst_rms_ratios.mean(),
        Need.CENTROIDS,
        "lower",
        "Like davies_bouldin, but a cluster's spread is its root-mean-square distance to the centroid.",
        "Davies and Bouldin (1979)",
        why_nan=SAME_POINT,
        takes_weights=True,
    ),
    Index(
        "dunn_centroid",
        lambda stats: ratio(stats.centroids.gaps.least, stats.centroids.to_own.max()),
        Need.CENTROIDS,
        "higher",
        "The distance between the two closest centroids, divided by the largest radius of a cluster.",
        why_nan=COINCIDING,
        takes_weights=True,
    ),
    Index(
        "pbm",
        _pbm,
        Need.CENTROIDS,
        "higher",
        "A score that grows as the farthest centroids part and the clusters tighten, and falls with k.",
        "Pakhira, Bandyopadhyay and Maulik (2004)",
        degree=2,
        takes_weights=True,
    ),
    _RAY_TURI,
    _RAY_TURI.alias("xie_beni", "Xie and Beni (1991)"),
    Index(
        "xie_beni_star",
        lambda stats: _over_squared(
            (stats.within_squares / stats.partition.masses).max(), stats.centroids.gaps.least
        ),
        _AND_SQUARES,
        "lower",
        "The largest cluster variance, divided by the squared distance of the two closest centroids.",
        "Kim and Ramakrishna (2005)",
        why_nan=COINCIDING,
        takes_weights=True,
    ),
    Index(
        "xie_beni_points",
        lambda stats: _over_squared(_variance(stats), stats.pairs.least_gap),
        _AND_SQUARES | Need.EXTREMES,
        "lower",
        "The variance within clusters, divided by the square of the smallest gap between two clusters.",
        why_nan=COINCIDING,
        takes_weights=True,
    ),
    Index(
        "simplified_silhouette",
        lambda stats: mean_contrast(stats, *stats.centroids.to_own_and_other),
        Need.CENTROIDS,
        "higher",
        "How much nearer rows are to their own centroid than to the next one, from -1 to 1.",
        "Hruschka, Campello and de Castro (2006)",
        bounds=(-1, 1),
        takes_weights=True,
    ),
    Index(
        "wemmert_gancarski",
        _wemmert_gancarski,
        Need.CENTROIDS,
        "higher",
        "One minus the mean ratio of a row's distances to its own centroid and to the nearest other.",
        bounds=(0, 1),
        why_nan="0/0: a row lies on its own centroid and on another",
        takes_weights=True,
    ),
    Index(
        "sd_scat",
        _sd_scat,
        Need.CENTROIDS,
        "lower",
        "The features' variance inside a typical cluster, relative to their variance in all rows.",
        "Halkidi, Vazirgiannis and Batistakis (2000)",
        survives_rotation=False,
        at_equal_k="lower",
    ),
    Index(
        "sd_dis",
        _sd_dis,
        Need.CENTROIDS,
        "lower",
        "How close together the centroids are, with a penalty if they are unevenly spaced.",
        "Halkidi, Vazirgiannis and Batistakis (2000)",
        degree=-1,
        why_nan="0/0: all centroids coincide",
        takes_weights=True,
    ),
    Index(
        "s_dbw",
        lambda stats: _sd_scat(stats) + stats.centroids.density_between,
        Need.CENTROIDS,
        "lower",
        "The clusters' relative variance, plus how crowded it is halfway between them.",
        "Halkidi and Vazirgiannis (2001)",
        survives_rotation=False,
        at_equal_k="lower",
    ),
    Index(
        "ratkowsky_lance",
        _ratkowsky_lance,
        Need.CENTROIDS,
        "higher",
        "How much of a typical feature's variance the clusters explain, with a penalty for more of them.",
        "Ratkowsky and Lance (1978)",
        bounds=(0, math.sqrt(0.5)),
        survives_rotation=False,
        why_nan="0/0: a feature is constant",
    ),
)
