"""Find the entries of a tile that could set a diameter or a least gap, and measure those directly."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...inputs import NOISE
from ...support import Floats, Integers, spans
from ...tiling import Extremes, Tile

MANY_TIES = 1 / 16  # of the entries; from there, a whole table is cheaper than single pairs
MASKED_STEP = 2**16  # entries at a time, which stay in the cache


@dataclass(frozen=True)
class _Rivals:
    """Rows that could set an extreme in some labeling. A row may come more than once."""

    labelings: Integers
    rows: Integers
    clusters: Integers
    # Whether some columns do not count for it: noise, and those on the wrong side of the cluster's border.
    masked: NDArray[np.bool_]

    def __getitem__(self, some: slice | Integers) -> "_Rivals":
        return _Rivals(self.labelings[some], self.rows[some], self.clusters[some], self.masked[some])

    def counting(self, column_labels: Integers, inside: bool) -> NDArray[np.bool_]:
        others = column_labels[self.labelings] if len(column_labels) > 1 else column_labels
        same = others == self.clusters[:, None]
        return same if inside else ~same & (others != NOISE)


class ExtremesSearch:
    def __init__(self, tile: Tile, found: Extremes, power: int):
        """The tile holds this power of the distances."""
        self._tile = tile
        self._found = found
        self._power = power
        self._margin = 1 + tile.error_bound

    def run(self) -> None:
        tile = self._tile
        if shared := list(tile.rows.cluster_set & tile.columns.cluster_set):
            farthest = tile.values.max(axis=1).astype(np.float64)
            diameters = self._found.diameters**self._power
            if farthest.max() * self._margin > diameters[shared].min():
                self._widen(farthest, diameters, shared)
        (low, high), (other_low, other_high) = tile.rows.label_range, tile.columns.label_range
        apart = (np.minimum(high, other_high) != NOISE) & ((low < other_high) | (other_low < high))
        limits = np.where(apart & (self._found.gaps > 0), self._found.gaps**self._power * self._margin, -1)
        if limits.max() < 0:
            return
        if tile.diagonal:
            np.fill_diagonal(tile.values, np.inf)
        closest = tile.values.min(axis=1).astype(np.float64)
        if closest.min() <= limits.max():
            self._narrow(closest, limits, shared)

    def _widen(self, farthest: Floats, diameters: Floats, shared: list[int]) -> None:
        tile, labels = self._tile, self._tile.rows.row_labels
        to_beat = np.full(len(diameters) + 1, np.inf)  # the last is for noise
        to_beat[shared] = diameters[shared]
        labelings, rows = np.nonzero(farthest * self._margin > to_beat[labels])
        masked = (tile.columns.labels != tile.columns.labels[:, :1]).any(axis=1)[labelings]
        rivals = _Rivals(labelings, rows, labels[labelings, rows], masked)
        reached = self._extremes_of(farthest, rivals, inside=True)
        if not tile.error_bound:
            return self._found.note_diameters(rivals.clusters, reached)
        np.maximum.at(to_beat, rivals.clusters, reached)
        left = np.flatnonzero(reached * self._margin > to_beat[rivals.clusters])
        for span in spans(len(left), len(farthest)):
            some = rivals[left[span]]
            lines = tile.values[some.rows]
            if some.masked.any():
                lines[~some.counting(tile.columns.row_labels, inside=True)] = -1
            pairs = tile.rows.members[some.rows], tile.columns.members[lines.argmax(axis=1)]
            self._found.note_diameters(some.clusters, tile.data.paired_distances(*pairs))
        return None

    def _narrow(self, closest: Floats, limits: Floats, shared: list[int]) -> None:
        tile, labels = self._tile, self._tile.rows.row_labels
        labelings, rows = np.nonzero((closest <= limits[:, None]) & (labels != NOISE))
        clusters = labels[labelings, rows]
        masked = np.isin(clusters, shared) | (tile.columns.labels == NOISE).any(axis=1)[labelings]
        rivals = _Rivals(labelings, rows, clusters, masked)
        reached = self._extremes_of(closest, rivals, inside=False)
        if not tile.error_bound:
            return self._found.note_gaps(labelings, reached)
        np.minimum.at(limits, labelings, reached * self._margin)
        left = np.flatnonzero((reached <= limits[labelings]) & (reached < np.inf))
        for span in spans(len(left), len(closest)):
            some = rivals[left[span]]
            close = tile.values[some.rows] <= limits[some.labelings, None]
            if some.masked.any():
                close &= some.counting(tile.columns.row_labels, inside=False)
            members, partners = tile.rows.members[some.rows], tile.columns.members
            if np.count_nonzero(close) < MANY_TIES * close.size:
                i, j = np.divmod(np.flatnonzero(close), len(partners))
                self._found.note_gaps(some.labelings[i], tile.data.paired_distances(members[i], partners[j]))
            else:
                table = np.where(close, tile.data.distances(members, partners), np.inf)
                self._found.note_gaps(some.labelings, table.min(axis=1))
        return None

    def _extremes_of(self, of_rows: Floats, rivals: _Rivals, inside: bool) -> Floats:
        """Each rival's extreme among the columns that count for it, given each row's among all."""
        reached, masked = of_rows[rivals.rows], np.flatnonzero(rivals.masked)
        if not masked.size:
            return reached
        extreme, nothing = (np.maximum, 0) if inside else (np.minimum, np.inf)
        columns = self._tile.columns
        table, lines, labels = self._tile.values, rivals.rows[masked], columns.row_labels
        rows, places = np.unique(lines, return_inverse=True)
        if len(lines) > 2 * len(rows):  # the labelings can then share a reduction by subcluster
            table = extreme.reduceat(table[rows], np.cumsum(columns.sizes) - columns.sizes, axis=1)
            lines, labels = places, columns.labels
        for span in spans(len(masked), MASKED_STEP // table.shape[1]):
            block, counting = table[lines[span]], rivals[masked[span]].counting(labels, inside)
            if len(labels) == 1:  # a mask of long runs, which a reduction can skip
                reached[masked[span]] = extreme.reduce(block, axis=1, where=counting, initial=nothing)
            else:
                reached[masked[span]] = extreme.reduce(np.where(counting, block, nothing), axis=1)
        return reached
