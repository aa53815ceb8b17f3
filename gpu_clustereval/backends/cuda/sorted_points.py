"""Points in the order of a walk, as the kernels read them. What does not fit is made on demand."""

from dataclasses import dataclass

import cupy
import numpy as np

from ...inputs.paired import measure_paired
from ...inputs.points import Points
from ...support.arrays import Array, Integers, spans
from .launch import padded_width
from .memory import SORTED_SHARE, free_bytes

# The largest prepared value is near 2**40. From this one upwards, squared differences fit float32.
SMALLEST_IN_FLOAT32 = 2.0**-10
# A distance is trusted from this multiple of what rounding moved its two points.
TRUSTED_MULTIPLE = 1e6
CENTRE_SAMPLE = 64


def fits_float32(points: Points) -> bool:
    if points.metric.preparation == "scaled":
        return points.smallest_magnitude() >= SMALLEST_IN_FLOAT32
    if points.metric.preparation == "shifted":
        # Hamming compares values: rounding could make two equal, as could flushing tiny ones to 0.
        return _stored_narrow(points) and points.smallest_magnitude() >= float(np.finfo(np.float32).tiny)
    return True


def rounds_in_float32(points: Points) -> bool:
    preparation = points.metric.preparation
    return not (preparation == "boolean" or (preparation in ("scaled", "shifted") and _stored_narrow(points)))


def _stored_narrow(points: Points) -> bool:
    return bool(np.can_cast(points.values.dtype, np.float32))


def piece_rows(points: Points) -> int:
    """The most rows to ask for at once."""
    return max(1, points.device.block_size // padded_width(points.width, "float32"))


@dataclass(frozen=True)
class Piece:
    points: Array  # rows padded with zeros to whole vectors
    limits: Array | None  # of rounded points: a pair closer than the sum of its two is not to be trusted


class SortedPoints:
    """The last positions stay on the GPU, since every band is measured against those."""

    def __init__(self, points: Points, order: Integers, dtype: str):
        self._points = points
        self._order = order
        self._dtype = dtype
        self._pitch = padded_width(points.width, dtype)
        self._centre: Array | None = None
        if dtype == "float32" and rounds_in_float32(points):
            sample = order[:: 1 + len(order) // CENTRE_SAMPLE]
            self._centre = points.take(sample).sum(axis=0) / len(sample)
        row_bytes = self._pitch * np.dtype(dtype).itemsize + 4
        self._first_held = max(0, len(order) - int(free_bytes() * SORTED_SHARE / row_bytes))
        self._held = self._make(slice(self._first_held, len(order)))

    def __getitem__(self, span: slice) -> Piece:
        if span.start < self._first_held:
            return self._make(span)
        part, held = slice(span.start - self._first_held, span.stop - self._first_held), self._held
        return Piece(held.points[part], None if held.limits is None else held.limits[part])

    def _make(self, span: slice) -> Piece:
        points, members = self._points, self._order[span]
        copy = cupy.zeros((len(members), self._pitch), dtype=self._dtype)
        limits = None if self._centre is None else cupy.empty(len(members), dtype=np.float32)
        for part in spans(len(members), piece_rows(points)):
            block = points.take(members[part])
            if self._centre is not None:
                block -= self._centre
            copy[part, : points.width] = block
            if limits is not None:
                limits[part] = self._moved(block, copy[part, : points.width]) * TRUSTED_MULTIPLE
        return Piece(copy, limits)

    def _moved(self, exact: Array, rounded: Array) -> Array:
        points = self._points
        moved = measure_paired(points.device, points.metric, exact, rounded.astype(np.float64))
        if points.metric.squared:
            moved = cupy.sqrt(moved)
        # Centring rounds too, unseen by `moved`.
        return moved + cupy.abs(exact).max(axis=1) * (points.width * 2.0**-53)
