"""Find the rows of a tile that could set a cluster's diameter or gap, and measure those directly."""

import numpy as np

from ...arrays import Floats, Integers
from ...inputs.partition import Partition
from ..extremes import TIE, Extremes
from ..protocol import Data
from .direct import direct_table


class TileExtremes:
    def __init__(self, data: Data, partition: Partition, doubt: float):
        self.data = data
        self.codes = partition.codes
        self.found = Extremes(partition.k)
        self.exact = not doubt
        self.margin = 1 + max(doubt, TIE)

    def search_inside(self, tile: Floats, rows: Integers, columns: Integers) -> None:
        """Every entry lies inside the cluster of its row, or is 0."""
        clusters = self.codes[rows]
        if float(tile.max()) * self.margin <= self.found.diameters[clusters].min():
            return
        farthest = tile.max(axis=1).astype(np.float64)
        if self.exact:
            self.found.note_inside(clusters, farthest)
            return
        bounds = self.found.diameters.copy()
        np.maximum.at(bounds, clusters, farthest)
        self._measure(rows[farthest * self.margin > bounds[clusters]], columns)

    def search_outside(self, tile: Floats, rows: Integers, columns: Integers, mirrored: bool) -> None:
        """Every entry lies between clusters, or is infinite. A `mirrored` tile serves its columns too."""
        least = float(tile.min())
        for view, ours, theirs in ((tile, rows, columns), (tile.T, columns, rows))[: 1 + mirrored]:
            clusters = self.codes[ours]
            if least > self.found.gaps[clusters].max() * self.margin:
                continue
            closest = view.min(axis=1).astype(np.float64)
            bounds = self.found.gaps.copy()
            np.minimum.at(bounds, clusters, closest)
            contenders = closest <= bounds[clusters] * self.margin
            self._measure(ours[contenders], theirs)

    def _measure(self, rows: Integers, columns: Integers) -> None:
        if not rows.size:
            return
        table = direct_table(self.data, rows, columns)
        clusters, others = self.codes[rows], self.codes[columns]
        inside = clusters[:, None] == others
        self.found.note_inside(clusters, np.where(inside, table, 0).max(axis=1))
        self.found.note_gaps(self.data.device, np.where(inside, np.inf, table), clusters, others)
