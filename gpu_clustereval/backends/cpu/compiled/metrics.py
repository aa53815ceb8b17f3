"""Each metric as a term for one feature, and a finish. Every compiled loop measures through these.

A term takes a pair's two running totals, the two values, and the `Feature`. All hold many pairs at once.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ....inputs import Points
from ....inputs.metrics.gower import TINY
from ....support import Floats
from ..loop_choice import OF_AMOUNTS
from .lanes import Lanes

Totals: TypeAlias = tuple[Lanes, Lanes]


class Feature(NamedTuple):
    factor: Lanes
    weight: Lanes
    least_sum: Lanes  # of two values, for them to count


def describe_features(points: Points) -> Floats:
    """A line for each, as in `Feature`."""
    features, metric = np.zeros((points.width, 3)), points.metric
    if gower := metric.gower:
        return np.column_stack([gower.factors, gower.weights, np.where(gower.asymmetric, 1, -np.inf)])
    if points.whitening is not None:
        features[:, 0] = points.whitening
    else:
        weights = metric.feature_weights(points.width)
        features[:, 0] = np.sqrt(weights) if metric.loop == "scaled_euclidean" else weights
    return features


def _squares(first: Lanes, second: Lanes, a: Lanes, b: Lanes, feature: Feature) -> Totals:
    return first + (a - b) * (a - b), second


def _scaled_squares(first: Lanes, second: Lanes, a: Lanes, b: Lanes, feature: Feature) -> Totals:
    difference = feature.factor * (a - b)
    return first + difference * difference, second


def _differences(first: Lanes, second: Lanes, a: Lanes, b: Lanes, feature: Feature) -> Totals:
    return first + feature.factor * abs(a - b), second


def _greatest_difference(first: Lanes, second: Lanes, a: Lanes, b: Lanes, feature: Feature) -> Totals:
    return abs(a - b).at_least(first), second


def _unequal(first: Lanes, second: Lanes, a: Lanes, b: Lanes, feature: Feature) -> Totals:
    return (first + 1).where(a.holds("!=", b), first), second


def _unequal_and_either(first: Lanes, second: Lanes, a: Lanes, b: Lanes, feature: Feature) -> Totals:
    return first + abs(a - b), second + a.at_least(b)


def _differences_and_sums(first: Lanes, second: Lanes, a: Lanes, b: Lanes, feature: Feature) -> Totals:
    return first + feature.factor * abs(a - b), second + feature.factor * abs(a + b)


def _differences_and_last(first: Lanes, second: Lanes, a: Lanes, b: Lanes, feature: Feature) -> Totals:
    """A further feature, with the factor 0, holds each row's total."""
    return first + feature.factor * abs(a - b), a + b


def _relative_differences(first: Lanes, second: Lanes, a: Lanes, b: Lanes, feature: Feature) -> Totals:
    return first + feature.factor * abs(a - b) / (abs(a) + abs(b)).where(a.holds("!=", b), 1), second


def _filled_squares(first: Lanes, second: Lanes, a: Lanes, b: Lanes, feature: Feature) -> Totals:
    square = (a - b) * (a - b)
    filled = square.holds(">=", 0)
    return (first + square).where(filled, first), (second + 1).where(filled, second)


def _gower(first: Lanes, second: Lanes, a: Lanes, b: Lanes, feature: Feature) -> Totals:
    return first + feature.factor * abs(a - b).at_most(1), second


def _gower_with_gaps(first: Lanes, second: Lanes, a: Lanes, b: Lanes, feature: Feature) -> Totals:
    counts, added = (a + b).holds(">=", feature.least_sum), _gower(first, second, a, b, feature)[0]
    return added.where(counts, first), (second + feature.weight).where(counts, second)


class Arithmetic(NamedTuple):
    term: Callable[[Lanes, Lanes, Lanes, Lanes, Feature], Totals]
    finish: Callable[[Lanes, Lanes, Any], Lanes] = lambda first, second, width: first
    has_second: bool = False


ARITHMETIC = {
    "euclidean": Arithmetic(_squares, lambda first, second, width: first.sqrt()),
    "scaled_euclidean": Arithmetic(_scaled_squares, lambda first, second, width: first.sqrt()),
    "sqeuclidean": Arithmetic(_squares),
    "cityblock": Arithmetic(_differences),
    "chebyshev": Arithmetic(_greatest_difference),
    "hamming": Arithmetic(_unequal, lambda first, second, width: first.widened() / width),
    "jaccard": Arithmetic(
        _unequal_and_either, lambda first, second, width: first.widened() / second.at_least(1).widened(), True
    ),
    "braycurtis": Arithmetic(_differences_and_sums, lambda first, second, width: first / second, True),
    OF_AMOUNTS: Arithmetic(_differences_and_last, lambda first, second, width: first / second),
    "canberra": Arithmetic(_relative_differences),
    "nan_euclidean": Arithmetic(
        _filled_squares, lambda first, second, width: (first / second * width).sqrt(), True
    ),
    "gower": Arithmetic(_gower),
    "gower_with_gaps": Arithmetic(
        _gower_with_gaps, lambda first, second, width: first / second.at_least(TINY), True
    ),
}
