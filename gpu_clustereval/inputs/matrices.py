"""A distance matrix, condensed or square. It is read where it lies, and checked as it is read."""

import copy
import math
from typing import Any, NoReturn

import numpy as np

from ..support.arrays import Array, Device, Floats, Integers, numbered, spans
from ..support.notices import option
from .metrics import METRICS
from .numbers import range_error

# Matrices such as 1 - cosine_similarity carry float32 rounding even when stored as float64.
ROUNDING = 1e-5
LARGEST_SCALED = 2.0**480  # sums of squares up to here fit float64
SAMPLED_ROWS = 4
SAMPLED_COLUMNS = 1024
MANY_ZEROS = 1 / 4  # of a row


def condensed_bases(rows: Integers, n_rows: int) -> Integers:
    """In SciPy's order, the pair i < j lies at condensed_bases(i) + j."""
    rows = rows.astype(np.int64)
    return rows * (2 * n_rows - rows - 3) // 2 - 1


class DistanceMatrix:
    """Backends read the upper triangle, raise entries in [floor, 0) to 0, and multiply by `scale`."""

    metric = METRICS["precomputed"]
    width = 1

    def __init__(
        self, values: Array, n_rows: int, device: Device, members: Integers | None, medoids: Integers | None
    ):
        """`members` and `medoids` are the user's rows, of any labeling."""
        self.values = values if values.size else device.xp.zeros((1, 1))
        self.n_rows = n_rows
        self.device = device
        self.condensed: bool = self.values.ndim == 1
        self.rows = np.arange(n_rows) if members is None else members  # the user's row of each member

        # Only the medoids' rows are sure to be read when they are given.
        sampled = self.rows if medoids is None else medoids
        self._sampled_rows = sampled[:: max(1, math.ceil(len(sampled) / SAMPLED_ROWS))]
        self._sample = self._read(self._sampled_rows, self.rows[:: 1 + len(self.rows) // SAMPLED_COLUMNS])
        sizes = _sizes_in(self._sample)
        if not (len(sizes) and 2.0**-100 < sizes[len(sizes) * 9 // 10] < 2.0**100):
            sizes = _sizes_in(self._read(self._sampled_rows, self.rows))
        self.typical = float(sizes[len(sizes) * 9 // 10]) if len(sizes) else 0.0

        exponent = 0
        if self.typical and not 2.0**-100 < self.typical < 2.0**100:
            if sizes[0] < self.typical * 2.0**-850:
                raise range_error(self.typical, sizes[0])
            exponent = min(400 - math.frexp(self.typical)[1], 1023)
        self.scale = 2.0**exponent
        self.unit_exponent = -exponent
        self.floor = -ROUNDING * self.typical
        self.ceiling = min(LARGEST_SCALED / self.scale, float(np.finfo(np.float64).max))

    def over(self, members: Integers | None) -> "DistanceMatrix":
        """The same matrix for reading, with these rows as members."""
        view = copy.copy(self)
        view.rows = np.arange(self.n_rows) if members is None else members
        return view

    def among(self, members: Integers) -> "DistanceMatrix":
        """With just these of its members."""
        return self.over(self.rows[members])

    def refuse_entry(self, first: int, second: int) -> NoReturn:
        """Raise for the entry of these two rows, which lies outside [floor, ceiling]."""
        row, column = sorted((int(first), int(second)))
        place = f"rows {row} and {column}"
        if self.condensed:
            offset = int(condensed_bases(np.array(row), self.n_rows)) + column
            value, place = float(self.values[offset]), f"{place} (entry {offset})"
        else:
            value = float(self.values[row, column])
        if not math.isfinite(value):
            raise ValueError(f"The distance between {place} is {value}. Fill it in, or drop one of the rows.")
        if value > 0:
            raise range_error(value, self.typical)
        raise ValueError(
            f"The distance between {place} is negative ({value:g}). "
            "If X holds similarities, convert them to distances."
        )

    def check(self, rows: Integers | None) -> None:
        """Check what single entries cannot show, for these of the user's rows or for all."""
        if not self.condensed:
            self._check_diagonal()
            few = rows is None and 2 * len(self.rows) < self.n_rows
            self._check_symmetry(self.rows if few else rows)
        self._refuse_absent_entries()

    def _read(self, rows: Integers, columns: Integers) -> Floats:
        """Unchecked, and from the upper triangle."""
        xp, lower, upper = (
            self.device.xp,
            np.minimum(rows[:, None], columns),
            np.maximum(rows[:, None], columns),
        )
        if self.condensed:
            entries = self.values[xp.asarray(np.maximum(condensed_bases(lower, self.n_rows) + upper, 0))]
        else:
            entries = self.values[xp.asarray(lower), xp.asarray(upper)]
        return np.where(lower == upper, 0, self.device.to_host(entries).astype(np.float64))

    def _check_diagonal(self) -> None:
        diagonal = self.device.to_host(self.values.diagonal())[self.rows].astype(np.float64)
        wrong = np.flatnonzero(~(np.abs(diagonal) <= -self.floor))
        if wrong.size:
            raise ValueError(
                f"The distance from row {self.rows[wrong[0]]} to itself is {diagonal[wrong[0]]:g}, not 0. "
                "If X holds similarities, convert them to distances: zeroing the diagonal is not enough. "
                f"If X holds points, leave out {option('metric', 'precomputed')}."
            )

    def _check_symmetry(self, some: Integers | None) -> None:
        side = math.isqrt(self.device.block_size)

        def check_band(span: slice) -> None:
            if some is None:
                for columns in spans(self.n_rows, side, start=span.start):
                    self._compare_with_mirror(span, numbered(span), columns)
            else:
                rows = some[span]
                for columns in spans(self.n_rows, self.device.block_size // len(rows)):
                    self._compare_with_mirror(self.device.xp.asarray(rows), rows, columns)

        list(self.device.map_blocks(check_band, self.n_rows if some is None else len(some), side))

    def _compare_with_mirror(self, index: Any, rows: Integers, columns: slice) -> None:
        upper, lower = self.values[index, columns], self.values[columns, index].T
        if not bool((upper != lower).any()):
            return
        upper, lower = self.device.widen(upper), self.device.widen(lower)
        xp = self.device.xp
        close = xp.abs(upper - lower) <= ROUNDING * xp.minimum(xp.abs(upper), xp.abs(lower)) - self.floor
        if not bool((~close).any()):
            return
        wrong = (
            ~self.device.to_host(close)
            & np.isin(rows, self.rows)[:, None]
            & np.isin(numbered(columns), self.rows)
        )
        for i, j in np.argwhere(wrong)[:1]:
            row, column = sorted((int(rows[i]), columns.start + int(j)))
            above, below = float(self.values[row, column]), float(self.values[column, row])
            if not math.isfinite(above):
                self.refuse_entry(row, column)
            raise ValueError(
                f"X is not symmetric: X[{row}, {column}] is {above:g} but X[{column}, {row}] is {below:g}. "
                "Mirror a triangle, or average X with its transpose. A neighbour graph cannot be scored, "
                "because its absent entries are not zeros."
            )

    def _refuse_absent_entries(self) -> None:
        """Rows at distance 0 agree in all their distances. In a neighbour graph they do not."""
        for row in self._sampled_rows[(self._sample == 0).mean(axis=1) > MANY_ZEROS]:
            (distances,) = self._read(row[None], self.rows)
            twins = self.rows[(distances == 0) & (self.rows != row)]
            if len(twins) <= MANY_ZEROS * len(self.rows):
                continue
            twins = twins[:: math.ceil(len(twins) / SAMPLED_ROWS)]
            theirs = self._read(twins, self.rows)
            # Where distances were rounded, twins still agree in most. In a graph they share few entries.
            if 2 * np.abs(theirs - distances).sum() > (theirs + distances).sum() > -self.floor * theirs.size:
                raise ValueError(
                    f"X looks like a neighbour graph made dense: row {row} is at distance 0 from many rows, "
                    f"such as row {twins[0]}, that are not its duplicates. A graph cannot be scored, because "
                    "its absent entries are not zeros: pass the points, or all distances between them."
                )


def _sizes_in(entries: Floats) -> Floats:
    """Sorted, without zeros and bad values."""
    return np.sort(np.abs(entries[(entries != 0) & np.isfinite(entries)]))
