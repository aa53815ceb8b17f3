"""What the kernels are told of a metric, and the rows that they fold for it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import cupy
import numpy as np

from ...inputs import Points
from ...inputs.metrics.angles import of_unit_length
from ...support import Array, Floats
from .launch import THREADS, VARIANTS, WHITEN, blocks_for, fold_name
from .pacing import Pacer, pair_cost


@dataclass(frozen=True)
class Fold:
    name: str
    width: int  # of the embedded rows
    power: float = 2
    terms: Array = None
    root: bool = False
    variant: str = VARIANTS[0]  # of the fold "extended"
    embed: Callable[[Array], Array] = lambda block: block  # takes prepared points

    @property
    def arguments(self) -> tuple[Any, ...]:
        return self.power, self.terms, self.root, VARIANTS.index(self.variant)


def fold_of(points: Points) -> Fold:
    metric, width = points.metric, points.width
    fold = Fold(fold_name(metric), width, metric.power)
    if metric.own_kernel:
        terms = metric.gower and metric.gower.on_device(cupy)
        return replace(fold, terms=terms, root=metric.kernel == "euclidean")
    if points.whitening is not None:
        if points.whitening.ndim == 1:
            return replace(fold, terms=cupy.asarray(points.whitening), root=True)
        embed = partial(_whitened, points.centre, points.whitening)
        return replace(fold, width=2 * width, root=True, variant="mahalanobis", embed=embed)
    if metric.name == "haversine":
        return replace(fold, width=3, variant="haversine", embed=_with_cosines)
    if metric.name == "nan_euclidean":
        return replace(fold, root=True, variant="nan_euclidean")
    return _weighted(fold, points)


def _weighted(fold: Fold, points: Points) -> Fold:
    """With SciPy's meaning of the weights, which are 1 if none are given."""
    name, weights = points.metric.unweighted_name, points.metric.feature_weights(points.width)
    if name in ("euclidean", "sqeuclidean"):
        return replace(fold, terms=cupy.asarray(np.sqrt(weights)), root=name == "euclidean")
    if name in ("cosine", "correlation"):
        embed = partial(of_unit_length, points.device, weights, name == "correlation")
        return replace(fold, terms=cupy.full(fold.width, 0.5**0.5), embed=embed)
    if name in ("chebyshev", "minkowski"):  # a feature of weight 0 must not give the widest gap
        fold = replace(fold, embed=lambda block: block * cupy.asarray(weights > 0))
    terms = cupy.asarray(weights / weights.sum() if name == "hamming" else weights)
    return replace(fold, terms=terms, variant=name)


def _with_cosines(places: Array) -> Array:
    rows = cupy.empty((len(places), 3))
    rows[:, 0], rows[:, 2] = places[:, 1], places[:, 0]
    rows[:, 1] = cupy.abs(cupy.cos(places[:, 0]))  # float32 rounds a pole to just past pi/2
    return rows


def _whitened(centre: Floats, whitening: Floats, block: Array) -> Array:
    rows, width = block.shape
    parts, matrix = cupy.empty((rows, 2 * width)), cupy.asarray(np.ascontiguousarray(whitening))
    pacer = Pacer(THREADS * pair_cost(width, "float64", "extended"))
    pacer.run(WHITEN, blocks_for(block.size), block, rows, width, cupy.asarray(centre), matrix, parts)
    return parts
