"""A tile's sums of squares inside groups, for many shuffles of the groups at once."""

from typing import Any

import numpy as np

from ....support import Floats, Integers, spans
from .compiler import CONTRACTED, loop, part
from .strips import ROWS

SHUFFLES = 256  # at once, along which the inner loop runs


@part(forceinline=True)
def _four(table: Any, row: int, column: int) -> Any:
    return table[row, column], table[row, column + 1], table[row, column + 2], table[row, column + 3]


@part(CONTRACTED, forceinline=True)
def _inside(own: Any, others: Any, squares: Any, weight: float, total: float) -> float:
    inside = squares[0] if own == others[0] else 0.0
    inside = inside + squares[1] if own == others[1] else inside
    inside = inside + squares[2] if own == others[2] else inside
    inside = inside + squares[3] if own == others[3] else inside
    return total + weight * inside


def _add_within(squares: Any, ours: Any, theirs: Any, weights: Any, diagonal: bool, sums: Any) -> None:
    """Groups and the rows' weights are [row][shuffle]."""
    for i in range(0, len(ours), ROWS):
        for j in range(i if diagonal else 0, len(theirs), ROWS):
            a, b = _four(squares, i, j), _four(squares, i + 1, j)
            c, d = _four(squares, i + 2, j), _four(squares, i + 3, j)
            for at in range(len(sums)):
                others = theirs[j, at], theirs[j + 1, at], theirs[j + 2, at], theirs[j + 3, at]
                total = _inside(ours[i, at], others, a, weights[i, at], sums[at])
                total = _inside(ours[i + 1, at], others, b, weights[i + 1, at], total)
                total = _inside(ours[i + 2, at], others, c, weights[i + 2, at], total)
                sums[at] = _inside(ours[i + 3, at], others, d, weights[i + 3, at], total)


_LOOP = loop(_add_within, "any")


def sum_within(
    distances: Floats, ours: Integers, theirs: Integers, weights: Floats, diagonal: bool
) -> Floats:
    """Groups are [shuffle][row], and a pair counts once, by the weight of its group."""
    squares = np.pad(
        np.square(np.triu(distances) if diagonal else distances),
        [(0, -side % ROWS) for side in distances.shape],
    )
    sums = np.zeros(len(ours))
    for some in spans(len(sums), SHUFFLES):
        left, right = (np.zeros((side, some.stop - some.start), np.int64) for side in squares.shape)
        left[: ours.shape[1]], right[: theirs.shape[1]] = ours[some].T, theirs[some].T
        _LOOP(np.ascontiguousarray(squares), left, right, weights.take(left), diagonal, sums[some])
    return sums
