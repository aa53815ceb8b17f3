"""Walk the upper triangle in tiles. A thread takes one band of rows against a run of later bands."""

from dataclasses import dataclass

import numpy as np

from ...inputs.cells import Cells
from ...support.arrays import Floats, Integers
from ...support.progress import Advance
from ..band_tally import BandTally
from ..bands import Band, Layout
from ..protocol import Backend, BetterApart, Data, PairSummary, Wanted, summarise
from ..square_tally import SquareTally
from .band_clusters import BandClusters
from .product import ProductTiles, has_product, tile_maker
from .sharing import fit_together, gain_together
from .threads import Workers
from .tile_extremes import TileExtremes

TILE_SIDE = 768
TASK_BUDGET = 2**19  # float64 values


@dataclass(frozen=True)
class _Task:
    band: int
    others: range
    columns: slice
    ends_strip: bool


@dataclass(frozen=True)
class _Sums:
    """What a task has to hand in: its sums to clusters that span bands, and its squares."""

    to_band: Floats
    from_band: Floats
    later: Integers  # the clusters of `from_band`
    squares: Floats


class BandWalk:
    def __init__(self, backend: Backend, data: Data, cells: Cells, wanted: Wanted, workers: Workers):
        self.data = data
        self.wanted = wanted
        self.workers = workers
        self.layout = layout = Layout(cells, TILE_SIDE, TILE_SIDE)
        if cells.several and not fit_together(layout, wanted):
            raise BetterApart
        self.sides = [BandClusters(layout, band) for band in layout.bands]
        if cells.several and not gain_together(data, layout, self.sides):
            raise BetterApart
        self.tally = BandTally(backend, layout, wanted.runner_up)
        self.squares = (
            SquareTally(backend, cells, layout.clusters[:, layout.slots]) if wanted.squares else None
        )
        self.product = None
        if has_product(data):
            # Sums of squares are subtracted from each other later, and need all their digits.
            self.product = ProductTiles(data, layout, data.narrow and not wanted.squares, workers)
        self.extremes = TileExtremes(data, cells, self.product.distance_error if self.product else 0)

    def run(self, advance: Advance) -> list[PairSummary]:
        layout, tasks = self.layout, self._plan()
        pairs = [layout.bands[task.band].rows * (task.columns.stop - task.columns.start) for task in tasks]
        total, spanning = sum(pairs), np.flatnonzero(layout.spanning)
        from_band = np.zeros((len(spanning), max(band.rows for band in layout.bands)))
        for task, count, sums in zip(tasks, pairs, self.workers.map(self._walk, tasks), strict=True):
            band, side = layout.bands[task.band], self.sides[task.band]
            if self.squares:
                self.squares.add(task.columns, sums.squares, side.clusters)
            if self.wanted.own_sums and spanning.size:
                self.tally.add_to_columns(task.columns, sums.to_band, side.spanning)
                from_band[np.searchsorted(spanning, sums.later), : band.rows] += sums.from_band
                if task.ends_strip:
                    self._close(band, task.columns.stop, spanning, from_band)
            advance(count / total)
        means = self.tally.finish(self.product.mean_error if self.product else 0)
        return summarise(
            layout.cells, means, self.extremes.found, self.squares.finish() if self.squares else None
        )

    def _close(self, band: Band, stop: int, spanning: Integers, from_band: Floats) -> None:
        layout = self.layout
        after = layout.after(band)
        later = np.flatnonzero((layout.ends[spanning] > after) & (layout.begins[spanning] < stop))
        self.tally.close_rows(band, from_band[later, : band.rows], spanning[later])
        from_band[later] = 0
        self.tally.close_clusters(band, slice(after, stop))

    def _plan(self) -> list[_Task]:
        """Each band's strip, in runs whose sums fit a task's budget."""
        bands, tasks = self.layout.bands, []
        starts = np.array([0, *(band.span.stop for band in bands)])
        later_lines = np.cumsum([0, *(len(side.spanning) for side in self.sides)])
        for number, (band, side) in enumerate(zip(self.layout.walked, self.sides, strict=False)):
            lines = len(side.spanning) + len(side.clusters) * self.wanted.squares
            held = lines * starts + band.rows * later_lines
            end = int(np.searchsorted(starts, self.layout.end_of_strip(band, self.wanted.between_clusters)))
            first = int(np.searchsorted(starts, self.layout.start_of_strip(band)))
            while first < end:
                stop = min(end, max(first + 1, int(np.searchsorted(held, held[first] + TASK_BUDGET))))
                columns = slice(int(starts[first]), int(starts[stop]))
                tasks.append(_Task(number, range(first, stop), columns, stop == end))
                first = stop
        return tasks

    def _walk(self, task: _Task) -> _Sums:
        wanted, ours = self.wanted, self.sides[task.band]
        band, width = ours.band, task.columns.stop - task.columns.start
        later = np.unique(np.concatenate([self.sides[number].spanning for number in task.others]))
        sums = _Sums(
            np.zeros((len(ours.spanning), width)),
            np.zeros((len(later), band.rows)),
            later,
            np.zeros((len(ours.clusters), width * wanted.squares)),
        )
        make_tile = tile_maker(self.data, self.layout, self.product, band)
        summed_up_to = self.layout.end_of_strip(band, wanted.other_means) * wanted.own_sums
        for number in task.others:
            if self.workers.stopping.is_set():
                break
            theirs = self.sides[number]
            span = theirs.band.span
            tile = make_tile(theirs.band)
            columns = slice(span.start - task.columns.start, span.stop - task.columns.start)
            if span.start < summed_up_to:
                sums.to_band[:, columns] = self._offer_whole(span, ours.sum_rows(tile), ours)
                if theirs is not ours:
                    partial = self._offer_whole(band.span, theirs.sum_columns(tile), theirs)
                    sums.from_band[later.searchsorted(theirs.spanning)] += partial
            if wanted.squares:
                sums.squares[:, columns] = ours.sum_rows(np.square(tile)) / (2 if theirs is ours else 1)
            if wanted.extremes:
                self.extremes.search(tile, ours, theirs)
        return sums

    def _offer_whole(self, span: slice, sums: Floats, side: BandClusters) -> Floats:
        """Returns the other lines."""
        count = len(side.spanning)
        self.tally.offer(span, sums[count:], side.clusters[count:])
        return sums[:count]
