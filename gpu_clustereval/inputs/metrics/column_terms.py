"""Metrics whose distance is a sum of one term for each column."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...support import Floats
from .catalogue import Metric


@dataclass(frozen=True)
class ColumnTerms:
    """A term is a factor times the difference of two numbers, or times 1 for two unequal categories."""

    factors: Floats
    categories: NDArray[np.bool_]


def column_terms(metric: Metric, width: int) -> ColumnTerms | None:
    """For prepared points, in working units. None if the metric is no such sum."""
    if metric.gower:
        return ColumnTerms(metric.gower.factors, metric.gower.categories)
    if metric.kernel == "hamming":
        return ColumnTerms(np.full(width, 1 / width), np.ones(width, bool))
    if metric.kernel == "cityblock" or (
        width == 1 and metric.kernel in ("euclidean", "chebyshev", "minkowski")
    ):
        return ColumnTerms(np.ones(width), np.zeros(width, bool))
    return None
