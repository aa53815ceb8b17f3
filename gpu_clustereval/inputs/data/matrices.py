"""A distance matrix, condensed or square. It is read where it lies, and checked as it is read."""

import math
from typing import Any, NoReturn

import numpy as np

from ...support import Array, Device, Floats, Integers, numbered, option, spans
from ..metrics.catalogue import Metric
from .numbers import range_error
from .protocol import Data
from .shapes import ROUNDING, count_rows

LARGEST_SCALED = 2.0**480  # sums of squares up to here fit float64
SAMPLED_ROWS = 4
SAMPLED_COLUMNS = 1024
GATHERED = 2**15  # entries at once, whose offsets stay in the cache
MANY_ZEROS = 1 / 4  # of a row


def condensed_bases(rows: Integers, n_rows: int) -> Integers:
    """In SciPy's order, the pair i < j lies at condensed_bases(i) + j."""
    rows = rows.astype(np.int64)
    return rows * (2 * n_rows - rows - 3) // 2 - 1


class DistanceMatrix(Data):
    """Backends read the upper triangle, raise entries in [floor, 0) to 0, and multiply by `scale`."""

    width = 1

    def __init__(
        self,
        values: Array,
        metric: Metric,
        float32_ok: bool,
        device: Device,
        reader: Device,
        used: Integers | None,
        medoids: Integers | None,
    ):
        """`reader` is where the values lie. `used` and `medoids` are the user's rows, of any labeling."""
        self.values = values if values.size else reader.xp.zeros((1, 1))
        self.metric = metric
        self.float32_ok = float32_ok
        self.device = device
        self.reader = reader
        self.n_rows = count_rows(values, metric)
        self.condensed: bool = self.values.ndim == 1
        self._used = np.arange(self.n_rows) if used is None else used

        # Only the medoids' rows are sure to be read when they are given.
        sampled = self._used if medoids is None else medoids
        self._sampled_rows = sampled[:: max(1, math.ceil(len(sampled) / SAMPLED_ROWS))]
        self._sample = self._stored(
            self._sampled_rows[:, None], self._used[:: 1 + len(self._used) // SAMPLED_COLUMNS]
        )
        sizes = _sizes_in(self._sample)
        if not (len(sizes) and 2.0**-100 < sizes[len(sizes) * 9 // 10] < 2.0**100):
            sizes = _sizes_in(self._stored(self._sampled_rows[:, None], self._used))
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

    def distances(self, rows: Integers, columns: Integers) -> Array:
        return self.device.gather(self, rows, columns, paired=False)

    def paired_distances(self, rows: Integers, partners: Integers) -> Array:
        return self.device.gather(self, rows, partners, paired=True)

    def gather_on_host(self, rows: Integers, columns: Integers, paired: bool) -> Floats:
        rows, columns = self.rows_of(rows), self.rows_of(columns)
        if paired:
            return self._admit(self._stored(rows, columns), rows, columns)
        table = np.empty((len(rows), len(columns)))
        for span in spans(len(rows), GATHERED // len(columns)):
            table[span] = self._admit(self._stored(rows[span, None], columns), rows[span, None], columns)
        return table

    def _admit(self, entries: Floats, rows: Integers, columns: Integers) -> Floats:
        """Check float64 entries of the user's rows and columns, and bring them to working units in place."""
        # By their bits, negative values and NaN lie above all others, so one pass checks both ends.
        if entries.view(np.uint64).max() > np.float64(self.ceiling).view(np.uint64):
            wrong = ~((entries >= self.floor) & (entries <= self.ceiling))
            if wrong.any():
                self.refuse_entry(
                    *(np.broadcast_to(side, entries.shape)[wrong][0] for side in (rows, columns))
                )
            np.maximum(entries, 0, out=entries)
        if self.scale != 1:
            entries *= self.scale
        return entries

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
        """What single entries cannot show."""
        if not self.condensed:
            self._check_diagonal()
            few = rows is None and 2 * len(self._used) < self.n_rows
            self._check_symmetry(self._used if few else rows)
        self._refuse_absent_entries()

    def _stored(self, rows: Integers, columns: Integers) -> Floats:
        """Unchecked entries of the upper triangle, for the user's rows and columns."""
        xp = self.reader.xp
        above = rows.size > 1 and columns.size > 1 and rows.max() < columns.min()  # as most tiles are
        if self.condensed and above:
            stored = self.values[xp.asarray(condensed_bases(rows, self.n_rows) + columns)]
        elif self.condensed:
            row_bases, column_bases = (condensed_bases(side, self.n_rows) for side in (rows, columns))
            stored = self.values[
                xp.asarray(np.where(rows < columns, row_bases + columns, column_bases + rows))
            ]
        else:
            stored = self.values[xp.asarray(np.minimum(rows, columns)), xp.asarray(np.maximum(rows, columns))]
        entries = self.reader.to_host(stored).astype(np.float64, copy=False)
        if not above:
            entries[rows == columns] = 0
        return entries

    def _check_diagonal(self) -> None:
        diagonal = self.reader.to_host(self.values.diagonal())[self._used].astype(np.float64)
        wrong = np.flatnonzero(~(np.abs(diagonal) <= -self.floor))
        if wrong.size:
            raise ValueError(
                f"The distance from row {self._used[wrong[0]]} to itself is {diagonal[wrong[0]]:g}, not 0. "
                "If X holds similarities, convert them to distances: zeroing the diagonal is not enough. "
                f"If X holds points, leave out {option('metric', 'precomputed')}."
            )

    def _check_symmetry(self, some: Integers | None) -> None:
        side = math.isqrt(self.reader.block_size)

        def check_rows(span: slice) -> None:
            if some is None:
                for columns in spans(self.n_rows, side, start=span.start):
                    self._compare_with_mirror(span, numbered(span), columns)
            else:
                rows = some[span]
                for columns in spans(self.n_rows, self.reader.block_size // len(rows)):
                    self._compare_with_mirror(self.reader.xp.asarray(rows), rows, columns)

        list(self.reader.map_blocks(check_rows, self.n_rows if some is None else len(some), side))

    def _compare_with_mirror(self, index: Any, rows: Integers, columns: slice) -> None:
        xp = self.reader.xp
        upper, lower = self.values[index, columns], xp.ascontiguousarray(self.values[columns, index].T)
        if not bool((upper != lower).any()):
            return
        if upper.dtype.kind == "f":  # as a rule the two differ by rounding alone
            differences = upper - lower
            if float(differences.max()) <= -self.floor and float(differences.min()) >= self.floor:
                return
        upper, lower = self.reader.widen(upper), self.reader.widen(lower)
        close = xp.abs(upper - lower) <= ROUNDING * xp.minimum(xp.abs(upper), xp.abs(lower)) - self.floor
        if not bool((~close).any()):
            return
        wrong = (
            ~self.reader.to_host(close)
            & np.isin(rows, self._used)[:, None]
            & np.isin(numbered(columns), self._used)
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
            distances = self._stored(row[None], self._used)
            twins = self._used[(distances == 0) & (self._used != row)]
            if len(twins) <= MANY_ZEROS * len(self._used):
                continue
            twins = twins[:: math.ceil(len(twins) / SAMPLED_ROWS)]
            theirs = self._stored(twins[:, None], self._used)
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
