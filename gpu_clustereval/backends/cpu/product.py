"""Euclidean tiles from one matrix product, guarded against cancellation.

With x and y shifted to the centre of y's cluster, [x, |x|^2, 1] . [-2y, 1, |y|^2] is the squared
distance. Its error grows with |x|^2, so pairs that are close beside that are measured directly.
When many are, the tile is made again in float64, and then by direct differences.
"""

import math
import threading
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...inputs import Data, JointLabelings, Partition
from ...support import Floats, Integers, is_mapped
from ...tiling import Block, Schedule, all_pairs
from .threads import Workers

# A squared distance is trusted from this share of |x|^2 upwards.
TRUSTED_IN_FLOAT64 = 1e-4
TRUSTED_IN_FLOAT32 = 0.25
# About a cluster's own centre, a row's mean distance to that cluster is of the order of |x|.
# Errors count beside that mean, so closer pairs can pass.
TRUSTED_IN_FLOAT32_ONE_CLUSTER = 0.025
FLOAT64_ERROR = 1e-9
SMALLEST_SQUARE = 2.0**-100  # float32 products underflow not far below
MAX_REPAIRS = 1 / 32  # of a tile; beyond that, making it again is cheaper
MAX_DISTINCT = 0.9  # of a block's rows; with fewer, equal ones are set to 0 at once
CENTRE_SAMPLE = 63
WIDE_CENTRE_SAMPLE = 9  # where the rows are so wide that sorting more would show
SYMMETRIC_WIDTH = 128  # from here, a block's own tile is quicker from half the products
HELD_BUDGET = 2**27  # bytes of columns that are held in any case
MANY_READINGS = 8  # of each column, which repay holding them


def product_table(points: Data, partition: Partition) -> Floats:
    """Between all of a few members, in float64."""
    block = Block(JointLabelings([partition]), np.arange(partition.n), slice(0, partition.k), partition.sizes)
    return ProductRows(Product(points, all_pairs([block]), False, True, Workers(1)), block).against(block)


