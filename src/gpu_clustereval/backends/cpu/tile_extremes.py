"""Find the entries of a tile that could set a cluster's diameter or gap, and measure those directly."""

import numpy as np

from ...arrays import Floats, Integers
from ...inputs.partition import Partition
from ..extremes import TIE, Extremes
from ..protocol import Data
from .direct import direct_pairs, direct_table

MANY_TIES = 1 / 16  # of the entries; from there, a whole table is cheaper than single pairs


class TileExtremes:
    """`doubt` bounds the relative error of the tiles' entries, and is 0 for direct ones."""

    def __init__(self, data: Data, partition: Partition, doubt: float):
        self.data = data
        self.codes = partition.codes
        self.found = Extremes(partition.k)
        self.exact = not doubt
        self.margin = 1 + max(doubt, TIE)

    def search_inside(self, tile: Floats, rows: Integers, columns: Integers) -> None:
        """Every entry lies inside the cluster of its row, or is 0."""
        clusters = self.codes[rows]
        partners = tile.argmax(axis=1)
        farthest = tile[np.arange(len(rows)), partners].astype(np.float64)
        rivals = np.flatnonzero(farthest * self.margin > self.found.diameters[clusters])
        if rivals.size:
            self.found.note_inside(
                clusters[rivals], self._confirm(farthest[rivals], rows[rivals], columns[partners[rivals]])
            )

    def search_outside(self, tile: Floats, rows: Integers, columns: Integers, mirrored: bool) -> None:
        """Every entry lies between clusters, or is infinite. A `mirrored` tile serves its columns too."""
        closest = tile.min(axis=1).astype(np.float64)
        least = closest.min()
        for view, ours, theirs in ((tile, rows, columns), (tile.T, columns, rows))[: 1 + mirrored]:
            clusters = self.codes[ours]
            if least > self.found.gaps[clusters].max() * self.margin:
                continue
            if view is not tile:
                closest = tile.min(axis=0).astype(np.float64)
            bounds = self.found.gaps.copy()
            np.minimum.at(bounds, clusters, closest)
            limits = bounds[clusters] * self.margin
            rivals = np.flatnonzero(closest <= limits)
            if rivals.size:
                self._note_gaps(view[rivals], limits[rivals], ours[rivals], theirs)

    def _note_gaps(self, lines: Floats, limits: Floats, rows: Integers, columns: Integers) -> None:
        close = lines <= limits[:, None]
        clusters, others = self.codes[rows], self.codes[columns]
        if np.count_nonzero(close) < MANY_TIES * close.size:
            i, j = np.divmod(np.flatnonzero(close), len(columns))
            self.found.note_outside(clusters[i], others[j], self._confirm(lines[i, j], rows[i], columns[j]))
            return
        if not self.exact:
            lines = np.where(close, direct_table(self.data, rows, columns), np.inf)
        self.found.note_gaps(self.data.device, lines, clusters, others)

    def _confirm(self, entries: Floats, rows: Integers, partners: Integers) -> Floats:
        return entries if self.exact else direct_pairs(self.data, rows, partners)
