"""The backend's primitives on NumPy."""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...inputs.cells import Cells
from ...inputs.matrices import DistanceMatrix
from ...support.arrays import Array, Device, Floats, Integers, T, on_host, spans
from ...support.progress import Advance
from ..bands import Band, Layout
from ..protocol import Data, PairSummary, Pass, Passed, TileMakers, Wanted
from ..runs import Reduction, Runs
from .band_walk import TILE_SIDE, BandWalk
from .direct import direct_pairs, direct_table
from .matrix_walk import MatrixWalk, sums_fit
from .product import ProductTiles, has_product, tile_maker
from .segments import membership
from .threads import Workers

REDUCERS = {Reduction.ADD: np.add, Reduction.LEAST: np.minimum, Reduction.GREATEST: np.maximum}


class NumpyBackend:
    name = "numpy"
    xp: Any = np
    block_size = 2**18  # smaller blocks would fit the cache better, but threads then queue for the GIL
    longest_axis = sys.maxsize
    tile_side = TILE_SIDE
    room = 14_000_000

    def __init__(self, n_jobs: int | None, threadable: bool):
        self.workers = Workers(n_jobs)
        if not threadable:
            self.workers.n_jobs = 1

    def session(self) -> AbstractContextManager[object]:
        return self.workers.session()

    def place(self, values: Array, precomputed: bool, used: Integers | None = None) -> tuple[Array, Device]:
        return on_host(values), self

    def to_host(self, array: Array) -> NDArray[Any]:
        return array

    def indices(self, numbers: Integers) -> Integers:
        return numbers

    def map_blocks(self, work: Callable[[slice], T], count: int, width: int) -> Iterator[T]:
        return self.workers.map(work, spans(count, self.block_size // width))

    def map(self, work: Callable[[Any], T], items: Sequence[Any]) -> Iterator[T]:
        return self.workers.map(work, items)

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

    def sum_by(self, block: Floats, groups: Integers, count: int) -> Array:
        if block.ndim == 1:
            return np.bincount(groups, block, count)
        return membership(groups, count, block.dtype) @ block

    def reduce_by(self, table: Floats, runs: Runs, reductions: Sequence[Reduction]) -> list[Floats]:
        ordered = table if runs.in_order else table.take(runs.order, axis=1)
        return [REDUCERS[how].reduceat(ordered, runs.starts, axis=1) for how in reductions]

    def product(self, left: Floats, right: Floats) -> Floats:
        return left @ right.T

    def squared_distances(self, left: Floats, right: Floats) -> Floats:
        squares = (-2 * left) @ right.T
        squares += self.row_sums(left, squared=True)[:, None]
        squares += self.row_sums(right, squared=True)
        return squares

    def distances(self, data: Data, rows: Integers, columns: Integers) -> Floats:
        return direct_table(data, rows, columns)

    def tiles(self, data: Data, layout: Layout, direct: bool) -> tuple[TileMakers, float]:
        product = (
            ProductTiles(data, layout, False, self.workers) if has_product(data) and not direct else None
        )

        def maker_for(band: Band) -> Callable[[Band], Floats]:
            make = tile_maker(data, layout, product, band)

            def unless_stopping(other: Band) -> Floats:
                if self.workers.stopping.is_set():
                    raise CancelledError
                return make(other)

            return unless_stopping

        return maker_for, product.distance_error if product else 0

    def paired_distances(self, data: Data, rows: Integers, partners: Integers) -> Floats:
        return direct_pairs(data, rows, partners)

    def walk(self, data: Data, cells: Cells, wanted: Wanted, advance: Advance) -> list[PairSummary]:
        if isinstance(data, DistanceMatrix) and sums_fit(data, cells.partition):
            return MatrixWalk(self, data, cells, wanted, self.workers).run(advance)
        if wanted == Wanted(extremes=True) and has_product(data) and not data.metric.squared:
            summaries = self.walk(data.squared(), cells, wanted, advance)  # roots are a third of the work
            for found in (summary.extremes for summary in summaries):
                found.gaps, found.diameters = np.sqrt(found.gaps), np.sqrt(found.diameters)
            return summaries
        return BandWalk(self, data, cells, wanted, self.workers).run(advance)
