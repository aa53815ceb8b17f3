"""The CPU's tiles: made whole, by a product where the metric allows it, and reduced in the cache."""

from collections.abc import Callable
from concurrent.futures import CancelledError

import numpy as np

from ...inputs import Data
from ...support import Floats
from ...tiling import Block, Extremes, FusedReductions, Schedule, Tile
from .adding import merge_subclusters, sum_by_subcluster
from .loop_choice import loop_dtype, loop_name, takes_fused_loop
from .product import Product, ProductRows
from .threads import Workers
from .tile_extremes import ExtremesSearch


class Tiles:
    def __init__(self, data: Data, schedule: Schedule, workers: Workers, compiled: bool):
        self.data, self.schedule, wanted = data, schedule, schedule.wanted
        self._stopping = workers.stopping
        self._fuses = compiled and bool(wanted)
        self._loop = (
            (loop_name(data), loop_dtype(data, wanted)) if self._fuses and takes_fused_loop(data) else None
        )
        self.product = None
        if data.has_product and not (schedule.direct or self._loop):
            in_float32 = data.float32_ok and bool(wanted) and not wanted.squares
            # Roots are a third of the work, and extremes can do without.
            rooted = not data.metric.squared and wanted != FusedReductions(extremes=True)
            self.product = Product(data, schedule, in_float32, rooted, workers)

    def __call__(self, rows: Block) -> Callable[[Block], Tile]:
        product_rows = ProductRows(self.product, rows) if self.product else None

        def make(columns: Block) -> Tile:
            if self._stopping.is_set():
                raise CancelledError
            held = _Tile(self, rows, columns, product_rows)
            return self._fused(held) if self._fuses else held

        return make

    def _fused(self, held: Tile) -> Tile:
        from .compiled.tiles import HeldTile, PointTile

        about = self.schedule.mirrored, self.schedule.wanted
        if self._loop:
            return PointTile(self._loop, self.data, held.rows, held.columns, *about)
        return HeldTile(held, *about)


class _Tile(Tile):
    def __init__(self, tiles: Tiles, rows: Block, columns: Block, product_rows: ProductRows | None):
        super().__init__(tiles.data, rows, columns, tiles.schedule.mirrored)
        self._tiles = tiles
        self._product_rows = product_rows
        if tiles.product:
            self.error_bound, self.mean_error = tiles.product.error_bounds

    def measure(self) -> Floats:
        return self._product_rows.against(self.columns) if self._product_rows else super().measure()

    @property
    def _wide(self) -> Floats:
        """Long sums in float32 would lose digits."""
        self._values = self.values.astype(np.float64, copy=False)
        return self._values

    def sums_of_rows(self) -> Floats:
        table = self._wide if self.diagonal else self._wide.T  # it is symmetric, and rows add more quickly
        return merge_subclusters(self.columns, sum_by_subcluster(self.columns, table))

    def sums_of_columns(self) -> Floats:
        return merge_subclusters(self.rows, sum_by_subcluster(self.rows, self._wide))

    def squares(self) -> tuple[Floats, Block, Block]:
        by_column = merge_subclusters(self.rows, sum_by_subcluster(self.rows, np.square(self._wide)))
        squares = sum_by_subcluster(self.columns, by_column.T).T
        return squares / 2 if self.diagonal else squares, self.rows, self.columns

    def search_extremes(self, found: Extremes) -> None:
        product = self._tiles.product
        ExtremesSearch(
            self, found, 2 if product and not (product.rooted or self.data.metric.squared) else 1
        ).run()
