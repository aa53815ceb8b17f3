"""The statistics of sparse points that would otherwise take a table of clusters by features."""

from functools import cached_property

import numpy as np

from ...support.arrays import Floats
from ...support.csr import reduce_rows
from .about import AboutCentroids
from .dense import Centroids
from .scatter import Scatter, Separation
from .sparse import SparseCentroids


class AboutSparseCentroids(AboutCentroids):
    _centroids: SparseCentroids

    @cached_property
    def between_by_feature(self) -> Floats:
        return self._centroids.between_by_feature()

    @cached_property
    def total_by_feature(self) -> Floats:
        return np.asarray(self._centroids.means.scatter_by_column().sum(axis=0)) + self.between_by_feature

    @cached_property
    def variance_lengths(self) -> Floats:
        within = self._centroids.means.scatter_by_column()
        return reduce_rows(within, within.data, np.hypot) / self._partition.sizes

    @cached_property
    def _filled(self) -> AboutCentroids | None:
        """From dense blocks, for scatter matrices. None where too few rows make them all singular."""
        points, partition = self._centroids.points, self._partition
        if partition.n - partition.k < points.values.shape[1]:
            return None
        return AboutCentroids(Centroids(self._centroids.backend, points.filled(), partition))

    @cached_property
    def scatter(self) -> Scatter | None:
        return self._filled.scatter if self._filled else None

    @cached_property
    def separation(self) -> Separation:
        return self._filled.separation if self._filled else super().separation

    def scatter_of(self, cluster: int) -> Scatter | None:
        return self._filled.scatter_of(cluster) if self._filled else None
