"""Check that the data's shape fits the metric. Never guess what an array is."""

import math
from typing import Any

import numpy as np

from ...support import Array, on_host
from ..metrics.catalogue import Metric
from .numbers import is_skbio_matrix

# Matrices such as 1 - cosine_similarity carry float32 rounding even when stored as float64.
ROUNDING = 1e-5


def implied_metric(X: Any, metric: Any) -> Any:
    """The metric to score X by, where its type says that it holds distances."""
    if not is_skbio_matrix(X):
        return metric
    if metric not in (None, "precomputed"):
        raise ValueError(
            f"X is a {type(X).__name__}, but the metric {metric!r} takes points. "
            "Use metric='precomputed', as in evaluate(X, labels, metric='precomputed')."
        )
    return "precomputed"


def count_rows(values: Array, metric: Metric) -> int:
    if metric.precomputed:
        return matrix_rows(values.shape)
    if values.ndim == 1:
        raise ValueError(
            f"X is a vector of {len(values)} values, which could be one feature or condensed distances. "
            "Pass X.reshape(-1, 1) for a feature, or metric='precomputed' for distances."
        )
    if not values.shape[1]:
        raise ValueError(f"X has no columns: its shape is {values.shape}.")
    return int(values.shape[0])


def matrix_rows(shape: tuple[int, ...]) -> int:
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
