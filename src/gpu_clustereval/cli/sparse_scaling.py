"""The deviations of sparse features, without filling them in."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Integers
from ..csr import Csr, less_column_offsets, used_columns, with_entries
from ..inputs.metrics import Metric
from ..inputs.sparse_matrices import as_sparse


def scale_sparse(values: Csr, metric: Metric) -> Csr:
    """Each feature over its deviation. The means stay, which moves no difference between rows."""
    if metric.preparation != "scaled":
        raise ValueError(
            f"Under {metric.name}, --scale would have to centre sparse features, which fills them in. "
            "Leave it out, or use euclidean, sqeuclidean or cityblock."
        )
    values = as_sparse(values, metric)
    _, places = used_columns(values)
    entries, variances, _ = _measure(values, places)
    return with_entries(values, entries / np.where(variances > 0, np.sqrt(variances), 1)[places])


def sparse_variances(values: Csr, metric: Metric) -> tuple[Integers, Floats]:
    """The columns with entries, and their variances over a common power of two."""
    values = as_sparse(values, metric)
    columns, places = used_columns(values)
    _, variances, exponents = _measure(values, places)
    return columns, np.ldexp(variances, 2 * (exponents - exponents.max(initial=-1074)))


def _measure(values: Csr, places: Integers) -> tuple[Floats, Floats, NDArray[Any]]:
    """The entries and variances with each column over a power of two, and the exponents."""
    n, counts = values.shape[0], np.bincount(places)
    entries, peaks = values.data.astype(np.float64), np.zeros(len(counts))
    np.maximum.at(peaks, places, np.abs(entries))
    exponents = np.frexp(peaks)[1]
    if values.dtype.kind in "iu" and peaks.max(initial=0) >= 2**53:
        entries = less_column_offsets(values).astype(np.float64)
    entries = less_column_offsets(with_entries(values, np.ldexp(entries, -exponents[places], out=entries)))
    means = np.bincount(places, entries) / n
    squares = np.bincount(places, np.square(entries - means[places])) + (n - counts) * np.square(means)
    return entries, squares / n, exponents
