"""The deviations of sparse features, without filling them in."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..inputs.metrics import Metric
from ..inputs.sparse_matrices import as_sparse
from ..support.arrays import Floats, Integers
from ..support.csr import Csr, less_column_offsets, used_columns, with_entries

OUTCOME = "standard deviation 1"


def allows(metric: Metric) -> bool:
    return metric.preparation == "scaled"


def standardised(values: Csr, metric: Metric, noise: NDArray[np.bool_]) -> Csr:
    """Each feature over its deviation. The means stay, which moves no difference between rows."""
    if not allows(metric):
        raise ValueError(
            f"Under {metric.name}, --scale would have to centre sparse features, which fills them in. "
            "Leave it out, or use euclidean, sqeuclidean or cityblock."
        )
    values, n = _without_gaps(values, metric, noise)
    _, places = used_columns(values)
    entries, variances, _ = _measure(values, places, n)
    return with_entries(values, entries / np.where(variances > 0, np.sqrt(variances), 1)[places])


def variances(values: Csr, metric: Metric, noise: NDArray[np.bool_]) -> tuple[Integers, Floats]:
    """The columns with entries, and their variances over a common power of two."""
    values, n = _without_gaps(values, metric, noise)
    columns, places = used_columns(values)
    _, variances, exponents = _measure(values, places, n)
    return columns, np.ldexp(variances, 2 * (exponents - exponents.max(initial=-1074)))


def _without_gaps(values: Csr, metric: Metric, noise: NDArray[np.bool_]) -> tuple[Csr, int]:
    """With the rows of noise that have a gap emptied, and the number of the other rows."""
    if not noise.any() or np.isfinite((values := values.tocsr()).data).all():
        return as_sparse(values, metric), values.shape[0]
    rows = np.repeat(np.arange(values.shape[0]), np.diff(values.indptr))
    emptied = np.unique(rows[noise[rows] & ~np.isfinite(values.data)])
    values = values.copy()
    values.data[np.isin(rows, emptied)] = 0
    values.eliminate_zeros()
    return as_sparse(values, metric), values.shape[0] - len(emptied)


def _measure(values: Csr, places: Integers, n: int) -> tuple[Floats, Floats, NDArray[Any]]:
    """The entries and variances with each column over a power of two, and the exponents."""
    counts = np.bincount(places)
    entries, peaks = values.data.astype(np.float64), np.zeros(len(counts))
    np.maximum.at(peaks, places, np.abs(entries))
    exponents = np.frexp(peaks)[1]
    if values.dtype.kind in "iu" and peaks.max(initial=0) >= 2**53:
        entries = less_column_offsets(values).astype(np.float64)
    entries = less_column_offsets(with_entries(values, np.ldexp(entries, -exponents[places], out=entries)))
    means = np.bincount(places, entries) / n
    squares = np.bincount(places, np.square(entries - means[places])) + (n - counts) * np.square(means)
    return entries, squares / n, exponents
