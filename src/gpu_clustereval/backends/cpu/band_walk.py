"""Walk the upper triangle in tiles. A thread takes one band of rows against all later bands."""

from collections.abc import Callable

import numpy as np

from ...arrays import Floats
from ...inputs.partition import Partition
from ...inputs.points import Points
from ...progress import Advance
from ..bands import Band, Layout
from ..protocol import Data, PairSummary, Wanted
from ..row_tally import BandTally
from .direct import direct_table
from .product import ProductStrip, ProductTiles
from .segments import Segments
from .threads import Workers
from .tile_extremes import TileExtremes

TILE_SIDE = 768


class BandWalk:
    def __init__(self, data: Data, partition: Partition, wanted: Wanted, workers: Workers):
        self.data = data
        self.partition = partition
        self.wanted = wanted
        self.workers = workers
        self.layout = layout = Layout(partition, TILE_SIDE, TILE_SIDE)
        self.segments = [Segments(layout.slots[band.span]) for band in layout.bands]
        self.tally = BandTally(data.device, layout, wanted.runner_up)
        self.product = None
        if isinstance(data, Points) and data.metric.kernel in ("euclidean", "sqeuclidean"):
            # Sums of squares are subtracted from each other later, and need all their digits.
            self.product = ProductTiles(data, layout, data.narrow and not wanted.squares, workers)
        self.extremes = TileExtremes(data, partition, self.product.distance_doubt if self.product else 0)

    def run(self, advance: Advance) -> PairSummary:
        bands = self.layout.bands
        squares = np.zeros((2, self.partition.k))
        strips = self.workers.map(self._walk_strip, range(len(bands)))
        for band, share, strip in zip(
            bands, self.layout.shares(self.wanted.between_clusters), strips, strict=True
        ):
            sums, strip_squares = strip
            if self.wanted.own_sums and not band.mixed:
                self.tally.add_strip(band, sums)
            squares[:, self.layout.clusters] += strip_squares
            advance(share)
        return PairSummary(
            self.tally.finish(self.product.mean_doubt if self.product else 0), self.extremes.found, squares
        )

    def _tile_maker(self, band: Band) -> Callable[[Band], Floats]:
        if self.product:
            return ProductStrip(self.product, band)
        order = self.layout.order
        return lambda other: direct_table(self.data, order[band.span], order[other.span])

    def _walk_strip(self, first: int) -> tuple[Floats, Floats]:
        """Returns the sums to the band's cluster, if it has just one, and squares by slot."""
        bands, wanted = self.layout.bands, self.wanted
        band = bands[first]
        make_tile = self._tile_maker(band)
        end = self.layout.end_of_strip(band, wanted.between_clusters)
        to_band = np.zeros((1, end - band.span.start))
        from_band = np.zeros((1, band.rows))
        squares = np.zeros((2, self.partition.k))
        for second in range(first, len(bands)):
            other = bands[second]
            if other.span.start >= end or self.workers.stopping.is_set():
                break
            tile = make_tile(other)
            if wanted.own_sums and (wanted.other_means or other.slots == band.slots):
                self._sum_to_band(tile, first, other, to_band)
                if second > first:
                    self._sum_from_band(tile, band, second, to_band, from_band)
            if wanted.squares:
                self._sum_squares(tile, first, second, squares)
            if wanted.extremes:
                self._search_extremes(tile, band, other)
        return to_band, squares

    def _sum_to_band(self, tile: Floats, first: int, other: Band, to_band: Floats) -> None:
        band = self.layout.bands[first]
        sums = self.segments[first].sum_rows(tile)
        if band.mixed:
            self.tally.offer(other.span, sums, band.slots, inside=other is band)
        else:
            to_band[:, other.span.start - band.span.start : other.span.stop - band.span.start] += sums

    def _sum_from_band(
        self, tile: Floats, band: Band, second: int, to_band: Floats, from_band: Floats
    ) -> None:
        other = self.layout.bands[second]
        sums = self.segments[second].sum_columns(tile)
        if other.mixed:
            self.tally.offer(band.span, sums, other.slots)
        elif other.slots == band.slots:
            to_band[:, : band.rows] += sums
        else:
            from_band += sums
            if other.closes:
                self.tally.offer(band.span, from_band, other.slots)
                from_band[:] = 0

    def _sum_squares(self, tile: Floats, first: int, second: int, squares: Floats) -> None:
        band, other = self.layout.bands[first], self.layout.bands[second]
        blocks = self.segments[second].sum_columns(self.segments[first].sum_rows(np.square(tile)))
        squares[1, band.slots] += blocks.sum(axis=0)
        if second > first:
            squares[1, other.slots] += blocks.sum(axis=1)
        if other.slots == band.slots:
            squares[0, band.slots] += blocks.diagonal() * (2 if second > first else 1)

    def _search_extremes(self, tile: Floats, band: Band, other: Band) -> None:
        rows, columns = self.layout.order[band.span], self.layout.order[other.span]
        if other.slots != band.slots:
            self.extremes.search_outside(tile, rows, columns, mirrored=True)
        elif not band.mixed:
            self.extremes.search_inside(tile, rows, columns)
        else:
            slots = self.layout.slots[band.span]
            inside = slots[:, None] == slots
            self.extremes.search_inside(np.where(inside, tile, 0), rows, columns)
            self.extremes.search_outside(np.where(inside, np.inf, tile), rows, columns, mirrored=False)
