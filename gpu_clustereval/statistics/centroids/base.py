"""The statistics that rest on centroids, for dense and sparse points. Each is computed when first read."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from ...backends.protocol import Backend, Pass, ShardResult
from ...inputs import TIE, Partition, Points
from ...support import Advance, Array, Floats, Integers, numbered, spans
from ...tiling import FusedReductions, RowMeans
from ..blocks import ClusterGaps, compare_clusters, sum_by_cluster, sum_over_members
from . import passes
from .scatter import Scatter, Separation, measure_scatter, measure_separation, sum_products

# Centroids closer than this share of their clusters' spread are told apart by exact sums.
CLOSE_CENTROIDS = 1e-4
CLOSED_FORM_ERROR = 1e-9


class Centroids(ABC):
    means: passes.Means
    squares: Array  # each member's squared distance to its centroid

    def __init__(self, backend: Backend, points: Points, partition: Partition):
        self.backend, self.points, self.partition = backend, points, partition
        self._exact = np.zeros(partition.k, bool)

    @abstractmethod
    def _mean_of_centroids(self) -> passes.Means:
        """Weighted by the clusters' masses."""

    @abstractmethod
    def _sum_exactly(self, clusters: Integers) -> None:
        """Replaces these centroids by the nearest two floats to the true ones."""

    @abstractmethod
    def _sum_by_feature(self) -> tuple[Floats, Floats, Floats]:
        """The sums of squares within and between, and the length of each cluster's vector of the first."""

    def map_shards(
        self,
        work: Pass,
        *shared: Any,
        among: Integers | None = None,
        advance: Advance | None = None,
        weighted: bool = False,
    ) -> ShardResult:
        """Runs a pass over all members or some. It gets the means in place of references."""
        points, codes = self.points, self.backend.codes_of(self.partition)
        if among is not None:
            points, codes = points.among(among), self.partition.codes[among]
        weights = self.partition.weights_of(slice(None) if among is None else among) if weighted else None
        shared = work, self.means, *shared
        return self.backend.map_shards(
            passes.with_means, points, codes, None, *shared, advance=advance, weights=weights
        )

    def _make_exact(self, marked: Array) -> bool:
        """Whether any of the marked clusters was not exact yet."""
        if len(new := np.flatnonzero(marked & ~self._exact)):
            self._exact[new] = True
            self._sum_exactly(new)
            self.squares = self.map_shards(passes.measure_own)[1][0]
        return bool(len(new))

    @cached_property
    def within(self) -> Floats:
        return sum_by_cluster(self.backend, self.partition, self.squares)

    @cached_property
    def spreads(self) -> Floats:
        """Each cluster's mean distance to its centroid."""
        distances = self.backend.xp.sqrt(self.squares)
        return sum_by_cluster(self.backend, self.partition, distances) / self.partition.masses

    @cached_property
    def _overall(self) -> tuple[Any, Floats]:
        """The mean of all members, and each cluster's mass times its centroid's squared distance to it."""
        backend, k = self.backend, self.partition.k

        def measure() -> tuple[Any, Floats]:
            mean = self._mean_of_centroids()
            squares = mean.paired(backend, backend.xp.zeros(k, np.intp), self.means.high, self.means.low)
            return mean, self.partition.masses * backend.to_host(squares)

        found = measure()
        close = k > 1 and found[1].sum() < CLOSE_CENTROIDS**2 * self.within.sum()
        return measure() if self._make_exact(np.full(k, close)) else found

    @property
    def between(self) -> Floats:
        return self._overall[1]

    @property
    def total(self) -> float:
        return sum_over_members(self.backend, self.partition, self._squares_to_overall())

    @property
    def to_overall_mean(self) -> float:
        """The sum over the members."""
        return sum_over_members(
            self.backend, self.partition, self.backend.xp.sqrt(self._squares_to_overall())
        )

    def _squares_to_overall(self) -> Array:
        together, shared = (
            self.backend.xp.zeros(self.partition.n, np.intp),
            (passes.measure_own, self._overall[0]),
        )
        return self.backend.map_shards(passes.with_means, self.points, together, None, *shared)[1][0]

    @cached_property
    def gaps(self) -> ClusterGaps:
        """Reading them makes the centroids that nearly coincide exact."""
        return self._compare(self.spreads)

    @property
    def worst_ratios(self) -> Floats:
        return self.gaps.worst_ratios

    @property
    def worst_rms_ratios(self) -> Floats:
        return self._compare(np.sqrt(self.within / self.partition.masses)).worst_ratios

    def _compare(self, spreads: Floats) -> ClusterGaps:
        backend, means = self.backend, self.means

        def gaps_between(rows: slice, columns: slice) -> Array:
            return backend.xp.sqrt(means.table(backend, columns, means.high[rows], means.low[rows]).T)

        found = compare_clusters(backend, spreads, gaps_between, self.points.width)
        close = (found.worst_ratios > 1 / CLOSE_CENTROIDS) & (self.spreads > 0)
        return self._compare(spreads) if self._make_exact(close) else found

    @property
    def to_own(self) -> Floats:
        return np.sqrt(self.backend.to_host(self.squares))

    @cached_property
    def to_own_and_other(self) -> tuple[Floats, Floats]:
        _ = self.gaps
        least = self.map_shards(passes.measure_others, np.zeros(self.partition.k), False)[1][0]
        return self.to_own, np.sqrt(self.backend.to_host(least))

    def row_means(self, wanted: FusedReductions, advance: Advance) -> RowMeans:
        """The squared distances from x to a cluster sum to mass * |x - centroid|^2 + its scatter."""
        backend, partition, xp = self.backend, self.partition, self.backend.xp
        own_sums, codes = xp.empty(partition.n), backend.codes_of(partition)
        masses, within = xp.asarray(partition.masses), xp.asarray(self.within)
        for span in spans(partition.n, backend.block_size):
            own_sums[span] = masses[codes[span]] * self.squares[span] + within[codes[span]]
        least = second = runner_up = xp.empty(0)
        if wanted.other_means:
            shared = self.within / partition.masses, wanted.runner_up
            _, (least, second, runner_up) = self.map_shards(passes.measure_others, *shared, advance=advance)
        return RowMeans(own_sums, least, second, runner_up, CLOSED_FORM_ERROR)

    @cached_property
    def least_joint_spread(self) -> float:
        """Over pairs of clusters, the least mean distance of their rows to their own centroid."""
        # Among clusters of one size, only the two tightest can take part. n rows allow few sizes.
        order = np.lexsort((self.spreads, self.partition.sizes))
        sizes = self.partition.sizes[order]
        contending = np.arange(len(sizes)) < np.searchsorted(sizes, sizes) + 2
        sizes, sums = sizes[contending], (sizes * self.spreads[order])[contending]
        pairs = ((sums[at] + sums[at + 1 :]) / (sizes[at] + sizes[at + 1 :]) for at in range(len(sizes) - 1))
        return float(min(means.min() for means in pairs))

    @cached_property
    def least_crossed_spread(self) -> float:
        """The same, with each row measured to the other cluster's centroid."""
        partition, least = self.partition, math.inf

        def sums_between(ours: slice, theirs: slice) -> Floats:
            members = partition.order[partition.starts[ours.start] :][: partition.sizes[ours].sum()]
            return self.backend.to_host(self.map_shards(passes.sum_distances, ours, theirs, among=members)[0])

        for first, second in combinations_with_replacement(passes.cluster_spans(self.means), 2):
            there = sums_between(first, second)
            back = there if first is second else sums_between(second, first)
            means = (there + back.T) / (partition.sizes[first, None] + partition.sizes[second])
            least = means.min(where=numbered(first)[:, None] != numbered(second), initial=least)
        return least

    @property
    def density_between(self) -> float:
        """Over pairs of clusters, the mean ratio of the rows at their midpoint and at the denser centroid."""
        limit = self.variance_lengths.sum() * ((1 + TIE) / self.partition.k) ** 2  # the squared radius
        densities = self.partition.sum_by_cluster(self.backend.to_host(self.squares) <= limit)
        total, _ = self.map_shards(passes.weigh_near_midpoints, 1 / densities, float(limit))
        return total / math.comb(self.partition.k, 2)

    @cached_property
    def _by_feature(self) -> tuple[Floats, Floats, Floats]:
        return self._sum_by_feature()

    @property
    def between_by_feature(self) -> Floats:
        return self._by_feature[1]

    @property
    def total_by_feature(self) -> Floats:
        return self._by_feature[0] + self._by_feature[1]

    @property
    def variance_lengths(self) -> Floats:
        """The length of each cluster's vector of variances."""
        return self._by_feature[2] / self.partition.sizes

    @property
    def _dense(self) -> "Centroids":
        """The same, of points that come in dense blocks, which scatter matrices take."""
        return self

    def _deviations(self) -> Floats:
        """Of dense centroids from the overall mean."""
        mean = self._overall[0]
        return self.backend.to_host((self.means.high - mean.high) + (self.means.low - mean.low))

    @cached_property
    def scatter(self) -> Scatter | None:
        """Within all clusters. None if it is singular."""
        return self._scatter_among(None, self.partition.n - self.partition.k)

    def scatter_of(self, cluster: int) -> Scatter | None:
        """None also if another cluster is too small, which is all that matters."""
        return self._scatter_among(self.partition.members_of(cluster), self.partition.sizes.min() - 1)

    def _scatter_among(self, members: Integers | None, most_rank: int) -> Scatter | None:
        stored = self.points.values
        if most_rank < stored.shape[1]:
            return None
        return measure_scatter(
            lambda how: self._dense.map_shards(sum_products, how, among=members)[0], stored.dtype
        )

    @cached_property
    def separation(self) -> Separation:
        if self.scatter is None:
            return Separation(math.nan, math.nan)
        deviations, means = self._dense._deviations(), self._dense.means
        high, low = map(self.backend.to_host, (means.high, means.low))
        return measure_separation(self.scatter, self.partition.sizes, deviations, high, low)
