"""Points under a metric: checked once, then handed out in float64 blocks. Never copied whole."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from ...support import (
    EXACT_INTEGERS,
    HOST_STEP,
    Array,
    Device,
    Floats,
    Integers,
    Rows,
    RowsError,
    T,
    numbered,
    on_gpu,
    on_host,
    option,
    spans,
    xp_of,
)
from ...support.limits import MAX_UNSCALED
from ..labels.weights import Weights
from ..metrics.catalogue import Metric
from ..metrics.paired import measure_paired
from ..metrics.whitening import find_centre, fit_whitening
from .numbers import describe_place, range_error, rounding_error
from .protocol import Data

# The largest value is brought just under these powers of two. That leaves the most room below it,
# while sums of squared distances still fit.
TOP_IN_FLOAT64 = 470
TOP_IN_FLOAT32 = 40
TOP_WITH_WEIGHTS = 200  # of the features, which take room too
UNIT_SAMPLE = 8  # rows


class Points(Data):
    row_major = False  # whether scattered rows are about as quick to read as consecutive ones

    def __init__(
        self,
        values: Array,
        metric: Metric,
        device: Device,
        float32_ok: bool,
        outline: Array = None,
        used: Integers | None = None,
        row_numbers: Integers | None = None,
        weights: Weights | None = None,
    ):
        """If the values are a part of the data, `outline` holds rows that span the range of all, and
        `row_numbers` are the user's. Rows other than the `used` ones are noise, and may hold anything.
        `weights` serve only to fit a metric.
        """
        self.values = values
        self.row_major = values.flags.c_contiguous
        self._used = used
        self._row_numbers = row_numbers
        self._outline = outline
        self.metric = metric
        self.device = device
        self.width = values.shape[1]
        self.float32_ok = float32_ok
        self.whitening: Floats | None = None
        self.centre: Floats = np.zeros(0)
        self._origin: Array | None = None
        self._scale = 1.0
        self._row_factors: Array | None = None

        lowest, highest = self._range()
        largest, self.has_negatives = max(-lowest, highest), lowest < 0
        if outline is not None:
            largest = max(largest, float(np.nan_to_num(np.abs(outline.astype(np.float64))).max(initial=0)))
        if values.dtype.kind in "iu" and largest >= EXACT_INTEGERS:
            self._keep_integers_exact()
        if metric.preparation == "scaled":
            self._choose_scale(largest)
        elif metric.preparation in ("unit", "centred_unit"):
            self._scale = 0.5 if largest > 2.0**1022 else 1.0  # so that differences cannot overflow
            self._row_factors = self._fit_unit_length()
            self.unit_exponent = -1  # 1 - cos is half the squared chord
        elif metric.whitens:
            self._fit_whitening(weights)
        elif metric.kernel == "haversine":
            self._check_radians()
        elif metric.function is not None:
            self._fit_units(metric.function)
        elif metric.kernel == "scipy" and metric.preparation == "raw" and largest > MAX_UNSCALED:
            raise ValueError(f"X holds {largest:g}, at which the sums of {metric.name} overflow. Rescale it.")

    def distances(self, rows: Integers, columns: Integers) -> Array:
        table = self.device.measure(self, self.take(rows), self.take(columns))
        if not self.metric.own_kernel:
            xp = self.device.xp
            table[xp.asarray(rows)[:, None] == xp.asarray(columns)] = 0  # not so in some of SciPy's metrics
            self._check_measured(table, rows, columns)
        return table

    def paired_distances(self, rows: Integers, partners: Integers) -> Array:
        distances = self.device.xp.empty(len(rows))
        if self.metric.own_kernel:
            for span in spans(len(rows), self.device.block_size // self.width):
                distances[span] = measure_paired(
                    self.device, self.metric, self.take(rows[span]), self.take(partners[span])
                )
        else:
            order = np.argsort(partners)
            for group in np.split(order, np.flatnonzero(np.diff(partners[order])) + 1):
                found = self.distances(rows[group], partners[group[:1]])
                distances[self.device.xp.asarray(group)] = found[:, 0]
        return distances

    def _check_measured(self, table: Floats, rows: Integers, columns: Integers) -> None:
        if table.min() >= 0 and table.max() < np.inf:
            return
        table = on_host(table)
        # A user's 1 - cos can come out just below zero.
        table[(table < 0) & (table > -1e-12 * table.max())] = 0
        for i, j in np.argwhere(~((table >= 0) & (table < np.inf)))[:1]:
            first, second = sorted(
                (self._number(self.rows_of(rows), i), self._number(self.rows_of(columns), j))
            )
            empty = [not on_host(self.take(side)).any() for side in (rows[[i]], columns[[j]])]
            cause = ("", ", since one is all 0", ", since both are all 0")[sum(empty)]
            raise RowsError(
                f"The {self.metric.name} distance between rows {{}} and {{}} is "
                f"{np.ldexp(table[i, j], self.unit_exponent):g}{cause}. "
                "Drop the rows that it is not defined for, or choose another metric.",
                [first],
                [second],
            )

    def _number(self, rows: Rows, place: int) -> int:
        """The user's number for one of these stored rows."""
        row = (numbered(rows) if isinstance(rows, slice) else rows)[place]
        return int(row if self._row_numbers is None else self._row_numbers[row])

    def take(self, members: Rows) -> Array:
        rows = self.rows_of(members)
        factors = self._row_factors
        if factors is not None:
            factors = factors[:, rows if isinstance(rows, slice) else self.device.xp.asarray(rows)]
        return self._read(rows, factors)

    def _stored(self, rows: Rows) -> Array:
        values = self.values
        if isinstance(rows, slice):
            return values[rows]
        index = self.device.xp.asarray(rows) if on_gpu(values) else on_host(rows)
        # take() is the faster gather, but it copies an array that is not contiguous and aligned.
        plain = values.flags.c_contiguous and (on_gpu(values) or values.flags.aligned)
        return values.take(index, axis=0) if plain else values[index]

    def _scan(self, work: Callable[[Rows], T]) -> Iterator[T]:
        """Over the used rows, a block at a time."""
        used = self._used
        count = len(self.values if used is None else used)
        return self.device.map_blocks(
            lambda span: work(span if used is None else used[span]), count, self.width
        )

    def _read(self, rows: Rows, factors: Array | None = None) -> Array:
        """The stored values may lie on the host while the device is a GPU: `widen` then uploads them."""
        block, widen = self._stored(rows), self.device.widen
        if self._origin is not None:
            block = block - self._origin
        if self.metric.preparation == "centred_unit":
            block = widen(block, self._scale)
            block -= block[:, :1].copy()  # exact where a row has a large offset, as its mean is not
            return block if factors is None else widen(block, 1.0, factors)
        block = widen(block, self._scale, factors)
        return (block != 0).astype(np.float64) if self.metric.preparation == "boolean" else block

    def _range(self) -> tuple[float, float]:
        """It includes 0."""

        def of_block(rows: Rows) -> tuple[float, float]:
            block = self._stored(rows)
            if self.metric.takes_blanks:
                block = xp_of(block).where(block != block, 0, block)
            if on_gpu(block):  # CuPy would reduce any other array in one block of threads
                block = self.device.xp.ascontiguousarray(block)
            low, high = float(block.min()), float(block.max())
            if not (math.isfinite(low) and math.isfinite(high)):
                block = on_host(block)
                row, column = np.argwhere(~np.isfinite(block))[0]
                blank = math.isnan(block[row, column])
                advice = f", or pass over blanks with {option('metric', 'gower')}" if blank else ""
                raise ValueError(
                    f"X holds {block[row, column]} at {describe_place((self._number(rows, row), column))}. "
                    f"Drop that row or fill the value in{advice}."
                )
            return low, high

        lows, highs = zip((0.0, 0.0), *self._scan(of_block), strict=True)
        return min(lows), max(highs)

    def smallest_magnitude(self) -> float:
        """The least stored magnitude above zero, scaled like the prepared rows."""
        return self._smallest_stored * self._scale

    @cached_property
    def _smallest_stored(self) -> float:
        xp = self.device.xp

        def least_in(block: Array) -> float:
            sizes = xp.abs(self.device.widen(block))
            return float(xp.where(sizes > 0, sizes, np.inf).min())

        if self._outline is not None:
            return least_in(self._outline)
        return min(self._scan(lambda rows: least_in(self._stored(rows))), default=math.inf)

    def _on_the_host(self) -> Iterator[tuple[Rows, Any]]:
        """The used rows as they are stored, a few at a time."""
        used = self._used
        for span in spans(len(self.values if used is None else used), HOST_STEP // self.width):
            rows = span if used is None else used[span]
            yield rows, on_host(self._stored(rows))

    def _keep_integers_exact(self) -> None:
        if self.metric.preparation in ("boolean", "unit"):
            return  # a rounding of each value by itself moves neither
        if self.metric.preparation in ("shifted", "scaled"):
            outline = self._outline
            if outline is None:
                outline = np.vstack([(each.min(axis=0), each.max(axis=0)) for _, each in self._on_the_host()])
            low, high = outline.min(axis=0), outline.max(axis=0)
            if (high.astype(object) - low.astype(object)).max() <= EXACT_INTEGERS:
                self._origin = self.device.xp.asarray(low) if on_gpu(self.values) else low
                return
        for rows, stored in self._on_the_host():
            for row, column in np.argwhere(stored.astype(np.float64).astype(stored.dtype) != stored)[:1]:
                raise rounding_error(stored[row, column], (self._number(rows, row), column))

    def _choose_scale(self, largest: float) -> None:
        degree, weighted = 2 if self.metric.name.endswith("sqeuclidean") else 1, "w" in self.metric.params
        if self.values.dtype.type is np.float64 and (self.float32_ok or largest > 1e30):
            smallest = self._smallest_stored
            if largest > 1e30 and smallest < largest * 2.0 ** (-(500 if weighted else 900) // degree):
                raise range_error(largest, smallest)
            self.float32_ok = self.float32_ok and smallest > largest * 2.0**-200
        top = TOP_IN_FLOAT32 if self.float32_ok else TOP_IN_FLOAT64 // degree
        if weighted:
            top = min(top, TOP_WITH_WEIGHTS // degree)
        elif self.metric.kernel == "minkowski" and self.metric.power < 1:
            growth = math.log2(self.width) / self.metric.power  # a distance can reach width**(1/p)
            if growth > TOP_IN_FLOAT64:
                raise ValueError(f"With p={self.metric.power}, minkowski distances overflow. Raise p.")
            top, self.float32_ok = TOP_IN_FLOAT64 - math.ceil(growth), False
        exponent = min(top - math.frexp(largest)[1], 1023)
        self._scale = 2.0**exponent
        self.unit_exponent = -exponent * degree

    def _fit_unit_length(self) -> Array:
        """Per row: its peak, then the mean and the inverse length of the row over its peak.

        Dividing by the peak keeps squares in range, and gives proportional rows the same bits.
        """
        xp = self.device.xp
        centred = self.metric.preparation == "centred_unit"
        factors = xp.zeros((3, len(self.values)))

        def fit_block(rows: Rows) -> None:
            block = self._read(rows)
            peak = xp.maximum(block.max(axis=1), -block.min(axis=1))
            if float(peak.min()) == 0:
                raise ValueError(
                    f"Row {self._number(rows, int(peak.argmin()))} of X is "
                    f"{'constant' if centred else 'all 0'}, so it has no {self.metric.name} distances. "
                    "Drop it or use another metric."
                )
            block /= peak[:, None]
            index = rows if isinstance(rows, slice) else xp.asarray(rows)
            factors[0][index] = peak
            if centred:
                factors[1][index] = means = self.device.row_sums(block) / self.width
                block -= means[:, None]
            factors[2][index] = 1 / xp.sqrt(self.device.row_sums(block, squared=True))

        list(self._scan(fit_block))
        return factors

    def _fit_whitening(self, weights: Weights | None) -> None:
        """On noise rows too, so that all labelings share one metric, unless they hold a NaN or infinity."""
        blocks = spans(len(self.values), HOST_STEP // self.width)
        finite = [np.isfinite(on_host(self.values[span])).all(axis=1) for span in blocks]
        rows = np.flatnonzero(np.concatenate(finite))
        copies: Floats = np.broadcast_to(1.0, len(rows))
        if weights is not None:
            rows = rows[weights.values[rows] > 0]
            copies = (
                weights.values[rows]
                if weights.counts
                else weights.working[rows] / weights.working[rows].mean()
            )
        shape = len(rows), self.width

        def read(span: slice) -> Floats:
            return on_host(self._read(span if len(rows) == len(self.values) else rows[span]))

        self.whitening, self.unit_exponent = fit_whitening(read, copies, self.metric, self.values.dtype)
        self.centre = find_centre(read, shape)

    def _fit_units(self, function: Callable[..., float]) -> None:
        """The user's distances may be of any size, and their squares have to fit."""
        used = np.arange(len(self.values)) if self._used is None else self._used
        sample = (
            self._stored(used[:: 1 + len(used) // UNIT_SAMPLE]) if self._outline is None else self._outline
        )
        rows = self.device.widen(sample[:: 1 + len(sample) // (UNIT_SAMPLE + 1)])
        sizes = [float(function(rows[0], other, **self.metric.params)) for other in rows[1:]]
        self.unit_exponent = math.frexp(max(filter(math.isfinite, sizes), default=0))[1]

    def _check_radians(self) -> None:
        if self.width != 2:
            raise ValueError(f"haversine takes two columns, latitude and longitude, but X has {self.width}.")
        for rows, stored in self._on_the_host():
            # float32 rounds a pole to just past pi/2.
            beyond = np.abs(stored.astype(np.float64)) > np.array([np.pi / 2, 2 * np.pi], np.float32)
            for row, column in np.argwhere(beyond)[:1]:
                name, limit = (("latitude", "pi/2"), ("longitude", "2 pi"))[column]
                raise ValueError(
                    f"The {name} {stored[row, column]:g} at row {self._number(rows, row)} is beyond {limit}. "
                    "haversine takes (latitude, longitude) in radians: use numpy.radians(X)."
                )