class Product:
    """A schedule's columns, shifted and ready for the product. They are held, or made on demand."""

    def __init__(self, points: Data, schedule: Schedule, in_float32: bool, rooted: bool, workers: Workers):
        self.points = points
        self.rooted = rooted
        self.dtype = np.float32 if in_float32 else np.float64
        self.error_bounds = (1e-3, 1e-5) if in_float32 else (FLOAT64_ERROR, FLOAT64_ERROR)
        self.centres = {
            first: self._centre(np.concatenate([block.members for block in blocks]))
            for first, blocks in groupby(schedule.columns, lambda block: block.first_subcluster)
        }
        self._widest = max(map(len, schedule.columns))
        self._of_thread = threading.local()
        self._held: dict[int, Floats] = {}
        size = sum(map(len, schedule.columns)) * (points.width + 2) * np.dtype(self.dtype).itemsize
        repays = sum(map(len, schedule.meets)) > MANY_READINGS * len(schedule.columns)
        fits = size <= HELD_BUDGET or (
            repays and not is_mapped(points.values)
        )  # a file may not fit in memory
        if fits and len(schedule.rows) > 1:
            held = workers.map(lambda block: (block.key, self.columns(block, self.dtype)), schedule.columns)
            self._held = dict(held)

    def columns(self, block: Block, dtype: Any) -> Floats:
        if block.key in self._held and dtype == self.dtype:
            return self._held[block.key]
        columns = np.empty((len(block), self.points.width + 2), dtype)
        shifted = columns[:, :-2]
        np.subtract(self.points.take(block.members), self.centres[block.first_subcluster], out=shifted)
        columns[:, -2] = 1
        columns[:, -1] = np.vecdot(shifted, shifted)
        shifted *= -2
        return columns

    def buffer(self, rows: int) -> Floats:
        """The thread's room for a tile. Dask's workers hand freed memory back, and would fault it in anew."""
        if len(getattr(self._of_thread, "buffer", ())) < rows * self._widest:
            self._of_thread.buffer = np.empty(rows * self._widest)
        return self._of_thread.buffer

    def _centre(self, members: Integers) -> Floats:
        """A median, which outliers do not drag away."""
        count = min(CENTRE_SAMPLE, max(WIDE_CENTRE_SAMPLE, 2**16 // self.points.width))
        sample = self.points.take(members[:: math.ceil(len(members) / count)])
        sample.sort(axis=0)
        return (sample[len(sample) // 2] + sample[(len(sample) - 1) // 2]) / 2


class ProductRows:
    """Makes the tiles of one block of rows. Each tile overwrites the last that its thread made."""

    def __init__(self, product: Product, block: Block):
        self._product = product
        self._block = block
        self._points = product.points
        self._rows = self._points.take(block.members)
        self._buffer = product.buffer(len(block))
        self._shifted_for: tuple[int, Any] | None = None
        self._narrow_failed_at: int | None = None

    def against(self, other: Block) -> Floats:
        # Where float32 failed, it would fail again: on the rest of that cluster, or of the mixed blocks.
        group = -1 if other.mixed else other.first_subcluster
        tile = None
        if self._product.dtype == np.float32 and self._narrow_failed_at != group:
            tile = self._guarded_product(other, np.float32)
            if tile is None and other.key != self._block.key:
                self._narrow_failed_at = group
        if tile is None:
            tile = self._guarded_product(other, np.float64)
        return (
            self._as_entries(self._points.distances(self._block.members, other.members))
            if tile is None
            else tile
        )

    def _as_entries(self, distances: Floats) -> Floats:
        return distances if self._product.rooted or self._points.metric.squared else np.square(distances)

    def _shift_rows(self, other: Block, dtype: Any) -> None:
        if self._shifted_for == (other.first_subcluster, dtype):
            return
        self._shifted_for = (other.first_subcluster, dtype)
        self._left = np.empty((len(self._block), self._points.width + 2), dtype)
        shifted = self._left[:, :-2]
        np.subtract(self._rows, self._product.centres[other.first_subcluster], out=shifted)
        self._left[:, -2] = lengths = np.vecdot(shifted, shifted)
        self._left[:, -1] = 1
        if dtype == np.float64:
            self._limits = lengths * TRUSTED_IN_FLOAT64 + np.finfo(np.float64).tiny
        else:
            trusted = TRUSTED_IN_FLOAT32 if other.mixed else TRUSTED_IN_FLOAT32_ONE_CLUSTER
            # Longer sums round more.
            trusted = min(1.0, trusted * max(1.0, math.sqrt(self._points.width / 64)))
            self._limits = lengths * trusted + SMALLEST_SQUARE
        self._highest_limit = self._limits.max()

    def _has_equal_rows(self) -> bool:
        """Probably, and many: their lengths tie."""
        return len(np.unique(self._left[:, -2])) < MAX_DISTINCT * len(self._block)

    def _differ_from(self, other: Block) -> NDArray[np.bool_]:
        both = np.concatenate([self._rows, self._points.take(other.members)])
        kinds = np.unique(both.view(f"V{both[0].nbytes}").ravel(), return_inverse=True)[1]
        kinds = kinds.astype(np.min_scalar_type(len(both)))
        return np.not_equal(kinds[: len(self._rows), None], kinds[len(self._rows) :])

    def _guarded_product(self, other: Block, dtype: Any) -> Floats | None:
        self._shift_rows(other, dtype)
        block, diagonal = self._block, other.key == self._block.key
        entries = self._buffer.view(dtype)[: len(block) * len(other)]
        tile = entries.reshape(len(block), -1)
        if diagonal and self._points.width >= SYMMETRIC_WIDTH:
            shifted, lengths = self._left[:, :-2], self._left[:, -2]
            np.matmul(shifted, shifted.T, out=tile)
            tile *= -2
            tile += lengths[:, None]
            tile += lengths
        else:
            np.matmul(self._left, self._product.columns(other, dtype).T, out=tile)
        if diagonal:
            np.fill_diagonal(tile, np.inf)
        close = None
        if entries.min() < self._highest_limit:
            inexact = tile < self._limits[:, None]
            if np.count_nonzero(inexact) > sum(tile.shape) and self._has_equal_rows():
                differ = self._differ_from(other)
                tile *= differ
                inexact &= differ
            if np.count_nonzero(inexact) > MAX_REPAIRS * tile.size:
                return None
            close = np.flatnonzero(inexact)
        if self._product.rooted:
            np.sqrt(entries, out=entries)
        if close is not None and close.size:
            i, j = np.divmod(close, len(other))
            repaired = self._as_entries(self._points.paired_distances(block.members[i], other.members[j]))
            if dtype == np.float32 and ((repaired > 0) & (repaired < SMALLEST_SQUARE)).any():
                return None
            entries[close] = repaired
        if diagonal:
            np.fill_diagonal(tile, 0)
        return tile
