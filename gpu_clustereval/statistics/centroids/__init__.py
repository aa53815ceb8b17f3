"""Centroids, and what follows from them."""

from ...backends.protocol import Backend
from ...inputs.partition import Partition
from ...inputs.points import Points
from ...inputs.sparse_points import SparsePoints
from .base import Centroids
from .dense import DenseCentroids
from .sparse import SparseCentroids

__all__ = ["Centroids", "centroids_of"]


def centroids_of(backend: Backend, points: Points, partition: Partition) -> Centroids:
    kind = SparseCentroids if isinstance(points, SparsePoints) else DenseCentroids
    return kind(backend, points, partition)
