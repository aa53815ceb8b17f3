"""Points under a metric: checked once, then handed out in float64 blocks. Never copied whole."""

import copy
import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..arrays import HOST_STEP, Array, Device, Floats, Integers, Rows, on_gpu, on_host, spans
from .metrics import Metric
from .numbers import EXACT_INTEGERS, describe_place, range_error, rounding_error
from .whitening import find_centre, fit_whitening

# The largest value is brought just under these powers of two. That leaves the most room below it,
# while sums of squared distances still fit.
TOP_IN_FLOAT64 = 470
TOP_IN_FLOAT32 = 40
UNIT_SAMPLE = 8  # rows


class Points:
    """A true distance is the one between prepared rows times 2**unit_exponent."""

    def __init__(self, values: Array, metric: Metric, device: Device, narrow: bool, outline: Array = None):
        """If the values are a part of the data, `outline` holds rows that span the range of all."""
        self.values = values
        self._outline = outline
        self.metric = metric
        self.device = device
        self.members: Integers | None = None  # the rows to hand out, if not all
        self.width: int = values.shape[1]
        self.narrow = narrow  # whether float32 arithmetic is allowed
        self.unit_exponent = 0
        self.whitening: Floats | None = None
        self._origin: Array | None = None
        self._scale = 1.0
        self._row_factors: Array | None = None

        largest = self._largest_magnitude()
        if outline is not None:
            largest = max(largest, float(np.nan_to_num(np.abs(outline.astype(np.float64))).max()))
        if values.dtype.kind in "iu" and largest >= EXACT_INTEGERS:
            self._keep_integers_exact()
        if metric.preparation == "scaled":
            self._choose_scale(largest)
        elif metric.preparation in ("unit", "centred_unit"):
            self._scale = 0.5 if largest > 2.0**1022 else 1.0  # so that differences cannot overflow
            self._row_factors = self._fit_unit_length()
            self.unit_exponent = -1  # 1 - cos is half the squared chord
        elif metric.whitens:
            self.whitening, self.unit_exponent = fit_whitening(self._read, values.shape, metric, values.dtype)
            self.centre: Floats = find_centre(self._read, values.shape)
        elif metric.kernel == "haversine":
            self._check_radians()
        elif metric.function is not None:
            self._fit_units(metric.function)

    def over(self, members: Integers | None) -> "Points":
        """The same points, with these rows as members."""
        view = copy.copy(self)
        view.members = members
        return view

    def squared(self) -> "Points":
        """The same prepared rows, for measuring Euclidean distances without their roots."""
        view = copy.copy(self)
        view.metric = replace(self.metric, kernel="sqeuclidean")
        return view

    def among(self, members: Integers) -> "Points":
        """With just these of its members."""
        return self.over(members if self.members is None else self.members[members])

    def take(self, members: Rows) -> Array:
        """A new float64 block of these members' prepared rows."""
        rows = members if self.members is None else self.members[members]
        factors = self._row_factors
        if factors is not None:
            factors = factors[:, rows if isinstance(rows, slice) else self.device.xp.asarray(rows)]
        return self._read(rows, factors)

    def _read(self, rows: Rows, factors: Array | None = None) -> Array:
        """The stored values may lie on the host while the device is a GPU: `widen` then uploads them."""
        values, widen = self.values, self.device.widen
        if isinstance(rows, slice):
            block = values[rows]
        else:
            index = self.device.xp.asarray(rows) if on_gpu(values) else rows
            # take() is the faster gather, but it copies an array that is not contiguous and aligned.
            plain = values.flags.c_contiguous and (on_gpu(values) or values.flags.aligned)
            block = values.take(index, axis=0) if plain else values[index]
        if self._origin is not None:
            block = block - self._origin
        if self.metric.preparation == "centred_unit":
            block = widen(block, self._scale)
            block -= block[:, :1].copy()  # exact where a row has a large offset, as its mean is not
            return block if factors is None else widen(block, 1.0, factors)
        block = widen(block, self._scale, factors)
        return (block != 0).astype(np.float64) if self.metric.preparation == "boolean" else block

    def _largest_magnitude(self) -> float:
        def of_block(span: slice) -> float:
            block = self.values[span]
            if self.metric.kernel == "nan_euclidean":  # it runs on the CPU only
                block = np.where(np.isnan(block), 0, block)
            low, high = float(block.min()), float(block.max())
            if not (math.isfinite(low) and math.isfinite(high)):
                block = on_host(block)
                row, column = np.argwhere(~np.isfinite(block))[0]
                raise ValueError(
                    f"X holds {block[row, column]} at {describe_place((span.start + row, column))}. "
                    "Drop that row or fill the value in."
                )
            return max(-low, high)

        return max(self.device.map_blocks(of_block, len(self.values), self.width))

    def smallest_magnitude(self) -> float:
        """The least stored magnitude above zero, scaled like the prepared rows."""
        return self._smallest_stored * self._scale

    @cached_property
    def _smallest_stored(self) -> float:
        xp, values = self.device.xp, self._spanning

        def of_block(span: slice) -> float:
            block = xp.abs(self.device.widen(values[span]))
            return float(xp.where(block > 0, block, np.inf).min())

        return min(self.device.map_blocks(of_block, len(values), self.width))

    @property
    def _spanning(self) -> Array:
        return self.values if self._outline is None else self._outline

    def _keep_integers_exact(self) -> None:
        if self.metric.preparation in ("boolean", "unit"):
            return  # a rounding of each value by itself moves neither
        if self.metric.preparation in ("shifted", "scaled"):
            low, high = self._spanning.min(axis=0), self._spanning.max(axis=0)
            ranges = on_host(high).astype(object) - on_host(low).astype(object)
            if ranges.max() <= EXACT_INTEGERS:
                self._origin = self.device.xp.asarray(low) if on_gpu(self.values) else low
                return
        for span in spans(len(self.values), HOST_STEP // self.width):
            stored = on_host(self.values[span])
            for row, column in np.argwhere(stored.astype(np.float64).astype(stored.dtype) != stored)[:1]:
                raise rounding_error(stored[row, column], (span.start + row, column))

    def _choose_scale(self, largest: float) -> None:
        degree = 2 if self.metric.name.endswith("sqeuclidean") else 1
        if self.values.dtype.type is np.float64 and (self.narrow or largest > 1e30):
            smallest = self._smallest_stored
            if largest > 1e30 and smallest < largest * 2.0 ** (-900 // degree):
                raise range_error(largest, smallest)
            self.narrow = self.narrow and smallest > largest * 2.0**-200
        top = TOP_IN_FLOAT32 if self.narrow else TOP_IN_FLOAT64 // degree
        if self.metric.kernel == "scipy":
            top = 0  # it raises differences to any power as they are
        elif self.metric.kernel == "minkowski" and self.metric.power < 1:
            growth = math.log2(self.width) / self.metric.power  # a distance can reach width**(1/p)
            if growth > TOP_IN_FLOAT64:
                raise ValueError(f"With p={self.metric.power}, minkowski distances overflow. Raise p.")
            top, self.narrow = TOP_IN_FLOAT64 - math.ceil(growth), False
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

        def fit_block(span: slice) -> None:
            block = self._read(span)
            peak = xp.maximum(block.max(axis=1), -block.min(axis=1))
            if float(peak.min()) == 0:
                raise ValueError(
                    f"Row {span.start + int(peak.argmin())} of X is {'constant' if centred else 'all 0'}, "
                    f"so it has no {self.metric.name} distances. Drop it or use another metric."
                )
            block /= peak[:, None]
            factors[0, span] = peak
            if centred:
                factors[1, span] = self.device.row_sums(block) / self.width
                block -= factors[1, span][:, None]
            factors[2, span] = 1 / xp.sqrt(self.device.row_sums(block, squared=True))

        list(self.device.map_blocks(fit_block, len(self.values), self.width))
        return factors

    def _fit_units(self, function: Callable[..., float]) -> None:
        """The user's distances may be of any size, and their squares have to fit."""
        first, *others = self.device.widen(self._spanning[:: 1 + len(self._spanning) // UNIT_SAMPLE])
        sizes = [float(function(first, other, **self.metric.params)) for other in others]
        self.unit_exponent = math.frexp(max(filter(math.isfinite, sizes), default=0))[1]

    def _check_radians(self) -> None:
        if self.width != 2:
            raise ValueError(f"haversine takes two columns, latitude and longitude, but X has {self.width}.")
        # float32 rounds a pole to just past pi/2.
        beyond = np.flatnonzero(np.abs(self._read(slice(None))[:, 0]) > float(np.float32(np.pi / 2)))
        if beyond.size:
            raise ValueError(
                f"The latitude {self.values[beyond[0], 0]:g} at row {beyond[0]} is beyond pi/2. "
                "haversine takes (latitude, longitude) in radians: use numpy.radians(X)."
            )
