"""The batches of each member's nearest neighbours, against those that shuffled batches would give."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..support import Floats, Integers

N_NEAREST = 10
N_SHUFFLES = 20
MIN_ROWS = 5  # fewer can be each other's neighbours by chance


class Nearest(NamedTuple):
    members: Integers  # [member][rank]
    known: NDArray[np.bool_]  # False where more rows tie for the last place than were searched for


class Ratio(NamedTuple):
    """1 as for shuffled batches, and 0 for batches that lie apart. NaN where there is nothing to judge by."""

    value: Any
    deviation: Any  # the root mean square by which shuffled batches miss 1


def mixing_of_parts(nearest: Nearest, clusters: Integers, parts: Integers) -> Ratio:
    """A part is one batch's rows in one cluster. It mixes if few of their neighbours there are its own."""
    counted = nearest.known[:, None] & (clusters[nearest.members] == clusters[:, None])
    n_counted, sizes = counted.sum(axis=1), np.bincount(parts)
    others = np.maximum(np.bincount(clusters)[clusters] - 1, 1)

    def measure(parts: Integers) -> Floats:
        own = (counted & (parts[nearest.members] == parts[:, None])).sum(axis=1)
        fellows = sizes[parts] - 1
        most, expected = np.minimum(n_counted, fellows), n_counted * fellows / others
        return _divide(np.bincount(parts, most - own), np.bincount(parts, most - expected))

    value, deviation = _against_shuffles(measure, parts, clusters)
    judged = np.bincount(parts, n_counted > 0) >= MIN_ROWS
    return Ratio(np.where(judged, value, np.nan), np.where(judged, deviation, np.nan))


def variety(nearest: Nearest, batches: Integers) -> Ratio:
    """The effective number of further batches among the neighbours. It sees batches that mix only in sets."""
    sizes, members = np.bincount(batches).astype(float), nearest.members[nearest.known]
    expected = (sizes * (sizes - 1)).sum() / (len(batches) * (len(batches) - 1))

    def measure(batches: Integers) -> Floats:
        around = batches[members]
        equal = around[:, 1:] == around[:, :-1]
        n_equal = np.count_nonzero(equal)
        return _divide((equal.size - n_equal) * expected, n_equal * (1 - expected))

    return Ratio(*map(float, _against_shuffles(measure, batches, np.zeros_like(batches))))


def _against_shuffles(measure: Callable[[Integers], Floats], codes: Integers, clusters: Integers) -> Ratio:
    generator, places = np.random.default_rng(0), np.argsort(np.argsort(clusters, kind="stable"))
    misses = []
    for _ in range(N_SHUFFLES):
        order = generator.permutation(len(codes))
        misses.append(measure(codes[order[np.argsort(clusters[order], kind="stable")][places]]) - 1)
    return Ratio(measure(codes), np.sqrt(np.square(misses).mean(axis=0)))


def _divide(numerator: Any, denominator: Any) -> Floats:
    return numerator / np.where(denominator > 0, denominator, np.nan)
