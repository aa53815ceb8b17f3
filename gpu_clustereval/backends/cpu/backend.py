"""The backend on NumPy and threads."""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...inputs import Data, DistanceMatrix, JointLabelings, Partition, Points
from ...inputs.metrics.distances import measure_table
from ...support import Advance, Array, Device, Floats, Integers, T, on_host, spans
from ...support.forcing import FORCED
from ...tiling import (
    Block,
    Extremes,
    FusedReductions,
    Reducer,
    Reduction,
    RowMeans,
    Runs,
    Schedule,
    Slots,
    drive,
)
from ..machines import COMPILED, Machine
from ..protocol import Backend, WalkSetup
from .adding import membership
from .candidates import takes_loop, takes_tree
from .loop_choice import MAX_DIRECT_WIDTH, MAX_WIDTH, loop_dtype, loop_name, takes_fused_loop
from .matrix_layouts import plan_consecutive_blocks, plan_stored_order, quickest_layout, reads_most_rows
from .sharing import fit_together, gain_together
from .threads import Workers
from .tiles import Tiles

# A compiled tile should outlast Python's work on it by far, and still let Ctrl-C through.
MAX_FUSED_SIDES = 5  # in those of a held tile
FUSED_SECONDS = 0.015
MIN_BLOCKS = 8  # so that all threads have work
TASK_PAIRS = 2**22
BRIEF_WORK = 2**26  # terms, which take no longer than starting the threads
SMALL_CLUSTER = 64  # rows


