"""Measure a tile with the fastest kernel that keeps the promised digits.

The kernels form a chain. Each hands the patches that it cannot trust to the next, and the last takes all.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import cupy
import numpy as np

from ...inputs import Points
from ...inputs.data.precision import fits_float32, rounds_in_float32
from ...support import Advance, Array
from ...tiling import Block
from .compiler import PLAIN_FEATURES
from .folds import fold_of
from .held_points import HeldPoints, Piece
from .launch import PATCH_CENTRES, ROUNDING_FOLDS, WALK_POINTS, blocks_for, patch_side
from .pacing import Pacer, pair_cost
from .tuning import TUNING

# Bounds on the relative difference of two results that should be equal.
FLOAT32_ERROR = 2e-5
PRODUCT_ERROR = 1e-9
# A kernel that rejects most of its patches is passed over for so many tiles, and longer if it does again.
REST = 7


def _trusted_share(dtype: str, points: Points) -> float:
    """A product of m plain terms errs by at most 1.5 m roundings of the sum of the two squared lengths.

    From this share of that sum, even a ratio of two distances keeps the promise. A root halves the error.
    """
    if dtype == "float64":
        return max(1e-3, points.width * 1e-6)
    return 2 / 3 if points.metric.squared else 1 / 3


class _Link:
    def __init__(self, dtype: str, fold: str, width: int):
        self.dtype = dtype
        self.fold = fold
        carries = dtype == "float32" and fold in ROUNDING_FOLDS and width > PLAIN_FEATURES
        self.kernel = WALK_POINTS[dtype, fold, carries]
        self.pacer = Pacer(patch_side(fold) ** 2 * pair_cost(width, dtype, fold))
        self.resting = 0
        self.next_rest = REST


class KernelChain:
    def __init__(self, points: Points, columns: Sequence[Block], direct_float64: bool):
        self._points = points
        self._fold = described = fold_of(points)
        # A copy in float64 is made only once a patch needs it.
        self._held = cache(lambda dtype: HeldPoints(points, described, columns, dtype))
        fold = described.name
        self._side = patch_side(fold)
        float32_ok = not direct_float64 and points.float32_ok and points.metric.own_kernel
        dtype = "float32" if float32_ok and fits_float32(points) else "float64"
        product = not direct_float64 and fold == "sqeuclidean" and points.width >= TUNING.product_from
        kinds = [(dtype, "product")] * product + [(dtype, fold)]
        if dtype == "float32" and rounds_in_float32(points):
            kinds.append(("float64", fold))
        self._links = [_Link(*kind, described.width) for kind in kinds]
        self.error_bound = FLOAT32_ERROR if dtype == "float32" else PRODUCT_ERROR * product

    def pieces(self, block: Block) -> Callable[[str], Piece]:
        """By dtype."""
        return cache(lambda dtype: self._held(dtype)[block])

    def measure(
        self,
        rows: Callable[[str], Piece],
        columns: Callable[[str], Piece],
        outputs: Sequence[Any],
        advance: Advance,
    ) -> None:
        listed, count, reporting = None, 0, True
        for link in self._links:
            if link.resting:
                link.resting -= 1
                continue
            left, right = rows(link.dtype), columns(link.dtype)
            count = count or blocks_for(len(left.points), self._side) * blocks_for(
                len(right.points), self._side
            )
            rejected = None if link is self._links[-1] else cupy.zeros(1 + count, dtype=np.uint32)
            arguments = listed, rejected, *self._describe(link, left, right), *outputs
            link.pacer.run(link.kernel, count, *arguments, advance=advance if reporting else None)
            remaining = 0 if rejected is None else int(rejected[0])
            if listed is None:
                failed = 2 * remaining > count
                link.resting, link.next_rest = (link.next_rest, 4 * link.next_rest) if failed else (0, REST)
            if not remaining:
                return
            listed, count, reporting = rejected, remaining, False

    def _describe(self, link: _Link, left: Piece, right: Piece) -> tuple[Any, ...]:
        centres = self._centres(left.points) if link.fold == "product" else None
        measuring = self._fold.width, *self._fold.arguments, centres
        trusted = _trusted_share(link.dtype, self._points)
        return left.points, right.points, *measuring, trusted, left.limits, right.limits

    def _centres(self, points: Array) -> Array:
        rows, pitch = points.shape
        centres = cupy.empty((blocks_for(rows, self._side), pitch), dtype=points.dtype)
        PATCH_CENTRES[points.dtype.name](blocks_for(centres.size), points, rows, pitch, self._side, centres)
        return centres
