"""Count the combinations of a within and a between distance by which is smaller, in bounded memory.

Distances of the rarer kind are held and sorted, a range of values at a time. A pass over the other
kind then finds where each falls among them. Counts are Python's integers, which do not overflow.
"""

import math
import threading
from dataclasses import dataclass
from typing import Any

from ..arrays import Array, spans


@dataclass
class Concordance:
    n_within: int
    n_between: int
    concordant: int = 0  # the within distance is strictly smaller
    discordant: int = 0
    # How far the held kind has been dealt with.
    done: int = 0
    floor: float = -1

    @property
    def holds_within(self) -> bool:
        return self.n_within <= self.n_between

    @property
    def remaining(self) -> int:
        return min(self.n_within, self.n_between) - self.done

    @property
    def surplus(self) -> int:
        return self.concordant - self.discordant

    @property
    def combinations(self) -> int:
        """Of any two distances."""
        return math.comb(self.n_within + self.n_between, 2)


class LowestRange:
    """Holds the least distances that are still to do, up to `top`. More at `top` itself are only counted."""

    def __init__(self, xp: Any, found: Concordance, capacity: int):
        self.kinds: tuple[bool, ...] = (found.holds_within,)
        self.top = math.inf
        self.more_at_top = 0
        self._xp = xp
        self._floor = found.floor
        self._buffer = xp.empty(min(capacity, found.remaining))
        self._size = 0
        self._lock = threading.Lock()

    def add(self, distances: Array, within: bool) -> None:
        if self._floor >= 0 or self.top < math.inf:
            distances = distances[(distances > self._floor) & (distances <= self.top)]
        spare = max(1, len(self._buffer) // 4)
        with self._lock:
            for span in spans(len(distances), spare):
                if self._size + span.stop - span.start > len(self._buffer):
                    self._shed(len(self._buffer) - spare)
                self._append(distances[span])

    def _append(self, distances: Array) -> None:
        if self.top < math.inf:
            self.more_at_top += int(self._xp.count_nonzero(distances == self.top))
            distances = distances[distances < self.top]
        self._buffer[self._size : self._size + len(distances)] = distances
        self._size += len(distances)

    def _shed(self, kept: int) -> None:
        held = self._buffer[: self._size]
        held.partition(kept)
        top = float(held[kept])
        earlier = self.more_at_top if top == self.top else 0
        self.top, self._size = top, kept
        self.more_at_top = earlier + int(self._xp.count_nonzero(held[kept:] == top))

    def sorted(self) -> Array:
        held = self._buffer[: self._size]
        held.sort()
        return held


class Ranker:
    """Ranks the distances of the other kind among those of a range. Those within `tie` count for neither."""

    def __init__(self, xp: Any, found: Concordance, lowest: LowestRange, tie: float):
        self.kinds: tuple[bool, ...] = (not found.holds_within,)
        self._xp = xp
        self._found = found
        self._tie = tie
        self._held = lowest.sorted()
        self._more_at_top = lowest.more_at_top
        counted = len(self._held) + lowest.more_at_top
        if counted > found.remaining or (counted < found.remaining and not lowest.more_at_top):
            raise ValueError("The metric gave a pair of rows different distances at different times.")
        self._bottom = float(self._held[0])
        self._top = lowest.top if lowest.more_at_top else float(self._held[-1])
        self._lock = threading.Lock()
        found.done += counted
        found.floor = self._top

    def add(self, distances: Array, within: bool) -> None:
        xp, count = self._xp, len(self._held) + self._more_at_top
        not_above = distances <= self._top * (1 + 2 * self._tie)
        inside = distances[not_above & (distances >= self._bottom * (1 - 2 * self._tie))]
        above = len(distances) - int(xp.count_nonzero(not_above))
        smaller, tied = self._rank(inside) if len(inside) else (0, 0)
        smaller += above * count
        larger = len(distances) * count - smaller - tied
        with self._lock:
            self._found.concordant += larger if within else smaller
            self._found.discordant += smaller if within else larger

    def _rank(self, distances: Array) -> tuple[int, int]:
        """How many held ones are smaller and how many tied, summed over these distances."""
        xp, held = self._xp, self._held
        distances.sort()  # the searches then stay in the cache
        low, high = (
            (distances * (1 - self._tie), distances * (1 + self._tie)) if self._tie else [distances] * 2
        )
        ranks = xp.searchsorted(held, low)
        tying = xp.flatnonzero(held[xp.minimum(ranks, len(held) - 1)] <= high)
        tied = (
            int((xp.searchsorted(held, high[tying], side="right") - ranks[tying]).sum()) if len(tying) else 0
        )
        over_top = int(xp.count_nonzero(low > self._top))
        at_top = int(xp.count_nonzero(high >= self._top)) - over_top
        return int(ranks.sum()) + over_top * self._more_at_top, tied + at_top * self._more_at_top
