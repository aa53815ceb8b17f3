"""Two ways for the compiled loops to read a distance matrix along its stored rows, without gathering tiles.

In *stored order*, each entry is read once. Columns come in no order of cluster, so the sums from every row to
every subcluster are held until the end. In *consecutive blocks*, a block's distances to later rows lie along
its own rows, and those to earlier rows in one run of each. That reads each entry twice, but holds no sums.
"""

from collections.abc import Iterator
from typing import Any, Self, cast

import numpy as np

from ...inputs import Data, DistanceMatrix, JointLabelings, Partition
from ...inputs.data.matrices import condensed_bases
from ...support import HOST_STEP, Integers, is_mapped, spans
from ...tiling import (
    Block,
    ClusterSums,
    FusedReductions,
    RowMeans,
    TileMaker,
    gather_blocks,
    rows_against,
)
from ..protocol import WalkSetup
from .adding import merge_subclusters

SUMS_BUDGET = 2**24  # float64 values
MIN_TABLED = 32  # rows in a cluster, on average
BLOCK_ROWS = 512
BLOCK_SUMS = 2**21  # float64 values in one block's sums
STRETCH_BYTES = 2**28  # of a mapped file, which are finished before the next are begun


def reads_most_rows(data: Data, partition: Partition) -> bool:
    """Of a distance matrix that the loops can read. A small sample of the rows is better gathered."""
    if not data.metric.precomputed or 2 * partition.n < partition.n_rows:
        return False
    values = data.values
    return bool(values.flags.forc and values.flags.aligned and values.dtype.isnative)


def quickest_layout(data: Data, joint: JointLabelings, wanted: FusedReductions) -> str:
    """Consecutive blocks suit many small clusters, but a file is better read from front to back."""
    partition = joint.partition
    fits = partition.n * partition.k <= SUMS_BUDGET
    many = partition.k > partition.n / MIN_TABLED and not is_mapped(data.values)
    if wanted.between_clusters and not joint.several and (many or not fits):
        return "consecutive blocks"
    return "stored order" if fits else "tiles"


def _in_order(joint: JointLabelings) -> Block:
    partition = joint.partition
    return Block(joint, np.arange(partition.n), slice(0, partition.k), partition.sizes, partition.codes)


def plan_consecutive_blocks(joint: JointLabelings, wanted: FusedReductions) -> WalkSetup:
    """For one labeling."""
    from .compiled.matrix_tiles import ConsecutiveTile

    partition, in_order = joint.partition, _in_order(joint)
    step = min(BLOCK_ROWS, BLOCK_SUMS // partition.k)
    blocks = [Block.of_members(joint, in_order.members[span]) for span in spans(partition.n, step)]

    def tiles(data: Data) -> TileMaker:
        return lambda rows: lambda columns: ConsecutiveTile(in_order, data, rows, columns, False, wanted)

    by_cluster = Block(joint, partition.order, slice(0, partition.k), partition.sizes)
    return rows_against(blocks, [by_cluster], wanted=wanted, tiles=tiles), ClusterSums(joint, wanted)


def plan_stored_order(data: Data, joint: JointLabelings, wanted: FusedReductions) -> WalkSetup:
    from .compiled.matrix_tiles import StoredOrderTile

    everyone = _in_order(joint)
    stretches = _stretches(cast(DistanceMatrix, data), data.rows_of(everyone.members))
    rows = [
        block
        for near in np.split(everyone.members, np.flatnonzero(np.diff(stretches)) + 1)
        for block in gather_blocks(joint, near, BLOCK_ROWS)
    ]

    def tiles(data: Data) -> TileMaker:
        return lambda rows: lambda columns: StoredOrderTile(data, rows, columns, False, wanted)

    schedule = rows_against(rows, [everyone], wanted=wanted, stored_order=True, tiles=tiles)
    return schedule, _SumsTable(joint, wanted, everyone)


def _stretches(matrix: DistanceMatrix, rows: Integers) -> Integers:
    """A cluster's rows lie all over a file, and a task that took them all would read it out of order."""
    if not is_mapped(matrix.values):
        return np.zeros_like(rows)
    starts = condensed_bases(rows, matrix.n_rows) + rows + 1 if matrix.condensed else rows * matrix.n_rows
    return starts * matrix.values.itemsize // STRETCH_BYTES


class _SumsTable(ClusterSums):
    def __init__(self, joint: JointLabelings, wanted: FusedReductions, everyone: Block):
        super().__init__(joint, wanted)
        self._joint, self._everyone = joint, everyone
        self._table = np.zeros((joint.partition.k, joint.partition.n if wanted.own_sums else 0))

    def start(self) -> None:
        super().start()
        self._found: list[tuple[Block, Any]] = []

    def update(self, tile: Any) -> None:
        self._found.append((tile.rows, tile.found))

    def merge(self, other: Self) -> None:
        from .compiled.passes import add_at

        for rows, found in other._found:
            add_at(self._table, rows.members.astype(np.intp, copy=False), np.ascontiguousarray(found.by_row))
            self._table[np.unique(self._everyone.subclusters[rows.members])] += found.by_column

    def finish(self) -> Iterator[RowMeans]:
        everyone = self._everyone
        for span in spans(len(everyone), HOST_STEP // max(len(self._table), len(everyone.clusters))):
            block = Block.of_members(self._joint, everyone.members[span])
            self.add(block, everyone, merge_subclusters(everyone, self._table[:, span]))
        return super().finish()
