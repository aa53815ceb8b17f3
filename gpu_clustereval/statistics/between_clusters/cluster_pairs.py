"""How far apart the closest two clusters are, by measures that take every distance between them."""

import copy
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...inputs.labels.joint import NOISE
from ...support.arrays import Floats, Integers, on_host
from ...tiling.blocks import Block, Reduction
from ...tiling.driver import Reducer, Tile
from ...tiling.pending_sums import PartialSums, PendingSums

SUMS, GREATEST, FARTHEST_LEAST = range(3)


@dataclass
class ClusterPairs:
    outside: Floats  # each member's least distance to another cluster
    # The least over all pairs of clusters.
    mean: float = math.inf
    greatest: float = math.inf
    hausdorff: float = math.inf

    def note(self, there: "ClusterTable", back: "ClusterTable", sizes: Integers) -> None:
        """Take the tables between two groups of clusters, which may be the same one."""
        (sums, greatest, farthest_least), apart = there.finish(), there.rows[:, None] != there.columns
        means = sums / sizes[there.rows, None] / sizes[there.columns]
        self.mean = means.min(where=apart, initial=self.mean)
        self.greatest = greatest.min(where=apart, initial=self.greatest)
        both_ways = np.maximum(farthest_least, back.finish()[FARTHEST_LEAST].T)
        self.hausdorff = both_ways.min(where=apart, initial=self.hausdorff)
        for members, least in (*there.outside.values(), *back.outside.values()):
            self.outside[members] = np.minimum(self.outside[members], least)


class ClusterTable(Reducer):
    """From one labeling's clusters in some blocks to those in others.

    It has three layers: the sum of the distances, the greatest, and the greatest of a row's least ones.
    """

    def __init__(self, labeling: int, rows: Sequence[Block], columns: Sequence[Block]):
        self._labeling = labeling
        self.rows, self.columns = (
            np.setdiff1d(np.concatenate([block.labels[labeling] for block in side]), NOISE)
            for side in (rows, columns)
        )
        self._start()

    def _start(self) -> None:
        self.outside: dict[int, tuple[Integers, Floats]] = {}  # by block
        self._open = PendingSums(Reduction.LEAST)
        self._pieces: list[tuple[int, Integers, Integers, Floats]] = []  # a copy for a task holds no table
        self._table: Floats | None = None

    def blank(self) -> Self:
        part = copy.copy(self)
        part._start()
        return part

    def update(self, tile: Tile) -> None:
        block, runs = tile.rows, tile.columns.runs(self._labeling)
        if not (len(runs.clusters) and len(block.runs(self._labeling).clusters)):
            return
        reduce_by = tile.data.device.reduce_by
        sums, least, greatest = reduce_by(tile.values, runs, list(Reduction))
        for layer, by_row, how in ((SUMS, sums, Reduction.ADD), (GREATEST, greatest, Reduction.GREATEST)):
            (table,) = reduce_by(by_row.T, block.runs(self._labeling), [how])
            self._pieces.append((layer, block.runs(self._labeling).clusters, runs.clusters, on_host(table).T))
        seen = np.diff(runs.starts, append=len(runs.order))
        self._note_least(self._open.add(PartialSums(block, runs.clusters, seen, on_host(least).T)))

    def _note_least(self, complete: Iterable[PartialSums]) -> None:
        for block, clusters, _, least in complete:
            runs = block.runs(self._labeling)
            farthest = np.maximum.reduceat(least[:, runs.order], runs.starts, axis=1)
            self._pieces.append((FARTHEST_LEAST, runs.clusters, clusters, farthest.T))
            others = clusters[:, None] != block.row_labels[self._labeling]
            self._note_outside(block.key, block.members, least.min(axis=0, where=others, initial=np.inf))

    def _note_outside(self, key: int, members: Integers, least: Floats) -> None:
        self.outside[key] = members, np.minimum(least, self.outside[key][1]) if key in self.outside else least

    def merge(self, other: Self) -> None:
        self._note_least(self._open.merge(other._open))
        for key, found in other.outside.items():
            self._note_outside(key, *found)
        self._pieces += other._pieces
        if other._table is not None:
            self._pieces += [
                (layer, self.rows, self.columns, table) for layer, table in enumerate(other._table)
            ]
        self.finish()

    def finish(self) -> Floats:
        """[layer][cluster of the rows][cluster of the columns]"""
        if self._table is None:
            self._table = np.zeros((3, len(self.rows), len(self.columns)))
        for layer, rows, columns, piece in self._pieces:
            place = layer, self.rows.searchsorted(rows)[:, None], self.columns.searchsorted(columns)
            self._table[place] = (np.add if layer == SUMS else np.maximum)(self._table[place], piece)
        self._pieces = []
        return self._table
