"""Scatter matrices, as a map that whitens them and the factors of their determinant."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...backends.protocol import Backend, ShardResult
from ...inputs import Points
from ...support import Array, Floats, Integers
from .dense_means import DenseMeans
from .exact import add_exactly

# The rows' least singular value over their greatest, with columns scaled alike. Below lies mostly rounding.
SINGULAR = 1e-7
SINGULAR_IN_FLOAT32 = 1e-5
WELL_CONDITIONED = 1e-3  # the same for the matrix; then one pass keeps the digits
FAR_APART = 1e4  # in whitened units; from there, the rounding of far centroids would hide the near ones' gaps
MIN_ROWS = 1024  # in a block, so that it outweighs its product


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


def measure_scatter(products_after: Callable[[Floats | None], Floats], stored: np.dtype) -> Scatter | None:
    """None if it is singular. `products_after` sums the rows' outer products after a map, if one is given."""
    matrix = products_after(None)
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
    rest, turn = np.linalg.eigh(products_after(whitening))
    factor = np.sqrt(np.maximum(rest, 0))[:, None] * turn.T * np.sqrt(values)
    singular = np.linalg.svd(factor, compute_uv=False)
    if singular[-1] < singular[0] * (
        SINGULAR_IN_FLOAT32 if stored.kind == "f" and stored.itemsize <= 4 else SINGULAR
    ):
        return None
    return Scatter(whitening @ turn / np.sqrt(rest), diagonal, log_det + np.log(rest).sum())


def sum_products(
    backend: Backend, points: Points, codes: Array, means: DenseMeans, whitening: Floats | None
) -> ShardResult:
    own = backend.indices(codes)
    factor = None if whitening is None else backend.xp.asarray(np.ascontiguousarray(whitening.T))

    def of_block(span: slice) -> Array:
        rows = means.differences(own[span], points.take(span))
        columns = (rows if factor is None else backend.product(rows, factor)).T
        return backend.to_host(backend.product(columns, columns))

    width = min(points.width, max(1, backend.block_size // MIN_ROWS))
    return sum(backend.map_blocks(of_block, len(codes), width)), []


def measure_separation(
    scatter: Scatter, sizes: Integers, deviations: Floats, high: Floats, low: Floats
) -> Separation:
    """The centroids are `high + low`, and `deviations` from the overall mean."""
    (k, width), roots = high.shape, np.sqrt(sizes)[:, None]
    whitened = roots * deviations @ scatter.whitening
    squares = np.square(np.linalg.svd(whitened, compute_uv=False)[: k - 1])  # deviations sum to 0
    if squares.max(initial=0) <= FAR_APART**2:
        return Separation(squares.sum(), np.log1p(squares).sum())

    # Along the principal axes, each column has a size of its own, and QR keeps the digits of each.
    axes = np.linalg.svd(whitened, full_matrices=k < width).Vh.T
    offsets, lost = add_exactly(high, -high[0])
    low = (low - low[0]) + lost
    units = np.ldexp(1.0, np.frexp(np.sqrt(scatter.diagonal))[1])
    turned = _careful_product(offsets / units, low / units, units[:, None] * scatter.whitening @ axes)
    turned -= sizes @ turned / sizes.sum()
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
