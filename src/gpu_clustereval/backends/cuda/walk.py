"""Walk the upper triangle of the pairs of points on the GPU, band by band."""

import cupy
import numpy as np
from numpy.typing import NDArray

from ...arrays import Array, on_gpu
from ...inputs.partition import Partition
from ...inputs.points import Points
from ...progress import Advance, part_of
from ..bands import Band, Layout
from ..extremes import Extremes
from ..protocol import Backend, PairSummary, Wanted
from ..row_tally import BandTally, RowTally
from .ladder import Ladder
from .launch import flags_of
from .sorted_points import piece_rows
from .tuning import TUNING

STREAMED_BANDS = 4  # times as tall, since each band uploads the points again


def walk_points(
    backend: Backend, points: Points, partition: Partition, wanted: Wanted, advance: Advance
) -> PairSummary:
    # Sums of squares are subtracted from each other later, and need all their digits.
    walk = _Walk(backend, points, partition, wanted, direct_float64=wanted.squares)
    for band, share in zip(walk.layout.bands, walk.layout.shares(wanted.between_clusters), strict=True):
        walk.take(band, part_of(advance, share))
    summary, doubtful = walk.summary(), walk.doubtful_clusters()
    del walk  # frees its copy of the points

    if doubtful.any():
        again = _Walk(
            backend, points, partition, Wanted(extremes=True), direct_float64=True, leading=doubtful
        )
        for band in again.layout.bands:
            if doubtful[again.layout.clusters[band.slots.start]]:
                again.take(band, part_of(advance, 0))
        summary.extremes.gaps[doubtful] = again.extremes.gaps[doubtful]
        summary.extremes.nearest[doubtful] = again.extremes.nearest[doubtful]
    return summary


def _plan(points: Points, partition: Partition, wanted: Wanted) -> tuple[int, int]:
    """The most rows and the most clusters in a band, so that each of its tables fits a block."""
    n, k, block_size = partition.n, partition.k, points.device.block_size
    rows = min(n, piece_rows(points), TUNING.band_rows * (1 if on_gpu(points.values) else STREAMED_BANDS))
    if wanted.own_sums and wanted.between_clusters:
        rows = min(rows, max(1, block_size // k))
    sums = (n if wanted.between_clusters else rows) if wanted.own_sums else 1
    return rows, max(1, block_size // max(sums, k if wanted.extremes else 1))


class _Walk:
    def __init__(
        self,
        backend: Backend,
        points: Points,
        partition: Partition,
        wanted: Wanted,
        direct_float64: bool,
        leading: NDArray[np.bool_] | bool = False,
    ):
        self.backend = backend
        self.partition = partition
        self.wanted = wanted
        self.layout = layout = Layout(partition, *_plan(points, partition, wanted), leading)
        self.ladder = Ladder(points, layout.order, direct_float64)
        self.extremes = Extremes(partition.k)
        self._tally = BandTally(backend, layout, wanted.runner_up)
        self._two_least_gaps = RowTally(backend, partition.k, ranked=True)
        self._clusters = (
            cupy.asarray(layout.slots, dtype=np.int32),
            cupy.asarray(layout.starts, dtype=np.int64),
        )
        self._gaps: Array = None
        self._diameters = cupy.zeros(partition.k)
        self._squares = cupy.zeros((partition.n, 2)) if wanted.squares else None

    def take(self, band: Band, advance: Advance) -> None:
        """Bands come in order."""
        wanted, k = self.wanted, self.partition.k
        start, stop = band.span.start, self.layout.end_of_strip(band, wanted.between_clusters)
        clusters = band.slots.stop - band.slots.start
        later = slice(band.slots.stop, int(self.layout.slots[stop - 1]) + 1)
        has_later = wanted.own_sums and later.stop > later.start
        to_band = cupy.zeros((clusters, stop - start)) if wanted.own_sums else None
        from_band = cupy.zeros((later.stop - later.start, band.rows)) if has_later else None
        if wanted.extremes and start == band.reach.start:
            self._gaps = cupy.full((clusters, k - band.slots.start), np.inf)

        place = start, band.span.stop, stop, band.slots.start, band.slots.stop, k
        tables = to_band, from_band, self._gaps, self._diameters, self._squares
        self.ladder.measure(band.span, stop, (*self._clusters, *place, flags_of(wanted), *tables), advance)

        if wanted.own_sums:
            self._tally.add_strip(band, to_band)
        if has_later:
            self._tally.offer(band.span, from_band, later)
        if wanted.extremes and band.closes:
            onward = slice(band.slots.start, k)
            self._note_gaps(self._gaps, band.slots, onward)
            self._note_gaps(self._gaps.T, onward, band.slots)

    def _note_gaps(self, table: Array, lines: slice, columns: slice) -> None:
        others = self.layout.clusters[columns]
        self.extremes.note_gaps(self.backend, table, self.layout.clusters[lines], others)
        if self.ladder.gap_doubt:
            self._two_least_gaps.offer(lines, table.T, cupy.ones(len(others)), cupy.asarray(others))

    def doubtful_clusters(self) -> NDArray[np.bool_]:
        """Those with two neighbours that rounding could have swapped. A gap of 0 is exact."""
        gaps = self._two_least_gaps.finish(self.ladder.gap_doubt, np.argsort(self.layout.clusters))
        least, second = gaps.least.get(), gaps.second.get()
        return (second < least * (1 + gaps.doubt)) & (least > 0)

    def summary(self) -> PairSummary:
        self.extremes.note_inside(self.layout.clusters, self._diameters.get())
        squares = np.zeros((2, self.partition.k))
        if self._squares is not None:
            squares[:] = [
                self.partition.sum_by_cluster(part) for part in self._squares.get()[self.layout.places].T
            ]
        return PairSummary(self._tally.finish(self.ladder.doubt), self.extremes, squares)
