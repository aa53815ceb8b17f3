"""Which rows meet which groups. A group is one cluster, or several small ones that are measured together."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from ....support import Advance, Array, Floats, Integers, on_host, xp_of
from ....tiling import Extremes, FusedReductions, RowMeans, repeat
from .bounds import pack, unpack


class RowGroupPairs(NamedTuple):
    """Members in runs. Those of a run lie in one group, and meet one group. The latter ascend."""

    members: Array  # these alone may lie on a GPU
    own: Integers  # for each run, as are the next two
    met: Integers
    counts: Integers

    def only(self, runs: Any) -> "RowGroupPairs":
        members = self.members[repeat(runs, self.counts, xp_of(self.members))]
        return RowGroupPairs(members, self.own[runs], self.met[runs], self.counts[runs])

    @property
    def couples(self) -> Integers:
        """For each run, a key for its two groups that is the same both ways."""
        return pack(np.minimum(self.own, self.met), np.maximum(self.own, self.met))


class Meetings(ABC):
    members: Array  # a group after another
    codes: Array  # their clusters
    sizes: Any  # of the groups
    group_of_cluster: Integers
    max_size_ratio = np.inf  # of two groups that meet whole

    def pair_up(self, members: Array, codes: Array, rows: Array, clusters: Array) -> RowGroupPairs:
        """Each of these `rows` meets the group of one of `clusters`. `codes` are the members' clusters."""
        xp = xp_of(rows)
        group_of_cluster = xp.asarray(self.group_of_cluster)
        keys = pack(group_of_cluster[clusters], rows)
        keys.sort()
        if len(self.sizes) < len(self.group_of_cluster):  # a row may then ask for a group twice
            keys = keys[np.diff(keys, prepend=-1) > 0]
        met, rows = unpack(keys)
        own = group_of_cluster[codes[rows]]
        begins = xp.ones(len(keys), bool)
        begins[1:] = (met[1:] != met[:-1]) | (own[1:] != own[:-1])
        starts = xp.flatnonzero(begins)
        counts = np.diff(on_host(starts), append=len(keys))
        return RowGroupPairs(members[rows], on_host(own[starts]), on_host(met[starts]), counts)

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
        ours, theirs = self.sizes[pairs.own], self.sizes[pairs.met]
        whole &= np.maximum(ours / theirs, theirs / ours) <= self.max_size_ratio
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
