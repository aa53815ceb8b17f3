"""Rows meet clusters in slots, so that Python's work does not grow with the number of clusters."""

import numpy as np

from ....backends.protocol import Backend
from ....inputs import Data, Partition
from ....support import Advance, Floats
from ....tiling import Extremes, FusedReductions, RowMeans, RowTally, Slots, SlotTiles, ranges, repeat
from .meetings import Meetings, RowGroupPairs


class ClusterSlots(Meetings):
    """Each cluster is a group. The first slots are the members with their own clusters.

    What is as long as the rows stays on the backend's device.
    """

    # Two clusters that meet whole take a slot for each of their rows. With many outliers around one large
    # cluster, that would be a slot for each row and outlier.
    max_size_ratio = 4

    def __init__(self, backend: Backend, data: Data, partition: Partition):
        self._backend, self._data, self._partition = backend, data, partition
        xp, self.sizes = backend.xp, partition.sizes
        self.members = partition.order if xp is np else xp.argsort(backend.codes_of(partition))
        self.group_of_cluster = np.arange(partition.k)
        self.codes = repeat(self.group_of_cluster, partition.sizes, xp)

    def count_calls(self, pairs: RowGroupPairs, loads: Floats) -> int:
        return 1

    def meet(
        self,
        pairs: RowGroupPairs,
        span: slice | None,
        wanted: FusedReductions,
        extremes: Extremes,
        advance: Advance,
        direct: bool = False,
    ) -> RowMeans | None:
        slots = self._lay_out(pairs, span)
        sums, error_bound = self._backend.sum_slots(
            self._data, self._partition, slots, wanted, extremes, advance, direct
        )
        if not wanted.own_sums:
            return None
        found = RowTally(self._backend.xp, self._partition.n, wanted.runner_up).finish(error_bound)
        self._backend.tally_slots(self._partition, slots, sums, found)
        return found

    def _lay_out(self, pairs: RowGroupPairs, span: slice | None) -> Slots:
        sizes, starts, n = self.sizes, self._partition.starts, self._partition.n
        visits, (first, second) = self.split(pairs, span)
        visitors = np.bincount(visits.met, visits.counts, len(sizes)).astype(np.intp)
        whole, others = np.column_stack([first, second]).ravel(), np.column_stack([second, first]).ravel()
        begins = n + len(visits.members) + np.cumsum(sizes[whole]) - sizes[whole]
        inside = sizes if span and span.start == 0 else np.zeros_like(sizes)
        kinds = [
            (starts, inside, starts, inside, np.ones_like(sizes)),
            (n + np.cumsum(visitors) - visitors, visitors, starts, sizes, np.zeros_like(sizes)),
            (begins[::2], sizes[first], begins[1::2], sizes[second], np.ones_like(first)),
        ]
        xp = self._backend.xp
        of_couples = self.members[ranges(starts[whole], sizes[whole], xp)]
        targets = repeat(np.append(visits.met, others), np.append(visits.counts, sizes[whole]), xp)
        return Slots(
            xp.concatenate([self.members, xp.asarray(visits.members), of_couples]),
            xp.concatenate([self.codes, targets]),
            SlotTiles(*map(np.concatenate, zip(*kinds, strict=True))),
        )
