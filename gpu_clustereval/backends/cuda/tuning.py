"""The constants that trade speed on a GPU. None of them changes more than the rounding.

`python benchmarks/gpu.py --sweep` measures their neighbours.
"""

import math
from dataclasses import dataclass


@dataclass
class Tuning:
    stage_loads: int = 1  # 16-byte loads for each thread and side between two barriers: 1 or 2
    resident_blocks: int = 2  # on a multiprocessor, which caps the registers of the float32 kernels
    product_from: int = 24  # features; Euclidean patches of narrower data take direct differences
    block_rows: int = 2**17  # of a tile's side; a tile should outlast the host's work on it
    batch_patches: int = 2**18  # of a pruned walk, that go through the chain of kernels together
    stripe_patches: int = 128  # a stripe's points should stay in the L2 cache
    task_rows: int = 128  # of a distance matrix, in one block; at most 256
    largest_block: int = 2**26  # values in a table or piece, where memory allows
    launch_seconds: float = 0.05  # a driver that serves a display ends a launch after about 2 s


TUNING = Tuning()
COMPILED_IN = ("stage_loads", "resident_blocks", "stripe_patches")


def fused_block_limits(block_size: int, width: int, mean_size: float) -> tuple[int, int]:
    """The most rows and subclusters in a block, so that its points and a tile's tables each fit."""
    rows = max(1, min(TUNING.block_rows, block_size // (width + 3), math.isqrt(int(block_size * mean_size))))
    return rows, max(1, block_size // rows)
