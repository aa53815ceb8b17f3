"""Indices made of the distances to and between centroids."""

import math

import numpy as np

from ...statistics.collection import Statistics
from ...statistics.plan import Need
from .record import COINCIDING, Index, Number, mean_contrast, ratio

SAME_POINT = "0/0: two clusters are the same single point"
_AND_SQUARES = Need.CENTROIDS | Need.SQUARES


def _pbm(stats: Statistics) -> Number:
    centroids = stats.centroids
    gain = ratio(centroids.to_overall_mean, stats.partition.k * centroids.to_own.sum())
    return np.square(stats.in_user_units(centroids.gaps.greatest, 1) * gain)


def _over_squared(variance: Number, gap: Number) -> Number:
    return np.square(ratio(np.sqrt(variance), gap))


def _variance(stats: Statistics) -> Number:
    return stats.within_squares.sum() / stats.partition.n


def _wemmert_gancarski(stats: Statistics) -> Number:
    partition = stats.partition
    ratios = partition.sum_by_cluster(np.divide(*stats.centroids.to_own_and_other))
    return np.maximum(partition.sizes - ratios, 0).sum() / partition.n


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
    "Variance within over least squared centroid gap",
    "Ray and Turi (1999)",
    why_nan=COINCIDING,
)

INDICES = (
    Index(
        "d_index",
        lambda stats: stats.in_user_units(stats.centroids.to_own.mean(), 1),
        Need.CENTROIDS,
        "elbow",
        "Mean distance to the own centroid",
        "Lebart, Morineau and Piron (2000)",
        degree=1,
        at_equal_k="lower",
        takes_one_cluster=True,
        takes_singletons=True,
    ),
    Index(
        "davies_bouldin",
        lambda stats: stats.centroids.worst_ratios.mean(),
        Need.CENTROIDS,
        "lower",
        "Spread over centroid gap, to the worst rival",
        "Davies and Bouldin (1979)",
        why_nan=SAME_POINT,
    ),
    Index(
        "davies_bouldin_rms",
        lambda stats: stats.centroids.worst_rms_ratios.mean(),
        Need.CENTROIDS,
        "lower",
        "Davies-Bouldin with root-mean-square spreads",
        "Davies and Bouldin (1979)",
        why_nan=SAME_POINT,
    ),
    Index(
        "dunn_centroid",
        lambda stats: ratio(stats.centroids.gaps.least, stats.centroids.to_own.max()),
        Need.CENTROIDS,
        "higher",
        "Least centroid gap over the widest radius",
        why_nan=COINCIDING,
    ),
    Index(
        "pbm",
        _pbm,
        Need.CENTROIDS,
        "higher",
        "Widest centroid gap times gain in tightness",
        "Pakhira, Bandyopadhyay and Maulik (2004)",
        degree=2,
    ),
    _RAY_TURI,
    _RAY_TURI.alias("xie_beni", "Xie and Beni (1991)"),
    Index(
        "xie_beni_star",
        lambda stats: _over_squared(
            (stats.within_squares / stats.partition.sizes).max(), stats.centroids.gaps.least
        ),
        _AND_SQUARES,
        "lower",
        "xie_beni with the widest cluster's variance",
        "Kim and Ramakrishna (2005)",
        why_nan=COINCIDING,
    ),
    Index(
        "xie_beni_points",
        lambda stats: _over_squared(_variance(stats), stats.extremes.gaps.min()),
        _AND_SQUARES | Need.EXTREMES,
        "lower",
        "xie_beni with the least gap between rows",
        why_nan=COINCIDING,
    ),
    Index(
        "simplified_silhouette",
        lambda stats: mean_contrast(stats, *stats.centroids.to_own_and_other),
        Need.CENTROIDS,
        "higher",
        "The silhouette, measured to centroids",
        "Hruschka, Campello and de Castro (2006)",
        bounds=(-1, 1),
    ),
    Index(
        "wemmert_gancarski",
        _wemmert_gancarski,
        Need.CENTROIDS,
        "higher",
        "How much nearer rows are to their own centroid",
        bounds=(0, 1),
        why_nan="0/0: a row lies on its own centroid and on another",
    ),
    Index(
        "sd_scat",
        _sd_scat,
        Need.CENTROIDS,
        "lower",
        "The clusters' variances over those of all rows",
        "Halkidi, Vazirgiannis and Batistakis (2000)",
        survives_rotation=False,
        at_equal_k="lower",
    ),
    Index(
        "sd_dis",
        _sd_dis,
        Need.CENTROIDS,
        "lower",
        "How close and how uneven the centroid gaps are",
        "Halkidi, Vazirgiannis and Batistakis (2000)",
        degree=-1,
        why_nan="0/0: all centroids coincide",
    ),
    Index(
        "s_dbw",
        lambda stats: _sd_scat(stats) + stats.centroids.density_between,
        Need.CENTROIDS,
        "lower",
        "sd_scat plus the density between clusters",
        "Halkidi and Vazirgiannis (2001)",
        survives_rotation=False,
        at_equal_k="lower",
    ),
    Index(
        "ratkowsky_lance",
        _ratkowsky_lance,
        Need.CENTROIDS,
        "higher",
        "Each feature's r_squared, with a penalty on k",
        "Ratkowsky and Lance (1978)",
        bounds=(0, math.sqrt(0.5)),
        survives_rotation=False,
        why_nan="0/0: a feature is constant",
    ),
)
