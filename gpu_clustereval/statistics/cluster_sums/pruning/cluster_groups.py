"""Which rows meet which bundles, and the schedules for that.

A bundle is one cluster, or a block of several small ones.
"""

from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ....backends.protocol import Backend
from ....inputs import Data, JointLabelings
from ....support import Floats, Integers
from ....tiling import Block, FusedReductions, Schedule, cut_blocks, gather_blocks, rows_against_clusters
from .bounds import pack, unpack


def most_mixed(backend: Backend) -> int:
    """The rows in a bundle of several clusters."""
    return max(1, backend.tile_side // 3)


class RowGroupPairs(NamedTuple):
    """Members in runs. Those of a run lie in one bundle, and meet one bundle. The latter ascend."""

    members: Integers
    own: Integers  # for each run, as are the next two
    met: Integers
    counts: Integers

    def only(self, runs: Any) -> "RowGroupPairs":
        return RowGroupPairs(
            self.members[np.repeat(runs, self.counts)], self.own[runs], self.met[runs], self.counts[runs]
        )

    @property
    def couples(self) -> Integers:
        """For each run, a key for its two bundles that is the same both ways."""
        return pack(np.minimum(self.own, self.met), np.maximum(self.own, self.met))


class ClusterGroups:
    def __init__(self, backend: Backend, data: Data, joint: JointLabelings):
        self._joint, self._tile_side = joint, backend.tile_side
        self._most_rows, most_clusters = backend.block_limits(data, joint)
        blocks = cut_blocks(joint, self._most_rows, most_clusters, min(self._most_rows, most_mixed(backend)))
        self._blocks = [list(some) for _, some in groupby(blocks, lambda block: block.first_subcluster)]
        self._of_cluster = np.empty(joint.partition.k, np.intp)
        for number, bundle in enumerate(self._blocks):
            self._of_cluster[bundle[0].clusters] = number
        self.sizes = np.bincount(self._of_cluster, joint.partition.sizes)
        # A bundle after another, with each member's cluster.
        self.members = np.concatenate([block.members for block in blocks])
        clusters, counts = (
            np.concatenate(each) for each in zip(*((b.clusters, b.sizes) for b in blocks), strict=True)
        )
        self.codes = np.repeat(clusters, counts)

    def meetings(
        self, members: Integers, codes: Integers, rows: Integers, clusters: Integers
    ) -> RowGroupPairs:
        """Each of these `rows` meets the bundle of one of `clusters`. `codes` are the members' clusters."""
        keys = pack(self._of_cluster[clusters], rows)
        keys.sort()
        if len(self.sizes) < len(self._of_cluster):  # a row may then ask for a bundle twice
            keys = keys[np.diff(keys, prepend=-1) > 0]
        met, rows = unpack(keys)
        own = self._of_cluster[codes[rows]]
        begins = np.ones(len(keys), bool)
        begins[1:] = (met[1:] != met[:-1]) | (own[1:] != own[:-1])
        starts = np.flatnonzero(begins)
        return RowGroupPairs(members[rows], own[starts], met[starts], np.diff(starts, append=len(keys)))

    def loads(self, meetings: RowGroupPairs) -> Floats:
        """For each run, what its two bundles ask of each other, as a share of all pairs between them."""
        couples = np.unique(meetings.couples, return_inverse=True)[1]
        return np.bincount(couples, meetings.counts / self.sizes[meetings.own]).astype(float)[couples]

    def schedule_span(self, span: slice, meetings: RowGroupPairs, wanted: FusedReductions) -> Schedule:
        """For the meetings of a span of `members`. The first span takes all pairs inside bundles."""
        stops = np.cumsum(self.sizes)
        in_span = (stops - self.sizes >= span.start) & (stops <= span.stop)
        apart = meetings.own != meetings.met
        # Where two bundles ask for more pairs than lie between them, they meet whole and feed both sides.
        whole = apart & (self.loads(meetings) > 1) & in_span[meetings.own] & in_span[meetings.met]
        parts = self._gather(meetings.only(apart & ~whole))
        for partner, bundle in zip(*unpack(np.unique(meetings.couples[whole])), strict=True):
            parts[bundle][0].extend(self._blocks[partner])
        return rows_against_clusters(parts, inside=span.start == 0, mirrored=True, wanted=wanted)

    def schedule_just(self, meetings: RowGroupPairs, direct: bool = False, **options: Any) -> Schedule:
        return rows_against_clusters(self._gather(meetings, held=direct), direct=direct, **options)

    def _gather(self, meetings: RowGroupPairs, held: bool = False) -> list[tuple[list[Block], list[Block]]]:
        """For each bundle, the blocks of the members that meet it, and its own.

        A GPU's blocks are too long for tiles whose values are `held`, so those take fewer members.
        """

        def most_rows(bundle: list[Block]) -> int:
            fitting = self._tile_side**2 // max(map(len, bundle)) if held else self._most_rows
            return max(1, min(self._most_rows, fitting))

        stops = np.cumsum(np.bincount(meetings.met, meetings.counts, len(self.sizes))).astype(np.intp)
        return [
            (gather_blocks(self._joint, some, most_rows(bundle)) if len(some) else [], bundle)
            for some, bundle in zip(np.split(meetings.members, stops[:-1]), self._blocks, strict=True)
        ]
