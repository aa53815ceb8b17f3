"""Sums over the rows or the columns of a tile, by cell."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from ...support.arrays import Floats, Integers, numbered, spans

# Adding equal float32 values one by one errs by up to 2e-8 a term, so runs are kept this short.
RUN = 64
# reduceat pays for every cell, so those this short on average go through products, a few at a time.
SHORT = 20
DENSE_CELLS = 8


def membership(groups: Integers, count: int, dtype: Any) -> Any:
    """The sparse matrix that sums rows by group."""
    size = len(groups)
    return csc_array((np.ones(size, dtype), groups, np.arange(size + 1)), shape=(count, size))


class Segments:
    """The cells of one band, which are contiguous. Sums have a line for each cell."""

    def __init__(self, slots: Integers):
        self.size = len(slots)
        self.groups = slots - slots[0]
        self.starts = np.flatnonzero(np.diff(slots, prepend=-1))
        self._longest = np.bincount(self.groups).max()
        self._adders: dict[Any, list[Any]] = {}

    def sum_columns(self, tile: Floats) -> Floats:
        """For a tile whose columns are this band."""
        if len(self.starts) == 1:
            return (tile @ np.ones(self.size, tile.dtype))[None]
        if self._longest > RUN or self.size > SHORT * len(self.starts):
            return np.add.reduceat(tile, self.starts, axis=1).T
        sums = np.empty((len(self.starts), len(tile)), tile.dtype)
        for cells, columns, ones in self._dense_adders:
            np.matmul(ones.astype(tile.dtype), tile[:, columns].T, out=sums[cells])
        return sums

    @cached_property
    def _dense_adders(self) -> list[tuple[slice, slice, NDArray[np.bool_]]]:
        bounds = [*self.starts.tolist(), self.size]
        adders = []
        for cells in spans(len(self.starts), DENSE_CELLS):
            columns = slice(bounds[cells.start], bounds[cells.stop])
            adders.append((cells, columns, numbered(cells)[:, None] == self.groups[columns]))
        return adders

    def sum_rows(self, tile: Floats) -> Floats:
        """For a tile whose rows are this band."""
        if len(self.starts) == 1:
            return self._sum_all_rows(tile)[None]
        if tile.dtype not in self._adders:
            self._adders[tile.dtype] = self._make_adders(tile.dtype)
        for adder in self._adders[tile.dtype]:
            tile = adder @ tile
        return tile

    def _sum_all_rows(self, tile: Floats) -> Floats:
        if tile.dtype == np.float64:
            return np.ones(self.size) @ tile
        whole = self.size - self.size % RUN
        ones = np.ones(RUN, tile.dtype)
        runs = ones @ tile[:whole].reshape(-1, RUN, tile.shape[1])
        return runs.sum(axis=0, dtype=np.float64) + ones[: self.size - whole] @ tile[whole:]

    def _make_adders(self, dtype: Any) -> list[Any]:
        count = len(self.starts)
        if dtype == np.float64 or self._longest <= RUN:
            return [membership(self.groups, count, dtype)]
        begins = (np.arange(self.size) - self.starts[self.groups]) % RUN == 0
        runs = membership(np.cumsum(begins) - 1, int(begins.sum()), dtype)
        return [runs, membership(self.groups[begins], count, dtype)]
