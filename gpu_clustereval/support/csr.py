"""Work on the stored entries of SciPy's CSR arrays."""

from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from .arrays import Floats, Integers

Csr: TypeAlias = Any  # with sorted columns and no duplicates


def with_entries(block: Csr, entries: Any) -> Csr:
    return csr_array((entries, block.indices, block.indptr), shape=block.shape)


def for_entries(block: Csr, of_rows: Any) -> Any:
    """Each entry gets its row's value."""
    return np.repeat(of_rows, np.diff(block.indptr))


def reduce_rows(block: Csr, entries: Floats, how: np.ufunc = np.add) -> Floats:
    """Of a value for each entry. An empty row gives 0."""
    reduced, filled = np.zeros(block.shape[0]), np.flatnonzero(np.diff(block.indptr))
    reduced[filled] = how.reduceat(entries, block.indptr[filled])
    return reduced


def squared_lengths(block: Csr) -> Floats:
    return reduce_rows(block, np.square(block.data))


def dense_product(block: Csr, factor: Any) -> Floats:
    """block @ factor, which may be sparse or dense."""
    product = block @ factor
    return product if isinstance(product, np.ndarray) else product.toarray()


def place_of(block: Csr, entry: int) -> tuple[int, int]:
    return int(np.searchsorted(block.indptr, entry, side="right")) - 1, int(block.indices[entry])


def spans_by_cost(costs: Integers | Floats, budget: int) -> list[slice]:
    """Consecutive slices whose items after the first cost at most `budget`."""
    totals, start, found = np.cumsum(costs), 0, []
    while start < len(totals):
        stop = int(np.searchsorted(totals, totals[start] + budget, side="right"))
        found.append(slice(start, stop))
        start = stop
    return found


def used_columns(values: Csr) -> tuple[Integers, Integers]:
    """Those with entries, and each entry's place among them."""
    if values.shape[1] > values.nnz:
        return np.unique(values.indices, return_inverse=True)
    used = np.bincount(values.indices) > 0
    return np.flatnonzero(used), (np.cumsum(used) - 1)[values.indices]


def less_column_offsets(values: Csr) -> Any:
    """The entries, less the least of each column that is stored in every row. Integers stay exact."""
    columns, places = used_columns(values)
    least = np.full(len(columns), values.data.max(initial=0))
    np.minimum.at(least, places, values.data)
    offsets = np.where(np.bincount(places) == values.shape[0], least, 0)[places]
    return values.data.astype(object) - offsets if values.dtype.kind in "iu" else values.data - offsets
