"""The means of the distances within and between clusters, and the deviation of all."""

import math
from fractions import Fraction
from typing import Self

from ...support import Array
from ...support.locks import Lock
from .pair_kinds import BOTH_KINDS, Tally

# Where distances deviate by less than this share of their mean, a tile's small errors would show.
CONCENTRATED = 1e-3


class Moments(Tally):
    def __init__(self, tie: float):
        self._tie = tie
        # Counts, sums and sums of squares. They are exact across tiles, so nothing cancels in the deviation.
        self._sums = {within: [Fraction(0)] * 3 for within in BOTH_KINDS}
        self._lock = Lock()

    def add(self, distances: Array, within: bool) -> None:
        count, first = len(distances), float(distances[0])
        offsets = distances - first  # exactly 0 where all are equal
        shift = float(offsets.sum()) / count
        offsets -= shift
        offsets *= offsets
        mean = Fraction(first) + Fraction(shift)
        self._note(within, [Fraction(count), count * mean, count * mean**2 + Fraction(float(offsets.sum()))])

    def merge(self, other: Self) -> None:
        for within, parts in other._sums.items():
            self._note(within, parts)

    def _note(self, within: bool, parts: list[Fraction]) -> None:
        with self._lock:
            self._sums[within] = [total + part for total, part in zip(self._sums[within], parts, strict=True)]

    def count(self, *kinds: bool) -> int:
        return sum(int(self._sums[within][0]) for within in kinds)

    def mean(self, *kinds: bool, power: int = 1) -> Fraction:
        return sum((self._sums[within][power] for within in kinds), Fraction(0)) / self.count(*kinds)

    @property
    def deviation(self) -> float:
        overall = self.mean(*BOTH_KINDS)
        deviation = math.sqrt(self.mean(*BOTH_KINDS, power=2) - overall**2)
        return deviation if deviation > self._tie * overall else 0

    @property
    def concentrated(self) -> bool:
        return self.deviation < CONCENTRATED * self.mean(*BOTH_KINDS)
