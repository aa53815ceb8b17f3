"""The backend's primitives on CuPy. None of them needs cuBLAS."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import cupy
import numpy as np
from numpy.typing import NDArray

from ...inputs.cells import Cells
from ...inputs.matrices import DistanceMatrix
from ...inputs.metrics import Metric
from ...inputs.paired import measure_paired
from ...support.arrays import Array, Device, Integers, T, on_gpu, spans
from ...support.progress import Advance
from ..bands import Layout
from ..cpu.backend import NumpyBackend
from ..protocol import Data, PairSummary, Pass, Passed, TileMakers, Wanted
from ..runs import Reduction, Runs
from .launch import LANES, SUM_ROWS, WIDEN, blocks_for, storage_of, strides_of
from .matrices import gather
from .matrix_walk import MatrixWalk
from .memory import ROOM_BLOCKS, UPLOAD_SHARE, choose_block_size, free_bytes, upload, using_device
from .merging import merge_lines
from .pacing import check_width
from .tables import measure_table
from .walk import walk_points


class CupyBackend:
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
        self.room = ROOM_BLOCKS * self.block_size

    @contextmanager
    def session(self) -> Iterator[None]:
        with self._host.session(), using_device(self._device_number):
            try:
                yield
            finally:
                self._indices = None, None

    def place(self, values: Array, precomputed: bool, used: Integers | None = None) -> tuple[Array, Device]:
        """What stays on the host is sent in pieces. A matrix always does, since a walk reads it just once."""
        if precomputed:
            return values, self if on_gpu(values) else self._host
        return upload(values) if values.nbytes <= free_bytes() * UPLOAD_SHARE else values, self

    def to_host(self, array: Array) -> NDArray[Any]:
        return array.get()

    def indices(self, numbers: Integers) -> Array:
        if self._indices[0] is not numbers:
            self._indices = None, None  # frees the last first
            self._indices = numbers, cupy.asarray(numbers, dtype=np.int64)
        return self._indices[1]

    def map_blocks(self, work: Callable[[slice], T], count: int, width: int) -> Iterator[T]:
        return map(work, spans(count, self.block_size // width))

    def map(self, work: Callable[[Any], T], items: Sequence[Any]) -> Iterator[T]:
        return map(work, items)

    def across(
        self,
        work: Pass,
        data: Data,
        codes: Integers,
        references: Integers | None,
        *shared: Any,
        advance: Advance | None = None,
    ) -> Passed:
        return work(self, data, codes, references, *shared, *([advance] if advance else []))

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

    def sum_by(self, block: Array, groups: Array, count: int) -> Array:
        if block.ndim == 1:
            return self.sum_by(block[:, None], groups, count)[:, 0]
        on_device = cupy.asarray(groups, dtype=np.int64)
        order = cupy.argsort(on_device)
        return merge_lines(block, order, on_device[order], count, Reduction.ADD)

    def reduce_by(self, table: Array, runs: Runs, reductions: Sequence[Reduction]) -> list[Array]:
        columns = cupy.ascontiguousarray(table.T)
        order, lines = (cupy.asarray(part, dtype=np.int64) for part in (runs.order, runs.lines))
        return [merge_lines(columns, order, lines, len(runs.clusters), how).T for how in reductions]

    def product(self, left: Array, right: Array) -> Array:
        return measure_table("product", left, right)

    def squared_distances(self, left: Array, right: Array) -> Array:
        return measure_table("sqeuclidean", left, right)

    def distances(self, data: Data, rows: Integers, columns: Integers) -> Array:
        if isinstance(data, DistanceMatrix):
            return gather(data, rows, columns, paired=False)
        return measure_table(data.metric.kernel, data.take(rows), data.take(columns), data.metric.power)

    def tiles(self, data: Data, layout: Layout, direct: bool) -> tuple[TileMakers, float]:
        order = layout.order
        return lambda band: lambda other: self.distances(data, order[band.span], order[other.span]), 0

    def paired_distances(self, data: Data, rows: Integers, partners: Integers) -> Array:
        if isinstance(data, DistanceMatrix):
            return gather(data, rows, partners, paired=True)
        return measure_paired(self, data.metric, data.take(rows), data.take(partners))

    def walk(self, data: Data, cells: Cells, wanted: Wanted, advance: Advance) -> list[PairSummary]:
        if isinstance(data, DistanceMatrix):
            return MatrixWalk(self, data, cells, wanted).run(advance)
        return walk_points(self, data, cells, wanted, advance)
