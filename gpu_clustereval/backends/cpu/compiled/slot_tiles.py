"""Sum the tiles between slots, many in each call."""

from itertools import pairwise

import numpy as np

from ....inputs import Data, Partition
from ....support import Advance, Floats, Integers
from ....tiling import Extremes, FusedReductions, Slots, SlotTiles, ranges
from ...machines import COMPILED
from ..threads import Workers
from .passes import add_at
from .points import PointSource
from .reductions import Findings, Side
from .strips import ROWS
from .tiles import FLOAT32_ERROR, Kind, run_loop

TASK_SECONDS = 0.02
MIN_TASKS = 16  # for the threads
TASK_VALUES = 2**20  # of points


def sum_slots(
    workers: Workers,
    kind: Kind,
    data: Data,
    partition: Partition,
    slots: Slots,
    wanted: FusedReductions,
    extremes: Extremes,
    advance: Advance,
) -> tuple[Floats, float]:
    def side(places: Integers, subclusters: Integers) -> Side:
        members = slots.members[places]
        weights = np.ones(len(members)) if partition.weights is None else partition.weights[members]
        labels = partition.codes[members][None] if wanted.extremes else np.empty((0, 0))
        return Side(members, subclusters, weights, labels.astype(np.int32))

    def run(tiles: SlotTiles) -> tuple[Integers, Integers, Findings]:
        of_rows, of_columns = ranges(tiles.rows, tiles.n_rows), ranges(tiles.columns, tiles.n_columns)
        lower, right = np.cumsum(tiles.n_rows), np.cumsum(tiles.n_columns)
        parts = np.column_stack([lower - tiles.n_rows, lower, right - tiles.n_columns, right])
        feeds, columns_from, left = (
            np.repeat(each, tiles.n_rows) for each in (tiles.feeds_columns, tiles.columns, parts[:, 2])
        )
        firsts = left + feeds * np.maximum(of_rows + 1 - columns_from, 0)
        # Rows that feed no columns get a subcluster that has no line.
        rows, columns = side(of_rows, 1 - feeds), side(of_columns, np.zeros_like(of_columns))
        found = Findings(
            np.zeros((int(wanted.own_sums), len(of_rows) + ROWS)),
            np.zeros((int(wanted.own_sums), len(of_columns))),
            np.zeros((0, 0)),
            np.zeros(partition.k if wanted.extremes else 0),
            np.full(int(wanted.extremes), np.inf),
        )
        source = PointSource.of(data, data.take(rows.members), data.take(columns.members), kind[1])
        run_loop(kind, source, rows, columns, firsts, parts, found)
        return of_rows, of_columns, found

    tiles, sums = slots.tiles, np.zeros(len(slots.members))
    seconds = tiles.n_rows * tiles.n_columns * COMPILED.pair("product", data.width, False)
    loads = seconds / np.clip(seconds.sum() / MIN_TASKS, TASK_SECONDS / MIN_TASKS, TASK_SECONDS)
    numbers = np.cumsum(
        np.maximum(loads, (tiles.n_rows + tiles.n_columns) * data.width / TASK_VALUES)
    ).astype(np.intp)
    tasks = [slice(*ends) for ends in pairwise([*np.flatnonzero(np.diff(numbers, prepend=-1)), len(numbers)])]
    for task, (of_rows, of_columns, found) in zip(
        tasks, workers.map(run, map(tiles.only, tasks)), strict=True
    ):
        if wanted.own_sums:
            add_at(sums[None], of_rows, found.by_row)
            add_at(sums[None], of_columns, found.by_column)
        if wanted.extremes:
            clusters = np.flatnonzero(found.diameters)
            extremes.note_diameters(clusters, found.diameters[clusters])
            extremes.note_gaps(np.arange(1), found.gaps)
        advance(seconds[task].sum() / seconds.sum())
    return sums, FLOAT32_ERROR[1] if kind[1] == "float32" else 0
