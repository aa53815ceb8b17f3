"""Part a tile's distances into those within clusters and those between, and hand them to tallies."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

import numpy as np

from ...inputs import NOISE
from ...support import Array, xp_of
from ...tiling import Reducer, Tile

WITHIN, BETWEEN = BOTH_KINDS = True, False


class Tally(ABC):
    """Threads may add at once. The result does not depend on their order."""

    kinds: tuple[bool, ...] = BOTH_KINDS  # which it takes

    @abstractmethod
    def add(self, distances: Array, within: bool) -> None:
        """Must leave the distances as they are."""

    def close(self) -> None:  # noqa: B027
        """After the last distances."""

    @abstractmethod
    def merge(self, other: Self) -> None: ...


class PairKinds(Reducer):
    """For one labeling. A tile is made only if some tally takes a kind of pair that it holds."""

    shared = True

    def __init__(self, labeling: int, tallies: Sequence[Tally]):
        self._labeling = labeling
        self._tallies = tallies

    def update(self, tile: Tile) -> None:
        ours, theirs = (set(block.labels[self._labeling].tolist()) for block in (tile.rows, tile.columns))
        noisy = NOISE in ours or NOISE in theirs
        ours, theirs = ours - {NOISE}, theirs - {NOISE}
        holds = {
            WITHIN: not ours.isdisjoint(theirs),
            BETWEEN: bool(ours and theirs) and len(ours | theirs) > 1,
        }
        for within in BOTH_KINDS:
            tallies = [each for each in self._tallies if within in each.kinds]
            if not (tallies and holds[within]):
                continue
            if noisy or holds[not within] or tile.diagonal:
                distances = tile.values[self._mask(tile, within, noisy)]
            else:
                distances = tile.values.ravel()
            for tally in tallies if len(distances) else ():
                tally.add(distances, within)

    def _mask(self, tile: Tile, within: bool, noisy: bool) -> Array:
        xp = xp_of(tile.values)
        ours, theirs = (xp.asarray(block.row_labels[self._labeling]) for block in (tile.rows, tile.columns))
        mask = ours[:, None] == theirs if within else ours[:, None] != theirs
        if noisy:
            mask = mask & (ours != NOISE)[:, None] & (theirs != NOISE)
        if tile.diagonal:
            places = xp.arange(len(ours), dtype=np.int32)
            mask = mask & (places[:, None] < places)
        return mask

    def close(self) -> None:
        for tally in self._tallies:
            tally.close()

    def merge(self, other: Self) -> None:
        for ours, theirs in zip(self._tallies, other._tallies, strict=True):
            ours.merge(theirs)

    def finish(self) -> None:
        """The tallies hold the findings."""
        self.close()
