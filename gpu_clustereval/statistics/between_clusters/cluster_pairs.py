"""How far apart the closest two clusters are, by measures that take every distance between them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...support import Floats, Integers, on_host
from ...tiling import PartialSums, PendingSums, Reduction, Tile
from .table import ClusterTable

FARTHEST_LEAST = 2  # the layer


@dataclass
class ClusterPairs:
    outside: Floats  # each member's least distance to another cluster
    # The least over all pairs of clusters.
    mean: float = math.inf
    greatest: float = math.inf
    hausdorff: float = math.inf

    def note(self, there: "RowTable", back: "RowTable", sizes: Integers) -> None:
        """Take the tables between two groups of clusters, which may be the same one."""
        (sums, greatest, farthest_least), apart = there.finish(), there.rows[:, None] != there.columns
        means = sums / sizes[there.rows, None] / sizes[there.columns]
        self.mean = means.min(where=apart, initial=self.mean)
        self.greatest = greatest.min(where=apart, initial=self.greatest)
        both_ways = np.maximum(farthest_least, back.finish()[FARTHEST_LEAST].T)
        self.hausdorff = both_ways.min(where=apart, initial=self.hausdorff)
        for members, least in (*there.outside.values(), *back.outside.values()):
            self.outside[members] = np.minimum(self.outside[members], least)


class RowTable(ClusterTable):
    """For whole rows: the sum of the distances, the greatest, and the greatest of a row's least ones."""

    layers = Reduction.ADD, Reduction.GREATEST, Reduction.GREATEST

    def start(self) -> None:
        super().start()
        self.outside: dict[int, tuple[Integers, Floats]] = {}  # by block
        self._open = PendingSums(Reduction.LEAST)

    def update(self, tile: Tile) -> None:
        block, runs = tile.rows, tile.columns.runs(self.labeling)
        if not (len(runs.clusters) and len(block.runs(self.labeling).clusters)):
            return
        sums, least, greatest = tile.data.device.reduce_by(tile.values, runs, list(Reduction))
        self.note(tile, [sums, greatest])
        seen = np.diff(runs.starts, append=len(runs.order))
        self._note_least(self._open.add(PartialSums(block, runs.clusters, seen, on_host(least).T)))

    def _note_least(self, complete: Iterable[PartialSums]) -> None:
        for block, clusters, _, least in complete:
            runs = block.runs(self.labeling)
            farthest = np.maximum.reduceat(least[:, runs.order], runs.starts, axis=1)
            self.pieces.append((FARTHEST_LEAST, runs.clusters, clusters, farthest.T))
            others = clusters[:, None] != block.row_labels[self.labeling]
            self._note_outside(block.key, block.members, least.min(axis=0, where=others, initial=np.inf))

    def _note_outside(self, key: int, members: Integers, least: Floats) -> None:
        self.outside[key] = members, np.minimum(least, self.outside[key][1]) if key in self.outside else least

    def merge(self, other: Self) -> None:
        self._note_least(self._open.merge(other._open))
        for key, found in other.outside.items():
            self._note_outside(key, *found)
        super().merge(other)
