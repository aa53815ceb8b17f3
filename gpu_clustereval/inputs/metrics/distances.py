"""Tables of float64 distances between two blocks of prepared rows."""

import numpy as np

from ...support import Floats, Integers, spans
from ...support.cancellation import measure_again
from ..data.points import Points
from .angles import of_unit_length
from .gower import CACHED_PAIRS, gower_table
from .haversine import haversine_table


def measure_table(points: Points, left: Floats, right: Floats) -> Floats:
    metric = points.metric
    if metric.gower:
        return gower_table(metric.gower, left, right)
    if points.whitening is not None:
        return _whitened(points, left, right, points.whitening)
    if metric.function is not None:
        function = metric.function
        table = _cdist(left, right, lambda first, second: function(first, second, **metric.params))
        return np.ldexp(table, -points.unit_exponent)
    if "w" in metric.params:
        return _weighted(points, left, right, metric.feature_weights(points.width))
    if metric.name == "jensenshannon":
        return _jensen_shannon(points, left, right)
    if metric.kernel == "scipy":
        boolean = metric.preparation == "boolean"
        return _from_counts(metric.name, left, right) if boolean else _cdist(left, right, metric.name)
    if metric.kernel == "minkowski":
        return _minkowski(left, right, metric.power)
    own = OWN_KERNELS.get(metric.kernel)
    return own(left, right) if own else _cdist(left, right, metric.kernel)


def _cdist(left: Floats, right: Floats, metric: object, **params: object) -> Floats:
    from scipy.spatial.distance import cdist  # slow to import, and many jobs never need it

    return cdist(left, right, metric, **params)


def _weighted(points: Points, left: Floats, right: Floats, weights: Floats) -> Floats:
    name = points.metric.unweighted_name
    if name in ("cosine", "correlation"):
        left, right = (
            of_unit_length(points.device, weights, name == "correlation", side) for side in (left, right)
        )
        return _cdist(left, right, "sqeuclidean") / 2
    if name == "minkowski":
        used = weights > 0
        return _minkowski(left[:, used], right[:, used], points.metric.power, weights[used])
    if points.metric.preparation == "boolean":
        left, right = left.astype(bool), right.astype(bool)
    return _cdist(left, right, name, w=weights)


def _jensen_shannon(points: Points, left: Floats, right: Floats) -> Floats:
    """For close rows, SciPy's terms of both signs cancel, and their sum may even come out negative."""
    from scipy.special import xlog1py

    def directly(i: Integers, j: Integers) -> Floats:
        p, q = (side / side.sum(axis=1, keepdims=True) for side in (left[i], right[j]))
        gaps = np.where(p == q, 0, (p - q) / (p + q))
        terms = np.maximum(xlog1py(1 + gaps, gaps) + xlog1py(1 - gaps, -gaps), 0)
        return np.sqrt(((p + q) * terms).sum(axis=1)) / 2

    table = _cdist(left, right, "jensenshannon")
    measure_again(points.device, table, ~(table > 1e-2), directly, points.width)
    return table


def _minkowski(left: Floats, right: Floats, power: float, weights: Floats | None = None) -> Floats:
    """Differences are divided by the pair's largest one, so that no power overflows or vanishes."""
    largest = _cdist(left, right, "chebyshev")
    total = np.zeros_like(largest)
    features = np.ascontiguousarray(right.T)
    for span in spans(len(left), CACHED_PAIRS // len(right)):
        inverse = 1 / np.maximum(largest[span], np.finfo(np.float64).tiny)
        term = np.empty_like(inverse)
        for feature, theirs in enumerate(features):
            np.subtract(left[span, feature, None], theirs, out=term)
            np.abs(term, out=term)
            term *= inverse
            powers = term * term * term if power == 3 else np.power(term, power, out=term)
            total[span] += powers if weights is None else powers * weights[feature]
    return largest * total ** (1 / power)


def _shared_and_unequal(left: Floats, right: Floats) -> tuple[Floats, Floats]:
    """For rows of 0 and 1, by a product. Counts up to 2**24 are exact in float32."""
    dtype = "float32" if left.shape[1] <= 2**24 else "float64"
    shared = (left.astype(dtype) @ right.astype(dtype).T).astype(np.float64)
    unequal = left.sum(axis=1)[:, None] + right.sum(axis=1)
    unequal -= shared
    unequal -= shared
    return shared, unequal


def _hamming(left: Floats, right: Floats) -> Floats:
    if all(((block == 0) | (block == 1)).all() for block in (left, right)):
        return _shared_and_unequal(left, right)[1] / left.shape[1]
    return _cdist(left, right, "hamming")


def _jaccard(left: Floats, right: Floats) -> Floats:
    either, unequal = _shared_and_unequal(left, right)
    either += unequal
    unequal /= np.maximum(either, 1, out=either)
    return unequal


def _from_counts(name: str, left: Floats, right: Floats) -> Floats:
    shared, unequal = _shared_and_unequal(left, right)
    width = left.shape[1]
    if name == "dice":
        return unequal / (2 * shared + unequal)
    if name == "rogerstanimoto":
        return 2 * unequal / (width + unequal)
    if name == "russellrao":
        return (width - shared) / width
    if name == "sokalsneath":
        return 2 * unequal / (shared + 2 * unequal)
    apart = (left.sum(axis=1)[:, None] - shared) * (right.sum(axis=1) - shared)
    return 2 * apart / np.maximum(shared * (width - shared - unequal) + apart, 1)  # yule


def _nan_euclidean(left: Floats, right: Floats) -> Floats:
    total, features = np.zeros((len(left), len(right))), np.ascontiguousarray(right.T)
    for span in spans(len(left), CACHED_PAIRS // len(right)):
        for ours, theirs in zip(left[span].T, features, strict=True):
            terms = np.square(ours[:, None] - theirs)
            total[span] += np.fmax(terms, 0, out=terms)
    present = (~np.isnan(left)).astype(np.float64) @ (~np.isnan(right)).astype(np.float64).T
    return np.sqrt(total / present * left.shape[1])


OWN_KERNELS = {
    "hamming": _hamming,
    "jaccard": _jaccard,
    "haversine": haversine_table,
    "nan_euclidean": _nan_euclidean,
}


def _whitened(points: Points, left: Floats, right: Floats, whitening: Floats) -> Floats:
    """A pair gets the same bits in any table, which BLAS would not promise."""

    def whiten(differences: Floats) -> Floats:
        return (
            differences * whitening if whitening.ndim == 1 else np.einsum("ij,jk->ik", differences, whitening)
        )

    def directly(i: Integers, j: Integers) -> Floats:
        return np.linalg.norm(whiten(left[i] - right[j]), axis=1)

    ours, theirs = whiten(left - points.centre), whiten(right - points.centre)
    table = _cdist(ours, theirs, "euclidean")
    # Close pairs far from the centre lost digits to the shift.
    lengths = [np.linalg.norm(side, axis=1) for side in (ours, theirs)]
    inexact = table < 1e-3 * np.maximum(lengths[0][:, None], lengths[1])
    measure_again(points.device, table, inexact, directly, points.width)
    return table
