"""The linear map under which seuclidean and mahalanobis distances are Euclidean."""

from typing import Any

import numpy as np

from ..arrays import Floats, on_host
from .metrics import Metric


def fit_whitening(rows: Floats, metric: Metric, stored: np.dtype[Any]) -> tuple[Floats, int]:
    """Column weights (seuclidean) or a matrix (mahalanobis) to apply to differences of rows.

    They come divided by a power of two that keeps squares in range, and with its exponent.
    """
    whitening = _fit(rows, metric, stored)
    exponent = int(np.frexp(np.abs(whitening.T * np.ptp(rows, axis=0)).max())[1])
    return np.ldexp(whitening, -exponent), exponent


def _fit(rows: Floats, metric: Metric, stored: np.dtype[Any]) -> Floats:
    width = rows.shape[1]
    if "V" in metric.params:
        return _from_variances(np.asarray(on_host(metric.params["V"]), dtype=np.float64), width)
    if "VI" in metric.params:
        return _from_inverse_covariance(np.asarray(on_host(metric.params["VI"]), dtype=np.float64), width)

    centred = rows - rows[0]
    peaks = np.abs(centred).max(axis=0)
    varying = peaks > 0
    centred /= np.where(varying, peaks, 1)
    centred -= centred.mean(axis=0)
    deviations = np.sqrt(np.square(centred).sum(axis=0) / max(1, len(rows) - 1))
    weights = np.zeros(width)  # a constant column adds nothing to any distance
    weights[varying] = 1 / deviations[varying] / peaks[varying]
    if metric.name == "seuclidean":
        return weights

    if varying.all() and len(rows) > width:
        # Forming the covariance first would square the condition number.
        _, singular, axes = np.linalg.svd(centred / deviations, full_matrices=False)
        if singular[-1] > singular[0] * (1e-5 if stored in (np.float16, np.float32) else 1e-7):
            return weights[:, None] * axes.T * (np.sqrt(len(rows) - 1) / singular)
    raise ValueError(
        "The covariance of X is singular, so mahalanobis distances are undefined: a column is constant "
        "or follows from the others, or there are too few rows. Drop such columns, or pass VI."
    )


def _from_variances(variances: Floats, width: int) -> Floats:
    if variances.shape != (width,) or not (np.isfinite(variances) & (variances > 0)).all():
        raise ValueError(f"V must hold a positive variance for each of the {width} columns, not {variances}.")
    return 1 / np.sqrt(variances)


def _from_inverse_covariance(inverse: Floats, width: int) -> Floats:
    if inverse.shape != (width, width) or not np.isfinite(inverse).all():
        raise ValueError(f"VI must be a finite {width} x {width} matrix, but it has shape {inverse.shape}.")
    try:
        return np.linalg.cholesky((inverse + inverse.T) / 2)
    except np.linalg.LinAlgError:
        raise ValueError(
            "VI is not positive definite: it must be the inverse of a covariance matrix."
        ) from None
