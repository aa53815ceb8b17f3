"""Data without clusters, shaped after the user's points."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..inputs import borrow
from ..inputs.data.numbers import as_numbers, describe_place, is_skbio_matrix
from ..inputs.data.shapes import looks_like_distances
from ..inputs.interop.frames import is_frame, like_frame
from ..support import EXACT_INTEGERS, Floats, Integers, on_host
from .clusterers import takes_matrix
from .null_features import UnimodalFeature, normal_scores

NEEDS_POINTS = "Samples are drawn in the space of the features, which distances do not give. Pass the points."
MIN_SHRINKAGE = 0.25  # undoing more would blow up the chance meetings of rare values


def read_points(X: Any, clusterer: Any, metric_named: bool = False) -> NDArray[Any]:
    """X on the host, if samples can be shaped after it."""
    if is_skbio_matrix(X):
        raise ValueError(f"X is a distance matrix. {NEEDS_POINTS}")
    values = on_host(as_numbers(borrow(X)))
    if takes_matrix(clusterer):
        raise ValueError(f"The clusterer takes a precomputed matrix. {NEEDS_POINTS}")
    if values.ndim != 2 or len(values) < 3 or not values.size:
        raise ValueError(
            f"X must be a table of at least 3 points, but its shape is {values.shape}. "
            "Pass X.reshape(-1, 1) for a single feature."
        )
    if not np.isfinite(values).all():
        place = np.argwhere(~np.isfinite(values))[0]
        raise ValueError(
            f"X holds {values[tuple(place)]} at {describe_place(place)}. Drop that row or fill the value in."
        )
    if not metric_named and looks_like_distances(values):
        raise ValueError(f"X looks like a distance matrix. {NEEDS_POINTS}")
    if values.dtype.kind in "iu":
        beyond = np.argwhere((values > EXACT_INTEGERS) | (values < -EXACT_INTEGERS))
        if len(beyond):
            raise ValueError(
                f"X holds {values[tuple(beyond[0])]} at {describe_place(beyond[0])}, where samples "
                "in float64 would be coarser than integers. Subtract an offset, or convert X to float64."
            )
    if (values == values[0]).all():
        raise ValueError("All rows of X are identical, so there is nothing to cluster.")
    return values


def _in_ball(generator: np.random.Generator, size: tuple[int, int]) -> Floats:
    """A uniform point on a sphere, less two of its coordinates, is uniform in a ball."""
    normal = generator.standard_normal((size[0], size[1] + 2))
    return normal[:, 2:] / np.linalg.norm(normal, axis=1, keepdims=True)


SHAPES: dict[str, Callable[[np.random.Generator, tuple[int, int]], Floats]] = {
    "gaussian": lambda generator, size: generator.standard_normal(size),
    "box": lambda generator, size: generator.random(size),
    "ball": _in_ball,
}
REFERENCES = ("unimodal", "unimodal_axes", *SHAPES)


def as_given(X: Any, values: NDArray[Any]) -> Any:
    """What the clusterer gets of the data."""
    return X if is_frame(X) else values


class Sampler:
    """Holds the varying columns centred and near 1, and turns a draw there back into the user's units."""

    def __init__(self, X: Any, values: NDArray[Any], scale_each_column: bool):
        self._frame = X if is_frame(X) else None
        self._dtype = np.float32 if values.dtype.kind == "f" and values.dtype.itemsize <= 4 else np.float64
        # A constant column must stay one: a pipeline that standardises would blow up any rounding in it.
        self._varying = (values != values[0]).any(axis=0)
        self._first_row = values[0]

        centred = values[:, self._varying].astype(np.float64)
        self._exponents = np.frexp(np.abs(centred).max(axis=0 if scale_each_column else None))[1]
        centred = np.ldexp(centred, -self._exponents)
        self._origin = centred[0].copy()  # taking it off is exact at a large offset, as the mean is not
        centred -= self._origin
        self._mean = centred.mean(axis=0)
        self._centred = centred - self._mean

    def draw(self, generator: np.random.Generator) -> Floats:
        sample = np.tile(self._first_row.astype(self._dtype), (len(self._centred), 1))
        with np.errstate(over="ignore", under="ignore"):
            sample[:, self._varying] = np.ldexp(self._draw_scaled(generator), self._exponents)
        if not np.isfinite(sample).all():
            raise ValueError(f"Samples as wide as X overflow {sample.dtype}. Scale X down.")
        return sample

    def like_data(self, sample: Floats) -> Any:
        """A DataFrame if X is one, for clusterers that pick columns by name."""
        return sample if self._frame is None else like_frame(self._frame, sample)

    def _draw_scaled(self, generator: np.random.Generator) -> Floats:
        return self._draw_centred(generator) + self._mean + self._origin

    def _draw_centred(self, generator: np.random.Generator) -> Floats:
        raise NotImplementedError


