"""The heaviest one-to-one pairing of a sparse table's rows with its columns."""

import numpy as np

from ...support import Integers

DENSE_FILL = 1 / 4  # a table with this share of its cells filled takes about as much memory in full


def heaviest_matching(rows: Integers, columns: Integers, weights: Integers) -> Integers:
    """The chosen cells, as positions in the arguments. Weights are positive and no greater than 2**40."""
    # A cell that outweighs the rest of its row and its column together is in every best pairing.
    row_totals, column_totals = np.bincount(rows, weights), np.bincount(columns, weights)
    certain = np.flatnonzero(3 * weights > row_totals[rows] + column_totals[columns])
    rest = np.flatnonzero(~(np.isin(rows, rows[certain]) | np.isin(columns, columns[certain])))
    if not rest.size:
        return certain
    rows, columns = (np.cumsum(np.bincount(side) > 0)[side] - 1 for side in (rows[rest], columns[rest]))
    filled = len(rest) / (rows.max() + 1) / (columns.max() + 1)
    solve = _match_dense if filled >= DENSE_FILL else _match_sparse
    return np.concatenate([certain, rest[solve(rows, columns, weights[rest])]])


def _match_dense(rows: Integers, columns: Integers, weights: Integers) -> Integers:
    from scipy.optimize import linear_sum_assignment  # slow to import

    table = np.zeros((rows.max() + 1, columns.max() + 1))
    table[rows, columns] = weights
    partners = np.full(len(table), -1)
    paired_rows, paired_columns = linear_sum_assignment(table, maximize=True)
    partners[paired_rows] = paired_columns
    return np.flatnonzero(partners[rows] == columns)


def _match_sparse(rows: Integers, columns: Integers, weights: Integers) -> Integers:
    from .transport import Transport  # SciPy's graph routines are slow to import too

    return Transport(rows, columns).solve(weights)
