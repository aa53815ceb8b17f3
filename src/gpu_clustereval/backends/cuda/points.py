"""Hand points to the kernels: for a walk, in float32 where that keeps the promised digits."""

from typing import Any

import cupy
import numpy as np

from ...arrays import Array, Integers, spans
from ...inputs.points import Points
from ..paired import measure_paired
from .launch import MEASURE_TABLE, TILE, WALK_POINTS, blocks_for

# The largest prepared value is near 2**40. From this one upwards, squared differences fit float32.
SMALLEST_IN_FLOAT32 = 2.0**-10
# A distance is trusted from this multiple of what rounding moved its two points.
TRUSTED_MULTIPLE = 5e5
MOST_REPAIRS = 0.02  # of the pairs; beyond that, the float64 kernel is the better one
SAMPLE = 64
FLOAT32_DOUBT = 2e-5


def measure_table(kernel: str, left: Array, right: Array, power: float = 2) -> Array:
    left, right = cupy.ascontiguousarray(left), cupy.ascontiguousarray(right)
    table = cupy.empty((len(left), len(right)))
    grid = (blocks_for(len(left), TILE) * blocks_for(len(right), TILE),)
    MEASURE_TABLE[kernel](grid, left, len(left), right, len(right), left.shape[1], power, table)
    return table


class PointStrips:
    """Launches the strips of a walk over points."""

    def __init__(self, points: Points, order: Integers, narrow: bool):
        self._points = points
        self._order = order
        self._blocks = spans(len(order), points.device.block_size // points.width)
        self._rounded = False
        self._unrounded: Array = cupy.empty(1)
        self._trusted_from: Array = cupy.empty(1, dtype=np.float32)
        self._sorted = self._in_float32() if narrow and self._fits_float32() else self._copy(np.float64)
        self.doubt = FLOAT32_DOUBT if self._sorted.dtype == np.float32 else 0.0

    def launch(self, grid: tuple[int, ...], *strip: Any) -> None:
        metric = self._points.metric
        repair = self._rounded, self._unrounded, self._trusted_from
        kernel = WALK_POINTS[self._sorted.dtype.name, metric.kernel]
        kernel(grid, self._sorted, self._points.width, metric.power, *repair, *strip)

    def _fits_float32(self) -> bool:
        points = self._points
        if points.metric.preparation == "scaled":
            return points.smallest_magnitude() >= SMALLEST_IN_FLOAT32
        if points.metric.preparation == "shifted":
            # Hamming compares values: rounding could make two equal, as could flushing tiny ones to 0.
            return self._stored_narrow() and points.smallest_magnitude() >= float(np.finfo(np.float32).tiny)
        return True

    def _stored_narrow(self) -> bool:
        return bool(np.can_cast(self._points.values.dtype, np.float32))

    def _copy(self, dtype: Any) -> Array:
        copy = cupy.empty((len(self._order), self._points.width), dtype=dtype)
        for span in self._blocks:
            copy[span] = self._points.take(self._order[span])
        return copy

    def _in_float32(self) -> Array:
        points = self._points
        preparation = points.metric.preparation
        if preparation == "boolean" or (preparation in ("scaled", "shifted") and self._stored_narrow()):
            return self._copy(np.float32)

        self._rounded = True
        self._unrounded = self._copy(np.float64)
        self._trusted_from = cupy.empty(len(self._order), dtype=np.float32)
        narrowed = cupy.empty(self._unrounded.shape, dtype=np.float32)
        sampled = slice(None, None, 1 + len(self._order) // SAMPLE)
        centre = self._unrounded[sampled].sum(axis=0) / len(self._order[sampled])
        for span in self._blocks:
            centred = self._unrounded[span] - centre
            narrowed[span] = centred
            moved = measure_paired(points.device, points.metric, centred, narrowed[span].astype(np.float64))
            if points.metric.squared:
                moved = cupy.sqrt(moved)
            # Centring rounds too, unseen by `moved`.
            moved += cupy.abs(centred).max(axis=1) * (points.width * 2.0**-53)
            self._trusted_from[span] = moved * TRUSTED_MULTIPLE
        return narrowed if self._share_of_repairs(sampled) <= MOST_REPAIRS else self._unrounded

    def _share_of_repairs(self, sampled: slice) -> float:
        sample, trusted_from = self._unrounded[sampled], self._trusted_from[sampled]
        metric = self._points.metric
        distances = measure_table(metric.kernel, sample, sample, metric.power)
        limits = trusted_from[:, None] + trusted_from
        repairs = (cupy.sqrt(distances) if metric.squared else distances) < limits
        return (int(repairs.sum()) - len(sample)) / len(sample) ** 2
