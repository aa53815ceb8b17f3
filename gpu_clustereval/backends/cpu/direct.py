"""Distances in float64, by direct differences or read from the user's matrix."""

import numpy as np

from ...inputs.distances import measure_table
from ...inputs.matrices import DistanceMatrix, condensed_bases
from ...inputs.metrics import TUNED_KERNELS
from ...inputs.paired import measure_paired
from ...inputs.points import Points
from ...inputs.sparse_distances import sparse_pairs, sparse_table
from ...inputs.sparse_points import SparsePoints
from ...support.arrays import Floats, Integers, spans
from ..protocol import Data


def direct_table(data: Data, rows: Integers, columns: Integers) -> Floats:
    if isinstance(data, DistanceMatrix):
        return _gather(data, data.rows[rows][:, None], data.rows[columns][None, :])
    if isinstance(data, SparsePoints):
        return sparse_table(data, rows, columns)
    table = measure_table(data, data.take(rows), data.take(columns))
    if data.metric.kernel not in TUNED_KERNELS:
        table[rows[:, None] == columns] = 0  # not so in some of SciPy's metrics
        _check_measured(data, table, rows, columns)
    return table


def direct_pairs(data: Data, rows: Integers, partners: Integers) -> Floats:
    if isinstance(data, DistanceMatrix):
        return _gather(data, data.rows[rows], data.rows[partners])
    if isinstance(data, SparsePoints):
        return sparse_pairs(data, rows, partners)
    distances = np.empty(len(rows))
    if data.metric.kernel in TUNED_KERNELS:
        for span in spans(len(rows), data.device.block_size // data.width):
            distances[span] = measure_paired(
                data.device, data.metric, data.take(rows[span]), data.take(partners[span])
            )
    else:
        order = np.argsort(partners)
        for group in np.split(order, np.flatnonzero(np.diff(partners[order])) + 1):
            distances[group] = direct_table(data, rows[group], partners[group[:1]])[:, 0]
    return distances


def admit_entries(matrix: DistanceMatrix, entries: Floats, rows: Integers, columns: Integers) -> Floats:
    """Check float64 entries of the user's `rows` and `columns`, and bring them to working units in place."""
    if not (entries.min() >= 0 and entries.max() <= matrix.ceiling):
        wrong = ~((entries >= matrix.floor) & (entries <= matrix.ceiling))
        if wrong.any():
            matrix.refuse_entry(*(np.broadcast_to(side, entries.shape)[wrong][0] for side in (rows, columns)))
        np.maximum(entries, 0, out=entries)
    if matrix.scale != 1:
        entries *= matrix.scale
    return entries


def _gather(matrix: DistanceMatrix, rows: Integers, columns: Integers) -> Floats:
    if matrix.condensed:
        row_bases, column_bases = (condensed_bases(side, matrix.n_rows) for side in (rows, columns))
        stored = matrix.values[np.where(rows < columns, row_bases + columns, column_bases + rows)]
    else:
        stored = matrix.values[np.minimum(rows, columns), np.maximum(rows, columns)]
    entries = stored.astype(np.float64, copy=False)
    entries[rows == columns] = 0
    return admit_entries(matrix, entries, rows, columns)


def _check_measured(points: Points, table: Floats, rows: Integers, columns: Integers) -> None:
    if table.min() >= 0 and table.max() < np.inf:
        return
    # A user's 1 - cos can come out just below zero.
    table[(table < 0) & (table > -1e-12 * table.max())] = 0
    for i, j in np.argwhere(~((table >= 0) & (table < np.inf)))[:1]:
        pair = np.array([rows[i], columns[j]])
        first, second = np.sort(pair if points.members is None else points.members[pair])
        raise ValueError(
            f"The {points.metric.name} distance between rows {first} and {second} is "
            f"{np.ldexp(table[i, j], points.unit_exponent):g}. "
            "Drop the rows that it is not defined for, or choose another metric."
        )
