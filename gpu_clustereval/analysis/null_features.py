"""One feature as noise: the distribution with one peak that fits it, and its scores for a Gaussian copula."""

import numpy as np

from ..inputs import TIE
from ..support import Floats

PEAKS_TRIED = 11
TINY = float(np.finfo(np.float64).tiny)


class UnimodalFeature:
    """It keeps the column's skew, tails, range and rounding, and fills any valley between two peaks."""

    def __init__(self, column: Floats):
        ordered = np.sort(column)
        starts = np.flatnonzero(np.r_[True, np.diff(ordered) > TIE * np.ptp(ordered)])
        self._levels, counts = ordered[starts], np.diff(np.r_[starts, len(column)])
        self._rounded = 2 * len(counts) <= len(column)
        if self._rounded:  # equal values are spread evenly over their step
            self._places = _places_on_grid(self._levels)
            earlier = np.arange(len(column)) - np.repeat(starts, counts)
            ordered = np.repeat(self._places - 0.5, counts) + (earlier + 0.5) / np.repeat(counts, counts)
        self._quantiles = ordered[0] + np.r_[0, np.cumsum(_fall_then_rise(np.diff(ordered)))]
        self._shares = np.linspace(0, 1, len(column))

    def quantiles(self, shares: Floats) -> Floats:
        values = np.interp(shares, self._shares, self._quantiles)
        return np.interp(np.rint(values), self._places, self._levels) if self._rounded else values


def _places_on_grid(levels: Floats) -> Floats:
    """Whole numbers of steps from the first level. A step is local, as the logarithms of counts need."""
    gaps = np.diff(levels)
    steps = np.minimum(np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]])
    return np.r_[0, np.cumsum(np.rint(gaps / np.maximum(steps[:-1], steps[1:])))]


def _fall_then_rise(gaps: Floats) -> Floats:
    """The likeliest gaps between sorted values, under a density that rises and then falls."""
    from scipy.optimize import isotonic_regression as fit  # slow to import

    fits = (
        np.concatenate([fit(gaps[:peak], increasing=False).x, fit(gaps[peak:]).x])
        for peak in np.linspace(0, len(gaps), PEAKS_TRIED, dtype=int)
    )
    return min(fits, key=lambda fitted: np.log(fitted + TINY).sum())


def normal_scores(column: Floats) -> Floats:
    """For each value, the mean of a standard Gaussian over the ranks that the value takes up."""
    from scipy.special import ndtri

    _, levels, counts = np.unique(column, return_inverse=True, return_counts=True)
    borders = ndtri(np.r_[0, np.cumsum(counts)] / len(column))
    density = np.exp(-np.square(borders) / 2) / np.sqrt(2 * np.pi)
    return (-np.diff(density) * len(column) / counts)[levels]
