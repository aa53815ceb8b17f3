"""A walk as a few flat arrays, so that one call can take any number of small tiles.

A *slot* is a member together with a cluster, and collects the sum of the distances between the two.
"""

from typing import NamedTuple

import numpy as np

from ..support import Integers


def ranges(starts: Integers, counts: Integers) -> Integers:
    """So many numbers from each start, one run after another."""
    return np.arange(counts.sum()) + np.repeat(starts - (np.cumsum(counts) - counts), counts)


class SlotTiles(NamedTuple):
    """Each has a run of slots as its rows, and one as its columns.

    One that feeds its columns too takes just the pairs whose column is the later slot.
    """

    rows: Integers
    n_rows: Integers
    columns: Integers
    n_columns: Integers
    feeds_columns: Integers

    def only(self, some: slice | Integers) -> "SlotTiles":
        return SlotTiles(*(each[some] for each in self))

    def cut(self, side: int) -> "SlotTiles":
        """Into even pieces of at most that side."""
        down, across = -(-self.n_rows // side), -(-self.n_columns // side)
        owners = np.repeat(np.arange(len(down)), down * across)
        i, j = np.divmod(ranges(np.zeros_like(down), down * across), across[owners])
        whole, down, across = self.only(owners), down[owners], across[owners]
        top, bottom = (whole.rows + whole.n_rows * each // down for each in (i, i + 1))
        left, right = (whole.columns + whole.n_columns * each // across for each in (j, j + 1))
        pieces = SlotTiles(top, bottom - top, left, right - left, whole.feeds_columns)
        return pieces.only(np.flatnonzero((right > top + 1) | (whole.feeds_columns == 0)))


class Slots(NamedTuple):
    members: Integers
    targets: Integers  # the clusters
    tiles: SlotTiles
