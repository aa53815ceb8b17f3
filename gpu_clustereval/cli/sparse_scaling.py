"""The deviations of sparse features, without filling them in."""

import numpy as np
from numpy.typing import NDArray

from ..inputs.metrics import Metric
from ..inputs.sparse_matrices import as_sparse
from ..support.arrays import Floats, Integers
from ..support.csr import Csr, for_entries, less_column_offsets, used_columns, with_entries

OUTCOME = "standard deviation 1"


def allows(metric: Metric) -> bool:
    return metric.preparation == "scaled"


def standardised(values: Csr, metric: Metric, noise: NDArray[np.bool_], weights: Floats | None) -> Csr:
    """Each feature over its deviation. The means stay, which moves no difference between rows."""
    if not allows(metric):
        raise ValueError(
            f"Under {metric.name}, --scale would have to centre sparse features, which fills them in. "
            "Leave it out, or use euclidean, sqeuclidean or cityblock."
        )
    values, weights = _without_gaps(values, metric, noise, weights)
    _, places = used_columns(values)
    entries, variances = _measure(values, places, weights)
    return with_entries(values, entries / np.where(variances > 0, np.sqrt(variances), 1)[places])


def _without_gaps(
    values: Csr, metric: Metric, noise: NDArray[np.bool_], weights: Floats | None
) -> tuple[Csr, Floats]:
    """With the rows' weights. That of a noise row with a gap is 0, and rows of weight 0 are emptied."""
    weights = np.ones(values.shape[0]) if weights is None else weights.copy()
    if noise.any():
        values = values.tocsr()
        rows = for_entries(values, np.arange(values.shape[0]))
        weights[rows[noise[rows] & ~np.isfinite(values.data)]] = 0
        if not weights.all():
            values = values.copy()
            values.data[weights[rows] == 0] = 0
            values.eliminate_zeros()
    return as_sparse(values, metric), weights


def _measure(values: Csr, places: Integers, weights: Floats) -> tuple[Floats, Floats]:
    """The entries and variances with each column over a power of two."""
    of_entries, n = for_entries(values, weights), weights.sum()
    counts = np.bincount(places)
    zeros = np.where(counts < np.count_nonzero(weights), n - np.bincount(places, of_entries), 0)
    entries, peaks = values.data.astype(np.float64), np.zeros(len(counts))
    np.maximum.at(peaks, places, np.abs(entries))
    exponents = np.frexp(peaks)[1]
    if values.dtype.kind in "iu" and peaks.max(initial=0) >= 2**53:
        entries = less_column_offsets(values).astype(np.float64)
    entries = less_column_offsets(with_entries(values, np.ldexp(entries, -exponents[places], out=entries)))
    means = np.bincount(places, entries * of_entries) / n
    squares = np.bincount(places, np.square(entries - means[places]) * of_entries) + zeros * np.square(means)
    return entries, squares / n
