"""Measure patches with the fastest kernel that keeps the promised digits.

The kernels form a chain. Each hands the patches that it cannot trust to the next, and the last takes all.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import cupy
import numpy as np

from ...inputs import Points
from ...inputs.data.precision import fits_float32, rounds_in_float32
from ...support import Advance, Array
from .compiler import PLAIN_FEATURES
from .folds import fold_of
from .launch import ROUNDING_FOLDS, Kernel, patch_side
from .pacing import Pacer, pair_cost
from .tuning import TUNING

# Bounds on the relative difference of two results that should be equal.
FLOAT32_ERROR = 2e-5
PRODUCT_ERROR = 1e-9
# A kernel that rejects most of its patches is passed over for so many turns, and longer if it does again.
REST = 7


def _trusted_share(dtype: str, points: Points) -> float:
    """A product of m plain terms errs by at most 1.5 m roundings of the sum of the two squared lengths.

    From this share of that sum, even a ratio of two distances keeps the promise. A root halves the error.
    """
    if dtype == "float64":
        return max(1e-3, points.width * 1e-6)
    return 2 / 3 if points.metric.squared else 1 / 3


Kernels: TypeAlias = Mapping[tuple[str, str, bool], Kernel]  # by dtype, fold, and whether sums are carried


class Link:
    def __init__(self, kernels: Kernels, dtype: str, fold: str, width: int, points: Points):
        self.dtype = dtype
        self.fold = fold
        self.trusted_share = _trusted_share(dtype, points)
        carries = dtype == "float32" and fold in ROUNDING_FOLDS and width > PLAIN_FEATURES
        self.kernel = kernels[dtype, fold, carries]
        self.pacer = Pacer(patch_side(fold) ** 2 * pair_cost(width, dtype, fold))
        self.resting = 0
        self.next_rest = REST


class KernelChain:
    def __init__(self, points: Points, kernels: Kernels, direct_float64: bool):
        self.fold = fold_of(points)
        fold = self.fold.name
        self.side = patch_side(fold)
        float32_ok = not direct_float64 and points.float32_ok and points.metric.own_kernel
        dtype = "float32" if float32_ok and fits_float32(points) else "float64"
        product = not direct_float64 and fold == "sqeuclidean" and points.width >= TUNING.product_from
        kinds = [(dtype, "product")] * product + [(dtype, fold)]
        if dtype == "float32" and rounds_in_float32(points):
            kinds.append(("float64", fold))
        self._links = [Link(kernels, *kind, self.fold.width, points) for kind in kinds]
        self.error_bound = FLOAT32_ERROR if dtype == "float32" else PRODUCT_ERROR * product

    def measure(
        self,
        count: int,
        arguments: Callable[..., Sequence[Any]],
        advance: Advance | None,
        listed: Array = None,
    ) -> None:
        """So many patches: the `listed` ones, or else the first. `arguments` takes the keyword `link`."""
        for link in self._links:
            if not count:
                return
            if link.resting:
                link.resting -= 1
                continue
            rejected = None if link is self._links[-1] else cupy.zeros(1 + count, dtype=np.uint32)
            link.pacer.run(link.kernel, count, listed, rejected, *arguments(link=link), advance=advance)
            if rejected is None:
                return
            remaining = int(rejected[0])
            if listed is None:
                failed = 2 * remaining > count
                link.resting, link.next_rest = (link.next_rest, 4 * link.next_rest) if failed else (0, REST)
            listed, count, advance = rejected[1:], remaining, None
