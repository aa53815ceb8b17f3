"""The distances from one labeling's clusters in some blocks to those in others, reduced to a table."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from ...inputs import NOISE
from ...support import Array, Floats, Integers, on_host
from ...tiling import Block, Reducer, Reduction, Tile


class ClusterTable(Reducer):
    """The sums and the least, for a schedule that takes each pair once."""

    layers: Sequence[Reduction] = Reduction.ADD, Reduction.LEAST

    def __init__(self, labeling: int, rows: Sequence[Block], columns: Sequence[Block]):
        self.labeling = labeling
        self.rows, self.columns = (
            np.setdiff1d(np.concatenate([block.labels[labeling] for block in side]), NOISE)
            for side in (rows, columns)
        )
        self.start()

    def start(self) -> None:
        self.pieces: list[tuple[int, Integers, Integers, Floats]] = []  # a copy for a task holds no table
        self._table: Floats | None = None

    def update(self, tile: Tile) -> None:
        device, runs = tile.data.device, tile.columns.runs(self.labeling)
        if tile.rows.weights is None:
            sums, least = device.reduce_by(tile.values, runs, self.layers)
        else:
            ours, theirs = (device.xp.asarray(side.weights) for side in (tile.rows, tile.columns))
            sums = device.reduce_by(tile.values * theirs, runs, [Reduction.ADD])[0] * ours[:, None]
            (least,) = device.reduce_by(tile.values, runs, [Reduction.LEAST])
        self.note(tile, [sums / (1 + tile.diagonal), least])

    def note(self, tile: Tile, by_row: Sequence[Array]) -> None:
        """For the first layers, the tile with a column for each cluster."""
        ours, theirs = tile.rows.runs(self.labeling), tile.columns.runs(self.labeling)
        for layer, lines in enumerate(by_row):
            (table,) = tile.data.device.reduce_by(lines.T, ours, [self.layers[layer]])
            self.pieces.append((layer, ours.clusters, theirs.clusters, on_host(table).T))

    def merge(self, other: Self) -> None:
        self.pieces += other.pieces
        if other._table is not None:
            self.pieces += [
                (layer, self.rows, self.columns, table) for layer, table in enumerate(other._table)
            ]
        self.finish()

    def finish(self) -> Floats:
        """[layer][cluster of the rows][cluster of the columns]"""
        if self._table is None:
            self._table = np.zeros((len(self.layers), len(self.rows), len(self.columns)))
            self._table[np.equal(self.layers, Reduction.LEAST)] = np.inf
        for layer, rows, columns, piece in self.pieces:
            place = layer, self.rows.searchsorted(rows)[:, None], self.columns.searchsorted(columns)
            self._table[place] = self.layers[layer].ufunc(self._table[place], piece)
        self.pieces = []
        return self._table
