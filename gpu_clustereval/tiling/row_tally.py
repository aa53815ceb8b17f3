"""Each row's sum of distances inside its cluster, and its two least means to other clusters."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..support import Array, Rows, xp_of
from ..support.locks import Lock


@dataclass(frozen=True)
class RowMeans:
    """On the device. `second` and `runner_up` are empty unless they were wanted."""

    own_sums: Array
    least: Array
    second: Array
    runner_up: Array  # the cluster that gave `least`
    # Values closer than this share of a row's means may be in the wrong order. 0 for direct float64.
    error_bound: float

    @property
    def arrays(self) -> tuple[Array, Array, Array, Array]:
        return self.own_sums, self.least, self.second, self.runner_up

    def moved(self, move: Callable[[Array], Array]) -> "RowMeans":
        own_sums, least, second, runner_up = (move(part) for part in self.arrays)
        return RowMeans(own_sums, least, second, runner_up, self.error_bound)

    def at(self, rows: Rows) -> "RowMeans":
        index = rows if isinstance(rows, slice) else xp_of(self.least).asarray(rows)
        return self.moved(lambda part: part[index] if len(part) else part)


class RowTally:
    """Threads may offer at once and in any order."""

    def __init__(self, xp: Any, n: int, ranked: bool):
        self.ranked = ranked  # whether `second` and `runner_up` are kept
        self.own_sums = xp.zeros(n)
        self._least = xp.full(n, np.inf)
        self._second = xp.full(n * ranked, np.inf)
        self._runner_up = xp.zeros(n * ranked, dtype=np.int64)
        self._lock = Lock()

    def offer(
        self, span: slice, sums: Array, sizes: Array, clusters: Array, own: tuple[Array, Array] | None = None
    ) -> None:
        """Take complete sums of distances: a line for each of `clusters`, a column for each row.

        `own` gives the lines and columns of the sums from rows to their own cluster.
        """
        xp = xp_of(sums)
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

    def offer_one(self, means: Array, cluster: int) -> None:
        """Take the means from all rows to a cluster that none of them is in."""
        xp, least = xp_of(means), self._least
        with self._lock:
            if self.ranked:
                xp.minimum(self._second, xp.maximum(least, means), out=self._second)
                self._runner_up = xp.where(means < least, cluster, self._runner_up)
            xp.minimum(least, means, out=least)

    def absorb(self, found: RowMeans, rows: Array = slice(None)) -> None:
        """Take what was found for these rows over other clusters."""
        self.own_sums[rows] += found.own_sums
        if self.ranked:
            self._rank(slice(None), rows, found.least, found.second, found.runner_up)
        else:
            self._least[rows] = xp_of(self._least).minimum(self._least[rows], found.least)

    def _rank(self, span: slice, rows: Array, new: Array, new_second: Array, clusters: Array) -> None:
        least, second, runner_up = self._least[span], self._second[span], self._runner_up[span]
        xp, old = xp_of(least), least[rows]
        second[rows] = xp.minimum(xp.minimum(second[rows], new_second), xp.maximum(old, new))
        runner_up[rows] = xp.where(new < old, clusters, runner_up[rows])
        least[rows] = xp.minimum(old, new)

    def finish(self, error_bound: float = 0) -> RowMeans:
        return RowMeans(self.own_sums, self._least, self._second, self._runner_up, error_bound)
