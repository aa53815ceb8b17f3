"""Walk the upper triangle of the pairs of points on the GPU, band by band."""

import cupy
import numpy as np

from ...inputs.cells import Cells
from ...inputs.points import Points
from ...support.arrays import Array, on_gpu
from ...support.progress import Advance, part_of
from ..band_tally import BandTally
from ..bands import Band, Layout
from ..extremes import Extremes
from ..protocol import Backend, BetterApart, PairSummary, Wanted, summarise
from ..square_tally import SquareTally
from .cell_extremes import CellExtremes
from .ladder import FLOAT32_ERROR, Ladder
from .launch import QUAD, flags_of
from .merging import Merger, check_merged_sums_fit
from .records import NO_RECORDS, Records
from .sorted_points import piece_rows
from .tuning import TUNING

STREAMED_BANDS = 4  # times as tall, since each band uploads the points again
MANY_CELLS = 2**12


def walk_points(
    backend: Backend, points: Points, cells: Cells, wanted: Wanted, advance: Advance
) -> list[PairSummary]:
    rows, most_cells = _plan(points, cells, wanted)
    if cells.several and cells.partition.k > MANY_CELLS and rows < 2 * QUAD:  # tiles would run part empty
        raise BetterApart
    layout = Layout(cells, rows, most_cells)
    check_merged_sums_fit(layout)
    # Sums of squares are subtracted from each other later, and need all their digits.
    walk = _Walk(backend, points, layout, wanted, direct_float64=wanted.squares or wanted.settled)
    for band, share in zip(layout.walked, layout.shares(wanted.between_clusters), strict=True):
        walk.take(band, part_of(advance, share))
    walk.extremes.note_diameters(walk.diameters)
    means, squares = (
        walk.tally.finish(walk.ladder.error_bound),
        walk.squares.finish() if walk.squares else None,
    )
    extremes, doubtful = walk.extremes.found, walk.extremes.doubtful()
    if walk.records:
        doubtful |= walk.records.confirm(extremes)
    del walk  # frees its copy of the points

    if doubtful.any():
        leading = np.append(doubtful, False)[cells.clusters].any(axis=0)  # the last is for noise
        leading |= cells.split is not None  # the two sides keep their order
        exact = _exact_gaps(backend, points, cells, leading, part_of(advance, 0))
        extremes.gaps[doubtful], extremes.nearest[doubtful] = exact.gaps[doubtful], exact.nearest[doubtful]
        extremes.diameters[doubtful] = exact.diameters[doubtful]
    return summarise(cells, means, extremes, squares)


def _exact_gaps(backend: Backend, points: Points, cells: Cells, leading: Array, advance: Advance) -> Extremes:
    """Complete for the clusters whose cells are all `leading`."""
    wanted = Wanted(extremes=True)
    layout = Layout(cells, *_plan(points, cells, wanted), leading)
    walk = _Walk(backend, points, layout, wanted, direct_float64=True)
    for band in layout.walked:
        if leading[layout.cell_order[band.slots.start]]:
            walk.take(band, advance)
    walk.extremes.note_diameters(walk.diameters)
    return walk.extremes.found


def _plan(points: Points, cells: Cells, wanted: Wanted) -> tuple[int, int]:
    """The most rows and the most cells in a band, so that each of its tables fits a block."""
    n, k, block_size = cells.partition.n, max(cells.partition.k, len(cells.sizes)), points.device.block_size
    rows = min(n, piece_rows(points), TUNING.band_rows * (1 if on_gpu(points.values) else STREAMED_BANDS))
    if wanted.own_sums and (wanted.between_clusters or cells.shared):
        rows = min(rows, max(1, block_size // k))
    sums = (
        (n if wanted.between_clusters or cells.shared else rows) if wanted.own_sums or wanted.squares else 1
    )
    return rows, max(1, block_size // max(sums, k if wanted.extremes else 1))


class _Walk:
    def __init__(
        self, backend: Backend, points: Points, layout: Layout, wanted: Wanted, direct_float64: bool
    ):
        self.layout = layout
        self.wanted = wanted
        self.ladder = Ladder(points, layout.order, direct_float64)
        self.tally = BandTally(backend, layout, wanted.runner_up)
        self.extremes = CellExtremes(backend, layout, self.ladder.gap_error)
        self.diameters = cupy.zeros(len(layout.sizes))
        self.records = None
        if wanted.extremes and self.ladder.gap_error == FLOAT32_ERROR:
            self.records = Records(backend, points, layout, FLOAT32_ERROR)
        self.squares = None
        if wanted.squares:
            self.squares = SquareTally(backend, layout.cells, layout.clusters[:, layout.slots])
        self._all_cells = Merger(layout, slice(0, len(layout.sizes)))
        self._order = cupy.asarray(layout.slots, dtype=np.int32), cupy.asarray(layout.starts, dtype=np.int64)
        self._gaps: Array = None
        self._farthest: Array = None

    def take(self, band: Band, advance: Advance) -> None:
        """Bands come in order."""
        layout, wanted, k = self.layout, self.wanted, len(self.layout.sizes)
        strip = slice(band.span.start, layout.end_of_strip(band, wanted.between_clusters))
        lines, width = band.slots.stop - band.slots.start, strip.stop - strip.start
        later = slice(band.slots.stop, int(layout.slots[strip.stop - 1]) + 1)
        to_band = cupy.zeros((lines, width)) if wanted.own_sums else None
        from_band: Array = cupy.zeros((later.stop - later.start, band.rows)) if wanted.own_sums else None
        squares = cupy.zeros((lines, width)) if wanted.squares else None
        if wanted.extremes and strip.start == band.reach.start:
            self._gaps = cupy.full((lines, k - band.slots.start), np.inf)
            self._farthest = cupy.zeros(self._gaps.shape) if layout.cells.shared else None

        place = strip.start, band.span.stop, strip.stop, band.slots.start, band.slots.stop, k
        tables = to_band, from_band, self._gaps, self._farthest, self.diameters, squares
        records = self.records.arguments if self.records else NO_RECORDS
        self.ladder.measure(
            band.span,
            slice(layout.start_of_strip(band), strip.stop),
            (*self._order, *place, flags_of(wanted), *tables, *records),
            advance,
        )

        merger = Merger(layout, band.slots)
        if wanted.own_sums:
            start = layout.start_of_strip(band)
            self.tally.add_to_columns(
                slice(start, strip.stop), merger(to_band)[:, start - strip.start :], merger.clusters
            )
            after = layout.after(band)
            skipped = (
                int(np.searchsorted(layout.starts, after)) - later.start if after > band.span.stop else 0
            )
            of_later = self._all_cells.part(slice(later.start + skipped, later.stop))
            self.tally.close_rows(band, of_later(from_band[skipped:]), of_later.clusters)
            self.tally.close_clusters(band, slice(after, strip.stop))
        if self.squares:
            self.squares.add(strip, merger(squares), merger.clusters)
        if wanted.extremes and band.closes:
            onward = slice(band.slots.start, k)
            self.extremes.note_gaps(self._gaps, merger, onward)
            self.extremes.note_gaps(self._gaps.T, self._all_cells.part(onward), band.slots)
            if self._farthest is not None:
                self.extremes.note_farthest(self._farthest, merger, onward)
