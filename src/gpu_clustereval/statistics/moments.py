"""The means of the distances within and between clusters, and the deviation of all."""

import math

from ..arrays import Array
from .pair_kinds import BOTH_KINDS

# Where distances deviate by less than this share of their mean, a tile's small errors would show.
CONCENTRATED = 1e-3


class Moments:
    kinds: tuple[bool, ...] = BOTH_KINDS

    def __init__(self, tie: float):
        self._tie = tie
        # Each tile's count, mean and sum of squares about that. Summed exactly, their order does not matter.
        self._parts: dict[bool, list[tuple[int, float, float]]] = {within: [] for within in BOTH_KINDS}

    def add(self, distances: Array, within: bool) -> None:
        first = float(distances[0])
        offsets = distances - first  # exactly 0 where all are equal
        shift = float(offsets.sum()) / len(distances)
        offsets -= shift
        offsets *= offsets
        self._parts[within].append((len(distances), first + shift, float(offsets.sum())))

    def count(self, *kinds: bool) -> int:
        return sum(count for within in kinds for count, _, _ in self._parts[within])

    def mean(self, *kinds: bool) -> float:
        parts = [part for within in kinds for part in self._parts[within]]
        least = min(mean for _, mean, _ in parts)
        return least + math.fsum(count * (mean - least) for count, mean, _ in parts) / self.count(*kinds)

    @property
    def deviation(self) -> float:
        overall = self.mean(*BOTH_KINDS)
        parts = (part for parts in self._parts.values() for part in parts)
        squares = math.fsum(own + count * (mean - overall) ** 2 for count, mean, own in parts)
        deviation = math.sqrt(squares / self.count(*BOTH_KINDS))
        return deviation if deviation > self._tie * overall else 0

    @property
    def concentrated(self) -> bool:
        return self.deviation < CONCENTRATED * self.mean(*BOTH_KINDS)
