"""Rows meet clusters in blocks and schedules. Small clusters share a block, which is then their group."""

from itertools import compress, groupby

import numpy as np

from ....backends.protocol import Backend
from ....inputs import Data, JointLabelings
from ....support import Advance, Floats
from ....tiling import (
    Block,
    ClusterSums,
    Extremes,
    FusedReductions,
    Reducer,
    RowMeans,
    cut_blocks,
    gather_blocks,
    rows_against_clusters,
)
from .meetings import Meetings, RowGroupPairs


def most_mixed(backend: Backend) -> int:
    """The rows in a group of several clusters."""
    return max(1, backend.tile_side // 3)


class ClusterGroups(Meetings):
    def __init__(self, backend: Backend, data: Data, joint: JointLabelings):
        self._backend, self._data = backend, data
        self._joint, self._tile_side = joint, backend.tile_side
        self._most_rows, most_clusters = backend.block_limits(data, joint)
        blocks = cut_blocks(joint, self._most_rows, most_clusters, min(self._most_rows, most_mixed(backend)))
        self._blocks = [list(some) for _, some in groupby(blocks, lambda block: block.first_subcluster)]
        self.group_of_cluster = np.empty(joint.partition.k, np.intp)
        for number, group in enumerate(self._blocks):
            self.group_of_cluster[group[0].clusters] = number
        self.sizes = np.bincount(self.group_of_cluster, joint.partition.sizes)
        # A group after another, with each member's cluster.
        self.members = np.concatenate([block.members for block in blocks])
        clusters, counts = (
            np.concatenate(each) for each in zip(*((b.clusters, b.sizes) for b in blocks), strict=True)
        )
        self.codes = np.repeat(clusters, counts)

    def count_calls(self, pairs: RowGroupPairs, loads: Floats) -> int:
        return 2 * len(self.sizes) + len(np.unique(pairs.couples[loads > 1]))

    def meet(
        self,
        pairs: RowGroupPairs,
        span: slice | None,
        wanted: FusedReductions,
        extremes: Extremes,
        advance: Advance,
        direct: bool = False,
    ) -> RowMeans | None:
        visits, whole = self.split(pairs, span)
        parts = self._gather(visits, held=direct)
        for partner, group in zip(*whole, strict=True):
            parts[group][0].extend(self._blocks[partner])
        options = {"direct": True} if direct else {"wanted": wanted, "mirrored": span is not None}
        schedule = rows_against_clusters(parts, inside=span is not None and span.start == 0, **options)
        sums = ClusterSums(self._joint, wanted)
        reducers: list[Reducer] = list(compress([sums, extremes], [wanted.own_sums, wanted.extremes]))
        if schedule.rows:
            self._backend.run(self._data, schedule, reducers, advance)
        return next(sums.finish()).moved(self._backend.xp.asarray) if wanted.own_sums else None

    def _gather(self, pairs: RowGroupPairs, held: bool = False) -> list[tuple[list[Block], list[Block]]]:
        """For each group, the blocks of the members that meet it, and its own.

        A GPU's blocks are too long for tiles whose values are `held`, so those take fewer members.
        """

        def most_rows(group: list[Block]) -> int:
            fitting = self._tile_side**2 // max(map(len, group)) if held else self._most_rows
            return max(1, min(self._most_rows, fitting))

        stops = np.cumsum(np.bincount(pairs.met, pairs.counts, len(self.sizes))).astype(np.intp)
        return [
            (gather_blocks(self._joint, some, most_rows(group)) if len(some) else [], group)
            for some, group in zip(np.split(pairs.members, stops[:-1]), self._blocks, strict=True)
        ]
