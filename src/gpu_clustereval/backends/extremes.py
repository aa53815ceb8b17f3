"""Each cluster's diameter and its gap to the nearest other cluster, from direct distances only."""

import threading

import numpy as np

from ..arrays import Array, Device, Floats, Integers
from ..inputs.partition import Partition

TIE = 1e-12  # distances, or sums of them, this close in relative terms count as equal


class Extremes:
    """Threads may report at once and in any order. Of equally near clusters, the first wins."""

    def __init__(self, partition: Partition):
        self.diameters = np.zeros(partition.k)
        self.gaps = np.full(partition.k, np.inf)
        self.nearest = np.full(partition.k, partition.k)
        self._partition = partition
        self._lock = threading.Lock()

    def note_table(self, device: Device, distances: Array, rows: Integers, columns: Integers) -> None:
        """Update the clusters of `rows` from a table of direct distances."""
        xp, codes = device.xp, self._partition.codes
        clusters, others = codes[rows], xp.asarray(codes[columns])
        inside = xp.asarray(clusters)[:, None] == others
        self.note_inside(clusters, device.to_host(xp.where(inside, distances, 0.0).max(axis=1)))
        outside = xp.where(inside, np.inf, distances)
        least = outside.min(axis=1)
        nearest = xp.where(outside <= least[:, None] * (1 + TIE), others, self._partition.k).min(axis=1)
        self.note_outside(clusters, device.to_host(nearest), device.to_host(least))

    def note_inside(self, clusters: Integers, distances: Floats) -> None:
        with self._lock:
            np.maximum.at(self.diameters, clusters, distances)

    def note_outside(self, clusters: Integers, others: Integers, distances: Floats) -> None:
        with self._lock:
            close = np.flatnonzero((distances <= self.gaps[clusters] * (1 + TIE)) & (distances < np.inf))
            clusters, others, distances = clusters[close], others[close], distances[close]
            before = self.gaps[clusters]
            np.minimum.at(self.gaps, clusters, distances)
            limits = self.gaps[clusters] * (1 + TIE)
            self.nearest[clusters[before > limits]] = self._partition.k
            tied = distances <= limits
            np.minimum.at(self.nearest, clusters[tied], others[tied])
