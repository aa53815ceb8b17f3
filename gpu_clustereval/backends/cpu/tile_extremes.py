"""Find the entries of a tile that could set a cluster's diameter or gap, and measure those directly."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...inputs.cells import NOISE, Cells
from ...inputs.metrics import TIE
from ...support.arrays import Floats, Integers, spans
from ..extremes import Extremes
from ..protocol import Data
from .band_clusters import BandClusters
from .direct import direct_pairs, direct_table

MANY_TIES = 1 / 16  # of the entries; from there, a whole table is cheaper than single pairs
MASKED_STEP = 2**16  # entries at a time, which stay in the cache


@dataclass(frozen=True)
class _Rivals:
    """Rows that could set an extreme of their cluster in some labeling. A row may come more than once."""

    labelings: Integers
    rows: Integers
    clusters: Integers
    # Whether some columns do not count for it: noise, and those on the wrong side of the cluster's border.
    masked: NDArray[np.bool_]

    def __getitem__(self, some: slice | Integers) -> "_Rivals":
        return _Rivals(self.labelings[some], self.rows[some], self.clusters[some], self.masked[some])

    def counting(self, column_clusters: Integers, inside: bool) -> NDArray[np.bool_]:
        others = column_clusters[self.labelings] if len(column_clusters) > 1 else column_clusters
        same = others == self.clusters[:, None]
        return same if inside else ~same & (others != NOISE)


class TileExtremes:
    """`error_bound` bounds the relative error of the tiles' entries, and is 0 for direct ones."""

    def __init__(self, data: Data, cells: Cells, error_bound: float):
        self.data = data
        self.found = Extremes(len(cells.sizes))
        self.exact = not error_bound
        self.margin = 1 + max(error_bound, TIE)

    def search(self, tile: Floats, ours: BandClusters, theirs: BandClusters) -> None:
        """May overwrite the tile."""
        held = self._held_by(theirs)
        shared = ours.clusters[held[ours.clusters]]
        if shared.size:
            farthest = tile.max(axis=1).astype(np.float64)
            if farthest.max() * self.margin > self.found.diameters[shared].min():
                self._widen(tile, farthest, ours, theirs, held)
        if theirs is ours:
            np.fill_diagonal(tile, np.inf)
        least = self._search_outside(tile, ours, theirs, held, least=0)
        if theirs is not ours:
            self._search_outside(tile.T, theirs, ours, self._held_by(ours), least)

    def _held_by(self, side: BandClusters) -> NDArray[np.bool_]:
        held = np.zeros(len(self.found.gaps) + 1, bool)  # the last is for noise
        held[side.clusters] = True
        return held

    def _widen(
        self,
        tile: Floats,
        farthest: Floats,
        ours: BandClusters,
        theirs: BandClusters,
        held: NDArray[np.bool_],
    ) -> None:
        beyond = held[ours.row_clusters] & (farthest * self.margin > self.found.diameters[ours.row_clusters])
        labelings, rows = np.nonzero(beyond)
        masked = (theirs.has_noise | (theirs.counts > 1))[labelings]
        rivals = _Rivals(labelings, rows, ours.row_clusters[labelings, rows], masked)
        reached = _extremes_of(tile, farthest, rivals, theirs, inside=True)
        bounds = self.found.diameters.copy()
        np.maximum.at(bounds, rivals.clusters, reached)
        left = np.flatnonzero(reached * self.margin > bounds[rivals.clusters])
        for span in spans(len(left), len(tile)):
            some = rivals[left[span]]
            lines = tile[some.rows]
            if some.masked.any():
                lines[~some.counting(theirs.row_clusters, inside=True)] = -1
            partners = theirs.members[lines.argmax(axis=1)]
            self.found.note_inside(
                some.clusters, self._confirm(reached[left[span]], ours.members[some.rows], partners)
            )

    def _search_outside(
        self, tile: Floats, ours: BandClusters, theirs: BandClusters, held: NDArray[np.bool_], least: float
    ) -> float:
        """No entry is below `least`. Returns the least entry instead, if it came to know that."""
        facing_others = ours.clusters[theirs.counts[ours.owners] > held[ours.clusters]]
        limits = self.found.gaps[facing_others] * self.margin
        highest = limits.max(initial=-1)
        if least > highest:
            return least
        closest = tile.min(axis=1).astype(np.float64)
        least = closest.min()
        if least <= highest:
            of_clusters = np.full(len(held), -1.0)
            of_clusters[facing_others] = limits
            self._narrow(tile, closest, of_clusters, ours, theirs, held)
        return least

    def _narrow(
        self,
        tile: Floats,
        closest: Floats,
        limits: Floats,
        ours: BandClusters,
        theirs: BandClusters,
        held: NDArray[np.bool_],
    ) -> None:
        labelings, rows = np.divmod(np.flatnonzero(closest <= limits.take(ours.row_clusters)), len(tile))
        clusters = ours.row_clusters[labelings, rows]
        rivals = _Rivals(labelings, rows, clusters, held[clusters] | theirs.has_noise[labelings])
        reached = _extremes_of(tile, closest, rivals, theirs, inside=False)
        bounds = self.found.gaps.copy()
        np.minimum.at(bounds, rivals.clusters, reached)
        bounds *= self.margin
        left = np.flatnonzero(reached <= bounds[rivals.clusters])
        for span in spans(len(left), len(tile)):
            some = rivals[left[span]]
            self._note_gaps(tile[some.rows], bounds[some.clusters], some, ours, theirs)

    def _note_gaps(
        self, lines: Floats, limits: Floats, rivals: _Rivals, ours: BandClusters, theirs: BandClusters
    ) -> None:
        close = lines <= limits[:, None]
        if rivals.masked.any():
            close &= rivals.counting(theirs.row_clusters, inside=False)
        rows, columns = ours.members[rivals.rows], theirs.members
        if np.count_nonzero(close) < MANY_TIES * close.size:
            i, j = np.divmod(np.flatnonzero(close), len(columns))
            others = theirs.row_clusters[rivals.labelings[i], j]
            self.found.note_outside(
                rivals.clusters[i], others, self._confirm(lines[i, j], rows[i], columns[j])
            )
            return
        lines = np.where(close, lines if self.exact else direct_table(self.data, rows, columns), np.inf)
        self.found.note_gaps(self.data.device, lines, rivals.clusters, theirs.row_clusters[rivals.labelings])

    def _confirm(self, entries: Floats, rows: Integers, partners: Integers) -> Floats:
        return entries if self.exact else direct_pairs(self.data, rows, partners)


def _extremes_of(
    tile: Floats, of_rows: Floats, rivals: _Rivals, theirs: BandClusters, inside: bool
) -> Floats:
    """Each rival's extreme among the columns that count for it, given each row's among all."""
    reached, masked = of_rows[rivals.rows], np.flatnonzero(rivals.masked)
    if not masked.size:
        return reached
    extreme, nothing = (np.maximum, 0) if inside else (np.minimum, np.inf)
    table, lines, column_clusters = tile, rivals.rows[masked], theirs.row_clusters
    rows, places = np.unique(lines, return_inverse=True)
    if len(lines) > 2 * len(rows):  # the labelings can then share a reduction by cell
        table = extreme.reduceat(tile[rows], theirs.segments.starts, axis=1)
        lines, column_clusters = places, theirs.cell_clusters
    for span in spans(len(masked), MASKED_STEP // table.shape[1]):
        block, counting = table[lines[span]], rivals[masked[span]].counting(column_clusters, inside)
        if len(column_clusters) == 1:  # a mask of long runs, which a reduction can skip
            reached[masked[span]] = extreme.reduce(block, axis=1, where=counting, initial=nothing)
        else:
            reached[masked[span]] = extreme.reduce(np.where(counting, block, nothing), axis=1)
    return reached
