"""Bring features to one scale, or notice that one of them swamps the rest."""

import tempfile
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from ..inputs.metrics import Metric
from ..inputs.numbers import as_numbers
from ..results.printing import percent
from ..support.arrays import HOST_STEP, Floats, is_mapped, spans
from .sparse_scaling import scale_sparse, sparse_variances

SWAMPING_SHARE = 0.9  # of the variance
SAMPLED_VALUES = 2**21
HELD_VALUES = 2**24  # more of a mapped file are standardised into a temporary one


def check_scalable(metric: Metric) -> None:
    if not _takes_scale(metric):
        raise ValueError(f"--scale standardises the features, which the metric {metric.name} does not allow.")


def standardise(values: NDArray[Any], metric: Metric, noise: NDArray[np.bool_]) -> Floats:
    """Each feature less its mean, over its standard deviation. A constant one becomes 0.

    Rows of `noise` count, as they did when the data was clustered, unless they have a gap and so were not.
    """
    if issparse(values):
        return scale_sparse(values, metric, noise)
    columns = _Columns(as_numbers(values), noise)
    if not (is_mapped(values) and values.size > HELD_VALUES):
        scaled = np.empty(values.shape)
        for span in columns.spans:
            scaled[span] = columns.standardised(span)
        return scaled
    try:
        with tempfile.TemporaryFile() as file:  # the mapping outlives it
            for span in columns.spans:
                file.write(columns.standardised(span).tobytes())  # a full disk would kill a mapping's writer
            file.flush()
            return np.memmap(file, np.float64, "r", shape=values.shape)
    except OSError as error:
        raise OSError(
            f"--scale could not write its {8 * values.size / 1e9:.1f} GB to {tempfile.gettempdir()} "
            f"({error.strerror}). Set TMPDIR to a folder with that much room."
        ) from error


def find_swamping(
    values: NDArray[Any], names: Sequence[str], metric: Metric, noise: NDArray[np.bool_]
) -> list[str]:
    if issparse(values) and metric.preparation != "scaled":
        return []  # the advice would be an option that is refused
    if not _takes_scale(metric) or metric.whitens or values.ndim != 2 or values.shape[1] < 2:
        return []
    if issparse(values):
        columns, variances = sparse_variances(values, metric, noise)
    else:
        step = 1 + values.size // SAMPLED_VALUES
        sample = _Columns(as_numbers(values[::step]), noise[::step])
        variances = np.ldexp(sample.variances, 2 * (sample.exponents - sample.exponents.max()))
        columns = np.arange(len(variances))
    if not variances.max(initial=0) > SWAMPING_SHARE * variances.sum():
        return []
    top = int(variances.argmax())
    name = repr(names[top]) if names else f"column {columns[top]}"
    return [
        f"The scale of {name} swamps the other features: it has {percent(variances[top] / variances.sum())} "
        "of the variance. If the clustering was made on standardised features, add --scale."
    ]


def _takes_scale(metric: Metric) -> bool:
    return metric.preparation in ("scaled", "unit", "centred_unit") or metric.whitens


class _Columns:
    """Each over a power of two that keeps its squares in range, a block of rows at a time. Gaps stay NaN."""

    def __init__(self, values: NDArray[Any], noise: NDArray[np.bool_]):
        self._values, self._noise = values, noise
        self._origin = values.min(axis=0) if values.dtype.kind in "iu" else None
        self.spans = spans(len(values), HOST_STEP // max(1, values[:1].size))
        least, peaks = np.full(values.shape[1:], np.nan), np.zeros(values.shape[1:])
        for block in map(self._widened, self.spans):
            least, peaks = np.fmin(least, np.fmin.reduce(block)), np.fmax(peaks, np.fmax.reduce(abs(block)))
        self.exponents = np.frexp(peaks)[1]
        self._least = np.ldexp(least, -self.exponents)
        self._means = _means(map(self._shifted, self.spans))
        self.variances = _means(np.square(self._shifted(span) - self._means) for span in self.spans)

    def standardised(self, span: slice) -> Floats:
        stored = self._values[span]
        block = (self._shifted(span) - self._means) / np.sqrt(np.where(self.variances > 0, self.variances, 1))
        return np.where(np.isinf(stored), stored, block)  # for the error that names the row

    def _widened(self, span: slice) -> Floats:
        block = self._values[span]
        if self._origin is not None:
            block = (block - self._origin).astype(f"u{block.itemsize}")  # exact, even where it wraps
        counts = np.isfinite(block)
        counts[self._noise[span] & ~counts.all(axis=1)] = False
        return np.where(counts, block, np.nan).astype(np.float64, copy=False)

    def _shifted(self, span: slice) -> Floats:
        """By the least value, which is exact at a large offset, as the mean is not."""
        return np.ldexp(self._widened(span), -self.exponents) - self._least


def _means(blocks: Iterator[Floats]) -> Floats:
    sums, counts = np.zeros((2, 1))
    for block in blocks:
        sums, counts = sums + np.nansum(block, axis=0), counts + np.count_nonzero(~np.isnan(block), axis=0)
    return sums / np.maximum(counts, 1)
