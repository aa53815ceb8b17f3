"""Each metric as a term for one feature, and a finish. Every compiled loop measures through these.

A term takes a pair's two running totals, the two values, and that feature's line of `describe_features`.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ....inputs import Points
from ....inputs.metrics.gower import TINY
from ....support import Floats

Totals: TypeAlias = tuple[Any, Any]


def _squares(first: Any, second: Any, a: Any, b: Any, feature: Any) -> Totals:
    return first + (a - b) * (a - b), second


def _scaled_squares(first: Any, second: Any, a: Any, b: Any, feature: Any) -> Totals:
    difference = feature[0] * (a - b)
    return first + difference * difference, second


def _differences(first: Any, second: Any, a: Any, b: Any, feature: Any) -> Totals:
    return first + feature[0] * abs(a - b), second


def _greatest_difference(first: Any, second: Any, a: Any, b: Any, feature: Any) -> Totals:
    return (abs(a - b) if abs(a - b) > first else first), second


def _unequal(first: Any, second: Any, a: Any, b: Any, feature: Any) -> Totals:
    return (first + np.float32(1) if a != b else first), second


def _unequal_and_either(first: Any, second: Any, a: Any, b: Any, feature: Any) -> Totals:
    return first + abs(a - b), second + (a if a > b else b)


def _differences_and_sums(first: Any, second: Any, a: Any, b: Any, feature: Any) -> Totals:
    return first + feature[0] * abs(a - b), second + feature[0] * abs(a + b)


def _relative_differences(first: Any, second: Any, a: Any, b: Any, feature: Any) -> Totals:
    return first + feature[0] * abs(a - b) / (abs(a) + abs(b) + (a == b)), second


def _filled_squares(first: Any, second: Any, a: Any, b: Any, feature: Any) -> Totals:
    square = (a - b) * (a - b)
    return (first + square if square >= 0 else first), (second + feature[0] if square >= 0 else second)


def _gower(first: Any, second: Any, a: Any, b: Any, feature: Any) -> Totals:
    return first + feature[0] * (abs(a - b) if abs(a - b) < 1 else 1.0), second


def _gower_with_gaps(first: Any, second: Any, a: Any, b: Any, feature: Any) -> Totals:
    factor, weight, least_sum = feature
    counts, term = a + b >= least_sum, abs(a - b) if abs(a - b) < 1 else 1.0  # NaN compares as false
    return (first + factor * term if counts else first), (second + weight if counts else second)


def describe_features(points: Points, padded: int) -> Floats:
    """A factor, a weight, and the least sum of two values that counts. The padding has zeros."""
    features, metric, width = np.zeros((padded, 3)), points.metric, points.width
    if gower := metric.gower:
        features[:width] = np.column_stack(
            [gower.factors, gower.weights, np.where(gower.asymmetric, 1, -np.inf)]
        )
    elif points.whitening is not None:
        features[:width, 0] = points.whitening
    else:
        weights = metric.feature_weights(width)
        features[:width, 0] = np.sqrt(weights) if metric.loop == "scaled_euclidean" else weights
    return features


class Arithmetic(NamedTuple):
    term: Callable[..., Totals]
    finish: Callable[[Any, Any, int], Any] = lambda first, second, width: first
    has_second: bool = False


ARITHMETIC = {
    "euclidean": Arithmetic(_squares, lambda first, second, width: math.sqrt(first)),
    "scaled_euclidean": Arithmetic(_scaled_squares, lambda first, second, width: math.sqrt(first)),
    "sqeuclidean": Arithmetic(_squares),
    "cityblock": Arithmetic(_differences),
    "chebyshev": Arithmetic(_greatest_difference),
    "hamming": Arithmetic(_unequal, lambda first, second, width: np.float64(first) / width),
    "jaccard": Arithmetic(
        _unequal_and_either, lambda first, second, width: np.float64(first) / max(second, 1.0), True
    ),
    "braycurtis": Arithmetic(_differences_and_sums, lambda first, second, width: first / second, True),
    "canberra": Arithmetic(_relative_differences),
    "nan_euclidean": Arithmetic(
        _filled_squares, lambda first, second, width: math.sqrt(first / second * width), True
    ),
    "gower": Arithmetic(_gower),
    "gower_with_gaps": Arithmetic(
        _gower_with_gaps, lambda first, second, width: first / max(second, TINY), True
    ),
}
