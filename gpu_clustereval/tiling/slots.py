"""A walk as a few flat arrays, so that one call can take any number of small tiles.

A *slot* is a member together with a cluster, and collects the sum of the distances between the two.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..support import Array, Integers


def repeat(values: NDArray[Any], counts: Integers, xp: Any) -> Array:
    """As in NumPy. On a GPU, the host's work grows with the runs and not with their lengths."""
    if xp is np:
        return np.repeat(values, counts)
    runs = xp.searchsorted(xp.asarray(np.cumsum(counts)), xp.arange(int(counts.sum())), "right")
    return xp.asarray(values)[runs]


def ranges(starts: Integers, counts: Integers, xp: Any = np) -> Array:
    """So many numbers from each start, one run after another."""
    return xp.arange(int(counts.sum())) + repeat(starts - (np.cumsum(counts) - counts), counts, xp)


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
    members: Array
    targets: Array  # the clusters
    tiles: SlotTiles  # on the host
