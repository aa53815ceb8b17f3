"""Points as the kernels read them. What does not fit is made on demand."""

from collections.abc import Sequence
from dataclasses import dataclass

import cupy
import numpy as np

from ...inputs import Points
from ...inputs.data.precision import rounds_in_float32
from ...inputs.metrics.paired import measure_paired
from ...support import Array, Integers, spans
from ...tiling import Block
from .folds import Fold
from .launch import PATCH_CENTRES, blocks_for, padded_width
from .memory import SORTED_SHARE, free_bytes

# A distance is trusted from this multiple of what rounding moved its two points.
TRUSTED_MULTIPLE = 1e6
CENTRE_SAMPLE = 64


@dataclass(frozen=True)
class Piece:
    points: Array  # rows padded with zeros to whole vectors
    limits: Array | None  # of rounded points: a pair closer than the sum of its two is not to be trusted


class Copier:
    def __init__(self, points: Points, fold: Fold, dtype: str, members: Sequence[int] | Integers):
        """Points that float32 rounds are first moved to the centre of these `members`."""
        self._points = points
        self._fold = fold
        self._dtype = dtype
        self.pitch = padded_width(fold.width, dtype)
        self._centre: Array | None = None
        if dtype == "float32" and rounds_in_float32(points):
            sample = np.asarray(members[:: 1 + len(members) // CENTRE_SAMPLE])
            self._centre = points.take(sample).sum(axis=0) / len(sample)

    def copy(self, count: int, members: Integers | None = None) -> Piece:
        """Of so many `members`. Default: the first ones."""
        width, copy = self._fold.width, cupy.zeros((count, self.pitch), dtype=self._dtype)
        limits: Array = None if self._centre is None else cupy.empty(count, dtype=np.float32)
        for span in spans(count, self._points.device.block_size // self._points.width):
            exact = self._fold.embed(self._points.take(span if members is None else members[span]))
            if self._centre is not None:
                exact -= self._centre
            copy[span, :width] = exact
            if self._centre is not None:
                limits[span] = self._moved(exact, copy[span, :width]) * TRUSTED_MULTIPLE
        return Piece(copy, limits)

    def _moved(self, exact: Array, rounded: Array) -> Array:
        points = self._points
        moved = measure_paired(points.device, points.metric, exact, rounded.astype(np.float64))
        if points.metric.squared:
            moved = cupy.sqrt(moved)
        # Centring rounds too, unseen by `moved`.
        return moved + cupy.abs(exact).max(axis=1) * (points.width * 2.0**-53)


class HeldPoints:
    """The last blocks stay on the GPU, since all others are measured against those."""

    def __init__(self, points: Points, fold: Fold, blocks: Sequence[Block], dtype: str):
        self._copier = Copier(points, fold, dtype, np.concatenate([block.members for block in blocks]))
        room = free_bytes() * SORTED_SHARE / (self._copier.pitch * np.dtype(dtype).itemsize + 4)
        fitting = int(np.cumsum([len(block) for block in reversed(blocks)]).searchsorted(room, "right"))
        self._held: dict[int, Piece | None] = {block.key: None for block in blocks[len(blocks) - fitting :]}

    def __getitem__(self, block: Block) -> Piece:
        piece = self._held.get(block.key) or self._copier.copy(len(block), block.members)
        if block.key in self._held:
            self._held[block.key] = piece
        return piece


def centres_of(points: Array, starts: Integers, members: Array = None) -> Array:
    """A point amid each run of these rows, or of their `members`. `starts` ends with the last stop."""
    runs, pitch = len(starts) - 1, points.shape[1]
    centres, on_device = cupy.empty((runs, pitch), dtype=points.dtype), cupy.asarray(starts, dtype=np.int64)
    PATCH_CENTRES[points.dtype.name](
        blocks_for(centres.size), points, pitch, on_device, runs, members, centres
    )
    return centres
