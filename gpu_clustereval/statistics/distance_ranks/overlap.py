"""How much the distances of one kind sum to, beyond the least that so many of all distances could.

With t the last of those least ones, that is how far this kind lies above t plus how far the other lies
below it. No term is negative, so nothing cancels. A sample says between which values to look for t.
"""

import math
from bisect import bisect_left
from typing import Self

import numpy as np

from ...backends.protocol import Backend
from ...inputs import TIE, Data, Partition
from ...support import HOST_STEP, Array, Floats, Integers, on_host, spans, xp_of
from ..medoids import paired_distances
from .pair_kinds import BOTH_KINDS, Tally

FIRST_MARGIN = 3.5  # standard errors; a window that misses is widened, so this sets only the speed
FEW_PAIRS = 2**12


def sample_size(n_pairs: int) -> int:
    """About as many as the windows then hold."""
    return 0 if n_pairs <= FEW_PAIRS else 2 * round(n_pairs ** (2 / 3))


def sample_distances(backend: Backend, data: Data, partition: Partition) -> Floats:
    """Sorted, of random pairs."""
    n, random = partition.n, np.random.default_rng(0)
    sample, members = np.empty(sample_size(math.comb(n, 2))), data.over(partition.members)
    for span in spans(len(sample), HOST_STEP):
        rows = random.integers(n, size=span.stop - span.start)
        partners = (rows + random.integers(1, n, size=len(rows))) % n
        sample[span] = paired_distances(backend, members, rows, partners)
    sample.sort()
    return sample


class Window(Tally):
    """Holds the distances between two values, and sums up those outside."""

    def __init__(self, within: bool, count: int, n_pairs: int, sample: Floats, margin: float):
        """For the `count` distances of the kind `within`."""
        self._within = within
        self._count = count
        share = count / n_pairs
        spread = margin * (math.sqrt(len(sample) * share * (1 - share)) + 1)
        first, last = math.floor(share * len(sample) - spread), math.ceil(share * len(sample) + spread)
        self._low = float(sample[first]) * (1 - TIE) if first >= 0 else 0
        self._high = float(sample[last]) * (1 + TIE) if last < len(sample) else math.inf
        # For each tile and kind: how many lie below and above, and the sum of the steps to the window.
        self._outside: dict[bool, list[tuple[int, int, float]]] = {kind: [] for kind in BOTH_KINDS}
        self._inside: dict[bool, list[tuple[Floats, Integers]]] = {kind: [] for kind in BOTH_KINDS}

    def add(self, distances: Array, within: bool) -> None:
        xp = xp_of(distances)
        below, above = distances < self._low, distances > self._high
        n_below, n_above = int(xp.count_nonzero(below)), int(xp.count_nonzero(above))
        steps = 0.0
        if within == self._within and n_above:
            steps = float((xp.maximum(distances, self._high) - self._high).sum())
        elif within != self._within and n_below:
            steps = float((self._low - xp.minimum(distances, self._low)).sum())
        self._outside[within].append((n_below, n_above, steps))
        if n_below + n_above < len(distances):
            values, counts = map(on_host, xp.unique(distances[~below & ~above], return_counts=True))
            self._inside[within].append((values, counts.astype(np.int32)))

    def merge(self, other: Self) -> None:
        for within in BOTH_KINDS:
            self._outside[within] += other._outside[within]
            self._inside[within] += other._inside[within]

    def excess(self, tie: float) -> float | None:
        """None if t lies outside the window."""
        ours, theirs = self._outside[self._within], self._outside[not self._within]
        threshold = self._find(self._count - sum(below for below, _, _ in ours + theirs))
        if threshold is None:
            return None
        terms = [steps for _, _, steps in ours + theirs]
        terms += [above * (self._high - threshold) for _, above, _ in ours if above]
        terms += [below * (threshold - self._low) for below, _, _ in theirs]
        for within, parts in self._inside.items():
            for values, counts in parts:
                steps = values - threshold if within == self._within else threshold - values
                terms.append(float((steps * counts)[steps > tie * threshold].sum()))
        return math.fsum(terms)

    def _find(self, rank: int) -> float | None:
        parts = [part for parts in self._inside.values() for part in parts]

        def count_up_to(value: float) -> int:
            return sum(int(counts[: values.searchsorted(value, "right")].sum()) for values, counts in parts)

        if not 1 <= rank <= count_up_to(math.inf):
            return None
        held = np.concatenate([values for values, _ in parts])
        held.sort()
        return float(held[bisect_left(held, rank, key=count_up_to)])
