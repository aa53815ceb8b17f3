"""Blocks of rows, and how the members are cut into them.

A block holds either several whole subclusters or a piece of one, so most of a tile's sums to a cluster are
complete at once, and few have to be carried.
"""

from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property
from itertools import count, pairwise
from typing import Any

import numpy as np

from ..inputs import NOISE, JointLabelings
from ..support import Integers

_keys = count()


class Reduction(IntEnum):
    """As numbered in the kernels. Extremes are of values from 0 upwards."""

    ADD = 0
    LEAST = 1
    GREATEST = 2

    @property
    def ufunc(self) -> np.ufunc:
        return (np.add, np.minimum, np.maximum)[self]


class Runs:
    """The columns of a table in runs of one cluster, for reducing over them. Noise is left out."""

    def __init__(self, labels: Integers):
        """`labels` is [labeling][column]. The column `order[i]` goes into `clusters[lines[i]]`."""
        flat = labels.ravel()
        order = np.argsort(flat, kind="stable")[np.count_nonzero(flat == NOISE) :]
        begins = np.diff(flat[order], prepend=NOISE) > 0
        self.clusters: Integers = flat[order[begins]].astype(np.intp)
        self.order: Integers = order % labels.shape[1]
        self.lines: Integers = np.cumsum(begins) - 1
        self.starts: Integers = np.flatnonzero(begins)
        self.in_order = np.array_equal(self.order, np.arange(labels.shape[1]))


class Block:
    """Some members, a subcluster after another unless `subclusters` says otherwise."""

    gathered = False  # whether its rows were chosen from other blocks, and so feed no columns

    def __init__(
        self,
        joint: JointLabelings,
        members: Integers,
        present: slice | Integers,
        sizes: Integers,
        subclusters: Integers | None = None,
    ):
        """It has `sizes` rows of each of the subclusters `present`, which ascend."""
        self.key = next(_keys)  # the same in a copy that has travelled
        self.members = members
        self.sizes = sizes
        self.labels: Integers = joint.labels[:, present]  # [labeling][subcluster]
        # Blocks that are pieces of one subcluster share this.
        self.first_subcluster = int(present.start if isinstance(present, slice) else present[0])
        self.cluster_sizes = joint.sizes
        self.cluster_masses = joint.masses
        self.weights = joint.partition.weights_of(members)
        self._subclusters = subclusters
        self._runs: dict[int, Runs] = {}

    @staticmethod
    def of_members(joint: JointLabelings, members: Integers) -> "Block":
        """In the order given."""
        codes = joint.partition.codes[members]
        present, subclusters, sizes = np.unique(codes, return_inverse=True, return_counts=True)
        return Block(joint, members, present, sizes, subclusters)

    def __len__(self) -> int:
        return len(self.members)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not hasattr(Block, name)} | {"_runs": {}}

    @property
    def mixed(self) -> bool:
        return len(self.sizes) > 1

    @property
    def subclusters(self) -> Integers:
        """Each row's, counted from 0 in this block."""
        if self._subclusters is not None:
            return self._subclusters
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @property
    def row_labels(self) -> Integers:
        """[labeling][row]"""
        return self.labels.take(self.subclusters, axis=1)

    @cached_property
    def merging(self) -> Runs:
        """From its subclusters to the clusters of all labelings."""
        return Runs(self.labels)

    @cached_property
    def clusters(self) -> Integers:
        """Those of all labelings that have rows here, ascending."""
        return self.labels[0] if len(self.labels) == 1 else self.merging.clusters

    @cached_property
    def counts(self) -> Integers:
        """How many rows each of them has here."""
        if len(self.labels) == 1:
            return self.sizes
        return np.add.reduceat(self.sizes[self.merging.order], self.merging.starts)

    @cached_property
    def cluster_set(self) -> frozenset[int]:
        return frozenset(self.clusters.tolist())

    @cached_property
    def label_range(self) -> tuple[Integers, Integers]:
        """Each labeling's first and last cluster here. Where it has none, the last is NOISE."""
        last = self.labels.max(axis=1)
        return np.where(self.labels == NOISE, last[:, None], self.labels).min(axis=1), last

    def runs(self, labeling: int) -> Runs:
        """Of its rows."""
        if labeling not in self._runs:
            self._runs[labeling] = Runs(self.labels[labeling, self.subclusters][None])
        return self._runs[labeling]


class GatheredBlock(Block):
    gathered = True


def cut_blocks(
    joint: JointLabelings, most_rows: int, most_subclusters: int | None = None, most_mixed: int | None = None
) -> list[Block]:
    """All members. A block of several subclusters has at most `most_mixed` rows."""
    partition, most_mixed = joint.partition, most_mixed or most_rows
    # Small clusters go first, to share blocks. Among several labelings that would tear clusters apart.
    order = np.argsort((partition.sizes > most_mixed) & (not joint.several), kind="stable")
    sizes = partition.sizes[order]
    starts = np.concatenate([[0], np.cumsum(sizes)])
    members, shifts = partition.order, partition.starts[order] - starts[:-1]
    if shifts.any():
        members = members[np.arange(partition.n) + np.repeat(shifts, sizes)]

    blocks, first = [], 0
    while first < partition.k:
        fitting = int(starts.searchsorted(starts[first] + most_mixed, "right")) - 1
        stop = max(first + 1, min(fitting, first + (most_subclusters or most_rows)))
        for piece in _evenly(members[starts[first] : starts[stop]], most_rows):
            counts = sizes[first:stop] if stop > first + 1 else np.array([len(piece)])
            blocks.append(Block(joint, piece, order[first:stop], counts))
        first = stop
    return blocks


def gather_blocks(joint: JointLabelings, members: Integers, most_rows: int) -> list[Block]:
    """Just these members."""
    codes = joint.partition.codes[members]
    order = np.argsort(codes, kind="stable")
    blocks: list[Block] = []
    for piece, theirs in zip(
        _evenly(members[order], most_rows), _evenly(codes[order], most_rows), strict=True
    ):
        lasts = np.flatnonzero(np.append(theirs[1:] != theirs[:-1], True))
        blocks.append(GatheredBlock(joint, piece, theirs[lasts], lasts - np.append(-1, lasts[:-1])))
    return blocks


def _evenly(members: Integers, most_rows: int) -> list[Integers]:
    pieces = -(-len(members) // most_rows)
    cuts = [len(members) * piece // max(1, pieces) for piece in range(pieces + 1)]
    return [members[start:stop] for start, stop in pairwise(cuts)]


def extents(blocks: Sequence[Block]) -> tuple[Integers, Integers]:
    """For each cluster, the first and the last of these blocks that it has rows in."""
    first, last = np.zeros((2, len(blocks[0].cluster_sizes)), np.intp)
    for number, (forwards, backwards) in enumerate(zip(blocks, reversed(blocks), strict=True)):
        last[forwards.clusters], first[backwards.clusters] = number, len(blocks) - 1 - number
    return first, last


def most_open(blocks: Sequence[Block]) -> tuple[int, int]:
    """The most clusters that are begun and not ended at any block: of those that span several, and of all."""
    first, last = extents(blocks)

    def count_open(counted: Any) -> int:
        begun, ended = (np.bincount(ends[counted], minlength=len(blocks)) for ends in (first, last))
        return int((np.cumsum(begun - ended) + ended).max())

    return count_open(first < last), count_open(slice(None))
