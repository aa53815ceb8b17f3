"""Rows meet clusters in slots, so that Python's work does not grow with the number of clusters."""

import numpy as np

from ....backends.cpu.backend import NumpyBackend
from ....inputs import Data, Partition
from ....support import Advance, Floats
from ....tiling import Extremes, FusedReductions, RowMeans, RowTally, Slots, SlotTiles, ranges
from .meetings import Meetings, RowGroupPairs


class ClusterSlots(Meetings):
    """Each cluster is a group. The first slots are the members with their own clusters."""

    def __init__(self, backend: NumpyBackend, data: Data, partition: Partition):
        self._backend, self._data, self._partition = backend, data, partition
        self.members, self.sizes = partition.order, partition.sizes
        self.group_of_cluster = np.arange(partition.k)
        self.codes = np.repeat(self.group_of_cluster, partition.sizes)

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
        return self._tally(slots, sums, wanted, error_bound) if wanted.own_sums else None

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
        return Slots(
            np.concatenate([self.members, visits.members, self.members[ranges(starts[whole], sizes[whole])]]),
            np.concatenate(
                [self.codes, np.repeat(visits.met, visits.counts), np.repeat(others, sizes[whole])]
            ),
            SlotTiles(*map(np.concatenate, zip(*kinds, strict=True))),
        )

    def _tally(self, slots: Slots, sums: Floats, wanted: FusedReductions, error_bound: float) -> RowMeans:
        from ....backends.cpu.compiled.pruning import tally_slots

        partition = self._partition
        found = RowTally(np, partition.n, wanted.runner_up).finish(error_bound)
        about = partition.codes.astype(np.intp), partition.masses.astype(np.float64)
        tally_slots(slots.members, slots.targets, sums, *about, found.arrays)
        return found
