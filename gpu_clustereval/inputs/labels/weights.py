"""The weights or the counts of the rows, checked once."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...support import IN_COMMAND, Floats, Integers, on_host
from ...support.limits import MAX_COUNTED_ROWS, WIDEST_WEIGHT_RATIO
from ..data.numbers import as_numbers
from ..interop.dlpack import borrow

# Smaller working weights could underflow in their products with float32 distances.
MIN_IN_FLOAT32 = 2.0**-40


@dataclass(frozen=True, eq=False)
class Weights:
    """A row of weight 0 is absent."""

    values: Floats  # for each of the user's rows, as given
    counts: bool  # whether a row stands for so many equal rows. Otherwise only ratios matter
    least: float  # above 0
    greatest: float
    n_absent: int

    @staticmethod
    def of(values: Floats, counts: bool) -> "Weights":
        """For values that need no check."""
        present = values[values > 0]
        return Weights(values, counts, float(present.min()), float(present.max()), len(values) - len(present))

    @property
    def name(self) -> str:
        return name_of(self.counts)

    @property
    def exponent(self) -> int:
        """A weight as given is a working one times 2**exponent."""
        return math.frexp(self.greatest)[1]

    @cached_property
    def working(self) -> Floats:
        """Below 1, so that no sum is greater than it would be without weights. Scaling them rounds none."""
        if self.exponent < -1000:  # the factor itself could overflow
            return np.ldexp(self.values, -self.exponent)
        return self.values * 2.0**-self.exponent

    @property
    def whole(self) -> bool:
        """Whether each row is worth a whole number of rows: they are counts, or all equal."""
        return self.counts or self.least == self.greatest

    @property
    def suit_float32(self) -> bool:
        return self.least / self.greatest >= MIN_IN_FLOAT32

    def describe(self) -> str:
        return f"counted as {int(self.values.sum()):,} rows" if self.counts else "weighted"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "working"}


def as_keywords(weights: Weights | None) -> dict[str, Any]:
    """To hand them to another call."""
    return {} if weights is None else {"counts" if weights.counts else "sample_weight": weights.values}


def name_of(counts: bool) -> str:
    """As the user would write it."""
    return (("sample_weight", "counts"), ("--weights", "--counts"))[IN_COMMAND.get()][counts]


def name_given(sample_weight: Any, counts: Any) -> str:
    """Empty if neither is."""
    if sample_weight is not None and counts is not None:
        raise ValueError(f"Give {name_of(False)} or {name_of(True)}, not both.")
    return "" if sample_weight is None and counts is None else name_of(counts is not None)


def read_weights(sample_weight: Any, counts: Any, n_rows: int) -> Weights | None:
    if not (name := name_given(sample_weight, counts)):
        return None
    counted = counts is not None
    values = _as_vector(counts if counted else sample_weight, name)
    if values.shape != (n_rows,):
        raise ValueError(
            f"{name} must hold a number for each of the {n_rows} rows, not shape {values.shape}."
        )
    lowest, greatest = float(values.min()), float(values.max())
    if not 0 <= lowest <= greatest < math.inf:
        row = int(np.argmin((values >= 0) & (values < math.inf)))
        raise ValueError(
            f"{name} holds {values[row]:g} at row {row}. Give a number from 0 upwards: 0 leaves the row out."
        )
    if not greatest:
        raise ValueError(f"{name} is 0 for every row, which leaves nothing to score.")
    least = lowest or float(values.min(where=values > 0, initial=greatest))
    if counted:
        _check_counts(values, name)
    elif least < greatest / WIDEST_WEIGHT_RATIO:
        raise ValueError(
            f"{name} holds both {greatest:g} and {least:g}, which differ by a factor of more than "
            f"{WIDEST_WEIGHT_RATIO:g}. Set the negligible weights to 0."
        )
    return Weights(values, counted, least, greatest, 0 if lowest else int(np.count_nonzero(values == 0)))


def _as_vector(given: Any, name: str) -> Floats:
    given = borrow(given)
    try:
        values = np.array(on_host(as_numbers(given)), np.float64)
    except (TypeError, ValueError) as error:
        if isinstance(given, str):
            raise TypeError(f"{name} is the name {given!r}. Pass the column itself.") from None
        raise type(error)(str(error).replace("X ", f"{name} ")) from None
    return values[:, 0] if values.shape[1:] == (1,) else values


def _check_counts(values: Floats, name: str) -> None:
    if (fractions := values != np.rint(values)).any():
        row = int(fractions.argmax())
        raise ValueError(
            f"{name} holds {values[row]} at row {row}, but it says how many equal rows each stands for. "
            f"For fractions, use {name_of(False)}."
        )
    if values.max() > MAX_COUNTED_ROWS or values.sum() > MAX_COUNTED_ROWS:
        raise ValueError(f"{name} adds up to more than {MAX_COUNTED_ROWS:g} rows. Use {name_of(False)}.")


def weigh_others(weights: Floats, groups: Integers, totals: Floats) -> Floats:
    """For each row, the weight of the rest of its group. `totals` are the groups' weights."""
    others: Floats = totals[groups] - weights
    if (outweighs := others < weights / 2).any():  # at most one of a group, whose difference loses digits
        rest = np.bincount(groups, np.where(outweighs, 0, weights), len(totals))
        others[outweighs] = rest[groups[outweighs]]
    return others
