"""Sums over the rows or the columns of a tile, by the subclusters or the clusters of a block."""

from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array

from ...support import Floats, Integers, numbered, spans
from ...tiling import Block

# Adding equal float32 values one by one errs by up to 2e-8 a term, so runs are kept this short.
RUN = 64
# reduceat pays for every subcluster, so those this short on average go through products, a few at a time.
SHORT = 20
DENSE_SUBCLUSTERS = 8
DENSE_GAIN = 6  # additions that a dense product makes in the time of a sparse one's
SUBCLUSTER_COST = 32  # of summing by subcluster first, in lines of a dense product


def membership(groups: Integers, count: int, dtype: Any, weights: Floats | None = None) -> Any:
    """The sparse matrix that sums rows by group."""
    size = len(groups)
    entries = np.ones(size, dtype) if weights is None else weights.astype(dtype, copy=False)
    return csc_array((entries, groups, np.arange(size + 1)), shape=(count, size))


class Adder:
    """Its sums have a line for each of the block's clusters. Weights take the place of ones."""

    def __init__(self, block: Block):
        self._block = block
        self._size = len(block)
        self._starts = np.cumsum(block.sizes) - block.sizes
        self._longest = block.sizes.max()
        self._factors: dict[Any, Floats] = {}
        self._row_adders: dict[Any, list[Any]] = {}
        self._column_adders: list[tuple[slice, slice, NDArray[np.bool_]]] = []
        self._merger: Any = None  # from subclusters to clusters
        self._row_merger: Any = None  # from rows to clusters, where that is quicker than by subclusters
        if len(block.labels) > 1:
            self._plan_merging()

    def _plan_merging(self) -> None:
        runs, rows, count = self._block.merging, self._size, len(self._starts)
        entries = np.ones(len(runs.lines), bool), (runs.lines, runs.order)
        self._merger = csr_array(entries, shape=(len(runs.clusters), count))
        cost = min(len(runs.clusters), DENSE_GAIN * len(runs.lines) / count)  # for each subcluster
        if cost == len(runs.clusters):
            self._merger = self._merger.toarray()
        if 2 * count > rows and cost * (rows - count) < SUBCLUSTER_COST * rows:
            self._row_merger = self._merger[:, self._block.subclusters]

    def _factors_in(self, dtype: Any) -> Floats:
        if dtype not in self._factors:
            weights = self._block.weights
            self._factors[dtype] = np.ones(self._size, dtype) if weights is None else weights.astype(dtype)
        return self._factors[dtype]

    def sum_rows(self, tile: Floats) -> Floats:
        """For a tile whose rows are this block."""
        if self._row_merger is None:
            return self.merge(self._rows_by_subcluster(tile))
        return _apply(self._row_merger, tile, self._block.weights)

    def sum_columns(self, tile: Floats) -> Floats:
        """For a tile whose columns are this block."""
        if self._row_merger is None:
            return self.merge(self.columns_by_subcluster(tile))
        return _apply(self._row_merger, tile.T, self._block.weights)

    def merge(self, sums: Floats) -> Floats:
        """For sums with a line for each subcluster."""
        return sums if self._merger is None else _apply(self._merger, sums)

    def columns_by_subcluster(self, tile: Floats) -> Floats:
        count = len(self._starts)
        factors = self._factors_in(tile.dtype)
        weighted = self._block.weights is not None
        if count == 1:
            return (tile @ factors)[None]
        bounds = [*self._starts.tolist(), self._size]
        if self._size > SHORT * count and weighted:
            return np.array([tile[:, start:stop] @ factors[start:stop] for start, stop in pairwise(bounds)])
        if self._longest > RUN or self._size > SHORT * count:
            return np.add.reduceat(tile * factors if weighted else tile, self._starts, axis=1).T
        if not self._column_adders:
            groups = self._block.subclusters
            parts = [
                (some, slice(bounds[some.start], bounds[some.stop]))
                for some in spans(count, DENSE_SUBCLUSTERS)
            ]
            self._column_adders = [
                (some, span, numbered(some)[:, None] == groups[span]) for some, span in parts
            ]
        sums = np.empty((count, len(tile)), tile.dtype)
        for some, columns, ones in self._column_adders:
            np.matmul(ones * factors[columns], tile[:, columns].T, out=sums[some])
        return sums

    def _rows_by_subcluster(self, tile: Floats) -> Floats:
        if len(self._starts) == 1:
            return self._sum_all_rows(tile)[None]
        if tile.dtype not in self._row_adders:
            self._row_adders[tile.dtype] = self._make_row_adders(tile.dtype)
        for adder in self._row_adders[tile.dtype]:
            tile = adder @ tile
        return tile

    def _sum_all_rows(self, tile: Floats) -> Floats:
        factors = self._factors_in(tile.dtype)
        if tile.dtype == np.float64:
            return factors @ tile
        whole = self._size - self._size % RUN
        runs = factors[:whole].reshape(-1, 1, RUN) @ tile[:whole].reshape(-1, RUN, tile.shape[1])
        return runs[:, 0].sum(axis=0, dtype=np.float64) + factors[whole:] @ tile[whole:]

    def _make_row_adders(self, dtype: Any) -> list[Any]:
        count, groups = len(self._starts), self._block.subclusters
        if dtype == np.float64 or self._longest <= RUN:
            return [membership(groups, count, dtype, self._block.weights)]
        begins = (np.arange(self._size) - self._starts[groups]) % RUN == 0
        runs = membership(np.cumsum(begins) - 1, int(begins.sum()), dtype, self._block.weights)
        return [runs, membership(groups[begins], count, dtype)]


def _apply(merger: Any, lines: Floats, weights: Floats | None = None) -> Floats:
    """In float64, since these sums are long. Mergers are kept as booleans, to save memory."""
    order: Literal["K", "C"] = "K" if isinstance(merger, np.ndarray) else "C"  # SciPy would copy it again
    factors = merger.astype(np.float64)
    if weights is not None and isinstance(factors, np.ndarray):
        factors *= weights
    elif weights is not None:
        factors.data = weights[factors.indices]
    return factors @ lines.astype(np.float64, order, copy=False)
