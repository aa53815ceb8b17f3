"""Read a distance matrix of many clusters a block of consecutive rows at a time.

A block's distances to later rows lie along its own rows. Those to earlier rows lie in one short run of each
of them. So every entry is read twice, but a block's sums are complete at once, and none are held.
"""

from typing import cast

import numpy as np

from ...inputs import Data, DistanceMatrix, JointLabelings
from ...support import Floats, Integers, numbered, spans
from ...tiling import Block, ClusterSums, Extremes, FusedReductions, Schedule, Tile, TileMaker
from ..protocol import WalkSetup
from .adders import membership
from .stored_reader import StoredReader

BLOCK_ROWS = 512
BLOCK_SUMS = 2**21  # float64 values
PIECE_SIZE = 2**17  # entries of earlier rows that are read at once
# The least rows of a block that are read at once. They are transposed, and should stay in the cache.
ROWS_ALONG = 16


def plan_consecutive_blocks(data: Data, joint: JointLabelings, wanted: FusedReductions) -> WalkSetup:
    """For one labeling."""
    partition = joint.partition
    rows = numbered(slice(0, partition.n))
    cuts = np.flatnonzero(np.diff(data.rows_of(rows) // max(1, min(BLOCK_ROWS, BLOCK_SUMS // partition.k))))
    blocks = [Block.of_members(joint, members) for members in np.split(rows, cuts + 1)]
    everyone, meets = Block.of_members(joint, rows), [range(1)] * len(blocks)
    return Schedule(blocks, [everyone], meets, wanted=wanted, tiles=consecutive_tiles), ClusterSums(
        joint, wanted
    )


def consecutive_tiles(data: Data, schedule: Schedule) -> TileMaker:
    everyone = schedule.columns[0]
    reader = StoredReader(cast(DistanceMatrix, data), everyone)
    by_cluster = data.rows_of(np.argsort(everyone.subclusters, kind="stable"))
    return lambda block: lambda _: _ConsecutiveTile(reader, by_cluster, block, everyone, schedule.wanted)


class _ConsecutiveTile(Tile):
    """Only its reductions are kept. Extremes and squares are of the pairs with earlier rows."""

    def __init__(
        self,
        reader: StoredReader,
        by_cluster: Integers,
        block: Block,
        everyone: Block,
        wanted: FusedReductions,
    ):
        super().__init__(reader.matrix, block, everyone, mirrored=False)
        self._reader, self._wanted = reader, wanted
        ours, k = reader.matrix.rows_of(block.members), len(everyone.sizes)
        self._sums = np.zeros((k * wanted.own_sums, len(ours)))
        self._squares = np.zeros((k * wanted.squares, len(ours)))
        self._farthest, self._closest = np.zeros(len(ours)), np.inf
        if wanted.own_sums:
            self._read_later(ours)
        later = int(ours[0] == 0)  # no row comes before the first
        if len(ours) > later:
            # Those inside the block go apart, since only they need a mask.
            for earlier in (by_cluster < ours[0], (by_cluster >= ours[0]) & (by_cluster < ours[-1])):
                rows = by_cluster[earlier]
                for span in spans(len(rows), PIECE_SIZE // len(ours)):
                    self._read_earlier(rows[span], ours[later:], slice(later, None))

    def _read_later(self, ours: Integers) -> None:
        reader = self._reader
        columns = slice(int(ours[0]) + 1, reader.matrix.n_rows)
        adder = membership(reader.codes[columns], len(self._sums), np.float64, reader.weights[columns])
        at_once = max(ROWS_ALONG, PIECE_SIZE // columns.stop)
        for span in spans(int(np.searchsorted(ours, columns.stop - 1)), at_once):
            self._sums[:, span] = adder @ reader.read(ours[span], columns)[0].T

    def _read_earlier(self, rows: Integers, ours: Integers, places: slice) -> None:
        """The rows are sorted by cluster."""
        piece = self._reader.read(rows, slice(int(ours[0]), int(ours[-1]) + 1))[0]
        if piece.shape[1] > len(ours):
            piece = piece.take(ours - ours[0], axis=1)
        codes = self._reader.codes[rows]
        clusters = slice(codes[0], codes[-1] + 1)
        adder = membership(
            codes - codes[0], clusters.stop - clusters.start, np.float64, self._reader.weights[rows]
        )
        if self._wanted.own_sums:
            self._sums[clusters, places] += adder @ piece
        if self._wanted.squares:
            self._squares[clusters, places] += adder @ np.square(piece)
        if self._wanted.extremes:
            own = self._reader.codes[ours]
            some = np.flatnonzero((own >= clusters.start) & (own < clusters.stop))
            lines, inside = piece.take(some, axis=1), codes[:, None] == own[some]
            farthest = self._farthest[places]
            farthest[some] = np.maximum(farthest[some], (lines * inside).max(axis=0))
            piece[:, some] = np.where(inside, np.inf, lines)
            if rows.max() >= ours[0]:
                piece[rows[:, None] >= ours] = np.inf
            self._closest = min(self._closest, piece.min())

    def sums_of_rows(self) -> Floats:
        return self._sums

    def squares(self) -> tuple[Floats, Block, Block]:
        adder = membership(self.rows.subclusters, len(self.rows.sizes), np.float64, self.rows.weights)
        return adder @ self._squares.T, self.rows, self.columns

    def search_extremes(self, found: Extremes) -> None:
        found.note_diameters(self.rows.row_labels[0], self._farthest)
        found.note_gaps(np.zeros(1, np.intp), np.array([self._closest]))
