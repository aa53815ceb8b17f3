"""The means and deviations of dense features, a block of rows at a time."""

import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...support.arrays import HOST_STEP, Floats, is_mapped, spans
from .numbers import as_numbers

HELD_VALUES = 2**24  # more of a mapped file are standardised into a temporary one


def standardised(values: NDArray[Any], takes_blanks: bool, weights: Floats | None) -> Floats:
    """Each feature less its mean, over its standard deviation. A constant one becomes 0."""
    columns = Columns(as_numbers(values), takes_blanks, weights)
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
            f"Scaling could not write its {8 * values.size / 1e9:.1f} GB to {tempfile.gettempdir()} "
            f"({error.strerror}). Set TMPDIR to a folder with that much room."
        ) from error


class Columns:
    """Each over a power of two that keeps its squares in range, a block of rows at a time. Gaps stay NaN."""

    def __init__(self, values: NDArray[Any], takes_blanks: bool, weights: Floats | None = None):
        self._values, self._takes_blanks, self._weights = values, takes_blanks, weights
        self._origin = values.min(axis=0) if values.dtype.kind in "iu" else None
        self.spans = spans(len(values), HOST_STEP // max(1, values[:1].size))
        least, peaks = np.full(values.shape[1:], np.nan), np.zeros(values.shape[1:])
        for block in map(self._widened, self.spans):
            least, peaks = np.fmin(least, np.fmin.reduce(block)), np.fmax(peaks, np.fmax.reduce(abs(block)))
        self.exponents = np.frexp(peaks)[1]
        self._least = np.ldexp(least, -self.exponents)
        self._means = self._average(self._shifted)
        self.variances = self._average(lambda span: np.square(self._shifted(span) - self._means))

    def standardised(self, span: slice) -> Floats:
        stored = self._values[span]
        block = (self._shifted(span) - self._means) / np.sqrt(np.where(self.variances > 0, self.variances, 1))
        gaps = ~np.isfinite(stored)
        if not self._takes_blanks:
            block[gaps.any(axis=1)] = 0
        return np.where(gaps, stored, block)  # for the error that names the cell

    def _widened(self, span: slice) -> Floats:
        block = self._values[span]
        if self._origin is not None:
            block = (block - self._origin).astype(f"u{block.itemsize}")  # exact, even where it wraps
        counts = np.isfinite(block)
        if not self._takes_blanks:
            counts[~counts.all(axis=1)] = False
        if self._weights is not None:
            counts[self._weights[span] == 0] = False
        return np.where(counts, block, np.nan).astype(np.float64, copy=False)

    def _shifted(self, span: slice) -> Floats:
        """By the least value, which is exact at a large offset, as the mean is not."""
        return np.ldexp(self._widened(span), -self.exponents) - self._least

    def _average(self, block_of: Callable[[slice], Floats]) -> Floats:
        sums, totals = np.zeros((2, 1))
        for span in self.spans:
            block = block_of(span)
            counted: Any = ~np.isnan(block)
            if self._weights is not None:
                block, counted = block * self._weights[span, None], counted * self._weights[span, None]
            sums, totals = sums + np.nansum(block, axis=0), totals + counted.sum(axis=0)
        return sums / np.where(totals > 0, totals, 1)
