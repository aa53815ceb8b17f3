"""The means and deviations of dense features, a block of rows at a time."""

import tempfile
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...support import HOST_STEP, Floats, is_mapped, spans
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


class Moments:
    """Of columns that come in blocks, with NaN for what does not count.

    Each is taken over a power of two and less its least value, which is safe at any scale and offset.
    """

    def __init__(self, blocks: Callable[[], Iterable[tuple[slice, Floats]]], weights: Floats | None):
        self._blocks, self._weights = blocks, weights
        ends = [(np.fmin.reduce(block), np.fmax.reduce(block)) for _, block in blocks()]
        self.least, self.greatest = np.fmin.reduce(ends)[0], np.fmax.reduce(ends)[1]
        self.exponents = np.frexp(np.fmax(abs(self.least), abs(self.greatest)))[1].clip(-1000, 1000)
        self.factors = np.ldexp(1.0, -self.exponents)

    def shifted(self, block: Floats) -> Floats:
        return block * self.factors - self.least * self.factors

    def average(self, term: Callable[[Floats], Floats]) -> Floats:
        """Of a term of the shifted values. It is 0 for a column without any."""
        sums, totals = np.zeros((2, len(self.least)))
        for span, block in self._blocks():
            terms = term(self.shifted(block))
            weights = np.ones(len(block)) if self._weights is None else self._weights[span]
            gaps = np.isnan(terms)
            terms[gaps] = 0
            sums += np.einsum("i,ij->j", weights, terms)
            totals += np.einsum("i,ij->j", weights, ~gaps) if gaps.any() else weights.sum()
        return sums / np.where(totals > 0, totals, 1)

    def variances_about(self, means: Floats) -> Floats:
        return self.average(lambda block: np.square(block - means))


class Columns:
    """The features to standardise. Gaps stay as they are."""

    def __init__(self, values: NDArray[Any], takes_blanks: bool, weights: Floats | None = None):
        self._values, self._takes_blanks, self._weights = values, takes_blanks, weights
        self._origin = values.min(axis=0) if values.dtype.kind in "iu" else None
        self.spans = spans(len(values), HOST_STEP // max(1, values[:1].size))
        self.moments = Moments(lambda: ((span, self._widened(span)) for span in self.spans), weights)
        self._means = self.moments.average(lambda block: block)
        self.variances = self.moments.variances_about(self._means)

    def standardised(self, span: slice) -> Floats:
        stored, deviations = self._values[span], np.sqrt(np.where(self.variances > 0, self.variances, 1))
        block = (self.moments.shifted(self._widened(span)) - self._means) / deviations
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
