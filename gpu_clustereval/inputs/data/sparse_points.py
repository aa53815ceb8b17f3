"""Sparse points under a metric: prepared once in float64, and handed out in sparse blocks."""

import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ...support import EXACT_INTEGERS, Array, Device, Floats, Integers, Rows
from ...support.csr import Csr, for_entries, less_column_offsets, reduce_rows, used_columns, with_entries
from ..metrics.catalogue import Metric
from ..metrics.sparse_distances import sparse_pairs, sparse_table
from .points import Points
from .sparse_matrices import exact_floats, without_noise

COMMON = 1 / 4  # of the rows; a column with more entries is quicker dense, and may have an offset
FREQUENT = 1 / 48  # of the rows; with more entries, a product is quicker with one side dense


class PreparedRows:
    """All of the user's rows, shared by the views of them."""

    def __init__(self, matrix: Csr, metric: Metric, unit: float):
        self.matrix = matrix
        self._metric = metric
        self._unit = unit  # what a stored 1 has become

    @cached_property
    def split(self) -> "Split":
        matrix, power = self.matrix, 1 if self._metric.kernel == "cityblock" else 2
        common = np.bincount(matrix.indices, minlength=matrix.shape[1]) > COMMON * matrix.shape[0]
        rare = matrix[:, np.flatnonzero(~common)] if common.any() else matrix
        lengths = reduce_rows(rare, np.abs(rare.data) ** power)
        whole = self._metric.preparation == "scaled" and not (rare.data / self._unit % 1).any()
        exact_below = float(EXACT_INTEGERS * np.float64(self._unit) ** power) if whole else 0
        return Split(matrix[:, np.flatnonzero(common)].toarray(), rare, lengths, exact_below)


@dataclass(frozen=True)
class Split:
    """The common columns apart from the rare ones."""

    common: Floats
    rare: Csr
    lengths: Floats  # of the rare part: its sum of squares, or under cityblock of magnitudes
    exact_below: float  # sums of its terms do not round below this, which is 0 unless they are whole numbers

    @cached_property
    def factors(self) -> tuple[Csr, Csr]:
        """The rare columns again: the more frequent ones, and the rest."""
        frequent = (
            np.bincount(self.rare.indices, minlength=self.rare.shape[1]) > FREQUENT * self.rare.shape[0]
        )
        rest = self.rare[:, np.flatnonzero(~frequent)] if frequent.any() else self.rare
        return self.rare[:, np.flatnonzero(frequent)], rest


class SparsePoints(Points):
    """`width` is what a row costs, which sizes blocks: its mean number of entries."""

    sparse = True

    def __init__(
        self, values: Csr, metric: Metric, device: Device, ranked: bool = False, used: Integers | None = None
    ):
        self.values = values = without_noise(values, used)
        self.metric = metric
        self.device = device
        self.width = 1 + values.nnz // max(1, values.shape[0])
        self.float32_ok = False
        self.ranked = ranked  # whether a score turns on the order of all distances, ties included
        self._dense_blocks = False
        if metric.preparation == "unit":
            entries, unit, self.unit_exponent = _at_unit_length(values, used), 1.0, -1
        else:
            # The entries and a 0, as points of one feature, take the scale that the dense matrix would.
            column = Points(np.append(_as_floats(values), 0)[:, None], metric, device, float32_ok=False)
            entries, self.unit_exponent = column.take(slice(0, values.nnz))[:, 0], column.unit_exponent
            unit = 2.0 ** (-self.unit_exponent // (2 if metric.squared else 1))
        self.prepared = PreparedRows(_compact(with_entries(values, entries)), metric, unit)

    def filled(self) -> Points:
        """The same points, handed out in dense blocks."""
        view = copy.copy(self)
        view.width, view._dense_blocks = self.prepared.matrix.shape[1], True
        return view

    def distances(self, rows: Integers, columns: Integers) -> Floats:
        return sparse_table(self, rows, columns)

    def paired_distances(self, rows: Integers, partners: Integers) -> Floats:
        return sparse_pairs(self, rows, partners)

    def whole(self) -> Csr:
        """All members' prepared rows, which must not be changed."""
        return self.prepared.matrix if self.members is None else self.prepared.matrix[self.members]

    def take(self, members: Rows) -> Array:
        block = self.prepared.matrix[self.rows_of(members)]
        return block.toarray() if self._dense_blocks else block


def _as_floats(values: Csr) -> Floats:
    entries = values.data
    if entries.dtype.kind in "iu" and np.abs(entries, dtype=np.float64).max(initial=0) >= EXACT_INTEGERS:
        return np.asarray(exact_floats(values, less_column_offsets(values)))
    return np.asarray(entries, np.float64)


def _at_unit_length(values: Csr, used: Integers | None) -> Floats:
    """Dividing by the peak keeps squares in range, and gives proportional rows the same bits."""
    entries = np.asarray(values.data, np.float64)
    scratch = np.abs(entries)
    peaks = reduce_rows(values, scratch, np.maximum)
    for row in (np.flatnonzero(peaks == 0) if used is None else used[peaks[used] == 0])[:1]:
        raise ValueError(
            f"Row {row} of X is all 0, so it has no cosine distances. Drop it or use another metric."
        )
    units: Floats = for_entries(values, peaks)
    np.divide(entries, units, out=units)
    units *= for_entries(values, 1 / np.sqrt(reduce_rows(values, np.square(units, out=scratch))))
    return units


def _compact(matrix: Csr) -> Csr:
    """Hashed features can far outnumber the entries. One empty column then stands for all."""
    if matrix.shape[1] <= matrix.nnz + 1:
        return matrix
    used, columns = used_columns(matrix)
    return csr_array((matrix.data, columns, matrix.indptr), shape=(matrix.shape[0], len(used) + 1))
