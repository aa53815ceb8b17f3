"""The small reducers: extremes, sums of squares, and a base for those that keep some values for each row."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Self

import numpy as np

from ..inputs import NOISE, JointLabelings
from ..support import Floats, Integers
from ..support.locks import Lock
from .blocks import Block
from .driver import Reducer, Tile


class Extremes(Reducer):
    """Each cluster's diameter, and each labeling's least distance between two clusters."""

    shared = True

    def __init__(self, joint: JointLabelings):
        self.firsts = joint.firsts
        self.diameters = np.zeros(len(joint.sizes))
        self.gaps = np.full(len(joint.partitions), np.inf)
        self._lock = Lock()

    def update(self, tile: Tile) -> None:
        tile.search_extremes(self)

    def note_diameters(self, clusters: Integers, distances: Floats) -> None:
        with self._lock:
            np.maximum.at(self.diameters, clusters, distances)

    def note_gaps(self, labelings: Integers, distances: Floats) -> None:
        with self._lock:
            np.minimum.at(self.gaps, labelings, distances)

    def merge(self, other: Self) -> None:
        np.maximum(self.diameters, other.diameters, out=self.diameters)
        np.minimum(self.gaps, other.gaps, out=self.gaps)

    def finish(self) -> list[tuple[Floats, float]]:
        """For each labeling."""
        return list(zip(np.split(self.diameters, self.firsts[1:-1]), self.gaps, strict=True))


class Squares(Reducer):
    """Each cluster's sums of squared distances from its rows: to its own rows, and to all members."""

    def __init__(self, joint: JointLabelings):
        self._firsts = joint.firsts
        self._owners = joint.owners
        self._totals = np.zeros((2, len(joint.sizes)))

    def start(self) -> None:
        self._totals = np.zeros_like(self._totals)

    def update(self, tile: Tile) -> None:
        squares, ours, theirs = tile.squares()
        clusters, owners = ours.clusters, self._owners[ours.clusters]
        firsts = np.flatnonzero(np.diff(owners, prepend=-1))
        others = theirs.labels[owners[firsts]]  # for the labelings that have rows in ours
        kept = others != NOISE
        lines = clusters.searchsorted(others)
        shared = clusters.take(lines, mode="clip") == others
        np.add.at(self._totals[0], others[shared], 2 * squares[lines[shared], shared.nonzero()[1]])
        self._totals[1, clusters] += squares.sum(axis=1, where=kept.all() or (theirs.labels != NOISE)[owners])
        np.add.at(self._totals[1], others[kept], np.add.reduceat(squares, firsts)[kept])

    def merge(self, other: Self) -> None:
        self._totals += other._totals

    def finish(self) -> list[Floats]:
        """For each labeling."""
        return np.split(self._totals, self._firsts[1:-1], axis=1)


class PerRow(Reducer):
    """Values on the host, [kind][row], that a subclass finds in each tile and combines."""

    def __init__(self) -> None:
        self._found: dict[int, tuple[Integers, Floats]] = {}  # by block

    @abstractmethod
    def find(self, tile: Tile) -> Iterator[tuple[Block, Floats]]:
        """For the tile's rows, and for its columns if it feeds them."""

    def combine(self, old: Floats, new: Floats) -> Floats:
        return np.minimum(old, new)

    def start(self) -> None:
        self._found = {}

    def update(self, tile: Tile) -> None:
        for block, values in self.find(tile):
            self.note(block.key, block.members, values)

    def note(self, key: int, members: Integers, values: Floats) -> None:
        self._found[key] = (
            members,
            self.combine(self._found[key][1], values) if key in self._found else values,
        )

    def merge(self, other: Self) -> None:
        for key, found in other._found.items():
            self.note(key, *found)

    def finish(self) -> tuple[Integers, Floats]:
        """The members that were seen, and their values."""
        members, values = zip(*self._found.values(), strict=True)
        return np.concatenate(members), np.concatenate(values, axis=-1)
