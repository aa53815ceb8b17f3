"""Arithmetic that loses no digits."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from ...support import Array, Floats, Integers

as_fractions: Any = np.frompyfunc(Fraction, 1, 1)


def add_exactly(first: Array, second: Array) -> tuple[Array, Array]:
    """The rounded sum, and what the rounding lost."""
    high = first + second
    taken = high - first
    return high, (first - (high - taken)) + (second - taken)


def remainder(total: Array, quotient: Array, count: Array) -> Array:
    """total - quotient * count. The quotient is split into parts so short that their products are exact."""
    head = quotient * (2.0**29 + 1)
    head -= head - quotient
    return (total - head * count) - (quotient - head) * count


def exact_products(values: Array, factors: Array) -> list[Array]:
    """Parts that add up to the products without rounding. Without factors, just the values."""
    if factors is None:
        return [values]
    return [ours * theirs for ours in _halves(values) for theirs in _halves(factors)]


def _halves(values: Array) -> tuple[Array, Array]:
    """Of at most 26 bits each."""
    head = values * (2.0**27 + 1)
    head -= head - values
    return head, values - head


def exact_sums(groups: Integers, values: Floats, count: int, most_terms: int) -> Array:
    """By group, as fractions."""
    layers = (as_fractions(np.bincount(groups, layer, count)) for layer in layers_of(values, most_terms))
    return sum(layers, as_fractions(np.zeros(count)))


def round_to_two(fractions: Array) -> tuple[Floats, Floats]:
    high = fractions.astype(np.float64)
    return high, (fractions - as_fractions(high)).astype(np.float64)


def layers_of(values: Array, most_terms: int, xp: Any = np) -> Iterator[Array]:
    """Parts that add up to the values and share their signs, each on a grid where sums do not round."""
    while values.size and (largest := float(xp.abs(values).max())):
        step = math.ldexp(1, max(math.frexp(largest)[1] + most_terms.bit_length() - 53, -1074))
        layer = (values / step).astype(np.int64) * step
        values = values - layer
        yield layer
