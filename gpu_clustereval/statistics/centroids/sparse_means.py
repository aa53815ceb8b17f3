"""The means of groups of sparse rows, stored only where a group has entries, and exact distances to them."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ...support.arrays import Floats, Integers
from ...support.csr import Csr, for_entries, reduce_rows

DENSE_TABLE = 2**22  # values; up to here, a table of groups by columns is held whole


class SparseMeans:
    """Each mean is `high + low`. A slot is a group's column, and there is a last one, of 0, for all others.

    The rows may be `block + block_low` too, and each may count as several.
    """

    def __init__(
        self,
        block: Csr,
        groups: Integers,
        sizes: Integers,
        block_low: Floats | None = None,
        weights: Integers | None = None,
    ):
        self.shape = len(sizes), int(block.shape[1])
        self._table: Integers | None = None
        keys = self._keys_of(block, groups)
        if math.prod(self.shape) <= DENSE_TABLE:
            self._keys = np.flatnonzero(np.bincount(keys))
            self._table = np.full(math.prod(self.shape), len(self._keys))
            self._table[self._keys] = np.arange(len(self._keys))
            self._slots = self._table[keys]
        else:
            self._keys, self._slots = np.unique(keys, return_inverse=True)
        del keys
        self._block, self._block_low, self._sizes = block, block_low, sizes
        self._weights = None if weights is None else for_entries(block, weights)
        self._starts = np.searchsorted(self._keys, np.arange(len(sizes) + 1) * self.shape[1])
        self._columns = (self._keys % self.shape[1]).astype(block.indices.dtype)
        sizes = np.append(np.repeat(sizes, np.diff(self._starts)), 1)
        self._absent = sizes - np.bincount(self._slots, self._weights, len(sizes))

        self._high, self._low = self._sum(block.data) / sizes, np.zeros(len(sizes))
        for _ in range(1 if block_low is None else 2):  # the second brings equal rows to their last bit
            error = self._low + self._sum_residuals(power=1) / sizes
            rough, self._high = self._high, self._high + error
            rounded = self._high - rough
            self._low = (rough - (self._high - rounded)) + (error - rounded)

    @property
    def high(self) -> Csr:
        return self._as_rows(self._high)

    @property
    def low(self) -> Csr:
        return self._as_rows(self._low)

    def scatter_by_column(self) -> Csr:
        """Each group's sums of squares about its mean."""
        return self._as_rows(self._sum_residuals(power=2))

    def squared_distances(self, groups: Integers, block: Csr, block_low: Floats | None = None) -> Floats:
        """From each row to the mean of the group given for it, at a cost in the row's entries only."""
        slots = self._find(self._keys_of(block, groups))
        squares = reduce_rows(block, np.square(self._residuals(slots, block.data, block_low)))
        for layer, totals in self._square_layers:  # the mean's entries that the row lacks
            squares += totals[groups] - reduce_rows(block, layer[slots])
        return squares

    def make_exact(self, groups: Integers) -> None:
        """For plain rows, without a low part or weights."""
        owners = self._keys // self.shape[1]
        chosen = np.isin(owners, groups)
        slots, entries = np.flatnonzero(chosen), chosen[self._slots]
        places, totals = np.searchsorted(slots, self._slots[entries]), [Fraction(0)] * len(slots)
        for layer in _layers(self._block.data[entries], self._block.shape[0]):
            sums = np.bincount(places, layer, len(slots)).tolist()
            totals = [total + Fraction(part) for total, part in zip(totals, sums, strict=True)]
        for slot, total, size in zip(slots, totals, self._sizes[owners[slots]].tolist(), strict=True):
            mean = total / size
            self._high[slot], self._low[slot] = float(mean), float(mean - Fraction(float(mean)))
        vars(self).pop("_square_layers", None)

    @cached_property
    def _square_layers(self) -> list[tuple[Floats, Floats]]:
        """With each group's total, from which any of its terms can be taken without cancellation."""
        means = self.high
        layers = _layers(np.square(self._high), int(np.diff(self._starts).max()))
        return [(layer, reduce_rows(means, layer[:-1])) for layer in layers]

    def _as_rows(self, of_slots: Floats) -> Csr:
        starts = self._starts.astype(self._columns.dtype)
        return csr_array((of_slots[:-1], self._columns, starts), shape=self.shape)

    def _keys_of(self, block: Csr, groups: Integers) -> Integers:
        keys: Integers = for_entries(block, groups.astype(np.int64) * self.shape[1])
        keys += block.indices
        return keys

    def _find(self, keys: Integers) -> Integers:
        if self._table is not None:
            return self._table[keys]
        slots = np.searchsorted(self._keys, keys)
        return np.where(self._keys.take(slots, mode="clip") == keys, slots, len(self._keys))

    def _residuals(self, slots: Integers, entries: Floats, entries_low: Floats | None) -> Floats:
        residuals = entries - self._high[slots]
        residuals -= self._low[slots] if entries_low is None else self._low[slots] - entries_low
        return residuals

    def _sum_residuals(self, power: int) -> Floats:
        residuals = self._residuals(self._slots, self._block.data, self._block_low)
        residuals **= power
        return self._sum(residuals) + self._absent * (-self._high) ** power

    def _sum(self, entries: Floats) -> Floats:
        weighted = entries if self._weights is None else entries * self._weights
        return np.bincount(self._slots, weighted, len(self._absent)).astype(np.float64, copy=False)


def _layers(values: Floats, most_terms: int) -> Iterator[Floats]:
    """Parts that add up to the values and share their signs, each on a grid where sums do not round."""
    rest = values.copy()
    while largest := float(np.abs(rest).max(initial=0)):
        step = math.ldexp(1, max(math.frexp(largest)[1] + most_terms.bit_length() - 53, -1074))
        layer = np.trunc(rest / step) * step
        rest -= layer
        yield layer
