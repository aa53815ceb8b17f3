"""How far apart the closest two clusters are, by measures that take every distance between them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...backends.bands import Band
from ...backends.runs import Reduction, Runs
from ...inputs.cells import NOISE
from ...support.arrays import Array, Floats, Integers
from .tiles import Tiles

# How a row's distances to a cluster are reduced, and then those results over the row's own cluster.
OVER_COLUMNS = (Reduction.ADD, Reduction.GREATEST, Reduction.LEAST)
OVER_ROWS = (Reduction.ADD, Reduction.GREATEST, Reduction.GREATEST)


@dataclass
class ClusterPairs:
    outside: Floats  # each member's least distance to another cluster
    # The least over all pairs of clusters.
    mean: float = math.inf
    greatest: float = math.inf
    hausdorff: float = math.inf


class PairReader:
    """Keeps one labeling's findings while `Table`s for parts of the square come and go."""

    def __init__(self, tiles: Tiles, labeling: int):
        layout, cells = tiles.layout, tiles.layout.cells
        self.tiles = tiles
        self._places = layout.places[cells.members_of(labeling)]
        self.codes = layout.slots  # of each position; alone, clusters are numbered in the walk's order
        if cells.shared:
            clusters = layout.clusters[labeling][layout.slots]
            self.codes = np.where(clusters == NOISE, NOISE, clusters - cells.firsts[labeling])
        self.sizes = np.bincount(self.codes[self.codes != NOISE])
        self.runs = {band.span.start: Runs(self.codes[band.span]) for band in layout.bands}
        self.found = ClusterPairs(np.full(layout.n, np.inf))

    def note(self, there: "Table", back: "Table") -> None:
        """Take the finished tables between two groups of clusters, which may be the same one."""
        sums, greatest, farthest_least = there.values
        apart = ~np.eye(len(sums), dtype=bool) if there is back else np.ones(sums.shape, bool)
        means = sums / self.sizes[there.rows, None] / self.sizes[there.columns]
        found = self.found
        found.mean = means.min(where=apart, initial=found.mean)
        found.greatest = greatest.min(where=apart, initial=found.greatest)
        found.hausdorff = np.maximum(farthest_least, back.values[2].T).min(
            where=apart, initial=found.hausdorff
        )

    def finish(self) -> ClusterPairs:
        self.found.outside = self.found.outside[self._places]
        return self.found


class Table:
    """From some clusters (`rows`) to some others (`columns`), with a layer for each of OVER_ROWS."""

    def __init__(self, reader: PairReader, rows: slice, columns: slice):
        self.reader = reader
        self.rows = rows
        self.columns = columns
        self.values = np.zeros((len(OVER_ROWS), rows.stop - rows.start, columns.stop - columns.start))

    def __call__(self, band: Band) -> "_Reading":
        return _Reading(self, band)


class _Reading:
    def __init__(self, table: Table, band: Band):
        self._table = table
        self._band = band
        self._backend = table.reader.tiles.backend
        shape = band.rows, table.values.shape[2]
        self._by_row = [
            self._backend.xp.full(shape, np.inf if how == Reduction.LEAST else 0.0) for how in OVER_COLUMNS
        ]

    def take(self, tile: Array, other: Band) -> None:
        xp, runs = self._backend.xp, self._table.reader.runs[other.span.start]
        if not len(runs.clusters):
            return
        columns = slice(None), _index(xp, runs.clusters - self._table.columns.start)
        sums, greatest, least = self._by_row
        new_sums, new_greatest, new_least = self._backend.reduce_by(tile, runs, OVER_COLUMNS)
        sums[columns] += new_sums
        greatest[columns] = xp.maximum(greatest[columns], new_greatest)
        least[columns] = xp.minimum(least[columns], new_least)

    def finish(self) -> Callable[[], None]:
        backend, table, span = self._backend, self._table, self._band.span
        xp, reader, runs = backend.xp, table.reader, table.reader.runs[span.start]
        if not len(runs.clusters):
            return lambda: None
        sums, *extremes = (
            backend.to_host(backend.reduce_by(by_row.T, runs, [how])[0]).T
            for by_row, how in zip(self._by_row, OVER_ROWS, strict=True)
        )
        own = xp.asarray(reader.codes[span])[:, None] == xp.arange(table.columns.start, table.columns.stop)
        outside = backend.to_host(xp.where(own, np.inf, self._by_row[2]).min(axis=1))
        reader.found.outside[span] = np.minimum(reader.found.outside[span], outside)

        def add_to_table() -> None:
            lines = _index(np, runs.clusters - table.rows.start)
            table.values[0, lines] += sums
            table.values[1:, lines] = np.maximum(table.values[1:, lines], extremes)

        return add_to_table


def _index(xp: Any, places: Integers) -> Array:
    """A slice where the ascending places allow it, which is several times quicker."""
    first, stop = int(places[0]), int(places[-1]) + 1
    return slice(first, stop) if stop - first == len(places) else xp.asarray(places)
