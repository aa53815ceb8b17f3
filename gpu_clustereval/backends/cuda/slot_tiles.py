"""Walk the tiles between slots as one list of patches, so that the launches do not grow with the tiles."""

from functools import cache, partial
from typing import Any

import cupy
import numpy as np

from ...inputs import Partition, Points
from ...support import Advance, Array, part_of, spans
from ...tiling import Extremes, FusedReductions, RowMeans, Slots
from .held_points import Copier, Piece, centres_of
from .kernel_chain import FLOAT32_ERROR, KernelChain, Link
from .launch import EXTREMES, TALLY_SLOTS, WALK_SLOTS, blocks_for, flags_of
from .tuning import TUNING


class SlotWalk:
    """It holds a copy of all points, in each dtype that some patch needs."""

    def __init__(self, points: Points, partition: Partition, codes: Array, slots: Slots, direct: bool):
        self.chain = KernelChain(points, WALK_SLOTS, direct)
        self._points, self._partition, self._members = points, partition, slots.members
        fields = np.column_stack(slots.tiles.cut(TUNING.block_rows)).astype(np.int64)
        # Visitors become the columns. The rows then lie in one cluster, whose centre suits the product.
        fields = np.where(fields[:, 4:] == 0, fields[:, [2, 3, 0, 1, 4]], fields)
        self.n_pairs = float(fields[:, 1] @ fields[:, 3])
        patches = (-(-fields[:, [1, 3]] // self.chain.side)).prod(axis=1)
        self._n_patches = int(patches.sum())
        tiles = cupy.asarray(np.ascontiguousarray(np.column_stack([fields, np.cumsum(patches)])))
        weights = None if partition.weights is None else cupy.asarray(partition.weights)
        self._layout = tiles, len(tiles), slots.members, codes, weights
        self._pieces: dict[str, Piece] = {}
        self._centres: Array = None

    def run(self, wanted: FusedReductions, extremes: Extremes, advance: Advance) -> Array:
        """The slots' sums."""
        sums = cupy.zeros(len(self._members) * wanted.own_sums)
        float64_chain = cache(lambda: KernelChain(self._points, WALK_SLOTS, direct_float64=True))
        for batch in spans(self._n_patches, TUNING.batch_patches):
            count, found = batch.stop - batch.start, _BatchExtremes(batch, self._partition.k)
            arguments = partial(self._arguments, batch.start, flags_of(wanted), sums, *found.arrays)
            self.chain.measure(count, arguments, part_of(advance, count / self._n_patches))
            if not wanted.extremes:
                continue
            if self.chain.error_bound == FLOAT32_ERROR:
                close, exact = found.close_to_the_best(extremes), _BatchExtremes(batch, self._partition.k)
                arguments = partial(self._arguments, batch.start, EXTREMES, sums, *exact.arrays)
                float64_chain().measure(len(close), arguments, None, close.astype(np.uint32))
                found.correct(exact, extremes)
            extremes.note_gaps(np.arange(1), np.array([float(found.least.min())]))
            extremes.note_diameters(np.arange(self._partition.k), found.diameters.get())
        return sums

    def _arguments(self, *outputs: Any, link: Link) -> tuple[Any, ...]:
        fold, partition = self.chain.fold, self._partition
        if link.dtype not in self._pieces:
            copier = Copier(self._points, fold, link.dtype, range(partition.n))
            self._pieces[link.dtype] = copier.copy(partition.n)
        piece = self._pieces[link.dtype]
        if link.fold == "product" and self._centres is None:
            starts = np.append(partition.starts, partition.n)
            self._centres = centres_of(piece.points, starts, self._members)
        centres = self._centres if link.fold == "product" else None
        measuring = piece.points, piece.limits, centres, link.trusted_share, fold.width, fold.root
        return *measuring, *self._layout, *outputs


class _BatchExtremes:
    """Each cluster's diameter, and each patch's least distance between clusters or greatest inside one."""

    def __init__(self, batch: slice, k: int):
        count = batch.stop - batch.start
        self.diameters, self.least, self.greatest = cupy.zeros(k), cupy.full(count, np.inf), cupy.zeros(count)

    @property
    def arrays(self) -> tuple[Array, Array, Array]:
        return self.diameters, self.least, self.greatest

    def close_to_the_best(self, so_far: Extremes) -> Array:
        """The patches that could hold the least gap or the greatest diameter. A distance of 0 is exact."""
        least, greatest, margin = self.least, self.greatest, 1 + FLOAT32_ERROR
        gap = cupy.minimum(least.min(), so_far.gaps[0])
        diameter = cupy.maximum(greatest.max(), so_far.diameters.max())
        between = (least <= gap * margin) & (gap > 0) & (least < np.inf)
        return cupy.flatnonzero(between | ((greatest * margin >= diameter) & (greatest > 0)))

    def correct(self, exact: "_BatchExtremes", so_far: Extremes) -> None:
        """With those patches in float64. No other diameter may then exceed the greatest."""
        self.least = cupy.where(self.least > 0, exact.least, 0.0)
        greatest = cupy.maximum(exact.greatest.max(), so_far.diameters.max())
        self.diameters = cupy.maximum(cupy.minimum(self.diameters, greatest), exact.diameters)


def tally_slots(slots: Slots, sums: Array, codes: Array, masses: Array, found: RowMeans) -> None:
    described = len(sums), slots.members, slots.targets, sums, codes, masses
    for stage in range(3 if len(found.second) else 1):
        TALLY_SLOTS(blocks_for(len(sums)), stage, *described, *found.arrays)
