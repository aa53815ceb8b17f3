"""Each cluster's diameter and its gap to the nearest other cluster."""

import threading
from typing import Any

import numpy as np

from ..inputs.metrics import TIE
from ..support.arrays import Array, Device, Floats, Integers


class Extremes:
    """Threads may report at once and in any order. Of equally near clusters, the first wins."""

    def __init__(self, k: int, error_bound: float = 0):
        self.error_bound = (
            error_bound  # a gap this close to one from another walk may be the greater or the less
        )
        self.diameters = np.zeros(k)
        self.gaps = np.full(k, np.inf)
        self.nearest = np.full(k, k)
        self._k = k
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """Workers send it to each other, and a lock does not pickle."""
        return Extremes, (self._k,), {name: value for name, value in vars(self).items() if name != "_lock"}

    def of_labeling(self, clusters: slice) -> "Extremes":
        part = Extremes(clusters.stop - clusters.start, self.error_bound)
        part.diameters, part.gaps = self.diameters[clusters], self.gaps[clusters]
        part.nearest = self.nearest[clusters] - clusters.start
        return part

    def note_gaps(self, device: Device, table: Array, clusters: Integers, others: Array) -> None:
        """Update `clusters` (lines) from each entry's distance to `others`. Infinity is no distance."""
        xp = device.xp
        least = table.min(axis=1)
        tied = table <= least[:, None] * (1 + TIE)
        nearest = xp.where(tied, others, self._k).min(axis=1)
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
            self.nearest[clusters[before > limits]] = self._k
            tied = distances <= limits
            np.minimum.at(self.nearest, clusters[tied], others[tied])
