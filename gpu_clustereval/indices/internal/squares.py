"""Indices made of sums of squares."""

import math
from functools import partial

import numpy as np

from ...statistics.collection import Statistics
from ...statistics.needs import Need
from .record import Index, Number, ratio

_at_any_k = partial(Index, takes_one_cluster=True, takes_singletons=True, takes_weights=True)


def _calinski_harabasz(stats: Statistics) -> Number:
    n, k = stats.partition.headcount, stats.partition.k
    return ratio(stats.between_squares.sum() / (k - 1), stats.within_squares.sum() / (n - k))


def _r_squared(stats: Statistics) -> Number:
    # The two sums are rounded apart, which could carry their ratio just past 1.
    return np.minimum(ratio(stats.between_squares.sum(), stats.total_squares), 1)


def _banfeld_raftery(stats: Statistics) -> Number:
    masses, within = stats.partition.masses, stats.within_squares
    if not within.all():
        return math.nan
    return stats.total_in_user_units(masses @ stats.log_in_user_units(within / masses, 2), 0)


INDICES = (
    _at_any_k(
        "sse",
        lambda stats: stats.total_in_user_units(stats.within_squares.sum(), 2),
        Need.SQUARES,
        "elbow",
        "The sum of squares within clusters, which is what k-means tries to make small.",
        degree=2,
        at_equal_k="lower",
    ),
    _at_any_k(
        "tss",
        lambda stats: stats.total_in_user_units(stats.total_squares, 2),
        Need.SQUARES,
        "neither",
        "The total sum of squares, which measures how much the rows vary regardless of their clusters.",
        degree=2,
    ),
    _at_any_k(
        "ssb",
        lambda stats: stats.total_in_user_units(stats.between_squares.sum(), 2),
        Need.SQUARES,
        "elbow",
        "The sum of squares between clusters, which is the part of the total that they explain.",
        degree=2,
        at_equal_k="higher",
    ),
    _at_any_k(
        "r_squared",
        _r_squared,
        Need.SQUARES,
        "elbow",
        "The share of the total variation that the clusters explain.",
        bounds=(0, 1),
        at_equal_k="higher",
    ),
    Index(
        "calinski_harabasz",
        _calinski_harabasz,
        Need.SQUARES,
        "higher",
        "The variance between the clusters, divided by the variance within them.",
        "Calinski and Harabasz (1974)",
        takes_weights=True,
    ),
    Index(
        "log_ss_ratio",
        lambda stats: np.log(stats.between_squares.sum()) - np.log(stats.within_squares.sum()),
        Need.SQUARES,
        "elbow",
        "The logarithm of the ratio of the sums of squares between clusters and within them.",
        "Hartigan (1975)",
        bounds=(-math.inf, math.inf),
        at_equal_k="higher",
        takes_one_cluster=True,
        why_nan="all rows are identical, or ssb from these distances is negative",
        takes_weights=True,
    ),
    _at_any_k(
        "ball_hall",
        lambda stats: stats.in_user_units((stats.within_squares / stats.partition.masses).mean(), 2),
        Need.SQUARES,
        "elbow",
        "The variance inside a cluster, averaged over the clusters.",
        "Ball and Hall (1965)",
        degree=2,
        at_equal_k="lower",
    ),
    Index(
        "banfeld_raftery",
        _banfeld_raftery,
        Need.SQUARES,
        "lower",
        "The sum of the logarithms of the clusters' variances, each weighted by its number of rows.",
        "Banfield and Raftery (1993)",
        bounds=(-math.inf, math.inf),
        degree=None,
        takes_one_cluster=True,
        why_nan="a cluster is a single point, and has no variance",
        at_equal_k="lower",
        takes_weights=True,
    ),
)
