"""Cut work into launches that each last about the same short time, on any card."""

import time
from typing import Any

import cupy

from ...inputs import Metric
from ...support import Advance
from ..protocol import GpuUnusableError
from .launch import Kernel, fold_name, patch_side
from .tuning import TUNING

FIRST_WORK = 2**33  # float32 instructions: some milliseconds on the slowest cards
GROWTH = 4
MAX_BLOCKS = 2**31 - 1
LONGEST_BLOCK = 2**35  # the same: some tenths of a second on one multiprocessor

# The cost of a pair in such instructions. Consumer cards take 32 or 64 times as long over float64.
FIXED_COST = 32
FLOAT64_COST = 32
FEATURE_COSTS = {"minkowski": 32, "gower": 4, "extended": 32}


def pair_cost(width: int, dtype: str, fold: str) -> int:
    per_feature = FEATURE_COSTS.get(fold, 1)
    return (width * per_feature + FIXED_COST) * (FLOAT64_COST if dtype == "float64" else 1)


def check_width(width: int, metric: Metric) -> None:
    """A block folds all features of its patch, and a driver that serves a display ends a launch after 2 s."""
    fold = fold_name(metric)
    too_long = patch_side(fold) ** 2 * pair_cost(width, "float64", fold) > LONGEST_BLOCK
    if too_long and cupy.cuda.Device().attributes.get("KernelExecTimeout"):
        raise GpuUnusableError(
            f"This card serves a display, whose driver would end {metric.name} kernels on {width:,} features."
        )


class Pacer:
    """For one kernel. It starts small, and sizes each launch by the time that the last one took."""

    def __init__(self, block_cost: int):
        # Never below the first size: on a shared GPU, time also goes on waiting for others.
        self._least = self._blocks = max(1, FIRST_WORK // block_cost)
        # Patches that are empty or skipped take no time, and the launch after them may meet full ones.
        self._most = MAX_BLOCKS
        self._fitted = 0  # by the last launch, if it was long. One alone may have waited for other work

    def run(self, kernel: Kernel, count: int, *arguments: Any, advance: Advance | None = None) -> None:
        """Runs `count` blocks of a kernel whose first argument is the number of the launch's first block."""
        first = 0
        while first < count:
            blocks = min(self._blocks, count - first)
            kernel(blocks, first, *arguments)
            start = time.perf_counter()  # after any compiling
            cupy.cuda.get_current_stream().synchronize()  # or Ctrl-C and the bar would run ahead of the GPU
            fitting = int(blocks * TUNING.launch_seconds / max(time.perf_counter() - start, 1e-9))
            is_long = fitting <= GROWTH * blocks
            if is_long and self._fitted:
                self._most = min(GROWTH * max(fitting, self._fitted), MAX_BLOCKS)
            self._fitted = fitting if is_long else 0
            if blocks == self._blocks or fitting < blocks:  # a remainder says little about growing
                self._blocks = max(self._least, min(fitting, GROWTH * blocks, self._most))
            first += blocks
            if advance:
                advance(blocks / count)
