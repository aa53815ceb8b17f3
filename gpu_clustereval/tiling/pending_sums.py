"""Values from rows to clusters that take several tiles, such as sums, held until they are complete."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..support import Array, Integers, xp_of
from .blocks import Block, Reduction


class PartialSums(NamedTuple):
    """A line for each of `clusters`, which ascend, and a column for each of the block's rows."""

    block: Block
    clusters: Integers
    seen: Integers  # how many of the cluster's rows have gone into its line
    table: Array

    def only(self, kept: NDArray[np.bool_]) -> "PartialSums":
        if kept.all():
            return self
        table = self.table[xp_of(self.table).asarray(np.flatnonzero(kept))]
        return PartialSums(self.block, self.clusters[kept], self.seen[kept], table)


class PendingSums:
    """Any order gives the same values. In that of a schedule, one labeling holds about one line."""

    def __init__(self, how: Reduction):
        self._adds = how == Reduction.ADD  # or else it takes the least
        self._open: dict[int, PartialSums] = {}  # by block

    def add(self, new: PartialSums) -> Iterator[PartialSums]:
        """Yields the lines that are now complete. It may keep and change the table."""
        complete = new.seen == new.block.cluster_sizes[new.clusters]
        count = np.count_nonzero(complete)
        if count:
            yield new.only(complete)
        if count == len(complete):
            return
        new = new.only(~complete) if count else new
        if (old := self._open.pop(new.block.key, None)) is None:
            self._open[new.block.key] = new
        else:
            yield from self.add(self._combine(old, new))

    def merge(self, other: "PendingSums") -> Iterator[PartialSums]:
        while other._open:
            yield from self.add(other._open.popitem()[1])

    def _combine(self, old: PartialSums, new: PartialSums) -> PartialSums:
        places = old.clusters.searchsorted(new.clusters)
        if (missing := old.clusters.take(places, mode="clip") != new.clusters).any():
            old = self._with_empty_lines(old, new.clusters[missing])
            places = old.clusters.searchsorted(new.clusters)
        xp, seen, table = xp_of(old.table), old.seen.astype(np.int64), old.table
        seen[places] += new.seen
        index = slice(None) if len(places) == len(seen) else xp.asarray(places)
        if self._adds:
            table[index] += new.table
        else:
            table[index] = xp.minimum(table[index], new.table)
        return PartialSums(old.block, old.clusters, seen, table)

    def _with_empty_lines(self, old: PartialSums, added: Integers) -> PartialSums:
        xp, clusters = xp_of(old.table), np.concatenate([old.clusters, added])
        clusters.sort()
        places, seen = clusters.searchsorted(old.clusters), np.zeros(len(clusters), np.int64)
        table = xp.full((len(clusters), len(old.block)), 0.0 if self._adds else np.inf)
        seen[places], table[xp.asarray(places)] = old.seen, old.table
        return PartialSums(old.block, clusters, seen, table)