class NumpyBackend(Backend):
    name = "numpy"
    xp: Any = np
    block_size = 2**18  # smaller blocks would fit the cache better, but threads then queue for the GIL
    longest_axis = sys.maxsize
    tile_side = 768
    max_held_values = 14_000_000

    def __init__(self, n_jobs: int | None, threadable: bool, compiled: bool = False):
        self.compiled = compiled
        self.workers = Workers(n_jobs)
        if not threadable:
            self.workers.n_jobs = 1

    @property
    def machine(self) -> Machine:
        return COMPILED if self.compiled else super().machine

    @property
    def one_table_rows(self) -> int:
        return self.tile_side * 2 // 3

    def session(self) -> AbstractContextManager[object]:
        return self.workers.session()

    def block_limits(self, data: Data, joint: JointLabelings) -> tuple[int, int]:
        """Several labelings take more calls for each tile, and their uneven subclusters fill blocks less."""
        if self.compiled and takes_fused_loop(data):
            return self._fused_side(data.width, joint.partition.n), max(1, self.tile_side // 2)
        return self.tile_side + joint.several * self.tile_side // 3, self.tile_side

    def _fused_side(self, width: int, n: int) -> int:
        if n <= MAX_FUSED_SIDES * self.tile_side // 2 and _is_brief(n * n / 2, width):
            return n
        fitting = int(math.sqrt(FUSED_SECONDS / COMPILED.pair("direct", width, False)))
        return max(self.tile_side, min(fitting, MAX_FUSED_SIDES * self.tile_side, n // MIN_BLOCKS))

    def set_up_walk(self, data: Data, joint: JointLabelings, wanted: FusedReductions) -> WalkSetup | None:
        along_rows = self.compiled and reads_most_rows(data, joint.partition)
        layout = FORCED.layout or quickest_layout(data, joint, wanted) if along_rows else "tiles"
        if layout == "consecutive blocks" and wanted.between_clusters and not joint.several:
            return plan_consecutive_blocks(joint, wanted)
        if layout == "stored order":
            return plan_stored_order(data, joint, wanted)
        return super().set_up_walk(data, joint, wanted)

    def shares_walk(
        self, data: Data, joint: JointLabelings, blocks: list[Block], wanted: FusedReductions
    ) -> bool:
        fit = not FORCED.apart and fit_together(blocks, wanted, joint.partition.n)
        return fit and gain_together(self.machine, data, joint, blocks)

    def run(self, data: Data, schedule: Schedule, reducers: Sequence[Reducer], advance: Advance) -> None:
        self.pairs_measured += schedule.n_pairs
        tiles = schedule.tiles(data) if schedule.tiles else Tiles(data, schedule, self.workers, self.compiled)
        if self.compiled and schedule.wanted and takes_fused_loop(data):
            schedule = replace(
                schedule, task_tiles=max(1, TASK_PAIRS // max(map(len, schedule.columns)) ** 2)
            )
        brief = self.compiled and takes_fused_loop(data) and _is_brief(schedule.n_pairs, data.width)
        drive(schedule, reducers, tiles, map if brief else self.workers.map, advance)

    def takes_slots(self, width: int, partition: Partition) -> bool:
        """For wide rows, a matrix product is quicker unless the clusters are small."""
        small = np.square(partition.sizes, dtype=float).sum() <= SMALL_CLUSTER * partition.n
        return self.compiled and width <= (MAX_WIDTH if small else MAX_DIRECT_WIDTH)

    def sum_slots(
        self,
        data: Data,
        partition: Partition,
        slots: Slots,
        wanted: FusedReductions,
        extremes: Extremes,
        advance: Advance,
        direct: bool,
    ) -> tuple[Floats, float]:
        from .compiled.slot_tiles import sum_slots

        tiles = slots.tiles.cut(self._fused_side(data.width, partition.n))
        self.pairs_measured += float(tiles.n_rows @ tiles.n_columns)
        kind = loop_name(data), "float64" if direct else loop_dtype(data, wanted)
        return sum_slots(
            self.workers, kind, data, partition, slots._replace(tiles=tiles), wanted, extremes, advance
        )

    def tally_slots(self, partition: Partition, slots: Slots, sums: Floats, found: RowMeans) -> None:
        from .compiled.passes import tally_slots

        about = partition.codes.astype(np.intp), partition.masses.astype(np.float64)
        tally_slots(slots.members, slots.targets, sums, *about, found.arrays)

    def searches_quickly(self, data: Data, n: int) -> bool:
        return takes_tree(data, n) or (self.compiled and takes_loop(data))

    def place(self, values: Array, precomputed: bool) -> tuple[Array, Device]:
        return on_host(values), self

    def to_host(self, array: Array) -> NDArray[Any]:
        return array

    def indices(self, numbers: Integers) -> Integers:
        return numbers

    def map_blocks(self, work: Callable[[slice], T], count: int, width: int) -> Iterator[T]:
        return self.workers.map(work, spans(count, self.block_size // width))

    def widen(self, block: Array, scale: float = 1.0, factors: Array | None = None) -> Floats:
        if block.dtype == np.float64:
            wide = np.multiply(block, scale, order="C")
        else:
            wide = block.astype(np.float64, order="C")  # faster than a multiplication that casts
            if scale != 1:
                wide *= scale
        if factors is not None:
            divisors, shifts, multipliers = factors[:, :, None]
            wide /= divisors
            if shifts.any():
                wide -= shifts
            wide *= multipliers
        return wide

    def row_sums(self, block: Floats, squared: bool = False) -> Floats:
        return np.einsum("ij,ij->i", block, block) if squared else np.einsum("ij->i", block)

    def sum_by(self, block: Floats, groups: Integers, count: int, weights: Array = None) -> Array:
        if block.ndim == 1:
            return np.bincount(groups, block if weights is None else block * weights, count)
        return membership(groups, count, block.dtype, weights) @ block

    def least_by(self, values: Floats, groups: Integers, count: int) -> Floats:
        least = np.full(count, np.inf)
        np.minimum.at(least, groups, values)
        return least

    def reduce_by(self, table: Floats, runs: Runs, reductions: Sequence[Reduction]) -> list[Floats]:
        ordered = table if runs.in_order else table.take(runs.order, axis=1)
        return [how.ufunc.reduceat(ordered, runs.starts, axis=1) for how in reductions]

    def product(self, left: Floats, right: Floats) -> Floats:
        return left @ right.mT

    def squared_distances(self, left: Floats, right: Floats) -> Floats:
        squares = (-2 * left) @ right.T
        squares += self.row_sums(left, squared=True)[:, None]
        squares += self.row_sums(right, squared=True)
        return squares

    def measure(self, points: Points, left: Floats, right: Floats) -> Floats:
        if self.compiled and (name := loop_name(points)) and len(left) * len(right) >= self.tile_side:
            from .compiled import tiles

            return tiles.measure_table(name, points, left, right)
        return measure_table(points, left, right)

    def gather(self, matrix: DistanceMatrix, rows: Integers, columns: Integers, paired: bool) -> Floats:
        return matrix.gather_on_host(rows, columns, paired)


def _is_brief(pairs: float, width: int) -> bool:
    return pairs * (width + 16) < BRIEF_WORK


HOST = NumpyBackend(1, threadable=False)  # for small tables in this thread
