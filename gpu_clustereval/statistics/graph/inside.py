"""Distances from chosen rows to the rest of their own cluster."""

import math
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from ...backends.protocol import Backend
from ...inputs import Data, JointLabelings, Partition
from ...support import Advance, Array, Floats, Integers, xp_of
from ...tiling import PerRow, Tile, cut_blocks, gather_blocks, rows_against_clusters

FAR = 2.0**1000  # beyond any distance, and unlike infinity it can be rounded


class Inside:
    def __init__(self, backend: Backend, data: Data, partition: Partition, direct: bool = True):
        self.backend, self._direct = backend, direct
        self.data = data
        self.partition = partition
        self._joint = JointLabelings([partition])
        side = min(math.isqrt(backend.block_size), backend.tile_side)
        self._rows = max(1, side // 4)
        blocks = cut_blocks(self._joint, side * 4, most_mixed=self._rows)
        self._clusters = [list(each) for _, each in groupby(blocks, lambda block: block.first_subcluster)]

    def reduce(self, reducer: PerRow, chosen: NDArray[np.bool_], advance: Advance) -> tuple[Integers, Floats]:
        parts = []
        for columns in self._clusters:
            members = np.concatenate([block.members for block in columns])
            parts.append((gather_blocks(self._joint, members[chosen[members]], self._rows), columns))
        self.backend.run(self.data, rows_against_clusters(parts, direct=self._direct), [reducer], advance)
        return reducer.finish()


def inside_values(tile: Tile) -> Array:
    """Distances to other clusters are FAR."""
    if not tile.columns.mixed:
        return tile.values
    xp = xp_of(tile.values)
    same = xp.asarray(tile.rows.row_labels[0])[:, None] == xp.asarray(tile.columns.row_labels[0])
    return xp.where(same, tile.values, FAR)
