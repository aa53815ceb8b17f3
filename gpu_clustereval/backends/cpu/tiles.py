"""The CPU's tiles: made whole, by a product where the metric allows it, and reduced in the cache."""

from collections.abc import Callable
from concurrent.futures import CancelledError

import numpy as np

from ...inputs import Data
from ...support import Floats
from ...tiling import Block, Extremes, FusedReductions, Schedule, Tile
from .adders import Adder
from .blank_product import tile_with_blanks
from .product import Product, ProductRows
from .threads import Workers
from .tile_extremes import ExtremesSearch


class Tiles:
    def __init__(self, data: Data, schedule: Schedule, workers: Workers):
        self.data = data
        self.schedule = schedule
        self._stopping = workers.stopping
        self._adders: dict[int, Adder] = {}
        self.product = None
        if data.has_product and not schedule.direct:
            wanted = schedule.wanted
            in_float32 = data.float32_ok and bool(wanted) and not wanted.squares
            # Roots are a third of the work, and extremes can do without.
            rooted = not data.metric.squared and wanted != FusedReductions(extremes=True)
            self.product = Product(data, schedule, in_float32, rooted, workers)

    def __call__(self, rows: Block) -> Callable[[Block], Tile]:
        product_rows = ProductRows(self.product, rows) if self.product else None

        def make(columns: Block) -> Tile:
            if self._stopping.is_set():
                raise CancelledError
            return _Tile(self, rows, columns, product_rows)

        return make

    def adder(self, block: Block) -> Adder:
        return self._adders.get(block.key) or self._adders.setdefault(block.key, Adder(block))


class _Tile(Tile):
    def __init__(self, tiles: Tiles, rows: Block, columns: Block, product_rows: ProductRows | None):
        super().__init__(tiles.data, rows, columns, tiles.schedule.mirrored)
        self._tiles = tiles
        self._product_rows = product_rows
        if tiles.product:
            self.error_bound, self.mean_error = tiles.product.error_bounds

    def measure(self) -> Floats:
        if self._product_rows:
            return self._product_rows.against(self.columns)
        schedule = self._tiles.schedule
        if self.data.metric.kernel == "nan_euclidean" and schedule.wanted and not schedule.direct:
            return tile_with_blanks(self.data, self.rows.members, self.columns.members)
        return super().measure()

    def sums_of_rows(self) -> Floats:
        if self.diagonal:  # it is symmetric, and adding whole rows is quicker
            return self.sums_of_columns()
        return self._tiles.adder(self.columns).sum_columns(self.values)

    def sums_of_columns(self) -> Floats:
        return self._tiles.adder(self.rows).sum_rows(self.values)

    def squares(self) -> tuple[Floats, Block, Block]:
        by_column = self._tiles.adder(self.rows).sum_rows(np.square(self.values))
        squares = self._tiles.adder(self.columns).columns_by_subcluster(by_column).T
        return squares / 2 if self.diagonal else squares, self.rows, self.columns

    def search_extremes(self, found: Extremes) -> None:
        product = self._tiles.product
        ExtremesSearch(
            self, found, 2 if product and not (product.rooted or self.data.metric.squared) else 1
        ).run()
