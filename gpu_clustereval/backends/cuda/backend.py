"""The backend's primitives on CuPy. None of them needs cuBLAS."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import cupy
import numpy as np
from numpy.typing import NDArray

from ...inputs import Data, DistanceMatrix, JointLabelings, Metric, Partition, Points
from ...inputs.labels.joint import estimate_subclusters
from ...support import Advance, Array, Device, Integers, T, on_gpu, spans
from ...tiling import (
    Block,
    ClusterSums,
    Extremes,
    FusedReductions,
    Reducer,
    Reduction,
    RowMeans,
    Runs,
    Schedule,
    Slots,
    Tile,
    drive,
    most_open,
)
from ..cpu.backend import NumpyBackend
from ..machines import GPU
from ..protocol import Backend, WalkSetup
from .folds import Fold, fold_of
from .labels import encode
from .launch import LANES, SUM_ROWS, WIDEN, blocks_for, storage_of, strides_of
from .matrices import gather
from .matrix_tiles import MatrixTiles, matrix_schedule
from .memory import (
    MERGED_SHARE,
    ROOM_BLOCKS,
    SORTED_SHARE,
    UPLOAD_SHARE,
    choose_block_size,
    free_bytes,
    upload,
    using_device,
)
from .merging import merge_lines
from .pacing import check_width
from .point_tiles import PointTiles
from .slot_tiles import SlotWalk, tally_slots
from .tables import measure_table
from .tuning import fused_block_limits

TALLY_LINES = 8  # that each labeling keeps, by block and then whole
SLOT_BYTES = 200  # for each row of a pruned walk, beside its points
WRITING = 2  # the sums to subclusters takes as long as merging them for so many labelings


class CupyBackend(Backend):
    name = "cupy"

    def __init__(self, values: Array, host: NumpyBackend, metric: Metric | None = None):
        """Works on the device of `values`, or else the current one. Raises if no kernel runs there."""
        self.xp: Any = cupy
        self._host = host
        self._device_number = values.device.id if on_gpu(values) else cupy.cuda.runtime.getDevice()
        with using_device(self._device_number):
            self.to_host(self.row_sums(cupy.ones((1, 1))))
            self.block_size = choose_block_size()
            if metric is not None:
                check_width(values.shape[1], metric)
        self.tile_side = math.isqrt(self.block_size)
        self.longest_axis = 8 * self.tile_side
        self._indices: tuple[Integers | None, Array] = None, None
        self._codes: tuple[Partition | None, Array] = None, None
        self.max_held_values = ROOM_BLOCKS * self.block_size

    @contextmanager
    def session(self) -> Iterator[None]:
        with self._host.session(), using_device(self._device_number):
            try:
                yield
            finally:
                self._indices = self._codes = None, None

    def block_limits(self, data: Data, joint: JointLabelings) -> tuple[int, int]:
        if data.metric.precomputed:
            return super().block_limits(data, joint)
        return fused_block_limits(self.block_size, data.width, joint.mean_size)

    def set_up_walk(self, data: Data, joint: JointLabelings, wanted: FusedReductions) -> WalkSetup | None:
        if not data.metric.precomputed:
            return super().set_up_walk(data, joint, wanted)
        schedule = matrix_schedule(joint, wanted, self.longest_axis)
        more_readings = len(schedule.columns) > len(joint.partitions)  # than the labelings would take apart
        if joint.several and (
            more_readings or not self.shares_walk(data, joint, [*schedule.columns], wanted)
        ):
            return None
        return schedule, ClusterSums(joint, wanted)

    def may_share_walk(self, data: Data, partitions: Sequence[Partition]) -> bool:
        """Splitting them takes one more walk. Those that cut across each other take longer to merge."""
        n = max(partition.n for partition in partitions)
        if data.metric.precomputed:
            sending = 0 if on_gpu(data.values) else data.values.dtype.itemsize * GPU.byte
            pair = GPU.pair("stored", 0, False) + sending
        else:
            pair = GPU.pair("product" if data.has_product else "direct", data.width, data.float32_ok)
        merging = n * estimate_subclusters(partitions) / 2 * GPU.merging * (len(partitions) + WRITING)
        return merging <= (GPU.walk + n * n / 2 * pair) / 2

    def shares_walk(
        self, data: Data, joint: JointLabelings, blocks: list[Block], wanted: FusedReductions
    ) -> bool:
        lines = sum(most_open(blocks)) + TALLY_LINES * len(joint.partitions)
        return lines * joint.partition.n <= free_bytes() * MERGED_SHARE / 8

    def run(self, data: Any, schedule: Schedule, reducers: Sequence[Reducer], advance: Advance) -> None:
        self.pairs_measured += schedule.n_pairs
        if schedule.stored_order or (schedule.wanted and not data.metric.precomputed):
            fused = (MatrixTiles if schedule.stored_order else PointTiles)(data, schedule, advance)
            drive(schedule, reducers, fused, map, lambda _: None)  # they report after each launch
        else:
            held = partial(Tile, data, mirrored=schedule.mirrored)
            drive(schedule, reducers, lambda rows: partial(held, rows), map, advance)

    def takes_slots(self, width: int, partition: Partition) -> bool:
        """Where all points fit in float32 and in float64."""
        return partition.n * (12 * width + SLOT_BYTES) <= free_bytes() * SORTED_SHARE

    def sum_slots(
        self,
        data: Any,
        partition: Partition,
        slots: Slots,
        wanted: FusedReductions,
        extremes: Extremes,
        advance: Advance,
        direct: bool,
    ) -> tuple[Array, float]:
        walk = SlotWalk(data, partition, self.codes_of(partition), slots, direct)
        self.pairs_measured += walk.n_pairs
        return walk.run(wanted, extremes, advance), walk.chain.error_bound

    def tally_slots(self, partition: Partition, slots: Slots, sums: Array, found: RowMeans) -> None:
        masses = cupy.asarray(partition.masses, dtype=np.float64)
        tally_slots(slots, sums, self.codes_of(partition), masses, found)

    def place(self, values: Array, precomputed: bool) -> tuple[Array, Device]:
        """What stays on the host is sent in pieces. A matrix always does, since a walk reads it just once."""
        if precomputed:
            return values, self if on_gpu(values) else self._host
        return upload(values) if values.nbytes <= free_bytes() * UPLOAD_SHARE else values, self

    def to_host(self, array: Array) -> NDArray[Any]:
        return array.get()

    def codes_of(self, partition: Partition) -> Array:
        if self._codes[0] is not partition:
            self._codes = None, None  # frees the last first
            self._codes = partition, encode(partition)
        return self._codes[1]

    def indices(self, numbers: Array) -> Array:
        if on_gpu(numbers):
            return numbers
        if self._indices[0] is not numbers:
            self._indices = None, None  # frees the last first
            self._indices = numbers, cupy.asarray(numbers, dtype=np.int64)
        return self._indices[1]

    def map_blocks(self, work: Callable[[slice], T], count: int, width: int) -> Iterator[T]:
        return map(work, spans(count, self.block_size // width))

    def widen(self, block: Array, scale: float = 1.0, factors: Array | None = None) -> Array:
        block, wide = upload(block), cupy.empty(block.shape)
        stored = block, storage_of(block), *strides_of(block), *block.shape
        factors = None if factors is None else cupy.ascontiguousarray(factors)
        WIDEN(blocks_for(block.size), *stored, scale, factors, wide)
        return wide

    def row_sums(self, block: Array, squared: bool = False) -> Array:
        rows, width = block.shape
        sums = cupy.empty(rows)
        SUM_ROWS(blocks_for(rows * LANES), cupy.ascontiguousarray(block), rows, width, squared, sums)
        return sums

    def sum_by(self, block: Array, groups: Array, count: int, weights: Array = None) -> Array:
        if block.ndim == 1:
            return self.sum_by(block[:, None], groups, count, weights)[:, 0]
        on_device = cupy.asarray(groups, dtype=np.int64)
        order = cupy.argsort(on_device)
        return merge_lines(block, order, on_device[order], count, weights=weights)

    def least_by(self, values: Array, groups: Array, count: int) -> Array:
        order = cupy.argsort(groups)
        return merge_lines(values[:, None], order, groups[order], count, Reduction.LEAST)[:, 0]

    def reduce_by(self, table: Array, runs: Runs, reductions: Sequence[Reduction]) -> list[Array]:
        columns = cupy.ascontiguousarray(table.T)
        return [merge_lines(columns, runs.order, runs.lines, len(runs.clusters), how).T for how in reductions]

    def product(self, left: Array, right: Array) -> Array:
        return measure_table(Fold("product", left.shape[-1]), left, right)

    def squared_distances(self, left: Array, right: Array) -> Array:
        return measure_table(Fold("sqeuclidean", left.shape[1]), left, right)

    def measure(self, points: Points, left: Array, right: Array) -> Array:
        return measure_table(fold_of(points), left, right)

    def gather(self, matrix: DistanceMatrix, rows: Integers, columns: Integers, paired: bool) -> Array:
        return gather(matrix, rows, columns, paired)
