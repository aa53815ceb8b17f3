"""The mean variation of information between two labelings, when one is shuffled.

Each cell then follows a hypergeometric law. Its weights come from the ratios between neighbours, outwards
from the mode, and are normalised by their sum: differences of log-factorials lose 1e-8 at 1e7 rows.
No term is negative, so nothing cancels, unlike in the mean entropy less the mean mutual information.
"""

import math

import numpy as np

from ...support import Floats, Integers, numbered, spans

# The law is log-concave, so what lies past a weight this far below the mode's is at most this share of it.
NEGLIGIBLE = 1e-30
CELLS_AT_ONCE = 2**12
TERMS_AT_ONCE = 2**15
LONGEST_STRIDE = 256


def expected_variation(row_sums: Integers, column_sums: Integers) -> float:
    """Cells with equal margins are worked out once. n rows allow fewer than 2n such kinds of cell."""
    n = int(row_sums.sum())
    row_sizes, row_repeats = np.unique(row_sums, return_counts=True)
    column_sizes, column_repeats = np.unique(column_sums, return_counts=True)
    sums = []
    for span in spans(len(row_sizes) * len(column_sizes), CELLS_AT_ONCE):
        rows, columns = np.divmod(numbered(span), len(column_sizes))
        means = _mean_terms(row_sizes[rows], column_sizes[columns], n)
        sums.append((means * (row_repeats[rows] * column_repeats[columns])).sum())
    return math.fsum(sums) / n


def _mean_terms(row_sums: Integers, column_sums: Integers, n: int) -> Floats:
    modes = ((row_sums + 1) * (column_sums + 1) // (n + 2)).astype(np.float64)
    margins = np.array([row_sums, column_sums], np.float64)
    mass, moment = np.ones(len(modes)), _terms(modes, *margins)
    for direction in (1, -1):
        cells, last_counts, last_weights = np.arange(len(modes)), modes, np.ones(len(modes))
        while cells.size:
            row, column = margins[:, cells]
            steps = np.arange(1.0, min(TERMS_AT_ONCE // len(cells), LONGEST_STRIDE) + 1)
            counts = last_counts + direction * steps[:, None]
            # The first ratio past the possible counts is 0, and all are finite.
            upper = counts if direction > 0 else counts + 1
            leaving, joining = (row + 1 - upper) * (column + 1 - upper), upper * (n - row - column + upper)
            weights = leaving / joining if direction > 0 else joining / leaving
            weights[0] *= last_weights
            np.cumprod(weights, axis=0, out=weights)
            mass[cells] += weights.sum(axis=0)
            moment[cells] += (weights * _terms(counts, row, column)).sum(axis=0)
            going = weights[-1] > NEGLIGIBLE
            cells, last_counts, last_weights = cells[going], counts[-1, going], weights[-1, going]
    return moment / mass


def _terms(counts: Floats, row: Floats, column: Floats) -> Floats:
    """count * (ln(row / count) + ln(column / count)): a cell's part of n times the variation."""
    safe = np.maximum(counts, 1)
    return counts * np.log1p(((row - safe) * column + (column - safe) * safe) / (safe * safe))
