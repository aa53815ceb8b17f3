"""Walk the upper triangle on the GPU: one launch of a fused kernel for each band."""

import cupy
import numpy as np
from numpy.typing import NDArray

from ...arrays import Array
from ...inputs.matrices import DistanceMatrix
from ...inputs.partition import Partition
from ...progress import Advance
from ..bands import Band, Layout
from ..extremes import Extremes
from ..protocol import Backend, Data, PairSummary, Wanted
from ..row_tally import BandTally, RowTally
from .launch import TILE, blocks_for
from .matrices import MatrixStrips
from .points import PointStrips

TABLE_SIZE = 2**24  # float64 values in each table that a launch fills
LAUNCH_WORK = 2**38  # pairs times features in one float32 launch
# How much more a feature is taken to cost, so that launches stay short on consumer cards.
FLOAT64_COST = 8
MINKOWSKI_COST = 32

SUMS, EXTREMES, SQUARES = 1, 2, 4  # as in reduce.cu


def walk_pairs(
    backend: Backend, data: Data, partition: Partition, wanted: Wanted, advance: Advance
) -> PairSummary:
    # Sums of squares are subtracted from each other later, and need all their digits.
    narrow = not isinstance(data, DistanceMatrix) and data.narrow and not wanted.squares
    walk = _Walk(backend, data, partition, wanted, narrow)
    for band, share in zip(walk.layout.bands, walk.layout.shares(wanted.between_clusters), strict=True):
        walk.take(band)
        advance(share)
    summary, doubtful = walk.summary(), walk.doubtful_clusters()
    del walk  # frees its copy of the points

    if doubtful.any():
        again = _Walk(backend, data, partition, Wanted(extremes=True), narrow=False, leading=doubtful)
        for band in again.layout.bands:
            if doubtful[again.layout.clusters[band.slots.start]]:
                again.take(band)
        summary.extremes.gaps[doubtful] = again.extremes.gaps[doubtful]
        summary.extremes.nearest[doubtful] = again.extremes.nearest[doubtful]
    return summary


def _plan(data: Data, partition: Partition, wanted: Wanted, narrow: bool) -> tuple[int, int]:
    """The most rows and the most clusters in a band."""
    n, k = partition.n, partition.k
    feature_cost = MINKOWSKI_COST if data.metric.kernel == "minkowski" else 1
    pair_cost = (data.width * feature_cost + 32) * (1 if narrow else FLOAT64_COST)
    rows = LAUNCH_WORK // (n * pair_cost)
    if wanted.own_sums and wanted.between_clusters:
        rows = min(rows, TABLE_SIZE // k)
    rows = min(n, max(TILE, rows))
    sums = (n if wanted.between_clusters else rows) if wanted.own_sums else 1
    return rows, max(1, TABLE_SIZE // max(sums, k if wanted.extremes else 1))


class _Walk:
    def __init__(
        self,
        backend: Backend,
        data: Data,
        partition: Partition,
        wanted: Wanted,
        narrow: bool,
        leading: NDArray[np.bool_] | bool = False,
    ):
        self.backend = backend
        self.partition = partition
        self.wanted = wanted
        self.layout = layout = Layout(partition, *_plan(data, partition, wanted, narrow), leading)
        self.strips = (
            MatrixStrips(data, layout.order)
            if isinstance(data, DistanceMatrix)
            else PointStrips(data, layout.order, narrow)
        )
        self.extremes = Extremes(partition.k)
        self._tally = BandTally(backend, layout, wanted.runner_up)
        self._two_least_gaps = RowTally(backend, partition.k, ranked=True)
        self._slots = cupy.asarray(layout.slots, dtype=np.int32)
        self._gaps: Array = cupy.empty(1)
        self._diameters = cupy.zeros(partition.k)
        self._squares = cupy.zeros((partition.n, 2))

    def take(self, band: Band) -> None:
        """Bands come in order."""
        wanted, k = self.wanted, self.partition.k
        start, stop = band.span.start, self.layout.end_of_strip(band, wanted.between_clusters)
        clusters = band.slots.stop - band.slots.start
        later = slice(band.slots.stop, int(self.layout.slots[stop - 1]) + 1)
        has_later = wanted.own_sums and later.stop > later.start
        to_band = cupy.zeros((clusters, stop - start) if wanted.own_sums else 1)
        from_band = cupy.zeros((later.stop - later.start, band.rows) if has_later else 1)
        if wanted.extremes and start == band.reach.start:
            self._gaps = cupy.full((clusters, k - band.slots.start), np.inf)

        grid = blocks_for(stop - start, TILE), blocks_for(band.rows, TILE)
        place = start, band.span.stop, stop, band.slots.start, band.slots.stop, k
        flags = SUMS * wanted.own_sums + EXTREMES * wanted.extremes + SQUARES * wanted.squares
        tables = to_band, from_band, self._gaps, self._diameters, self._squares
        self.strips.launch(grid, self._slots, *place, flags, *tables)

        if wanted.own_sums:
            self._tally.add_strip(band, to_band)
        if has_later:
            self._tally.offer(band.span, from_band, later)
        if wanted.extremes and band.closes:
            onward = slice(band.slots.start, k)
            self._note_gaps(self._gaps, band.slots, onward)
            self._note_gaps(self._gaps.T, onward, band.slots)
        cupy.cuda.get_current_stream().synchronize()  # or Ctrl-C and the bar would run ahead of the GPU

    def _note_gaps(self, table: Array, lines: slice, columns: slice) -> None:
        others = self.layout.clusters[columns]
        self.extremes.note_gaps(self.backend, table, self.layout.clusters[lines], others)
        if self.strips.doubt:
            self._two_least_gaps.offer(lines, table.T, cupy.ones(len(others)), cupy.asarray(others))

    def doubtful_clusters(self) -> NDArray[np.bool_]:
        """Those with two neighbours that float32 cannot tell apart. A gap of 0 is exact."""
        gaps = self._two_least_gaps.finish(self.strips.doubt, np.argsort(self.layout.clusters))
        return (gaps.second < gaps.least * (1 + gaps.doubt)) & (gaps.least > 0)

    def summary(self) -> PairSummary:
        self.extremes.note_inside(self.layout.clusters, self._diameters.get())
        squares = [self.partition.sum_by_cluster(part) for part in self._squares.get()[self.layout.places].T]
        return PairSummary(self._tally.finish(self.strips.doubt), self.extremes, np.array(squares))
