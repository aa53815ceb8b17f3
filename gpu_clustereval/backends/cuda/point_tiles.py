"""Tiles between points that are never held: one kernel measures and reduces them."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, cast

import cupy
import numpy as np

from ...inputs import NOISE, Points
from ...support import Advance, Array, Floats, Integers, part_of, spans
from ...tiling import Block, Extremes, FusedReductions, Schedule, Tile
from .held_points import HeldPoints, Piece, centres_of
from .kernel_chain import FLOAT32_ERROR, KernelChain, Link
from .launch import GROUP, WALK_POINTS, blocks_for, flags_of
from .merging import by_cluster, squares_by_cluster

# With more pairs than both to confirm, ties are so many that a kernel in float64 is quicker than tables.
FEW_PAIRS = 2**22
FEW_PAIRS_SHARE = 1 / 32


class PointTiles:
    def __init__(self, points: Points, schedule: Schedule, advance: Advance):
        self.points = points
        self.schedule = schedule
        self.chain = chain = KernelChain(points, WALK_POINTS, direct_float64=schedule.wanted.squares)
        # A copy in float64 is made only once a patch needs it.
        self._held = cache(lambda dtype: HeldPoints(points, chain.fold, schedule.columns, dtype))
        self._advance = advance

    @cached_property
    def float64_chain(self) -> KernelChain:
        return KernelChain(self.points, WALK_POINTS, direct_float64=True)

    def pieces(self, block: Block) -> Callable[[str], Piece]:
        """By dtype."""
        return cache(lambda dtype: self._held(dtype)[block])

    def __call__(self, rows: Block) -> Callable[[Block], Tile]:
        pieces = self.pieces(rows)

        def make(columns: Block) -> Tile:
            advance = part_of(self._advance, len(rows) * len(columns) / self.schedule.n_pairs)
            return _FusedTile(self, rows, columns).run(self.chain, pieces, self.schedule.wanted, advance)

        return make


class _FusedTile(Tile):
    def __init__(self, tiles: PointTiles, rows: Block, columns: Block):
        super().__init__(tiles.points, rows, columns, tiles.schedule.mirrored)
        self._tiles = tiles

    def run(
        self, chain: KernelChain, pieces: Callable[[str], Piece], wanted: FusedReductions, advance: Advance
    ) -> "_FusedTile":
        rows, columns = self.rows, self.columns
        self.error_bound = self.mean_error = chain.error_bound
        sides = [rows] if self.diagonal else [rows, columns]
        sizes = np.concatenate([side.sizes for side in sides])
        labels = np.concatenate([side.labels for side in sides], axis=1)
        starts = cupy.asarray(np.concatenate([[0], np.cumsum(sizes)]), dtype=np.int64)
        stop = sum(map(len, sides))
        # In one transfer, since each takes longer to start than to run.
        both = cupy.asarray(
            np.concatenate([np.repeat(np.arange(len(sizes)), sizes), labels.ravel()], dtype=np.int32)
        )
        shape = len(labels), len(sizes), len(sizes) - len(columns.sizes), len(rows), stop - len(columns), stop

        def table(lines: Block, along: Block, needed: bool) -> Array:
            return cupy.zeros((len(lines.sizes), len(along))) if needed else None

        self._of_rows = table(columns, rows, wanted.own_sums)
        self._of_columns = table(rows, columns, wanted.own_sums and self.feeds_columns)
        self._squares = table(rows, columns, wanted.squares)
        self._diameters: Array = None
        self._records: Array = None
        if wanted.extremes:
            self._diameters = cupy.zeros(len(rows.cluster_sizes))
            self._records = cupy.zeros((len(labels), 2, blocks_for(len(rows), GROUP)))
            self._records[:, 0] = np.inf
        tables = self._of_rows, self._of_columns, self._squares, self._diameters, self._records
        weights = None
        if rows.weights is not None:
            weights = cupy.asarray(np.concatenate([cast(Floats, side.weights) for side in sides]))
        undefined = None if self.data.metric.own_kernel else cupy.zeros(len(rows), dtype=np.int32)
        outputs = undefined, weights, both[:stop], starts, both[stop:], *shape, flags_of(wanted), *tables
        column_pieces = pieces if self.diagonal else self._tiles.pieces(columns)

        def arguments(link: Link) -> tuple[Any, ...]:
            left, right, centres = pieces(link.dtype), column_pieces(link.dtype), None
            if link.fold == "product":
                centres = centres_of(left.points, np.append(np.arange(0, len(rows), chain.side), len(rows)))
            measuring = chain.fold.width, *chain.fold.arguments, centres, link.trusted_share
            return left.points, right.points, *measuring, left.limits, right.limits, *outputs

        count = blocks_for(len(rows), chain.side) * blocks_for(len(columns), chain.side)
        chain.measure(count, arguments, advance)
        if undefined is not None:
            self._refuse(rows.members[cupy.flatnonzero(undefined).get()])
        return self

    def _refuse(self, members: Integers) -> None:
        """Their table raises for a distance that is not defined, unless that is from a row to itself."""
        for some in spans(len(members), self.data.device.block_size // len(self.columns)):
            self.data.distances(members[some], self.columns.members)

    def sums_of_rows(self) -> Array:
        return by_cluster(self.columns, self._of_rows)

    def sums_of_columns(self) -> Array:
        return by_cluster(self.rows, self._of_columns)

    def squares(self) -> tuple[Floats, Block, Block]:
        columns = self.columns
        squares = squares_by_cluster(
            self.rows, self._squares, columns.subclusters, len(columns.sizes), columns.weights
        )
        return squares, self.rows, columns

    def search_extremes(self, found: Extremes) -> None:
        records, diameters = self._records.get(), self._diameters.get()
        gaps = records[:, 0].min(axis=1)
        if self.error_bound == FLOAT32_ERROR and not self._confirm(found, records, gaps, diameters):
            chain, again = self._tiles.float64_chain, _FusedTile(self._tiles, self.rows, self.columns)
            pieces = self._tiles.pieces(self.rows)
            again.run(chain, pieces, FusedReductions(extremes=True), lambda _: None).search_extremes(found)
            return
        found.note_gaps(np.arange(len(gaps)), gaps)
        found.note_diameters(self.rows.clusters, diameters[self.rows.clusters])

    def _confirm(self, found: Extremes, records: Floats, gaps: Floats, diameters: Floats) -> bool:
        """Corrects what could be a labeling's least gap or greatest diameter. False if too much ties.

        Only the groups of rows whose record is within rounding of the best are measured again, in float64.
        """
        margin, pairs = 1 + self.error_bound, len(self.rows) * len(self.columns)
        for labeling, (least, greatest) in enumerate(records):
            own = slice(*found.firsts[labeling : labeling + 2])
            gap = min(least.min(), found.gaps[labeling])
            diameter = max(greatest.max(), found.diameters[own].max())
            # A distance of 0 is exact.
            for inside, close in (
                (False, (least <= gap * margin) & (gap > 0) & (least < np.inf)),
                (True, (greatest * margin >= diameter) & (greatest > 0)),
            ):
                rows = np.flatnonzero(np.repeat(close, GROUP)[: len(self.rows)])
                if len(rows) * len(self.columns) > max(FEW_PAIRS, FEW_PAIRS_SHARE * pairs):
                    return False
                if len(rows) and inside:
                    of_rows = -self._least_of(rows, labeling, inside)
                    diameters[own] = np.minimum(diameters[own], of_rows.max())
                    diameters[self.rows.row_labels[labeling, rows[of_rows.argmax()]]] = of_rows.max()
                elif len(rows):
                    gaps[labeling] = self._least_of(rows, labeling, inside).min()
        return True

    def _least_of(self, rows: Integers, labeling: int, inside: bool) -> Floats:
        """For these rows, the least distance to another cluster, or minus the greatest inside their own."""
        device, least = self.data.device, np.full(len(rows), np.inf)
        ours, theirs = self.rows.row_labels[labeling, rows], self.columns.row_labels[labeling]
        for span in spans(len(theirs), device.longest_axis):
            others = cupy.asarray(theirs[span])
            for some in spans(len(rows), device.block_size // len(others)):
                table = self.data.distances(self.rows.members[rows[some]], self.columns.members[span])
                same = cupy.asarray(ours[some])[:, None] == others
                counted = (same if inside else ~same) & (others != NOISE)
                found = cupy.where(counted, -table if inside else table, np.inf).min(axis=1).get()
                least[some] = np.minimum(least[some], found)
        return np.where(ours == NOISE, np.inf, least)
