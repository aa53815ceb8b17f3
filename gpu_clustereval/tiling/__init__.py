"""Schedules, tiles and reducers: the one way to visit pairs of rows. Nothing here knows a device."""

from .blocks import Block, Reduction, Runs, cut_blocks, gather_blocks, most_open
from .driver import Reducer, Tile, TileMaker, drive
from .pending_sums import PartialSums, PendingSums
from .reducers import Extremes, PerRow, Squares
from .row_tally import RowMeans, RowTally
from .schedules import (
    FusedReductions,
    Schedule,
    all_pairs,
    inside_clusters,
    rows_against,
    rows_against_clusters,
)
from .slots import Slots, SlotTiles, ranges, repeat
from .sums import ClusterSums
