"""Read a distance matrix along its stored rows, which is several times faster than gathering tiles.

A tile is some rows of one subcluster against all columns to their right. Columns come in no order of
cluster, so the sums from every row to every subcluster are held until the end.
"""

from collections.abc import Iterator
from typing import Any, Self, cast

import numpy as np

from ...inputs import NOISE, Data, JointLabelings, Partition
from ...inputs.data.matrices import DistanceMatrix, condensed_bases
from ...support import HOST_STEP, Floats, Integers, is_mapped, spans
from ...tiling import (
    Block,
    ClusterSums,
    Extremes,
    FusedReductions,
    RowMeans,
    Schedule,
    Tile,
    TileMaker,
    rows_against,
)
from ..protocol import WalkSetup
from .adders import Adder, membership
from .stored_reader import StoredReader

SUMS_BUDGET = 2**24  # float64 values
MAX_TABLED = 32  # clusters of one labeling
MIN_TABLED = 128  # rows in a cluster, on average
TASK_ROWS = 64
PIECE_SIZE = 2**19  # entries that are read at once
STRETCH_BYTES = 2**28  # of a mapped file, which are finished before the next are begun
DENSE_SUBCLUSTERS = 32  # up to here a dense product sums a row by subcluster faster than a sparse one


def reads_most_rows(data: Data, partition: Partition) -> bool:
    """Of a distance matrix. A small sample of them is better gathered."""
    return data.metric.precomputed and 2 * partition.n >= len(partition.row_labels)


def quickest_layout(data: Data, joint: JointLabelings, wanted: FusedReductions) -> str:
    """Consecutive blocks suit many or small clusters, but a file is better read from front to back."""
    partition = joint.partition
    if not reads_most_rows(data, partition):
        return "tiles"
    fits = len(partition.row_labels) * partition.k <= SUMS_BUDGET
    many = partition.k > min(MAX_TABLED, partition.n / MIN_TABLED) and not is_mapped(data.values)
    if wanted.between_clusters and not joint.several and (many or not fits):
        return "consecutive blocks"
    return "stored order" if fits else "tiles"


def plan_stored_order(data: Data, joint: JointLabelings, wanted: FusedReductions) -> WalkSetup:
    partition, rows = joint.partition, []
    for subcluster in range(partition.k):
        members = partition.members_of(subcluster)
        stretches = _stretches(cast(DistanceMatrix, data), data.rows_of(members))
        for near in np.split(members, np.flatnonzero(np.diff(stretches)) + 1):
            pieces = (near[span] for span in spans(len(near), TASK_ROWS))
            rows += [Block(joint, piece, np.array([subcluster]), np.array([len(piece)])) for piece in pieces]
    rows.sort(key=lambda block: int(block.members[0]))
    everyone = Block(joint, np.arange(partition.n), slice(0, partition.k), partition.sizes, partition.codes)
    schedule = rows_against(rows, [everyone], wanted=wanted, stored_order=True, tiles=stored_tiles)
    return schedule, _SumsTable(joint, wanted, everyone)


def _stretches(matrix: DistanceMatrix, rows: Integers) -> Integers:
    """A cluster's rows lie all over a file, and a task that took them all would read it out of order."""
    if not is_mapped(matrix.values):
        return np.zeros_like(rows)
    starts = condensed_bases(rows, matrix.n_rows) + rows + 1 if matrix.condensed else rows * matrix.n_rows
    return starts * matrix.values.itemsize // STRETCH_BYTES


def stored_tiles(data: Data, schedule: Schedule) -> TileMaker:
    reader = _Reader(cast(DistanceMatrix, data), schedule.columns[0])
    return lambda rows: lambda columns: _StoredTile(reader, rows, columns, schedule.wanted)


