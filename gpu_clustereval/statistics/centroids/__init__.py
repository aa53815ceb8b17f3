"""Centroids, and what follows from them."""

from typing import Any

from ...backends.protocol import Backend
from ...inputs import Partition
from .base import Centroids
from .dense import DenseCentroids
from .sparse import SparseCentroids

__all__ = ["Centroids", "centroids_of"]


def centroids_of(backend: Backend, points: Any, partition: Partition) -> Centroids:
    kind = SparseCentroids if points.sparse else DenseCentroids
    return kind(backend, points, partition)