class SameCovariance(Sampler):
    """Samples of one of the `SHAPES`, along the principal axes of X and with exactly its mean and covariance.

    Given those two, a Gaussian sample is a random rotation, among the rows, of any other. So Gaussian data
    is exchangeable with Gaussian samples and their p-value is exact. With a free covariance it is not.
    """

    def __init__(self, X: Any, values: NDArray[Any], shape: str):
        super().__init__(X, values, scale_each_column=True)
        self._draw_shape = SHAPES[shape]
        # min(n - 1, d) rows with the products of the centred columns.
        self._factor = np.linalg.qr(_after_ones(self._centred)).R[1:, 1:]
        if shape == "box":  # the others look the same from every side
            self._factor = _principal_turn(self._factor, self._exponents).T @ self._factor

    def _draw_centred(self, generator: np.random.Generator) -> Floats:
        drawn = self._draw_shape(generator, (len(self._centred), len(self._factor)))
        basis, triangle = np.linalg.qr(_after_ones(drawn))
        basis *= np.copysign(1, triangle.diagonal())  # LAPACK's own signs are not random
        return basis[:, 1:] @ self._factor


class Unimodal(Sampler):
    """A Gaussian copula with the rank correlations of X, in which each feature has one peak."""

    def __init__(self, X: Any, values: NDArray[Any]):
        super().__init__(X, values, scale_each_column=True)
        # Not centred, so that a count of 0 is drawn as exactly 0.
        columns = np.ldexp(values[:, self._varying].astype(np.float64), -self._exponents).T
        self._features = [UnimodalFeature(column) for column in columns]
        scores = np.array([normal_scores(column) for column in columns])
        # Ties shrink a feature's covariances by the variance of its scores, which is undone here.
        scores /= np.maximum(scores.var(axis=1, keepdims=True), MIN_SHRINKAGE)
        basis, singular, _ = np.linalg.svd(scores / np.sqrt(len(values)), full_matrices=False)
        surplus = np.maximum(scores.var(axis=1, keepdims=True) - 1, 0)  # on the diagonal, which must stay 1
        eigenvalues, axes = np.linalg.eigh(np.diag(np.square(singular)) - basis.T @ (surplus * basis))
        self._axes = basis @ axes
        loadings = self._axes * np.sqrt(np.maximum(eigenvalues, 0))
        shared = np.square(loadings).sum(axis=1, keepdims=True)
        self._loadings = loadings / np.sqrt(np.maximum(shared, 1))
        self._own = np.sqrt(np.maximum(1 - shared, 0))

    def _draw_scaled(self, generator: np.random.Generator) -> Floats:
        from scipy.special import ndtr

        common, own = generator.standard_normal((2, *self._centred.T.shape))
        # Going through the axes makes the draw the same, whichever of them LAPACK happens to give.
        shares = ndtr(self._loadings @ (self._axes.T @ common) + self._own * own)
        shares -= shares.min(axis=1, keepdims=True)  # as in X, some row has each feature's least value
        shares /= shares.max(axis=1, keepdims=True)  # and some row its greatest
        return np.array([each.quantiles(line) for each, line in zip(self._features, shares, strict=True)]).T


class UnimodalAxes(Sampler):
    """The same along the principal axes of X, for features that are sums of skewed causes."""

    def __init__(self, X: Any, values: NDArray[Any]):
        super().__init__(X, values, scale_each_column=True)
        basis, triangle = np.linalg.qr(_after_ones(self._centred))
        turn = _principal_turn(triangle[1:, 1:], self._exponents)
        self._along_axes, self._factor = Unimodal(None, basis[:, 1:] @ turn), turn.T @ triangle[1:, 1:]

    def _draw_centred(self, generator: np.random.Generator) -> Floats:
        return self._along_axes.draw(generator) @ self._factor


def sampler_for(reference: str, X: Any, values: NDArray[Any]) -> Sampler:
    if reference in SHAPES:
        return SameCovariance(X, values, reference)
    return Unimodal(X, values) if reference == "unimodal" else UnimodalAxes(X, values)


class PrincipalBox(Sampler):
    """Uniform samples from the box that holds X and lies along its principal axes."""

    def __init__(self, X: Any, values: NDArray[Any]):
        super().__init__(X, values, scale_each_column=False)
        self._axes = np.linalg.svd(self._centred, full_matrices=False)[2]
        turned = self._centred @ self._axes.T
        self._low, self._high = turned.min(axis=0), turned.max(axis=0)

    def _draw_centred(self, generator: np.random.Generator) -> Floats:
        return generator.uniform(self._low, self._high, (len(self._centred), len(self._axes))) @ self._axes


def _principal_turn(factor: Floats, exponents: Integers) -> Floats:
    """The rotation after which the factor's rows lie along the principal axes, in the user's units."""
    with np.errstate(under="ignore"):
        in_common_units = np.ldexp(factor, exponents - exponents.max())
    return np.linalg.svd(in_common_units, full_matrices=False).U


def _after_ones(columns: Floats) -> Floats:
    """QR then makes the other columns orthogonal to a constant one, which centres them."""
    return np.column_stack([np.ones(len(columns)), columns])
