"""Count the combinations of a within and a between distance by which is smaller, in bounded memory.

Distances of the rarer kind are held and sorted, a range of values at a time. A pass over the other
kind then finds where each falls among them. Counts are Python's integers, which do not overflow.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

from ...support import Array, Device, spans, xp_of
from ...support.locks import Lock
from .pair_kinds import Tally

# Distances wait to be ranked together: the denser they lie among the held ones, the fewer cache misses.
WAITING_SHARE = 1 / 10
MAX_WAITING = 256  # tiles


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


class LowestRange(Tally):
    """Holds the least distances that are still to do, up to `top`. More at `top` itself are only counted."""

    def __init__(self, xp: Any, found: Concordance, capacity: int):
        self.kinds = (found.holds_within,)
        self.top = math.inf
        self.more_at_top = 0
        self._floor = found.floor
        self._capacity = min(capacity, found.remaining)
        self._buffer = xp.empty(0)
        self._size = 0
        self._lock = Lock()

    def add(self, distances: Array, within: bool) -> None:
        if self._floor >= 0 or self.top < math.inf:
            distances = distances[(distances > self._floor) & (distances <= self.top)]
        spare = max(1, self._capacity // 4)
        with self._lock:
            if len(self._buffer) < self._capacity:
                held, self._buffer = self._buffer, xp_of(distances).empty(self._capacity)
                self._buffer[: len(held)] = held
            for span in spans(len(distances), spare):
                if self._size + span.stop - span.start > len(self._buffer):
                    self._shed(len(self._buffer) - spare)
                self._append(distances[span])

    def _append(self, distances: Array) -> None:
        if self.top < math.inf:
            self.more_at_top += int(xp_of(distances).count_nonzero(distances == self.top))
            distances = distances[distances < self.top]
        self._buffer[self._size : self._size + len(distances)] = distances
        self._size += len(distances)

    def _shed(self, kept: int) -> None:
        held = self._buffer[: self._size]
        held.partition(kept)
        top = float(held[kept])
        earlier = self.more_at_top if top == self.top else 0
        self.top, self._size = top, kept
        self.more_at_top = earlier + int(xp_of(held).count_nonzero(held[kept:] == top))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_buffer": self._buffer[: self._size]}

    def merge(self, other: Self) -> None:
        if other.top < self.top:
            held, self._size = self._buffer[: self._size].copy(), 0
            self.top, self.more_at_top = other.top, 0
            self.add(held, *self.kinds)
        self.add(other._buffer[: other._size], *self.kinds)
        self.more_at_top += other.more_at_top * (other.top == self.top)

    def sorted(self) -> Array:
        held = self._buffer[: self._size]
        held.sort()
        return held


class Ranker(Tally):
    """Ranks the distances of the other kind among those of a range. Those within `tie` count for neither."""

    def __init__(self, device: Device, found: Concordance, lowest: LowestRange, tie: float):
        self.kinds = (not found.holds_within,)
        self._step = device.block_size // 32
        self._waiting: list[Array] = []
        self._holds_within = found.holds_within
        self.concordant = self.discordant = 0
        self._tie = tie
        self._held = lowest.sorted()
        self._more_at_top = lowest.more_at_top
        self._count = counted = len(self._held) + lowest.more_at_top
        if counted > found.remaining or (counted < found.remaining and not lowest.more_at_top):
            raise ValueError("The metric gave a pair of rows different distances at different times.")
        self._bottom = float(self._held[0])
        self._top = lowest.top if lowest.more_at_top else float(self._held[-1])
        self._lock = Lock()
        found.done += counted
        found.floor = self._top

    def add(self, distances: Array, within: bool) -> None:
        not_above = distances <= self._top * (1 + 2 * self._tie)
        inside = distances[not_above & (distances >= self._bottom * (1 - 2 * self._tie))]
        above = len(distances) - int(xp_of(distances).count_nonzero(not_above))
        self._note(len(distances) - len(inside), above * self._count, 0)
        with self._lock:
            self._waiting.append(inside)
            if (
                sum(map(len, self._waiting)) < self._count * WAITING_SHARE
                and len(self._waiting) < MAX_WAITING
            ):
                return
        self._flush()

    def close(self) -> None:
        self._flush()
        self._held = None

    def merge(self, other: Self) -> None:
        self.concordant += other.concordant
        self.discordant += other.discordant

    def _flush(self) -> None:
        with self._lock:
            waiting, self._waiting = self._waiting, []
        if waiting:
            distances = xp_of(self._held).concatenate(waiting)
            del waiting
            distances.sort()
            for span in spans(len(distances), self._step):
                self._note(span.stop - span.start, *self._rank(distances[span]))

    def _note(self, ranked: int, smaller: int, tied: int) -> None:
        larger = ranked * self._count - smaller - tied
        with self._lock:
            self.concordant += smaller if self._holds_within else larger
            self.discordant += larger if self._holds_within else smaller

    def _rank(self, distances: Array) -> tuple[int, int]:
        """How many held ones are smaller and how many tied, summed over these sorted distances."""
        xp = xp_of(distances)
        low, high = distances * (1 - self._tie), distances * (1 + self._tie)
        first = int(xp.searchsorted(self._held, low[:1])[0])
        held = self._held[first : int(xp.searchsorted(self._held, high[-1:], side="right")[0])]
        over_top = int(xp.count_nonzero(low > self._top))
        at_top = int(xp.count_nonzero(high >= self._top)) - over_top
        smaller, tied = first * len(distances) + over_top * self._more_at_top, at_top * self._more_at_top
        if len(held):
            ranks = xp.searchsorted(held, low)
            smaller += int(ranks.sum())
            tying = held[xp.minimum(ranks, len(held) - 1)] <= high
            if bool(tying.any()):
                tied += int((xp.searchsorted(held, high[tying], side="right") - ranks[tying]).sum())
        return smaller, tied
