"""Gower's distance between encoded rows: the weighted mean of a term for each column that both rows fill."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...support import HOST_STEP, Array, Device, Floats, Integers, RowsError, spans, xp_of

CACHED_PAIRS = 2**15
LISTED_ROWS = 30  # in an error
TINY = float(np.finfo(np.float64).tiny)


@dataclass(frozen=True, eq=False)
class Gower:
    """A value for each column. Numbers span at most 1, categories are codes from 0, and a blank is NaN.

    So the term of either kind is its factor times the difference, or times 1 if that is less.
    """

    weights: Floats  # they sum to 1
    factors: Floats  # the weight, over the range of a column of numbers
    categories: NDArray[np.bool_]
    asymmetric: NDArray[np.bool_]  # whether two zeros count as blanks
    gaps: NDArray[np.bool_]  # whether some pairs pass over the column
    pattern_counts: Integers  # of the rows with each of the `find_patterns`

    def ranged_over(self, block: Floats) -> "Gower":
        """With the ranges that these rows span."""
        finite = np.isfinite(block)
        ranges = block.max(axis=0, where=finite, initial=-np.inf) - block.min(
            axis=0, where=finite, initial=np.inf
        )
        return replace(self, factors=self.weights / np.where(self.categories | (ranges <= 0), 1, ranges))

    def on_device(self, xp: Any) -> Array:
        """A line for each column: factor, weight and asymmetric."""
        return xp.asarray(np.column_stack([self.factors, self.weights, self.asymmetric]))


def find_patterns(block: Floats, asymmetric: NDArray[np.bool_]) -> tuple[Integers, Integers]:
    """A row of each pattern, and each row's pattern. Rows of one share the same columns with any other."""
    marks = np.packbits(np.hstack([np.isnan(block), block[:, asymmetric] == 0]), axis=1)
    keys = np.ascontiguousarray(marks).view(f"V{marks.shape[1]}").ravel()
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def shared_weights(gower: Gower, left: Floats, right: Floats) -> Floats:
    """The table of denominators. Nothing is subtracted, so 0 is exact."""
    ours, theirs = ~np.isnan(left) * gower.weights, ~np.isnan(right)
    if (some := gower.asymmetric).any():
        unset = ours[:, some] * (left[:, some] == 0)
        ours[:, some] -= unset
        ours, theirs = np.hstack([ours, unset]), np.hstack([theirs, right[:, some] == 1])
    return ours @ theirs.T.astype(np.float64)


def check_shared_columns(gower: Gower, values: Floats, used: Integers | None) -> None:
    """Every two of the used rows must have a column in common."""
    if gower.weights[~gower.gaps].any():
        return
    everyone = rows = np.arange(len(values)) if used is None else used
    # The columns that a row shares with any other that fills them. Two rows with most of them share one.
    sure = ~np.isnan(values) & ~(gower.asymmetric & (values == 0))
    counts = np.count_nonzero(sure & (gower.weights > 0), axis=1)[rows]
    room = np.count_nonzero(gower.weights)
    if not gower.asymmetric.any():
        rows = rows[counts + counts.min(initial=room) <= room]
    firsts, patterns = find_patterns(values[rows], gower.asymmetric)
    block, repeated = values[rows[firsts]], np.bincount(patterns) > 1
    for span in spans(len(block), 8 * HOST_STEP // max(1, len(block))):
        apart = shared_weights(gower, block[span], block[span.start :]) == 0
        np.fill_diagonal(apart, apart.diagonal() & repeated[span])
        for ours, theirs in span.start + np.argwhere(apart)[:1]:
            first, second = sorted([rows[firsts[ours]], rows[patterns == theirs][-1]])
            raise _nothing_in_common(gower, int(first), int(second), everyone[2 * counts <= room])


def _nothing_in_common(gower: Gower, first: int, second: int, half_blank: Integers) -> RowsError:
    fault = "Rows {} and {} have no column in common, and so no gower distance: each column is blank in one"
    if gower.asymmetric.any():
        remedy = "Drop one of the two, or fill a value in."
        return RowsError(f"{fault} of the two, or asymmetric and false in both. {remedy}", [first], [second])
    rest = f" and {len(half_blank) - LISTED_ROWS:,} more" if len(half_blank) > LISTED_ROWS else ""
    remedy = f"Drop or fill in the rows that are blank in half of the columns or more: {{}}{rest}."
    return RowsError(f"{fault} of the two. {remedy}", [first], [second], half_blank[:LISTED_ROWS].tolist())


def gower_pairs(device: Device, gower: Gower, left: Array, right: Array) -> Array:
    """Between matching rows, on either backend."""
    xp = xp_of(left)
    factors, weights, asymmetric = gower.on_device(xp).T
    counted = (left + right >= xp.where(asymmetric > 0, 1, -np.inf)) * weights  # NaN compares as false
    differences = xp.abs(left - right)
    terms = xp.where(differences > 0, xp.minimum(differences, 1), 0) * factors
    return device.row_sums(terms) / xp.maximum(device.row_sums(counted), TINY)


def gower_table(gower: Gower, left: Floats, right: Floats) -> Floats:
    """The plain one, on the CPU."""
    blank: Any = np.isnan(left).any(axis=0) | np.isnan(right).any(axis=0)
    table = _sum_filled(gower, left, right, ~blank)
    if not gower.gaps.any():
        return table
    features = np.ascontiguousarray(right.T)
    for span in spans(len(left), CACHED_PAIRS // len(right)):
        for column in np.flatnonzero(blank):
            terms = np.abs(left[span, column, None] - features[column])
            terms = np.minimum(np.fmax(terms, 0, out=terms), 1, out=terms)  # a blank becomes 0
            terms *= gower.factors[column]
            table[span] += terms
    shared = shared_weights(gower, left, right)
    if not gower.weights[~gower.gaps].any():
        shared += TINY  # a row may share nothing with itself
    table /= shared
    return table


def _sum_filled(gower: Gower, left: Floats, right: Floats, filled: NDArray[np.bool_]) -> Floats:
    from scipy.spatial.distance import cdist  # slow to import, and many jobs never need it

    numbers, categories = filled & ~gower.categories, filled & gower.categories
    if numbers.any():
        sides = (side.compress(numbers, axis=1) for side in (left, right))
        table = cdist(*sides, "cityblock", w=gower.factors[numbers])
    else:
        table = np.zeros((len(left), len(right)))
    # Unequal categories of one weight are counted in bytes, which is ten times as quick as in floats.
    for factor in np.unique(gower.factors[categories]):
        alike = categories & (gower.factors == factor)
        ours, theirs = left.T[alike], right.T[alike]
        kind = np.min_scalar_type(int(max(ours.max(), theirs.max())))
        counts = np.zeros(table.shape, np.min_scalar_type(len(ours)))
        for our, their in zip(ours.astype(kind, order="C"), theirs.astype(kind, order="C"), strict=True):
            counts += (our[:, None] != their).view(np.uint8)
        table += counts * factor
    return table
