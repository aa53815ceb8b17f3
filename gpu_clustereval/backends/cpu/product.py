"""Euclidean tiles from one matrix product, guarded against cancellation.

With x and y shifted to the centre of y's cluster, [x, |x|^2, 1] . [-2y, 1, |y|^2] is the squared
distance. Its error grows with |x|^2, so pairs that are close beside that are measured directly.
When many are, the tile is made again in float64, and then by direct differences.
"""

import math
import threading
from collections.abc import Callable
from typing import Any, TypeGuard

import numpy as np

from ...inputs.points import Points
from ...inputs.sparse_points import SparsePoints
from ...support.arrays import Floats, is_mapped
from ..bands import Band, Layout
from ..protocol import Data
from .direct import direct_pairs, direct_table
from .threads import Workers

# A squared distance is trusted from this share of |x|^2 upwards.
TRUSTED_IN_FLOAT64 = 1e-4
TRUSTED_IN_FLOAT32 = 0.25
# About a cluster's own centre, a row's mean distance to that cluster is of the order of |x|.
# Errors count beside that mean, so closer pairs can pass.
TRUSTED_IN_FLOAT32_ONE_CLUSTER = 0.025
SMALLEST_SQUARE = 2.0**-100  # float32 products underflow not far below
MOST_REPAIRS = 1 / 32  # of a tile; beyond that, making it again is cheaper
CENTRE_SAMPLE = 63
HELD_BUDGET = 2**27  # bytes of columns that are held in any case


def has_product(data: Data) -> TypeGuard[Points]:
    if isinstance(data, SparsePoints):
        return False
    return isinstance(data, Points) and data.metric.kernel in ("euclidean", "sqeuclidean")


def tile_maker(
    data: Data, layout: Layout, product: "ProductTiles | None", band: Band
) -> Callable[[Band], Floats]:
    if product:
        return ProductStrip(product, band)
    return lambda other: direct_table(data, layout.order[band.span], layout.order[other.span])


class ProductTiles:
    """Every band's columns, shifted and ready for the product. They are held, or made on demand."""

    def __init__(self, points: Points, layout: Layout, narrow: bool, workers: Workers):
        self.points = points
        self.layout = layout
        self.dtype = np.float32 if narrow else np.float64
        # Bounds on relative errors, with room to spare: of two single distances, and of two means.
        self.distance_error = 1e-3 if narrow else 1e-9
        self.mean_error = 1e-5 if narrow else 1e-9
        self.centres = {band.reach.start: self._centre(band.reach) for band in layout.bands if band.closes}
        self._held: Floats | None = None
        self._of_thread = threading.local()
        shape = layout.n, points.width + 2
        # A file may not fit in memory, and a sample reads each band too few times to repay a copy.
        repays = not (is_mapped(points.values) or layout.has_sample)
        if repays or math.prod(shape) * np.dtype(self.dtype).itemsize <= HELD_BUDGET:
            self._held = held = np.empty(shape, self.dtype)
            list(workers.map(lambda band: self._fill_columns(band, held[band.span]), layout.bands))

    def columns(self, band: Band, dtype: Any) -> Floats:
        if self._held is not None and self._held.dtype == dtype:
            return self._held[band.span]
        return self._fill_columns(band, np.empty((band.rows, self.points.width + 2), dtype))

    def buffer(self, rows: int) -> Floats:
        """The thread's room for a tile. Dask's workers hand freed memory back, and would fault it in anew."""
        size = rows * max(band.rows for band in self.layout.bands)
        if len(getattr(self._of_thread, "buffer", ())) < size:
            self._of_thread.buffer = np.empty(size)
        return self._of_thread.buffer

    def _centre(self, reach: slice) -> Floats:
        """A median, which outliers do not drag away."""
        members = self.layout.order[reach]
        sample = self.points.take(members[:: math.ceil(len(members) / CENTRE_SAMPLE)])
        sample.sort(axis=0)
        return (sample[len(sample) // 2] + sample[(len(sample) - 1) // 2]) / 2

    def _fill_columns(self, band: Band, out: Floats) -> Floats:
        shifted = out[:, :-2]
        np.subtract(
            self.points.take(self.layout.order[band.span]), self.centres[band.reach.start], out=shifted
        )
        out[:, -2] = 1
        out[:, -1] = np.vecdot(shifted, shifted)
        shifted *= -2
        return out


class ProductStrip:
    """Makes the tiles of one band's rows. Each tile overwrites the last that its thread made."""

    def __init__(self, tiles: ProductTiles, band: Band):
        self.tiles = tiles
        self.band = band
        self.points = tiles.points
        self.members = tiles.layout.order[band.span]
        self._rows = self.points.take(self.members)
        self._buffer = tiles.buffer(band.rows)
        self._shifted_for: tuple[int, Any] | None = None
        self._narrow_failed_at: int | None = None

    def __call__(self, other: Band) -> Floats:
        # Where float32 failed, it would fail again: on the rest of that cluster, or of the mixed bands.
        group = -1 if other.mixed else other.reach.start
        tile = None
        if self.tiles.dtype == np.float32 and self._narrow_failed_at != group:
            tile = self._guarded_product(other, self.tiles.columns(other, np.float32))
            if tile is None and other is not self.band:
                self._narrow_failed_at = group
        if tile is None:
            tile = self._guarded_product(other, self.tiles.columns(other, np.float64))
        if tile is None:
            tile = direct_table(self.points, self.members, self.tiles.layout.order[other.span])
        return tile

    def _shift_rows(self, other: Band, dtype: Any) -> None:
        if self._shifted_for == (other.reach.start, dtype):
            return
        self._shifted_for = (other.reach.start, dtype)
        self._left = np.empty((self.band.rows, self.points.width + 2), dtype)
        shifted = self._left[:, :-2]
        np.subtract(self._rows, self.tiles.centres[other.reach.start], out=shifted)
        self._left[:, -2] = lengths = np.vecdot(shifted, shifted)
        self._left[:, -1] = 1
        if dtype == np.float64:
            self._limits = lengths * TRUSTED_IN_FLOAT64 + np.finfo(np.float64).tiny
        else:
            trusted = TRUSTED_IN_FLOAT32 if other.mixed else TRUSTED_IN_FLOAT32_ONE_CLUSTER
            # Longer sums round more.
            trusted = min(1.0, trusted * max(1.0, math.sqrt(self.points.width / 64)))
            self._limits = lengths * trusted + SMALLEST_SQUARE
        self._highest_limit = self._limits.max()

    def _guarded_product(self, other: Band, columns: Floats) -> Floats | None:
        self._shift_rows(other, columns.dtype)
        entries = self._buffer.view(columns.dtype)[: self.band.rows * other.rows]
        tile = np.matmul(self._left, columns.T, out=entries.reshape(self.band.rows, other.rows))
        if other is self.band:
            np.fill_diagonal(tile, np.inf)
        close = None
        if entries.min() < self._highest_limit:
            doubtful = tile < self._limits[:, None]
            if np.count_nonzero(doubtful) > MOST_REPAIRS * tile.size:
                return None
            close = np.flatnonzero(doubtful)
        if not self.points.metric.squared:
            np.sqrt(entries, out=entries)
        if close is not None and close.size:
            i, j = np.divmod(close, other.rows)
            repaired = direct_pairs(self.points, self.members[i], self.tiles.layout.order[other.span][j])
            if tile.dtype == np.float32 and ((repaired > 0) & (repaired < SMALLEST_SQUARE)).any():
                return None
            entries[close] = repaired
        if other is self.band:
            np.fill_diagonal(tile, 0)
        return tile
