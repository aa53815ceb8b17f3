"""The backend's primitives on CuPy. None of them needs cuBLAS."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any

import cupy
import numpy as np
from numpy.typing import NDArray

from ...arrays import Array, Integers, T, on_gpu, spans
from ...inputs.matrices import DistanceMatrix
from ...inputs.partition import Partition
from ...progress import Advance
from ..paired import measure_paired
from ..protocol import Data, PairSummary, Wanted
from .launch import LANES, RUN, SUM_BY_GROUP, SUM_ROWS, WIDEN, blocks_for
from .matrices import gather
from .points import measure_table
from .walk import walk_pairs


class CupyBackend:
    name = "cupy"
    block_size = 2**23

    def __init__(self, values: Array):
        """Works on the device of `values`, or else the current one. Raises if no kernel runs there."""
        self.xp: Any = cupy
        self._device_number = values.device.id if on_gpu(values) else cupy.cuda.runtime.getDevice()
        with self.session():
            self.to_host(self.row_sums(cupy.ones((1, 1))))

    def session(self) -> AbstractContextManager[object]:
        return cupy.cuda.Device(self._device_number)

    def adopt(self, values: Array) -> Array:
        if on_gpu(values):
            return values
        # In pieces, because asarray would stage the upload through pinned memory of the same size.
        dtype = values.dtype.newbyteorder("=")
        adopted = cupy.empty(values.shape, dtype=dtype)
        for span in spans(len(values), self.block_size // math.prod(values.shape[1:])):
            adopted[span].set(np.ascontiguousarray(values[span], dtype=dtype))
        return adopted

    def to_host(self, array: Array) -> NDArray[Any]:
        return array.get()

    def map_blocks(self, work: Callable[[slice], T], count: int, width: int) -> Iterator[T]:
        return map(work, spans(count, self.block_size // width))

    def widen(self, block: Array, scale: float = 1.0) -> Array:
        if block.dtype != np.float32:
            return block.astype(np.float64, order="C", copy=False) * scale
        wide = cupy.empty(block.shape)
        WIDEN((blocks_for(block.size),), cupy.ascontiguousarray(block), block.size, scale, wide)
        return wide

    def row_sums(self, block: Array, squared: bool = False) -> Array:
        rows, width = block.shape
        sums = cupy.empty(rows)
        SUM_ROWS((blocks_for(rows * LANES),), cupy.ascontiguousarray(block), rows, width, squared, sums)
        return sums

    def sum_by(self, block: Array, groups: Integers, count: int) -> Array:
        rows, width = block.shape
        on_device = cupy.asarray(groups, dtype=np.int64)
        sums = cupy.zeros((count, width))
        grid = (blocks_for(blocks_for(rows, RUN) * width),)
        SUM_BY_GROUP(
            grid, cupy.ascontiguousarray(block), rows, width, on_device, cupy.argsort(on_device), sums
        )
        return sums

    def squared_distances(self, left: Array, right: Array) -> Array:
        return measure_table("sqeuclidean", left, right)

    def distances(self, data: Data, rows: Integers, columns: Integers) -> Array:
        if isinstance(data, DistanceMatrix):
            return gather(data, rows, columns, paired=False)
        return measure_table(data.metric.kernel, data.take(rows), data.take(columns), data.metric.power)

    def paired_distances(self, data: Data, rows: Integers, partners: Integers) -> Array:
        if isinstance(data, DistanceMatrix):
            return gather(data, rows, partners, paired=True)
        return measure_paired(self, data.metric, data.take(rows), data.take(partners))

    def walk(self, data: Data, partition: Partition, wanted: Wanted, advance: Advance) -> PairSummary:
        return walk_pairs(self, data, partition, wanted, advance)
