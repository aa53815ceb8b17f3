"""Check that the data's shape fits the metric and the labels. Never guess what an array is."""

import math

import numpy as np

from ..arrays import Array, on_host
from .matrices import ROUNDING
from .metrics import Metric


def check_shape(values: Array, metric: Metric, n_labels: int) -> None:
    if metric.precomputed:
        n_rows = _matrix_rows(values.shape)
    elif values.ndim == 1:
        raise ValueError(
            f"X is a vector of {len(values)} values, which could be one feature or condensed distances. "
            "Pass X.reshape(-1, 1) for a feature, or metric='precomputed' for distances."
        )
    elif not values.shape[1]:
        raise ValueError(f"X has no columns: its shape is {values.shape}.")
    else:
        n_rows = len(values)
    if n_rows != n_labels:
        raise ValueError(
            f"X describes {n_rows} rows, but there are {n_labels} labels. Give one label for each row."
        )


def _matrix_rows(shape: tuple[int, ...]) -> int:
    if len(shape) == 2:
        if shape[0] != shape[1]:
            raise ValueError(
                f"A distance matrix must be square or condensed, but X has shape {shape}. "
                "If X holds points, name their metric instead of 'precomputed'."
            )
        return shape[0]
    n_rows = (1 + math.isqrt(1 + 8 * shape[0])) // 2
    if n_rows * (n_rows - 1) // 2 != shape[0]:
        raise ValueError(
            f"A condensed distance vector has n(n-1)/2 entries, as from scipy's pdist, but X has {shape[0]}."
        )
    return n_rows


def looks_like_distances(values: Array) -> bool:
    """Whether supposed points are square, symmetric and zero on the diagonal, judged by their first rows."""
    if values.ndim != 2 or not 2 < len(values) == values.shape[1]:
        return False
    rows, columns, diagonal = (
        on_host(part).astype(np.float64) for part in (values[:64], values[:, :64].T, values.diagonal())
    )
    slack = ROUNDING * rows.max()
    return bool(
        slack > 0
        and rows.min() >= -slack
        and np.abs(diagonal).max() <= slack
        and np.abs(rows - columns).max() <= slack
    )
