"""Each row's sum of distances inside its cluster, and its two least means to other clusters."""

import threading
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Device, Integers
from .bands import Band, Layout


@dataclass(frozen=True)
class RowMeans:
    """On the device. `second` and `runner_up` are empty unless they were wanted."""

    own_sums: Array
    least: Array
    second: Array
    runner_up: Array  # the cluster that gave `least`
    # Values closer than this share of a row's means may be in the wrong order. 0 for direct float64.
    doubt: float


class RowTally:
    """Threads may offer at once and in any order."""

    def __init__(self, device: Device, n: int, ranked: bool):
        self.device = device
        self.ranked = ranked  # whether `second` and `runner_up` are kept
        xp = device.xp
        self.own_sums = xp.zeros(n)
        self._least = xp.full(n, np.inf)
        self._second = xp.full(n * ranked, np.inf)
        self._runner_up = xp.zeros(n * ranked, dtype=np.int64)
        self._lock = threading.Lock()

    def offer(
        self, span: slice, sums: Array, sizes: Array, clusters: Array, own: Array | None = None
    ) -> None:
        """Take complete sums of distances: a line for each of `clusters`, a column for each row.

        `own` gives the line of each row's own cluster, where that is among them.
        """
        xp = self.device.xp
        means = sums / sizes[:, None]
        if own is not None:
            columns = xp.arange(len(own))
            self.own_sums[span] = sums[own, columns]
            means[own, columns] = np.inf
        lowest = means.min(axis=0)
        least, second, runner_up = self._least[span], self._second[span], self._runner_up[span]
        with self._lock:
            if not self.ranked:
                least[:] = xp.minimum(least, lowest)
                return
            rows = xp.flatnonzero(lowest < second)
            if not len(rows):
                return
            contenders, new, old = means[:, rows], lowest[rows], least[rows]
            best = contenders.argmin(axis=0)
            contenders[best, xp.arange(len(rows))] = np.inf
            second[rows] = xp.minimum(xp.maximum(old, new), contenders.min(axis=0))
            runner_up[rows] = xp.where(new < old, clusters[best], runner_up[rows])
            least[rows] = xp.minimum(old, new)

    def finish(self, doubt: float, places: Integers | None = None) -> RowMeans:
        """`places` says where each member stands in this tally."""
        index = slice(None) if places is None else self.device.xp.asarray(places)
        parts = self.own_sums, self._least, self._second, self._runner_up
        own_sums, least, second, runner_up = (part[index] if len(part) else part for part in parts)
        return RowMeans(own_sums, least, second, runner_up, doubt)


class BandTally:
    """A RowTally in the order of a walk, which carries the sums to a cluster that spans bands."""

    def __init__(self, device: Device, layout: Layout, ranked: bool):
        self.layout = layout
        self.rows = RowTally(device, layout.n, ranked)
        xp = device.xp
        self._sizes = xp.asarray(layout.sizes.astype(np.float64))
        self._clusters = xp.asarray(layout.clusters)
        self._slots = xp.asarray(layout.slots)
        self._carried: Array = None

    def offer(self, span: slice, sums: Array, slots: slice, inside: bool = False) -> None:
        """Take complete sums to the clusters in `slots`. `inside` says that the rows belong to those."""
        own = self._slots[span] - slots.start if inside else None
        self.rows.offer(span, sums, self._sizes[slots], self._clusters[slots], own)

    def add_strip(self, band: Band, sums: Array) -> None:
        """Take what a band adds to the sums to its clusters, from its start on. Bands come in order."""
        reach = band.reach
        if band.span.start == reach.start:
            self._carried = sums
        else:
            self._carried[:, band.span.start - reach.start :] += sums
        if band.closes:
            inside, end = reach.stop - reach.start, reach.start + self._carried.shape[1]
            self.offer(reach, self._carried[:, :inside], band.slots, inside=True)
            if end > reach.stop:
                self.offer(slice(reach.stop, end), self._carried[:, inside:], band.slots)

    def finish(self, doubt: float) -> RowMeans:
        return self.rows.finish(doubt, self.layout.places)
