"""Walks over the values of the distances, within and between clusters, shared by all labelings."""

import math
from collections.abc import Sequence

from ...backends.protocol import Backend
from ...inputs import Data, JointLabelings
from ...support import Advance, part_of
from ...tiling import all_pairs, cut_blocks
from ..batches import in_batches
from ..needs import Need, Request
from .concordance import Concordance, LowestRange, Ranker
from .moments import Moments
from .overlap import FIRST_MARGIN, Window, sample_distances, sample_size
from .pair_kinds import BETWEEN, BOTH_KINDS, WITHIN, PairKinds, Tally

WINDOW_VALUES = 4  # that the two windows take for each of the sample's
USUAL_FILL = 0.85  # of the room for a range


class Values:
    """One labeling's findings, and what is left to do for them."""

    def __init__(self, backend: Backend, data: Data, request: Request):
        self._backend = backend
        self._data = data
        self._partition = partition = request.partition
        self._n_pairs = math.comb(partition.n, 2)
        n_within = sum(math.comb(size, 2) for size in partition.sizes.tolist())
        self._counts = {WITHIN: n_within, BETWEEN: self._n_pairs - n_within}
        self._tie = data.metric.tie
        self._margin = FIRST_MARGIN
        self._needs = request.needs & Need.VALUES

        self.moments = Moments(self._tie)
        self.concordance = Concordance(n_within, self._n_pairs - n_within)
        self.excess: dict[bool, float] = {}  # by kind, as in `Window`
        self.direct = self._needs != Need.MOMENTS or not data.has_product

        self._lowest: LowestRange | None = None
        self._ranker: Ranker | None = None
        self._windows: dict[bool, Window] = {}

    @property
    def unfinished(self) -> bool:
        return bool(self._needs)

    @property
    def max_held_values(self) -> int:
        """The values that it would hold. With more than fit, it walks alone: in the same tiles each time."""
        held = min(self._counts.values()) * (Need.RANKS in self._needs)
        return held + self._window_room

    @property
    def _window_room(self) -> int:
        return WINDOW_VALUES * sample_size(self._n_pairs) * (Need.OVERLAP in self._needs)

    @property
    def walks_left(self) -> int:
        ranges = math.ceil(self.concordance.remaining / (self._backend.max_held_values * USUAL_FILL))
        return ranges if Need.RANKS in self._needs else 1

    def collectors(self) -> list[Tally]:
        if Need.RANKS not in self._needs:
            return []
        capacity = max(self._backend.max_held_values // 4, self._backend.max_held_values - self._window_room)
        self._lowest = LowestRange(self._backend.xp, self.concordance, capacity)
        return [self._lowest]

    def tallies(self) -> list[Tally]:
        """For the walk after that of the collectors."""
        tallies: list[Tally] = []
        if self._lowest is not None:
            self._ranker = Ranker(self._backend, self.concordance, self._lowest, self._tie)
            tallies.append(self._ranker)
            self._lowest = None
        if Need.MOMENTS in self._needs:
            self.moments = Moments(self._tie)
            tallies.append(self.moments)
        if Need.OVERLAP in self._needs:
            sample = sample_distances(self._backend, self._data, self._partition)
            self._windows = {
                within: Window(within, self._counts[within], self._n_pairs, sample, self._margin)
                for within in BOTH_KINDS
                if within not in self.excess
            }
        return [*tallies, *self._windows.values()]

    def conclude(self, direct: bool) -> None:
        if self._ranker is not None:
            self.concordance.concordant += self._ranker.concordant
            self.concordance.discordant += self._ranker.discordant
            self._ranker = None
        for within, window in self._windows.items():
            if (excess := window.excess(self._tie)) is not None:
                self.excess[within] = excess
        self._windows, self._margin = {}, 4 * self._margin
        if len(self.excess) == len(BOTH_KINDS):
            self._needs &= ~Need.OVERLAP
        if not self.concordance.remaining:
            self._needs &= ~Need.RANKS
        if Need.MOMENTS in self._needs and not direct and self.moments.concentrated:
            self.direct = True
        else:
            self._needs &= ~Need.MOMENTS


def walk_values(backend: Backend, data: Data, requests: Sequence[Request], advance: Advance) -> list[Values]:
    found, left = [Values(backend, data, request) for request in requests], 1.0
    while open_ones := [place for place, values in enumerate(found) if values.unfinished]:
        batches = [
            open_ones[batch]
            for batch in in_batches([found[at].max_held_values for at in open_ones], backend.max_held_values)
        ]
        share = left / sum(max(found[at].walks_left for at in batch) for batch in batches)
        joint = JointLabelings([requests[at].partition for at in batches[0]])
        _walk(backend, data, joint, [found[at] for at in batches[0]], part_of(advance, share))
        left -= share
    advance(left)
    return found


def _walk(backend: Backend, data: Data, joint: JointLabelings, batch: list[Values], advance: Advance) -> None:
    schedule = all_pairs(cut_blocks(joint, backend.tile_side), direct=any(values.direct for values in batch))
    for start, share in ((Values.collectors, 0.2), (Values.tallies, 0.8)):
        reducers = [PairKinds(at, tallies) for at, values in enumerate(batch) if (tallies := start(values))]
        if reducers:
            backend.run(data.over(joint.partition.members), schedule, reducers, part_of(advance, share))
        else:
            advance(share)
        while reducers:  # frees the range
            reducers.pop().finish()
    for values in batch:
        values.conclude(schedule.direct)
