"""The deviations of sparse features, without filling them in."""

import numpy as np
from scipy.sparse import csr_array

from ...support import Floats, Integers
from ...support.csr import Csr, for_entries, less_column_offsets, used_columns, with_entries


def standardised(values: Csr, weights: Floats | None) -> Csr:
    """Each feature over its deviation. The means stay, which moves no difference between rows."""
    weights = np.ones(values.shape[0]) if weights is None else weights.copy()
    rows, gaps = for_entries(values, np.arange(values.shape[0])), ~np.isfinite(values.data)
    weights[rows[gaps]] = 0
    kept = (
        csr_array((values.data[gaps], (rows[gaps], values.indices[gaps])), values.shape)
        if gaps.any()
        else None
    )
    if not weights.all():
        values = values.copy()
        values.data[weights[rows] == 0] = 0
        values.eliminate_zeros()
    _, places = used_columns(values)
    entries, spreads, _ = measure_columns(values, places, weights)
    scaled = with_entries(values, entries / np.where(spreads > 0, np.sqrt(spreads), 1)[places])
    return scaled if kept is None else scaled + kept  # for the error that names the cell


def variances(values: Csr) -> tuple[Integers, Floats, Integers]:
    """The columns with entries, their variances, and the exponents of `measure_columns`."""
    columns, places = used_columns(values)
    return columns, *measure_columns(values, places, np.ones(values.shape[0]))[1:]


def measure_columns(values: Csr, places: Integers, weights: Floats) -> tuple[Floats, Floats, Integers]:
    """The entries and variances with each column over a power of two, and the exponents of those."""
    of_entries, n = for_entries(values, weights), weights.sum()
    counts = np.bincount(places, of_entries > 0)
    zeros = np.where(counts < np.count_nonzero(weights), n - np.bincount(places, of_entries), 0)
    entries, peaks = values.data.astype(np.float64), np.zeros(len(counts))
    np.maximum.at(peaks, places, np.abs(entries))
    exponents = np.frexp(peaks)[1]
    if values.dtype.kind in "iu" and peaks.max(initial=0) >= 2**53:
        entries = less_column_offsets(values).astype(np.float64)
    entries = less_column_offsets(with_entries(values, np.ldexp(entries, -exponents[places], out=entries)))
    means = np.bincount(places, entries * of_entries) / n
    squares = np.bincount(places, np.square(entries - means[places]) * of_entries) + zeros * np.square(means)
    return entries, squares / n, exponents
