"""Centroids of dense points, in two passes over the rows."""

import numpy as np

from ...backends.protocol import Backend, ShardResult
from ...inputs import Partition, Points
from ...support import Array, Floats, Integers, Rows
from ..blocks import sum_by_group
from .base import Centroids
from .dense_means import DenseMeans
from .exact import add_exactly, as_fractions, exact_products, exact_sums, layers_of, remainder, round_to_two
from .passes import measure_own

TRUSTED_MEAN = 1e-12  # the error of a plain mean, beside the cluster's spread
TRUSTED_CORRECTION = 1e-3  # likewise. Weights round a correction, which shows if it is as large as the spread


class DenseCentroids(Centroids):
    means: DenseMeans

    def __init__(self, backend: Backend, points: Points, partition: Partition):
        super().__init__(backend, points, partition)
        sizes = backend.xp.asarray(partition.masses)[:, None]
        sums, _ = backend.map_shards(
            _sum_rows, points, backend.codes_of(partition), None, partition.k, weights=partition.weights
        )
        self.means = DenseMeans(sums / sizes)
        short = (
            points.float32_ok and points.values.dtype.char in "ef" and points.metric.preparation == "scaled"
        )
        if short and partition.weights is None:
            # Values of 24 bits sum exactly, unless they differ so much in size that the rounding is harmless.
            self.squares = self.map_shards(measure_own)[1][0]
            self.means.low = error = remainder(sums, self.means.high, sizes) / sizes
        else:
            error = self._correct(sizes)
        # Far from the origin, or where a cluster's rows are equal, the plain mean's error shows.
        errors = np.sqrt(backend.to_host(backend.row_sums(error, squared=True)))
        if (errors > TRUSTED_MEAN * self.spreads).any():
            if partition.weights is not None and (errors > TRUSTED_CORRECTION * self.spreads).any():
                self._correct(sizes)
            self.squares = self.map_shards(measure_own)[1][0]
            del self.spreads

    def _correct(self, sizes: Array) -> Array:
        """Adds the rows' mean difference from the high parts, and returns it. For equal rows it becomes 0."""
        self.means = DenseMeans(self.means.high)
        sums, (self.squares,) = self.map_shards(_sum_differences, False, weighted=True)
        error = sums / -sizes
        self.means = DenseMeans(*add_exactly(self.means.high, error))
        return error

    def _sum_by_feature(self) -> tuple[Floats, Floats, Floats]:
        within = self.backend.to_host(self.map_shards(_sum_differences, True)[0])
        between: Floats = np.square(self._deviations()).T @ self.partition.sizes
        return within.sum(axis=0), between, np.hypot.reduce(within, axis=1)

    def _mean_of_centroids(self) -> DenseMeans:
        backend, sizes, high, low = self.backend, self.partition.masses, self.means.high, self.means.low
        largest = int(sizes.argmax())
        offsets = backend.to_host((high - high[largest]) + (low - low[largest]))
        offset = backend.xp.asarray(sizes @ offsets / self.partition.mass)
        return DenseMeans(high[largest][None].copy(), (low[largest] + offset)[None])

    def _sum_exactly(self, clusters: Integers) -> None:
        for cluster in clusters.tolist():
            members = self.partition.members_of(cluster)
            weights, n = self.partition.weights_of(members), len(members)
            mass = n if weights is None else exact_sums(np.zeros_like(members), weights, 1, n)
            parts = round_to_two(self.map_shards(_sum_fractions, among=members, weighted=True)[0] / mass)
            self.means.high[cluster], self.means.low[cluster] = map(self.backend.xp.asarray, parts)


def _sum_rows(
    backend: Backend, points: Points, codes: Array, _: None, k: int, weights: Floats | None = None
) -> ShardResult:
    return sum_by_group(
        backend, points.take, codes, k, points.width, any_order=points.row_major, weights=weights
    ), []


def _sum_differences(
    backend: Backend,
    points: Points,
    codes: Array,
    means: DenseMeans,
    squared: bool,
    weights: Floats | None = None,
) -> ShardResult:
    """By cluster and feature. It also gives each row's squared distance to its mean."""
    own, squares = backend.indices(codes), backend.xp.empty(len(codes))

    def of_block(rows: Rows) -> Array:
        index = rows if isinstance(rows, slice) else backend.xp.asarray(rows)
        differences = means.differences(own[index], points.take(rows))
        squares[index] = backend.row_sums(differences, squared=True)
        return differences**2 if squared else differences

    return sum_by_group(
        backend, of_block, codes, len(means.high), points.width, any_order=points.row_major, weights=weights
    ), [squares]


def _sum_fractions(
    backend: Backend, points: Points, codes: Integers, _: DenseMeans, weights: Floats | None = None
) -> ShardResult:
    def of_block(span: slice) -> Array:
        block = points.take(span)
        together = backend.xp.zeros(len(block), dtype=np.int64)
        factors = None if weights is None else backend.xp.asarray(weights[span])[:, None]
        layers = (
            each
            for part in exact_products(block, factors)
            for each in layers_of(part, len(block), backend.xp)
        )
        return sum(as_fractions(backend.to_host(backend.sum_by(layer, together, 1))[0]) for layer in layers)

    return sum(
        backend.map_blocks(of_block, len(codes), points.width), as_fractions(np.zeros(points.width))
    ), []
