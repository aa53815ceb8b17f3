"""Walk the upper triangle on the GPU: one launch of a fused kernel for each band."""

import math

import cupy
import numpy as np

from ...arrays import Floats, Integers, numbered, spans
from ...inputs.matrices import DistanceMatrix
from ...inputs.partition import Partition
from ...progress import Advance
from ..bands import Layout
from ..extremes import TIE, Extremes
from ..protocol import Backend, Data, PairSummary, Wanted
from ..row_tally import BandTally
from .launch import TILE, blocks_for
from .matrices import MatrixStrips
from .points import PointStrips

TABLE_SIZE = 2**24  # float64 sums that a launch may hold, in each of its two tables
LAUNCH_WORK = 2**38  # pairs times features in one launch

SUMS, EXTREMES, SQUARES = 1, 2, 4  # as in reduce.cu


def walk_strips(
    backend: Backend, data: Data, partition: Partition, wanted: Wanted, advance: Advance
) -> PairSummary:
    n, k = partition.n, partition.k
    max_rows = max(TILE, min(LAUNCH_WORK // (n * (data.width + 32)), TABLE_SIZE // k))
    layout = Layout(partition, max_rows, max(1, TABLE_SIZE // n))
    strips: MatrixStrips | PointStrips
    if isinstance(data, DistanceMatrix):
        strips = MatrixStrips(data, layout.order)
    else:
        # Sums of squares are subtracted from each other later, and need all their digits.
        strips = PointStrips(data, layout.order, data.narrow and not wanted.squares)

    tally = BandTally(backend, layout, wanted.runner_up)
    slots = cupy.asarray(layout.slots, dtype=np.int32)
    per_row = cupy.zeros((4, n))
    per_row[0] = np.inf
    flags = SUMS * wanted.own_sums + EXTREMES * wanted.extremes + SQUARES * wanted.squares
    for band, share in zip(layout.bands, layout.shares(wanted.between_clusters), strict=True):
        start, stop = band.span.start, layout.end_of_strip(band, wanted.between_clusters)
        later = slice(band.slots.stop, int(layout.slots[stop - 1]) + 1)
        to_band = cupy.zeros((band.slots.stop - band.slots.start, stop - start) if wanted.own_sums else 1)
        has_later = wanted.own_sums and later.stop > later.start
        from_band = cupy.zeros((later.stop - later.start, band.rows) if has_later else 1)
        grid = blocks_for(stop - start, TILE), blocks_for(band.rows, TILE)
        place = start, band.span.stop, stop, band.slots.start, band.slots.stop
        strips.launch(grid, slots, *place, flags, to_band, from_band, per_row, n)
        if wanted.own_sums:
            tally.add_strip(band, to_band)
        if has_later:
            tally.offer(band.span, from_band, later)
        cupy.cuda.get_current_stream().synchronize()  # or Ctrl-C and the bar would run ahead of the GPU
        advance(share)

    closest, farthest, *squares = backend.to_host(per_row)[:, layout.places]
    extremes = Extremes(partition)
    if wanted.extremes:
        _measure_extremes(
            backend, data, partition, _contenders(partition, closest, farthest, strips.doubt), extremes
        )
    return PairSummary(
        tally.finish(strips.doubt), extremes, np.array([partition.sum_by_cluster(part) for part in squares])
    )


def _contenders(partition: Partition, closest: Floats, farthest: Floats, doubt: float) -> Integers:
    """The members that could set their cluster's gap or diameter."""
    margin = 1 + max(doubt, TIE)
    gaps = np.minimum.reduceat(closest[partition.order], partition.starts)[partition.codes]
    diameters = np.maximum.reduceat(farthest[partition.order], partition.starts)[partition.codes]
    return np.flatnonzero((closest <= gaps * margin) | (farthest * margin > diameters))


def _measure_extremes(
    backend: Backend, data: Data, partition: Partition, members: Integers, extremes: Extremes
) -> None:
    for span in spans(len(members), math.isqrt(backend.block_size)):
        rows = members[span]
        for others in spans(partition.n, backend.block_size // max(len(rows), data.width)):
            columns = numbered(others)
            extremes.note_table(backend, backend.distances(data, rows, columns), rows, columns)
