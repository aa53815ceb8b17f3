"""Where the rows of each cluster go from one labeling to another, and which clusters are paired."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...inputs import TIE, Weights
from ...support import Integers
from .counting import count_table, without_noise

BEFORE, AFTER = 0, 1
MAX_PARTS = 5  # a part of a split or a merge is at least a fifth
INSIDE = 0.8  # or else so much of it lies in the whole


class Flows:
    """A flow is a filled cell of the contingency table. What is held for both sides goes by BEFORE and AFTER.

    `sides` are each row's cluster, or -1 for noise. Amounts are rows, or weights in the user's units.
    """

    def __init__(self, sides: tuple[Integers, Integers], ks: tuple[int, int], weights: Weights | None):
        self.ks = ks
        # A cluster's mass includes its rows that are noise on the other side.
        self.masses = [_add_up(side, k, weights) for side, k in zip(sides, ks, strict=True)]
        clustered, self.weights, self.coverage = without_noise(sides, weights)
        self.table = table = count_table(clustered, self.weights, "numpy")[0] if self.coverage else None
        self.shared: NDArray[Any] = np.empty(0, np.int64)
        self.ends: list[Integers] = [np.empty(0, np.intp)] * 2  # each flow's cluster
        if table:
            self.shared = _in_user_units(table.counts, self.weights)
            self.ends = [  # the table has numbered anew the clusters that it holds
                cells if held == k else np.flatnonzero(_add_up(side, k, self.weights))[cells]
                for side, k, held, cells in zip(
                    clustered, ks, table.shape, (table.rows, table.columns), strict=True
                )
            ]

    @cached_property
    def paired(self) -> NDArray[np.bool_]:
        """Whether each flow joins two partners."""
        paired = np.zeros(len(self.shared), bool)
        if self.table:
            paired[self.table.matched_cells] = True
        return paired

    @cached_property
    def partners(self) -> list[Integers]:
        """Each cluster's partner on the other side, or -1."""
        partners = [np.full(k, -1) for k in self.ks]
        old, new = (end[self.paired] for end in self.ends)
        partners[BEFORE][old], partners[AFTER][new] = new, old
        return partners

    @cached_property
    def shares(self) -> list[NDArray[Any]]:
        """Each flow's share of its cluster."""
        return [self.shared / masses[end] for masses, end in zip(self.masses, self.ends, strict=True)]

    def is_large(self, side: int) -> NDArray[np.bool_]:
        return self.shares[side] * MAX_PARTS >= 1 - TIE

    @cached_property
    def parts(self) -> list[NDArray[np.bool_]]:
        """Whether each flow is a part of a split, and whether it is one of a merge."""
        return [self._parts(side) for side in (BEFORE, AFTER)]

    def _parts(self, side: int) -> NDArray[np.bool_]:
        end, k, marks = self.ends[side], self.ks[side], self.is_large(side)
        # No part of a cluster that falls into six is a fifth of it. But each is made of its rows.
        small = ~marks & (self.shares[1 - side] >= INSIDE - TIE)
        marks |= small & (np.bincount(end[small], self.shares[side][small], k)[end] * MAX_PARTS >= 1 - TIE)
        return marks & (np.bincount(end[marks], minlength=k)[end] > 1)

    def small_parts(self, side: int, cluster: int) -> Integers:
        return np.flatnonzero((self.ends[side] == cluster) & self.parts[side] & ~self.is_large(side))

    def large_flows(self, side: int, cluster: int) -> Integers:
        """Those that hold at least a fifth of this cluster, the largest first."""
        found = np.flatnonzero((self.ends[side] == cluster) & self.is_large(side))
        return found[np.argsort(-self.shared[found], kind="stable")]


def _add_up(codes: Integers, k: int, weights: Weights | None) -> NDArray[Any]:
    totals = np.bincount(codes + 1, weights.values if weights else None, k + 1)[1:]
    return totals.astype(np.int64) if weights and weights.counts else totals


def _in_user_units(counts: Integers, weights: Weights | None) -> NDArray[Any]:
    if weights is None or weights.counts:
        return counts
    return counts * weights.greatest if weights.whole else np.ldexp(counts, weights.exponent)
