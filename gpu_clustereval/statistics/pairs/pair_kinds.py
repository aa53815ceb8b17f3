"""Part a tile's distances into those within clusters and those between, and hand them to tallies."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from ...backends.bands import Band
from ...inputs.cells import NOISE
from ...support.arrays import Array
from .tiles import Tiles

WITHIN, BETWEEN = BOTH_KINDS = True, False


class Tally(Protocol):
    """Threads may add at once. The result does not depend on their order."""

    kinds: tuple[bool, ...]  # which it takes

    def add(self, distances: Array, within: bool) -> None:
        """Must leave the distances as they are."""


class PairKinds:
    """A visitor of the triangle, for one labeling."""

    def __init__(self, tiles: Tiles, labeling: int, tallies: Sequence[Tally]):
        layout, self._xp = tiles.layout, tiles.backend.xp
        clusters = layout.clusters[labeling][layout.slots]
        self._clusters = self._xp.asarray(clusters)
        self._present = {band.span.start: set(clusters[band.span].tolist()) for band in layout.bands}
        self._tallies = {within: [each for each in tallies if within in each.kinds] for within in BOTH_KINDS}

    def __call__(self, band: Band, other: Band, tile: Callable[[], Array]) -> None:
        ours, theirs = self._present[band.span.start], self._present[other.span.start]
        noisy = NOISE in ours or NOISE in theirs
        if noisy:
            ours, theirs = ours - {NOISE}, theirs - {NOISE}
        holds = {
            WITHIN: not ours.isdisjoint(theirs),
            BETWEEN: bool(ours and theirs) and len(ours | theirs) > 1,
        }
        for within, tallies in self._tallies.items():
            if not (tallies and holds[within]):
                continue
            if noisy or holds[not within] or other is band:
                distances = tile()[self._mask(band, other, within, noisy)]
            else:
                distances = tile().ravel()
            for tally in tallies if len(distances) else ():
                tally.add(distances, within)

    def _mask(self, band: Band, other: Band, within: bool, noisy: bool) -> Array:
        ours, theirs = self._clusters[band.span][:, None], self._clusters[other.span]
        mask = ours == theirs if within else ours != theirs
        if noisy:
            mask = mask & (ours != NOISE) & (theirs != NOISE)
        if other is band:
            places = self._xp.arange(band.rows, dtype=np.int32)
            mask = mask & (places[:, None] < places)
        return mask