class _Reader(StoredReader):
    def __init__(self, matrix: DistanceMatrix, everyone: Block):
        super().__init__(matrix, everyone)
        self._k = len(everyone.sizes)
        self._membership = None
        if self._k <= DENSE_SUBCLUSTERS:
            self._membership = np.eye(self._k)[self.codes] * self.weights[:, None]

    def sum_by_subcluster(self, piece: Floats, columns: slice) -> Floats:
        if self._membership is not None:
            return (self._membership[columns].T @ piece.T).T  # BLAS is quicker this way round
        return (membership(self.codes[columns], self._k, piece.dtype, self.weights[columns]) @ piece.T).T


class _StoredTile(Tile):
    """It is read a piece at a time, and only its reductions are kept."""

    def __init__(self, reader: _Reader, rows: Block, columns: Block, wanted: FusedReductions):
        super().__init__(reader.matrix, rows, columns, mirrored=True)
        n_rows, ours = reader.matrix.n_rows, reader.matrix.rows_of(rows.members)
        self.by_subcluster = np.zeros((len(ours), len(columns.sizes)))
        sums, squares, farthest = np.zeros((3, n_rows))
        closest, weights = np.full(n_rows, np.inf), reader.weights[ours]
        for span in spans(n_rows, PIECE_SIZE // len(ours), start=int(ours[0]) + 1):
            piece, lower = reader.read(ours[: np.searchsorted(ours, span.stop - 1)], span)
            if wanted.own_sums:
                sums[span] = weights[: len(piece)] @ piece
                self.by_subcluster[: len(piece)] += reader.sum_by_subcluster(piece, span)
            if wanted.squares and rows.weights is None:
                squares[span] = np.einsum("ij,ij->j", piece, piece)
            elif wanted.squares:
                squares[span] = (
                    np.einsum("ij,ij,i->j", piece, piece, weights[: len(piece)]) * reader.weights[span]
                )
            if wanted.extremes:
                farthest[span] = piece.max(axis=0)
                np.copyto(piece[:, : lower.shape[1]], np.inf, where=lower)
                closest[span] = piece.min(axis=0)
        self.of_columns, self._squares, self._farthest, self._closest = (
            each[reader.members] for each in (sums, squares, farthest, closest)
        )

    def squares(self) -> tuple[Floats, Block, Block]:
        squares = np.bincount(self.columns.subclusters, self._squares)
        return np.tile(squares, (len(self.rows.clusters), 1)), self.rows, self.columns

    def search_extremes(self, found: Extremes) -> None:
        ours, theirs = self.rows.labels, self.columns.labels
        least, greatest = np.full(theirs.shape[1], np.inf), np.zeros(theirs.shape[1])
        np.minimum.at(least, self.columns.subclusters, self._closest)
        np.maximum.at(greatest, self.columns.subclusters, self._farthest)
        kept = np.flatnonzero(ours[:, 0] != NOISE)
        inside = (ours == theirs)[kept]
        found.note_diameters(ours[kept, 0], np.where(inside, greatest, 0).max(axis=1))
        found.note_gaps(kept, np.where(inside | (theirs[kept] == NOISE), np.inf, least).min(axis=1))


class _SumsTable(ClusterSums):
    def __init__(self, joint: JointLabelings, wanted: FusedReductions, everyone: Block):
        super().__init__(joint, wanted)
        self._joint = joint
        self._everyone = everyone
        self._table = np.zeros((joint.partition.k, joint.partition.n * wanted.own_sums))

    def start(self) -> None:
        super().start()
        self._tiles: list[_StoredTile] = []

    def update(self, tile: Any) -> None:
        self._tiles.append(tile)

    def merge(self, other: Self) -> None:
        for tile in other._tiles:
            self._table[:, tile.rows.members] += tile.by_subcluster.T
            self._table[tile.rows.first_subcluster] += tile.of_columns

    def finish(self) -> Iterator[RowMeans]:
        everyone, adder = self._everyone, Adder(self._everyone)
        for span in spans(len(everyone), HOST_STEP // max(len(self._table), len(everyone.clusters))):
            block = Block.of_members(self._joint, everyone.members[span])
            self.add(block, everyone, adder.merge(self._table[:, span]))
        return super().finish()
