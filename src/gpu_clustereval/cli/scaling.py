"""Bring features to one scale, or notice that one of them swamps the rest."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..cautions import percent
from ..inputs.metrics import Metric
from ..inputs.numbers import as_numbers

SWAMPING_SHARE = 0.9  # of the variance
SAMPLED_VALUES = 2**21


def standardise(values: NDArray[Any], metric: Metric) -> Floats:
    """Each feature less its mean, over its standard deviation. A constant one becomes 0."""
    if not _takes_scale(metric):
        raise ValueError(f"--scale standardises the features, which the metric {metric.name} does not allow.")
    centred, _ = _centre(as_numbers(values))
    deviations = np.sqrt(_means(np.square(centred)))
    centred /= np.where(deviations > 0, deviations, 1)
    return np.where(np.isinf(values), values, centred)  # for the error that names the row


def find_swamping(values: NDArray[Any], names: Sequence[str], metric: Metric) -> list[str]:
    if not _takes_scale(metric) or metric.whitens or values.ndim != 2 or values.shape[1] < 2:
        return []
    centred, exponents = _centre(as_numbers(values[:: 1 + values.size // SAMPLED_VALUES]))
    variances = np.ldexp(_means(np.square(centred)), 2 * (exponents - exponents.max()))
    top = int(variances.argmax())
    if not variances[top] > SWAMPING_SHARE * variances.sum():
        return []
    name = repr(names[top]) if names else f"column {top}"
    return [
        f"The scale of {name} swamps the other features: it has {percent(variances[top] / variances.sum())} "
        "of the variance. If the clustering was made on standardised features, add --scale."
    ]


def _takes_scale(metric: Metric) -> bool:
    return metric.preparation in ("scaled", "unit", "centred_unit") or metric.whitens


def _centre(values: NDArray[Any]) -> tuple[Floats, NDArray[Any]]:
    """Each column over a power of two that keeps its squares in range, and the exponents. Gaps stay NaN."""
    if values.dtype.kind in "iu":
        values = (values - values.min(axis=0)).astype(f"u{values.itemsize}")  # exact, even where it wraps
    wide = np.where(np.isfinite(values), values, np.nan).astype(np.float64)
    exponents = np.frexp(np.fmax.reduce(np.abs(wide), initial=0))[1]
    wide = np.ldexp(wide, -exponents)
    wide -= np.fmin.reduce(wide)  # exact at a large offset, as the mean is not
    return wide - _means(wide), exponents


def _means(values: Floats) -> Floats:
    return np.nansum(values, axis=0) / np.maximum(np.count_nonzero(~np.isnan(values), axis=0), 1)
