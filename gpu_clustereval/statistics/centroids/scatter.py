"""Scatter matrices, as a map that whitens them and the factors of their determinant."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...support.arrays import Array, Floats, Integers
from .dense import Centroids

# The rows' least singular value over their greatest, with columns scaled alike. Below lies mostly rounding.
SINGULAR = 1e-7
SINGULAR_IN_FLOAT32 = 1e-5
WELL_CONDITIONED = 1e-3  # the same for the matrix; then one pass keeps the digits
FAR_APART = 1e4  # in whitened units; from there, the rounding of far centroids would hide the near ones' gaps
LEAST_ROWS = 1024  # in a block, so that it outweighs its product


@dataclass(frozen=True)
class Scatter:
    whitening: Floats  # rows times this have the identity for a scatter matrix
    diagonal: Floats  # in squared units
    log_correlation_det: float  # with the diagonal's product, it makes the determinant


@dataclass(frozen=True)
class Separation:
    """Of the scatter between clusters, whitened by that within."""

    trace: float
    log_det_ratio: float  # of it plus the identity


def measure_scatter(centroids: Centroids, members: Integers) -> Scatter | None:
    """Of these members about their centroids. None if it is singular."""
    backend, stored = centroids.backend, centroids.points.values.dtype
    matrix = _sum_products(centroids, members, lambda block: block)
    diagonal = matrix.diagonal().copy()
    if not diagonal.all():
        return None
    scales = np.sqrt(diagonal)
    values, axes = np.linalg.eigh(matrix / scales / scales[:, None])
    values = np.maximum(values, np.finfo(np.float64).eps)
    whitening, log_det = axes / np.sqrt(values) / scales[:, None], np.log(values).sum()
    if values[0] >= WELL_CONDITIONED * values[-1]:
        return Scatter(whitening, diagonal, log_det)

    # A matrix of products has the square of its rows' condition. That of the whitened rows has almost none.
    on_device = backend.xp.asarray(np.ascontiguousarray(whitening.T))
    rest, turn = np.linalg.eigh(
        _sum_products(centroids, members, lambda block: backend.product(block, on_device))
    )
    factor = np.sqrt(np.maximum(rest, 0))[:, None] * turn.T * np.sqrt(values)
    singular = np.linalg.svd(factor, compute_uv=False)
    if singular[-1] < singular[0] * (
        SINGULAR_IN_FLOAT32 if stored.kind == "f" and stored.itemsize <= 4 else SINGULAR
    ):
        return None
    return Scatter(whitening @ turn / np.sqrt(rest), diagonal, log_det + np.log(rest).sum())


def _sum_products(centroids: Centroids, members: Integers, transform: Callable[[Array], Array]) -> Floats:
    backend, width = centroids.backend, centroids.points.width

    def of_block(span: slice) -> Floats:
        columns = transform(centroids.residuals(members[span])).T
        return backend.to_host(backend.product(columns, columns))

    return sum(
        backend.map_blocks(of_block, len(members), min(width, max(1, backend.block_size // LEAST_ROWS))),
        np.zeros((width, width)),
    )


def measure_separation(centroids: Centroids, scatter: Scatter) -> Separation:
    partition, width = centroids.partition, centroids.points.width
    roots = np.sqrt(partition.sizes)[:, None]
    whitened = roots * centroids.deviations() @ scatter.whitening
    squares = np.square(np.linalg.svd(whitened, compute_uv=False)[: partition.k - 1])  # deviations sum to 0
    if squares.max(initial=0) <= FAR_APART**2:
        return Separation(squares.sum(), np.log1p(squares).sum())

    # Along the principal axes, each column has a size of its own, and QR keeps the digits of each.
    axes = np.linalg.svd(whitened, full_matrices=partition.k < width).Vh.T
    high, low = map(centroids.backend.to_host, (centroids.high, centroids.low))
    offsets = high - high[0]
    taken = offsets - high
    low = (low - low[0]) + ((high - (offsets - taken)) - (high[0] + taken))  # with what that difference lost
    units = np.ldexp(1.0, np.frexp(np.sqrt(scatter.diagonal))[1])
    turned = _careful_product(offsets / units, low / units, units[:, None] * scatter.whitening @ axes)
    turned -= partition.sizes @ turned / partition.n
    triangle = np.linalg.qr(np.vstack([roots * turned, np.eye(width)])).R
    return Separation(squares.sum(), 2 * np.log(np.abs(triangle.diagonal())).sum())


def _careful_product(high: Floats, low: Floats, right: Floats) -> Floats:
    """(high + low) @ right, with some 20 more bits: the product of both sides' leading bits is exact."""

    def leading(values: Floats) -> Floats:
        bits = (53 - len(right).bit_length()) // 2
        step = np.ldexp(1.0, np.frexp(np.abs(values).max())[1] - bits)
        return np.rint(values / step) * step

    ours, theirs = leading(high), leading(right)
    return ours @ theirs + (ours @ (right - theirs) + ((high - ours) + low) @ right)
