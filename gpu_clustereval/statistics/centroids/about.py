"""The statistics of Euclidean points that rest on centroids. Each is computed when first read."""

import math
from functools import cached_property

import numpy as np

from ...support.arrays import Floats, numbered
from ..blocks import sum_by_group
from . import tables
from .dense import Centroids
from .scatter import Scatter, Separation, measure_scatter, measure_separation


class AboutCentroids:
    def __init__(self, centroids: Centroids):
        self._centroids = centroids
        self._partition = centroids.partition
        self.spreads = centroids.spreads  # each cluster's mean distance to its centroid

    @cached_property
    def worst_ratios(self) -> Floats:
        return self._centroids.worst_ratios(self.spreads)

    @cached_property
    def worst_rms_ratios(self) -> Floats:
        return self._centroids.worst_ratios(np.sqrt(self._centroids.within / self._partition.sizes))

    @cached_property
    def _told_apart(self) -> Centroids:
        """With those that nearly coincide made exact, which finding the worst ratios does."""
        _ = self.worst_ratios
        return self._centroids

    @cached_property
    def gaps(self) -> tables.CentroidGaps:
        return tables.measure_gaps(self._told_apart)

    @property
    def to_own(self) -> Floats:
        return np.sqrt(self._centroids.backend.to_host(self._centroids.squares))

    @cached_property
    def to_own_and_other(self) -> tuple[Floats, Floats]:
        to_other = tables.nearest_other_centroid(self._told_apart)
        return self.to_own, to_other

    @cached_property
    def to_overall_mean(self) -> float:
        """The sum over the members."""
        return self._centroids.total(squared=False)

    @cached_property
    def least_joint_spread(self) -> float:
        return tables.least_joint_spread(self._centroids)

    @cached_property
    def least_crossed_spread(self) -> float:
        return tables.least_crossed_spread(self._centroids)

    @cached_property
    def density_between(self) -> float:
        radius = np.sqrt(self.variance_lengths.sum()) / self._partition.k
        return tables.density_between(self._centroids, float(radius))

    @cached_property
    def _within_by_feature(self) -> Floats:
        """[cluster][feature]"""
        centroids, partition = self._centroids, self._partition
        squares = sum_by_group(
            centroids.backend,
            lambda span: centroids.residuals(numbered(span)) ** 2,
            partition.codes,
            partition.k,
            centroids.points.width,
        )
        return centroids.backend.to_host(squares)

    @cached_property
    def between_by_feature(self) -> Floats:
        return np.square(self._centroids.deviations()).T @ self._partition.sizes

    @cached_property
    def total_by_feature(self) -> Floats:
        return self._within_by_feature.sum(axis=0) + self.between_by_feature

    @cached_property
    def variance_lengths(self) -> Floats:
        """The length of each cluster's vector of variances."""
        return np.hypot.reduce(self._within_by_feature, axis=1) / self._partition.sizes

    @cached_property
    def scatter(self) -> Scatter | None:
        """Within all clusters. None if it is singular."""
        if self._partition.n - self._partition.k < self._centroids.points.width:
            return None
        return measure_scatter(self._centroids, np.arange(self._partition.n))

    @cached_property
    def separation(self) -> Separation:
        if self.scatter is None:
            return Separation(math.nan, math.nan)
        return measure_separation(self._centroids, self.scatter)

    def scatter_of(self, cluster: int) -> Scatter | None:
        if self._partition.sizes.min() <= self._centroids.points.width:
            return None  # for that cluster at least, which is all that matters
        return measure_scatter(self._centroids, self._partition.members_of(cluster))
