"""Blocks of points as the kernels read them. What does not fit is made on demand."""

from collections.abc import Sequence
from dataclasses import dataclass

import cupy
import numpy as np

from ...inputs import Points
from ...inputs.data.precision import rounds_in_float32
from ...inputs.metrics.paired import measure_paired
from ...support import Array
from ...tiling import Block
from .folds import Fold
from .launch import padded_width
from .memory import SORTED_SHARE, free_bytes

# A distance is trusted from this multiple of what rounding moved its two points.
TRUSTED_MULTIPLE = 1e6
CENTRE_SAMPLE = 64


@dataclass(frozen=True)
class Piece:
    points: Array  # rows padded with zeros to whole vectors
    limits: Array | None  # of rounded points: a pair closer than the sum of its two is not to be trusted


class HeldPoints:
    """The last blocks stay on the GPU, since all others are measured against those."""

    def __init__(self, points: Points, fold: Fold, blocks: Sequence[Block], dtype: str):
        self._points = points
        self._fold = fold
        self._dtype = dtype
        self._pitch = padded_width(fold.width, dtype)
        self._centre: Array | None = None
        if dtype == "float32" and rounds_in_float32(points):
            members = np.concatenate([block.members for block in blocks])
            sample = members[:: 1 + len(members) // CENTRE_SAMPLE]
            self._centre = points.take(sample).sum(axis=0) / len(sample)
        room = free_bytes() * SORTED_SHARE / (self._pitch * np.dtype(dtype).itemsize + 4)
        fitting = int(np.cumsum([len(block) for block in reversed(blocks)]).searchsorted(room, "right"))
        self._held: dict[int, Piece | None] = {block.key: None for block in blocks[len(blocks) - fitting :]}

    def __getitem__(self, block: Block) -> Piece:
        piece = self._held.get(block.key) or self._make(block)
        if block.key in self._held:
            self._held[block.key] = piece
        return piece

    def _make(self, block: Block) -> Piece:
        exact, width = self._fold.embed(self._points.take(block.members)), self._fold.width
        if self._centre is not None:
            exact -= self._centre
        copy = cupy.zeros((len(block), self._pitch), dtype=self._dtype)
        copy[:, :width] = exact
        if self._centre is None:
            return Piece(copy, None)
        return Piece(copy, (self._moved(exact, copy[:, :width]) * TRUSTED_MULTIPLE).astype(np.float32))

    def _moved(self, exact: Array, rounded: Array) -> Array:
        points = self._points
        moved = measure_paired(points.device, points.metric, exact, rounded.astype(np.float64))
        if points.metric.squared:
            moved = cupy.sqrt(moved)
        # Centring rounds too, unseen by `moved`.
        return moved + cupy.abs(exact).max(axis=1) * (points.width * 2.0**-53)
