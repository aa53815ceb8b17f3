"""Centroids, and what follows from them."""

from functools import cached_property
from typing import Any

from ...backends.protocol import Backend, Wanted
from ...inputs.partition import Partition
from ...inputs.points import Points
from ...inputs.sparse_points import SparsePoints
from ...pairs.row_tally import RowMeans
from ...support.arrays import Floats
from ...support.progress import Advance
from .about import AboutCentroids
from .about_sparse import AboutSparseCentroids
from .closed_form import closed_form_means
from .dense import Centroids
from .sparse import SparseCentroids
from .sparse_row_means import sparse_closed_form_means


class CentroidStatistics:
    def __init__(self, backend: Backend, points: Points, partition: Partition):
        self._backend, self._points, self._partition = backend, points, partition

    @cached_property
    def _centroids(self) -> Centroids:
        if isinstance(self._points, SparsePoints):
            return SparseCentroids(self._backend, self._points, self._partition)
        return Centroids(self._backend, self._points, self._partition)

    @cached_property
    def _about(self) -> AboutCentroids:
        kind = AboutSparseCentroids if isinstance(self._points, SparsePoints) else AboutCentroids
        return kind(self._centroids)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._about, name)

    @property
    def within(self) -> Floats:
        return self._centroids.within

    @property
    def between(self) -> Floats:
        return self._centroids.between()

    @property
    def total(self) -> float:
        return self._centroids.total()

    def row_means(self, wanted: Wanted, advance: Advance) -> RowMeans:
        if isinstance(self._points, SparsePoints):
            return sparse_closed_form_means(
                self._backend, self._points, self._partition, wanted, lambda: self._centroids, advance
            )
        return closed_form_means(self._centroids, wanted, advance)
