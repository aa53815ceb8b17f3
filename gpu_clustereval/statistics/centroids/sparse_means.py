"""The means of groups of sparse rows, stored only where a group has entries, and exact distances to them."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ...backends.protocol import Backend
from ...support import Floats, Integers
from ...support.cancellation import measure_again
from ...support.csr import Csr, dense_product, for_entries, reduce_rows, squared_lengths
from .exact import add_exactly, exact_products, exact_sums, layers_of, round_to_two

DENSE_TABLE = 2**22  # values; up to here, a table of groups by columns is held whole
TRUSTED_PRODUCT = 1e-2  # a squared distance beside the squared lengths, whose sums can be very long
TRUSTED_ABSENT = 1e-3  # the weight of a group's rows that lack a column, beside that of all its rows


class SparseMeans:
    """Of the rows of `block + block_low`, which may have weights. `sizes` are the groups' sums of those.

    A key names a group's column. Vectors have a place for each key with entries, and a last one, of 0,
    for all other keys.
    """

    def __init__(
        self, block: Csr, groups: Integers, sizes: NDArray[Any], block_low: Csr = None, weights: Any = None
    ):
        self._block, self._block_low, self._shape = block, block_low, (len(sizes), int(block.shape[1]))
        self._weights = None if weights is None else for_entries(block, weights)
        self._lookup: Integers | None = None
        keys = self._keys_of(block, groups)
        if math.prod(self._shape) <= DENSE_TABLE:
            self._keys = np.flatnonzero(np.bincount(keys))
            self._lookup = np.full(math.prod(self._shape), len(self._keys))
            self._lookup[self._keys] = np.arange(len(self._keys))
            self._places = self._lookup[keys]
        else:
            self._keys, self._places = np.unique(keys, return_inverse=True)
        del keys
        starts = np.searchsorted(self._keys, np.arange(len(sizes) + 1) * self._shape[1])
        self._layout = [part.astype(block.indices.dtype) for part in (self._keys % self._shape[1], starts)]
        self._sizes = np.append(np.repeat(sizes, np.diff(starts)), 1)
        self._groups, self._row_weights = groups, weights
        self._absent = self._sizes - np.bincount(self._places, self._weights, len(self._sizes))
        if sizes.dtype.kind == "f" and (self._absent < TRUSTED_ABSENT * self._sizes).any():
            self._absent = self._weigh_absent_exactly()

        self._high, self._low = self._sum(block.data) / self._sizes, np.zeros(len(self._sizes))
        # A second round brings equal rows to their last bit.
        for _ in range(1 if block_low is None and weights is None else 2):
            if block_low is None:
                self._low[:] = 0  # weights have rounded it, while the differences from `_high` are exact
            error = self._low + self._sum_residuals(power=1) / self._sizes
            self._high, self._low = add_exactly(self._high, error)
        self.high, self.low = self._as_rows(self._high), self._as_rows(self._low)
        self._factors: dict[tuple[int, int], tuple[Any, Floats]] = {}

    def on(self, backend: Backend) -> "SparseMeans":
        return self

    def squared_lengths(self, backend: Backend, block: Csr) -> Floats:
        return squared_lengths(block)

    def paired(self, backend: Backend, groups: Integers, block: Csr, block_low: Csr = None) -> Floats:
        """At a cost in the row's entries only."""
        places = self._find(self._keys_of(block, groups))
        squares = reduce_rows(block, np.square(self._residuals(places, block, block_low)))
        for layer, totals in self._square_layers:  # the mean's entries that the row lacks
            squares += totals[groups] - reduce_rows(block, layer[places])
        return squares

    def table(self, backend: Backend, groups: slice, block: Csr, block_low: Csr = None) -> Floats:
        if (key := (groups.start, groups.stop)) not in self._factors:
            centres = self._shifted(self.high[groups], self.low[groups])
            factor = centres.T.tocsr() if self._lookup is None else centres.T.toarray("C")
            self._factors[key] = factor, squared_lengths(centres)
        (factor, centre_lengths), rows = self._factors[key], self._shifted(block, block_low)
        lengths = centre_lengths[:, None] + squared_lengths(rows)
        squares: Floats = lengths - 2 * dense_product(rows, factor).T

        def directly(i: Integers, j: Integers) -> Floats:
            return self.paired(
                backend, i + groups.start, block[j], None if block_low is None else block_low[j]
            )

        measure_again(backend, squares, squares < TRUSTED_PRODUCT * lengths, directly, np.diff(block.indptr))
        return squares

    def scatter_by_column(self) -> Csr:
        """Each group's sums of squares about its mean."""
        return self._as_rows(self._sum_residuals(power=2))

    def make_exact(self, groups: Integers) -> None:
        """For plain rows, without a low part."""
        marked = np.isin(self._keys // self._shape[1], groups)
        chosen, entries = np.flatnonzero(marked), marked[self._places]
        places, n = np.searchsorted(chosen, self._places[entries]), self._block.shape[0]
        sizes, weights = self._sizes[chosen], None
        if self._weights is not None:
            sizes = exact_sums(self._groups, self._row_weights, self._shape[0], n)[
                self._keys[chosen] // self._shape[1]
            ]
            weights = self._weights[entries]
        parts = exact_products(self._block.data[entries], weights)
        totals = sum(exact_sums(places, part, len(chosen), n) for part in parts)
        self._high[chosen], self._low[chosen] = round_to_two(totals / sizes)
        self.high, self.low, self._factors = self._as_rows(self._high), self._as_rows(self._low), {}
        vars(self).pop("_square_layers", None)

    def _weigh_absent_exactly(self) -> Floats:
        """Each layer of the weights sums without rounding, so its differences do not cancel."""
        absent, owners = np.zeros(len(self._sizes)), self._keys // self._shape[1]
        for layer in layers_of(self._row_weights, len(self._groups)):
            present = np.bincount(self._places, for_entries(self._block, layer), len(owners))
            absent[:-1] += np.bincount(self._groups, layer)[owners] - present
        return absent

    @cached_property
    def _square_layers(self) -> list[tuple[Floats, Floats]]:
        """With each group's total, from which any of its terms can be taken without cancellation."""
        layers = layers_of(np.square(self._high), int(np.diff(self.high.indptr).max()))
        return [(layer, reduce_rows(self.high, layer[:-1])) for layer in layers]

    @cached_property
    def _origin(self) -> Csr:
        """The columns' medians. Only those that are mostly filled have one, so a shift adds few entries."""
        block, origin = self._block, np.zeros((1, self._shape[1]))
        filled = np.flatnonzero(2 * np.bincount(block.indices) >= block.shape[0])
        origin[0, filled] = np.median(block[:, filled].toarray(), axis=0)
        return csr_array(origin)

    def _shifted(self, block: Csr, block_low: Csr) -> Csr:
        if self._origin.nnz:
            block = block - self._origin[np.zeros(block.shape[0], np.intp)]
        return block if block_low is None else block + block_low

    def _as_rows(self, values: Floats) -> Csr:
        return csr_array((values[:-1], *self._layout), shape=self._shape)

    def _keys_of(self, block: Csr, groups: Integers) -> Integers:
        keys: Integers = for_entries(block, groups.astype(np.int64) * self._shape[1])
        keys += block.indices
        return keys

    def _find(self, keys: Integers) -> Integers:
        if self._lookup is not None:
            return self._lookup[keys]
        places = np.searchsorted(self._keys, keys)
        return np.where(self._keys.take(places, mode="clip") == keys, places, len(self._keys))

    def _residuals(self, places: Integers, block: Csr, block_low: Csr) -> Floats:
        residuals: Floats = block.data - self._high[places]
        residuals -= self._low[places] if block_low is None else self._low[places] - block_low.data
        return residuals

    def _sum_residuals(self, power: int) -> Floats:
        residuals = self._residuals(self._places, self._block, self._block_low)
        residuals **= power
        return self._sum(residuals) + self._absent * (-self._high) ** power

    def _sum(self, entries: Floats) -> Floats:
        weighted = entries if self._weights is None else entries * self._weights
        return np.bincount(self._places, weighted, len(self._sizes)).astype(np.float64, copy=False)
