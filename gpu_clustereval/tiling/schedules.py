"""A schedule says which blocks of rows meet which."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import or_
from typing import Any

import numpy as np

from .blocks import Block, extents


@dataclass(frozen=True)
class FusedReductions:
    """The statistics that a backend may compute together with the distances, and in float32 if allowed."""

    own_sums: bool = False  # each row's sum of distances inside its cluster
    other_means: bool = False  # and its least mean distance to another cluster
    runner_up: bool = False  # and which cluster that is
    extremes: bool = False
    squares: bool = False  # they are subtracted from each other later, and so always take float64

    @property
    def between_clusters(self) -> bool:
        return self.other_means or self.extremes or self.squares

    def __bool__(self) -> bool:
        return self.own_sums or self.between_clusters

    def __or__(self, other: "FusedReductions") -> "FusedReductions":
        return FusedReductions(*map(or_, vars(self).values(), vars(other).values()))


@dataclass(frozen=True)
class Schedule:
    rows: Sequence[Block]
    columns: Sequence[Block]
    meets: Sequence[range]  # for each block of rows, the blocks of columns that it is measured against
    mirrored: bool = False  # whether a pair comes just once, so that a tile of whole blocks feeds both sides
    wanted: FusedReductions = FusedReductions()
    direct: bool = False  # whether a pair must get the same value each time, by direct differences
    stored_order: bool = False  # whether tiles follow the storage of a distance matrix
    task_tiles: int = 32
    tiles: Callable[..., Any] | None = None  # its own maker of them, where the CPU's usual one will not do

    def tasks(self) -> Iterator[tuple[Block, range]]:
        """The units of work: a block of rows against a run of blocks of columns."""
        for rows, met in zip(self.rows, self.meets, strict=True):
            for first in range(0, len(met), self.task_tiles):
                yield rows, met[first : first + self.task_tiles]

    def count_pairs(self, rows: Block, met: range) -> float:
        skipped = (
            float(rows.members.mean()) if self.stored_order else 0
        )  # columns to the left of a stored row
        return len(rows) * (-skipped + self._starts[met.stop] - self._starts[met.start])

    @cached_property
    def n_pairs(self) -> float:
        return sum(map(self.count_pairs, self.rows, self.meets))

    @cached_property
    def _starts(self) -> list[int]:
        return np.cumsum([0, *map(len, self.columns)]).tolist()


def all_pairs(blocks: Sequence[Block], **options: Any) -> Schedule:
    """Each pair once."""
    return Schedule(
        blocks, blocks, [range(first, len(blocks)) for first in range(len(blocks))], True, **options
    )


def inside_clusters(blocks: Sequence[Block], **options: Any) -> Schedule:
    """Each pair that shares a cluster once, and as few others as the blocks allow."""
    _, last = extents(blocks)
    meets = [range(first, last[block.clusters].max() + 1) for first, block in enumerate(blocks)]
    return Schedule(blocks, blocks, meets, True, **options)


def rows_against(rows: Sequence[Block], columns: Sequence[Block], **options: Any) -> Schedule:
    """All of these rows against all of those columns."""
    return Schedule(rows, columns, [range(len(columns))] * len(rows), **options)


def rows_against_clusters(
    parts: Sequence[tuple[Sequence[Block], Sequence[Block]]], inside: bool = False, **options: Any
) -> Schedule:
    """For each part, its chosen rows against its columns, which are some cluster's.

    With `inside`, each pair among those columns comes once too.
    """
    rows: list[Block] = []
    columns: list[Block] = []
    meets: list[range] = []
    for chosen, cluster in parts:
        met = range(len(columns), len(columns) + len(cluster))
        if inside:
            meets += [range(first, met.stop) for first in met]
            rows += cluster
        if chosen or inside:
            meets += [met] * len(chosen)
            rows += chosen
            columns += cluster
    return Schedule(rows, columns, meets, **options)
