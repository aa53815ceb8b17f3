"""Measure a strip with the fastest kernel that keeps the promised digits.

The kernels form a ladder. Each hands the tiles that it cannot trust to the next, and the last takes all.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import cupy
import numpy as np

from ...inputs.points import Points
from ...support.arrays import Array, Integers, spans
from ...support.progress import Advance, part_of
from .compiler import PLAIN_FEATURES
from .launch import ROUNDING_FOLDS, TILE_CENTRES, WALK_POINTS, blocks_for, fold_of, tile_side
from .pacing import Pacer, pair_cost
from .sorted_points import Piece, SortedPoints, fits_float32, piece_rows, rounds_in_float32
from .tuning import TUNING

# Bounds on the relative difference of two results that should be equal.
FLOAT32_ERROR = 2e-5
PRODUCT_ERROR = 1e-9
DISTINCT_RATIOS = 2048  # float32 tells all ratios of counts up to here apart
REST = 7  # turns that a kernel is passed over, once it has rejected most of its tiles


def _trusted_share(dtype: str, points: Points) -> float:
    """A product of m plain terms errs by at most 1.5 m roundings of the sum of the two squared lengths.

    From this share of that sum, even a ratio of two distances keeps the promise. A root halves the error.
    """
    if dtype == "float64":
        return max(1e-3, points.width * 1e-6)
    return 2 / 3 if points.metric.squared else 1 / 3


class _Rung:
    def __init__(self, dtype: str, fold: str, width: int):
        self.dtype = dtype
        self.fold = fold
        carries = dtype == "float32" and fold in ROUNDING_FOLDS and width > PLAIN_FEATURES
        self.kernel = WALK_POINTS[dtype, fold, carries]
        self.pacer = Pacer(tile_side(fold) ** 2 * pair_cost(width, dtype, fold))
        self.resting = 0


class Ladder:
    def __init__(self, points: Points, order: Integers, direct_float64: bool):
        self._points = points
        # A copy in float64 is made only once a tile needs it.
        self._sorted = cache(lambda dtype: SortedPoints(points, order, dtype))
        fold = fold_of(points.metric.kernel)
        self._side = tile_side(fold)
        dtype = "float32" if not direct_float64 and points.narrow and fits_float32(points) else "float64"
        product = not direct_float64 and fold == "sqeuclidean" and points.width >= TUNING.product_from
        kinds = [(dtype, "product")] * product + [(dtype, fold)]
        if dtype == "float32" and rounds_in_float32(points):
            kinds.append(("float64", fold))
        self._rungs = [_Rung(*kind, points.width) for kind in kinds]
        self.error_bound = FLOAT32_ERROR if dtype == "float32" else PRODUCT_ERROR * product
        counts_exactly = fold in ("hamming", "jaccard") and points.width <= DISTINCT_RATIOS
        self.gap_error = 0 if counts_exactly else self.error_bound

    def measure(self, rows: slice, others: slice, strip: Sequence[Any], advance: Advance) -> None:
        """Reduces the pairs of `rows` with the later positions among `others`."""
        band = cache(lambda dtype: self._sorted(dtype)[rows])
        for columns in spans(others.stop, piece_rows(self._points), others.start):
            share = (columns.stop - columns.start) / (others.stop - others.start)
            self._descend(band, rows, columns, strip, part_of(advance, share))

    def _descend(
        self,
        band: Callable[[str], Piece],
        rows: slice,
        columns: slice,
        strip: Sequence[Any],
        advance: Advance | None,
    ) -> None:
        piece = cache(lambda dtype: self._sorted(dtype)[columns])
        count = blocks_for(rows.stop - rows.start, self._side) * blocks_for(
            columns.stop - columns.start, self._side
        )
        listed = None
        for rung in self._rungs:
            if rung.resting:
                rung.resting -= 1
                continue
            rejected = None if rung is self._rungs[-1] else cupy.zeros(1 + count, dtype=np.uint32)
            sides = self._describe(rung, band(rung.dtype), piece(rung.dtype), columns)
            rung.pacer.run(rung.kernel, count, listed, rejected, *sides, *strip, advance=advance)
            remaining = 0 if rejected is None else int(rejected[0])
            if not remaining:
                return
            if listed is None and 2 * remaining > count:
                rung.resting = REST
            listed, count, advance = rejected, remaining, None

    def _describe(self, rung: _Rung, left: Piece, right: Piece, columns: slice) -> tuple[Any, ...]:
        metric = self._points.metric
        centres = self._centres(left.points) if rung.fold == "product" else None
        measuring = self._points.width, metric.power, metric.kernel == "euclidean", centres
        trusted = _trusted_share(rung.dtype, self._points)
        limits = left.limits, right.limits
        return left.points, right.points, columns.start, columns.stop, *measuring, trusted, *limits

    def _centres(self, points: Array) -> Array:
        rows, pitch = points.shape
        centres = cupy.empty((blocks_for(rows, self._side), pitch), dtype=points.dtype)
        TILE_CENTRES[points.dtype.name](blocks_for(centres.size), points, rows, pitch, self._side, centres)
        return centres
