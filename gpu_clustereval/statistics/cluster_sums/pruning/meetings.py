"""Which rows meet which groups. A group is one cluster, or several small ones that are measured together."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from ....support import Advance, Floats, Integers
from ....tiling import Extremes, FusedReductions, RowMeans
from .bounds import pack, unpack


class RowGroupPairs(NamedTuple):
    """Members in runs. Those of a run lie in one group, and meet one group. The latter ascend."""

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
        """For each run, a key for its two groups that is the same both ways."""
        return pack(np.minimum(self.own, self.met), np.maximum(self.own, self.met))


class Meetings(ABC):
    members: Integers  # a group after another
    codes: Integers  # their clusters
    sizes: Any  # of the groups
    group_of_cluster: Integers

    def pair_up(
        self, members: Integers, codes: Integers, rows: Integers, clusters: Integers
    ) -> RowGroupPairs:
        """Each of these `rows` meets the group of one of `clusters`. `codes` are the members' clusters."""
        keys = pack(self.group_of_cluster[clusters], rows)
        keys.sort()
        if len(self.sizes) < len(self.group_of_cluster):  # a row may then ask for a group twice
            keys = keys[np.diff(keys, prepend=-1) > 0]
        met, rows = unpack(keys)
        own = self.group_of_cluster[codes[rows]]
        begins = np.ones(len(keys), bool)
        begins[1:] = (met[1:] != met[:-1]) | (own[1:] != own[:-1])
        starts = np.flatnonzero(begins)
        return RowGroupPairs(members[rows], own[starts], met[starts], np.diff(starts, append=len(keys)))

    def loads(self, pairs: RowGroupPairs) -> Floats:
        """For each run, what its two groups ask of each other, as a share of all pairs between them."""
        couples = np.unique(pairs.couples, return_inverse=True)[1]
        return np.bincount(couples, pairs.counts / self.sizes[pairs.own]).astype(float)[couples]

    def split(
        self, pairs: RowGroupPairs, span: slice | None
    ) -> tuple[RowGroupPairs, tuple[Integers, Integers]]:
        """The rows that visit a group, and the couples of groups that meet whole and feed both sides.

        They do so where they ask for more pairs than lie between them.
        """
        if span is None:
            return pairs, unpack(pairs.couples[:0])
        stops = np.cumsum(self.sizes)
        in_span = (stops - self.sizes >= span.start) & (stops <= span.stop)
        apart = pairs.own != pairs.met
        whole = apart & (self.loads(pairs) > 1) & in_span[pairs.own] & in_span[pairs.met]
        return pairs.only(apart & ~whole), unpack(np.unique(pairs.couples[whole]))

    @abstractmethod
    def count_calls(self, pairs: RowGroupPairs, loads: Floats) -> int:
        """About how many tiles Python would handle."""

    @abstractmethod
    def meet(
        self,
        pairs: RowGroupPairs,
        span: slice | None,
        wanted: FusedReductions,
        extremes: Extremes,
        advance: Advance,
        direct: bool = False,
    ) -> RowMeans | None:
        """Measures just these pairs, or else those of a `span` of `members`.

        The first span also takes all pairs inside groups. The means are over all members, if any are wanted.
        """
