"""The linear map under which seuclidean and mahalanobis distances are Euclidean."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from ...support import HOST_STEP, Floats, on_host, spans
from .catalogue import Metric

Reader: TypeAlias = Callable[[slice], Floats]  # makes a new block of these rows

CENTRE_SAMPLE = 2**20  # values


def find_centre(read: Reader, shape: tuple[int, int]) -> Floats:
    """A median, which outliers do not drag away."""
    sample = read(slice(None, None, 1 + shape[0] * shape[1] // CENTRE_SAMPLE))
    return np.quantile(sample, 0.5, axis=0, method="lower")


def fit_whitening(read: Reader, copies: Floats, metric: Metric, stored: np.dtype[Any]) -> tuple[Floats, int]:
    """Column weights (seuclidean) or a matrix (mahalanobis) to apply to differences of rows.

    They come divided by a power of two that keeps squares in range, and with its exponent.
    `copies` says how many rows each one counts as.
    """
    first = read(slice(0, 1))[0]
    shape = len(copies), len(first)
    # A short block would cost as much to factor as a square one.
    step = max(HOST_STEP // shape[1], shape[1] * (metric.name == "mahalanobis"))

    def shifted() -> Iterator[tuple[Floats, Floats]]:
        return ((read(span) - first, copies[span, None]) for span in spans(shape[0], step))

    low, high = np.zeros((2, shape[1]))
    for block, _ in shifted():
        low, high = np.minimum(low, block.min(axis=0)), np.maximum(high, block.max(axis=0))
    whitening = _fit(shifted, float(copies.sum()), np.maximum(high, -low), metric, stored)
    exponent = int(np.frexp(np.abs(whitening.T * (high - low)).max())[1])
    return np.ldexp(whitening, -exponent), exponent


def _fit(
    shifted: Callable[[], Iterator[tuple[Floats, Floats]]],
    n_rows: float,
    peaks: Floats,
    metric: Metric,
    stored: np.dtype[Any],
) -> Floats:
    width = len(peaks)
    if "V" in metric.params:
        return _from_variances(np.asarray(on_host(metric.params["V"]), dtype=np.float64), width)
    if "VI" in metric.params:
        return _from_inverse_covariance(np.asarray(on_host(metric.params["VI"]), dtype=np.float64), width)

    varying = peaks > 0
    units = np.where(varying, peaks, 1)
    mean = sum((copies * block / units).sum(axis=0) for block, copies in shifted()) / n_rows
    squares = sum((copies * np.square(block / units - mean)).sum(axis=0) for block, copies in shifted())
    deviations = np.sqrt(squares / max(1, n_rows - 1))
    weights = np.zeros(width)  # a constant column adds nothing to any distance
    weights[varying] = 1 / deviations[varying] / peaks[varying]
    if metric.name == "seuclidean":
        return weights

    if varying.all() and n_rows > width:
        # Forming the covariance first would square the condition number.
        triangle = np.empty((0, width))
        for block, copies in shifted():
            stacked = np.vstack([triangle, np.sqrt(copies) * (block / units - mean) / deviations])
            triangle = np.asarray(np.linalg.qr(stacked, mode="r"))
        _, singular, axes = np.linalg.svd(triangle)
        least = singular[0] * (1e-5 if stored in (np.float16, np.float32) else 1e-7)
        if len(singular) == width and singular[-1] > least:
            return weights[:, None] * axes.T * (np.sqrt(n_rows - 1) / singular)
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
