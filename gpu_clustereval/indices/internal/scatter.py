"""Indices made of scatter matrices. Determinants go through logarithms."""

import math
from functools import partial

import numpy as np

from ...statistics.centroids.scatter import Scatter
from ...statistics.collection import Statistics
from ...statistics.needs import Need
from .record import Index, Number

_CAUSES = "a feature is constant or follows from the others there, or there are too few rows"
_of_scatter = partial(
    Index, takes_one_cluster=True, why_nan=f"the scatter within the clusters is singular: {_CAUSES}"
)


def _log_det(stats: Statistics, scatter: Scatter | None, divisor: int = 1) -> Number:
    if scatter is None:
        return math.nan
    return scatter.log_correlation_det + stats.log_in_user_units(scatter.diagonal / divisor, 2).sum()


def _scott_symons(stats: Statistics) -> Number:
    sizes = stats.partition.sizes.tolist()
    return math.fsum(
        size * _log_det(stats, stats.centroids.scatter_of(at), size) for at, size in enumerate(sizes)
    )


INDICES = (
    _of_scatter(
        "det_ratio",
        lambda stats: np.exp(stats.centroids.separation.log_det_ratio),
        Need.CENTROIDS,
        "elbow",
        "The volume of the scatter of all rows, divided by that of the scatter within clusters.",
        "Friedman and Rubin (1967)",
        bounds=(1, math.inf),
        at_equal_k="higher",
    ),
    _of_scatter(
        "log_det_ratio",
        lambda stats: stats.partition.n * stats.centroids.separation.log_det_ratio,
        Need.CENTROIDS,
        "elbow",
        "The logarithm of det_ratio, times the number of rows.",
        "Scott and Symons (1971)",
        at_equal_k="higher",
    ),
    _of_scatter(
        "ksq_detw",
        lambda stats: stats.partition.k**2 * np.exp(_log_det(stats, stats.centroids.scatter)),
        Need.CENTROIDS,
        "elbow",
        "The volume of the scatter within clusters, times the square of the number of clusters.",
        "Marriott (1971)",
        degree=None,
        at_equal_k="lower",
    ),
    _of_scatter(
        "trace_wib",
        lambda stats: stats.centroids.separation.trace,
        Need.CENTROIDS,
        "elbow",
        "The scatter between clusters relative to that within them, summed over all directions.",
        "Friedman and Rubin (1967)",
        at_equal_k="higher",
    ),
    _of_scatter(
        "scott_symons",
        _scott_symons,
        Need.CENTROIDS,
        "lower",
        "The sum of the logarithms of the clusters' volumes, each weighted by its number of rows.",
        "Scott and Symons (1971)",
        bounds=(-math.inf, math.inf),
        degree=None,
        why_nan=f"the scatter of a cluster is singular: {_CAUSES}",
        at_equal_k="lower",
    ),
)
