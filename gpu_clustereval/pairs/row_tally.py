"""Each row's sum of distances inside its cluster, and its two least means to other clusters."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..support.arrays import Array, Device, Integers


@dataclass(frozen=True)
class RowMeans:
    """On the device. `second` and `runner_up` are empty unless they were wanted."""

    own_sums: Array
    least: Array
    second: Array
    runner_up: Array  # the cluster that gave `least`
    # Values closer than this share of a row's means may be in the wrong order. 0 for direct float64.
    error_bound: float
    # From a walk over a part of the pairs: the sums to each cluster that has more rows elsewhere.
    unfinished: Array = ()

    @property
    def arrays(self) -> tuple[Array, Array, Array, Array]:
        return self.own_sums, self.least, self.second, self.runner_up

    def moved(self, move: Callable[[Array], Array]) -> "RowMeans":
        own_sums, least, second, runner_up = map(move, self.arrays)
        unfinished = move(self.unfinished) if len(self.unfinished) else ()
        return RowMeans(own_sums, least, second, runner_up, self.error_bound, unfinished)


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
        self, span: slice, sums: Array, sizes: Array, clusters: Array, own: tuple[Array, Array] | None = None
    ) -> None:
        """Take complete sums of distances: a line for each of `clusters`, a column for each row.

        `own` gives the lines and columns of the sums from rows to their own cluster.
        """
        xp = self.device.xp
        means = sums / sizes[:, None]
        if own is not None:
            self.own_sums[span][own[1]] = sums[own]
            means[own] = np.inf
        lowest = means.min(axis=0)
        least, second = self._least[span], self._second[span]
        with self._lock:
            if not self.ranked:
                least[:] = xp.minimum(least, lowest)
                return
            rows = xp.flatnonzero(lowest < second)
            if not len(rows):
                return
            contenders = means[:, rows]
            best = contenders.argmin(axis=0)
            contenders[best, xp.arange(len(rows))] = np.inf
            self._rank(span, rows, lowest[rows], contenders.min(axis=0), clusters[best])

    def absorb(self, other: RowMeans) -> None:
        """Take what was found for the same rows over other clusters."""
        self.own_sums += other.own_sums
        self._rank(slice(None), slice(None), other.least, other.second, other.runner_up)

    def _rank(self, span: slice, rows: Array, new: Array, new_second: Array, clusters: Array) -> None:
        xp, least, second, runner_up = (
            self.device.xp,
            self._least[span],
            self._second[span],
            self._runner_up[span],
        )
        old = least[rows]
        second[rows] = xp.minimum(xp.minimum(second[rows], new_second), xp.maximum(old, new))
        runner_up[rows] = xp.where(new < old, clusters, runner_up[rows])
        least[rows] = xp.minimum(old, new)

    def finish(self, error_bound: float, places: Integers | None = None) -> RowMeans:
        """`places` says where each member stands in this tally."""
        index = slice(None) if places is None else self.device.xp.asarray(places)
        parts = self.own_sums, self._least, self._second, self._runner_up
        own_sums, least, second, runner_up = (part[index] if len(part) else part for part in parts)
        return RowMeans(own_sums, least, second, runner_up, error_bound)
