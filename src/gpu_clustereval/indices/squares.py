"""Indices made of sums of squares."""

import numpy as np

from ..statistics.plan import Need, Statistics
from .record import Index, ratio

_IDENTICAL = "all rows are identical"


def _calinski_harabasz(stats: Statistics) -> np.floating:
    n, k = stats.partition.n, stats.partition.k
    return ratio(stats.between_squares.sum() / (k - 1), stats.within_squares.sum() / (n - k))


def _r_squared(stats: Statistics) -> np.floating:
    # The two sums are rounded apart, which could carry their ratio just past 1.
    return np.minimum(ratio(stats.between_squares.sum(), stats.total_squares), 1)


CALINSKI_HARABASZ = Index(
    "calinski_harabasz",
    _calinski_harabasz,
    Need.SQUARES,
    "higher",
    "Variance between clusters over that within them",
    "Calinski and Harabasz (1974)",
    zero_over_zero=_IDENTICAL,
)
SSE = Index(
    "sse",
    lambda stats: stats.within_squares.sum(),
    Need.SQUARES,
    "elbow",
    "Sum of squares within clusters (k-means loss)",
    degree=2,
    compares_clusters=False,
    at_equal_k="lower",
)
SSB = Index(
    "ssb",
    lambda stats: stats.between_squares.sum(),
    Need.SQUARES,
    "elbow",
    "Sum of squares between clusters",
    degree=2,
    compares_clusters=False,
    at_equal_k="higher",
)
TSS = Index(
    "tss",
    lambda stats: stats.total_squares,
    Need.SQUARES,
    "neither",
    "Total sum of squares",
    degree=2,
    compares_clusters=False,
)
R_SQUARED = Index(
    "r_squared",
    _r_squared,
    Need.SQUARES,
    "elbow",
    "Share of the total that lies between clusters",
    bounds=(0, 1),
    compares_clusters=False,
    zero_over_zero=_IDENTICAL,
    at_equal_k="higher",
)
