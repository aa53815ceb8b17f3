"""The mean and the least distance between each two clusters, from one walk that takes each pair once."""

import copy
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from ...backends.protocol import Backend
from ...inputs.data.protocol import Data
from ...inputs.labels.joint import JointLabelings
from ...inputs.labels.partition import Partition
from ...support.arrays import Floats, Integers, on_host, xp_of
from ...support.progress import Advance
from ...tiling.blocks import Block, Reduction, cut_blocks
from ...tiling.driver import Reducer, Tile
from ...tiling.reducers import PerRow
from ...tiling.schedules import all_pairs


class ClusterDistances(NamedTuple):
    """In the user's units."""

    means: Floats  # [cluster][cluster]; on the diagonal, that between two rows of one cluster, or NaN
    least: Floats  # likewise, with 0 on the diagonal
    spacings: Floats  # each cluster's mean distance from a row to the nearest that differs from it, or 0


def measure_clusters(
    backend: Backend, data: Data, partition: Partition, advance: Advance
) -> ClusterDistances:
    """The data's members are the partition's."""
    tables, nearest, sizes = _Tables(partition.k), _NearestInside(), partition.sizes
    blocks = cut_blocks(JointLabelings([partition]), backend.tile_side)
    backend.run(data, all_pairs(blocks), [tables, nearest], advance)
    (sums, least), (members, (steps,)) = tables.finish(), nearest.finish()
    means = sums / (np.outer(sizes, sizes) - np.diag(sizes))
    spacings = np.bincount(partition.codes[members], np.nan_to_num(steps, posinf=0), partition.k) / sizes
    return ClusterDistances(*(np.ldexp(each, data.unit_exponent) for each in (means, least, spacings)))


class _Tables(Reducer):
    def __init__(self, k: int):
        self._k = k
        self._pieces: list[tuple[Integers, Integers, Floats, Floats]] = []  # a copy for a task holds no table
        self._tables: Floats | None = None

    def blank(self) -> Self:
        part = copy.copy(self)
        part._pieces, part._tables = [], None
        return part

    def update(self, tile: Tile) -> None:
        reduce_by, ours, theirs = tile.data.device.reduce_by, tile.rows.runs(0), tile.columns.runs(0)
        ways = Reduction.ADD, Reduction.LEAST
        sums, least = (
            on_host(reduce_by(by_row.T, ours, [how])[0]).T
            for by_row, how in zip(reduce_by(tile.values, theirs, ways), ways, strict=True)
        )
        self._pieces.append((ours.clusters, theirs.clusters, sums / (1 + tile.diagonal), least))

    def merge(self, other: Self) -> None:
        self._pieces += other._pieces
        if other._tables is not None:
            self._pieces.append((np.arange(self._k), np.arange(self._k), other._tables[0], other._tables[1]))
        self._add_pieces()

    def _add_pieces(self) -> Floats:
        if self._tables is None:
            self._tables = np.stack([np.full((self._k, self._k), start) for start in (0.0, np.inf)])
        for rows, columns, sums, least in self._pieces:
            place = np.ix_(rows, columns)
            self._tables[0][place] += sums
            self._tables[1][place] = np.minimum(self._tables[1][place], least)
        self._pieces = []
        return self._tables

    def finish(self) -> tuple[Floats, Floats]:
        sums, least = self._add_pieces()
        return sums + sums.T, np.minimum(least, least.T)


class _NearestInside(PerRow):
    def find(self, tile: Tile) -> Iterator[tuple[Block, Floats]]:
        """Blocks that share a cluster are the same block, or pieces of that cluster alone."""
        if tile.rows.first_subcluster != tile.columns.first_subcluster:
            return
        values = xp_of(tile.values).where(tile.values > 0, tile.values, np.inf)
        sides = [(tile.rows, tile.columns, values), (tile.columns, tile.rows, values.T)]
        for block, other, table in sides[: 1 + tile.feeds_columns]:
            (least,) = tile.data.device.reduce_by(table, other.runs(0), [Reduction.LEAST])
            yield block, on_host(least)[None, np.arange(len(block)), block.runs(0).lines]
