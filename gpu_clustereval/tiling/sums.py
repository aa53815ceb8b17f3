"""From each row's sums of distances to the clusters, to its own sum and its least means, in O(n) memory."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, Self

import numpy as np

from ..inputs import JointLabelings
from ..support import Array, Integers, on_gpu, xp_of
from ..support.locks import Lock
from .blocks import Block, Reduction
from .driver import Reducer, Tile
from .pending_sums import PartialSums, PendingSums
from .row_tally import RowMeans, RowTally
from .schedules import FusedReductions

# Complete lines wait to be tallied together, which saves calls. Not on a GPU, whose tiles fill their room.
MAX_WAITING = 32  # for each labeling
WAITING_BUDGET = 2**21  # values, and twice that for several labelings


class ClusterSums(Reducer):
    """Sums that take several tiles are added in the schedule's order. Threads share the tallies of minima."""

    def __init__(self, joint: JointLabelings, wanted: FusedReductions):
        self._wanted = wanted
        self._firsts = joint.firsts
        self._n = joint.partition.n
        fitting = WAITING_BUDGET * (1 + joint.several) // self._n
        self._patience = max(1, min(MAX_WAITING * len(joint.partitions), fitting))
        self._error_bound = 0.0
        self._blocks: dict[int, _BlockTallies] = {}
        self.start()

    def start(self) -> None:
        self._open = PendingSums(Reduction.ADD)

    def update(self, tile: Tile) -> None:
        if not self._wanted.other_means and tile.rows.cluster_set.isdisjoint(tile.columns.cluster_set):
            return
        self._error_bound = max(self._error_bound, tile.mean_error)
        self.add(tile.rows, tile.columns, tile.sums_of_rows())
        if tile.feeds_columns:
            self.add(tile.columns, tile.rows, tile.sums_of_columns())

    def add(self, block: Block, other: Block, sums: Array) -> None:
        """Take the sums from a block's rows to the rows that each cluster has in the other."""
        lines = PartialSums(block, other.clusters, other.counts, sums.astype(np.float64, copy=False))
        if not self._wanted.other_means and len(other.clusters) > 1:
            lines = lines.only(np.isin(other.clusters, block.clusters))
        self._tally(self._open.add(lines))

    def merge(self, other: Self) -> None:
        self._error_bound = max(self._error_bound, other._error_bound)
        self._tally(self._open.merge(other._open))
        if other._blocks is not self._blocks:
            for key, theirs in other._blocks.items():
                if (ours := self._blocks.setdefault(key, theirs)) is not theirs:
                    ours.absorb(theirs)

    def _tally(self, complete: Iterable[PartialSums]) -> None:
        for lines in complete:
            if (key := lines.block.key) not in self._blocks:
                self._blocks.setdefault(key, _BlockTallies(lines.block, self._firsts, self._wanted.runner_up))
            self._blocks[key].take(lines, self._patience)

    def finish(self) -> Iterator[RowMeans]:
        """For each labeling, over the members of all."""
        blocks = [self._blocks[key] for key in sorted(self._blocks)]
        for each in blocks:
            each.flush()
        for labeling in range(len(self._firsts) - 1):
            found = [(each.block, each.tallies.pop(labeling)) for each in blocks if labeling in each.tallies]
            xp = xp_of(found[0][1].own_sums) if found else np
            total = RowTally(xp, self._n, self._wanted.runner_up)
            while found:
                block, tally = found.pop()
                total.absorb(tally.finish(), xp.asarray(block.members))
            yield total.finish(self._error_bound)


class _BlockTallies:
    """Any thread may add to it."""

    def __init__(self, block: Block, firsts: Integers, ranked: bool):
        self.block = block
        self.tallies: dict[int, RowTally] = {}  # by labeling
        self._firsts = firsts
        self._ranked = ranked
        self._waiting: list[tuple[Integers, Array]] = []
        self._count = 0
        self._lock = Lock()

    def take(self, lines: PartialSums, patience: int) -> None:
        with self._lock:
            self._waiting.append((lines.clusters, lines.table))
            self._count += len(lines.clusters)
        if self._count >= patience or on_gpu(lines.table):
            self.flush()

    def absorb(self, other: "_BlockTallies") -> None:
        other.flush()
        for labeling, theirs in other.tallies.items():
            if (ours := self.tallies.setdefault(labeling, theirs)) is not theirs:
                ours.absorb(theirs.finish())

    def flush(self) -> None:
        with self._lock:
            waiting, self._waiting, self._count = self._waiting, [], 0
        if not waiting:
            return
        clusters, sums = waiting[0]
        xp = xp_of(sums)
        if len(waiting) > 1:
            clusters = np.concatenate([each for each, _ in waiting])
            order = np.argsort(clusters)
            clusters = clusters[order]
            sums = xp.concatenate([table for _, table in waiting])[xp.asarray(order)]
        for labeling, (first, stop) in enumerate(pairwise(clusters.searchsorted(self._firsts).tolist())):
            if first < stop:
                self._offer(xp, labeling, clusters[first:stop], sums[first:stop])

    def _offer(self, xp: Any, labeling: int, clusters: Integers, sums: Array) -> None:
        block, own = self.block, None
        if labeling not in self.tallies:
            self.tallies.setdefault(labeling, RowTally(xp, len(block), self._ranked))
        lines = np.minimum(clusters.searchsorted(block.labels[labeling]), len(clusters) - 1)
        present, tally = clusters[lines] == block.labels[labeling], self.tallies[labeling]
        # Most tiles of a pruned walk give one line, and on a GPU the calls for it take longer than the work.
        if len(clusters) == 1 and present.all():
            tally.own_sums[:] = sums[0]
            return
        if len(clusters) == 1 and not present.any():
            cluster = int(clusters[0])
            tally.offer_one(
                sums[0] / float(block.cluster_masses[cluster]), cluster - int(self._firsts[labeling])
            )
            return
        if present.any():
            lines = xp.asarray(np.where(present, lines, -1))[xp.asarray(block.subclusters)]
            rows = xp.flatnonzero(lines >= 0)
            own = lines[rows], rows
        sizes = xp.asarray(block.cluster_masses[clusters])
        codes = xp.asarray(clusters - self._firsts[labeling])
        tally.offer(slice(None), sums, sizes, codes, own)
