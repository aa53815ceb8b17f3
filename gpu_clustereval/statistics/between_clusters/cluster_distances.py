"""The mean and the least distance between each two clusters, from one walk that takes each pair once."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...backends.protocol import Backend
from ...inputs import Data, JointLabelings, Partition
from ...support import Advance, Floats, on_host, xp_of
from ...tiling import Block, PerRow, Reduction, Tile, all_pairs, cut_blocks
from .table import ClusterTable


class ClusterDistances(NamedTuple):
    """In the user's units."""

    means: Floats  # [cluster][cluster]; on the diagonal, that between two rows of one cluster, or NaN
    least: Floats  # likewise, with 0 on the diagonal
    spacings: Floats  # each cluster's mean distance from a row to the nearest that differs from it, or 0


def measure_clusters(
    backend: Backend, data: Data, partition: Partition, advance: Advance
) -> ClusterDistances:
    """The data's members are the partition's."""
    blocks = cut_blocks(JointLabelings([partition]), backend.tile_side)
    tables, nearest = ClusterTable(0, blocks, blocks), _NearestInside()
    backend.run(data, all_pairs(blocks), [tables, nearest], advance)
    (sums, least), (members, (steps,)) = tables.finish(), nearest.finish()
    pairs = np.outer(partition.masses, partition.masses).astype(np.float64)
    np.fill_diagonal(pairs, partition.sum_by_cluster(partition.others(slice(None))))
    means, least = (sums + sums.T) / pairs, np.minimum(least, least.T)
    spacings = (
        partition.sum_by_cluster(np.nan_to_num(steps, posinf=0)[np.argsort(members)]) / partition.masses
    )
    return ClusterDistances(*(np.ldexp(each, data.unit_exponent) for each in (means, least, spacings)))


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
