"""The one loop over pairs: a backend makes the tiles of a schedule, and reducers take them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from typing import Any, Self, TypeAlias

from ..inputs import Data
from ..support import Advance, Array, Floats
from .blocks import Block
from .schedules import Schedule


class Tile:
    """The distances between two blocks. A backend may give the reductions without ever holding `values`.

    In a sum, each distance counts by the weight of the row that is summed over. In `squares`, by both.
    """

    # Bounds on relative errors, with room to spare: of two single distances, and of two means.
    error_bound = mean_error = 0.0

    def __init__(self, data: Data, rows: Block, columns: Block, mirrored: bool):
        self.data = data
        self.rows = rows
        self.columns = columns
        self.diagonal = rows.key == columns.key
        self.feeds_columns = mirrored and not self.diagonal and not rows.gathered
        self._values: Array = None

    @property
    def values(self) -> Array:
        """[row][column], in float64 unless the schedule has `wanted`. The next tile may overwrite them."""
        if self._values is None:
            self._values = self.measure()
        return self._values

    def measure(self) -> Array:
        return self.data.distances(self.rows.members, self.columns.members)

    def sums_of_rows(self) -> Array:
        """[cluster of the columns][row]. This serves one labeling."""
        columns = self.columns
        return self.data.device.sum_by(
            self.values.T, columns.subclusters, len(columns.sizes), columns.weights
        )

    def sums_of_columns(self) -> Array:
        """[cluster of the rows][column]"""
        raise NotImplementedError

    def squares(self) -> tuple[Floats, Block, Block]:
        """Sums of squared distances with each pair once: [cluster of one block][subcluster of the other]."""
        raise NotImplementedError

    def search_extremes(self, found: Any) -> None:
        """Tells `Extremes` of what beats its values so far. May overwrite the tile."""
        raise NotImplementedError


class Reducer(ABC):
    """Collects a statistic from tiles. Copies of it take different tiles, and merge in any order."""

    shared = False  # whether threads can share one, since its result does not depend on their order

    def start(self) -> None:  # noqa: B027
        """Sets up what it has found, as before any tile."""

    def blank(self) -> Self:
        """One for a task. Its findings are merged in the schedule's order."""
        if self.shared:
            return self
        part = copy(self)
        part.start()
        return part

    @abstractmethod
    def update(self, tile: Tile) -> None: ...

    def close(self) -> None:  # noqa: B027
        """Called on a copy after its last tile, before it travels to be merged."""

    @abstractmethod
    def merge(self, other: Self) -> None:
        """Takes over what the other has found."""

    @abstractmethod
    def finish(self) -> Any: ...


# For a block of rows, a function from a block of columns to their tile.
TileMaker: TypeAlias = Callable[[Block], Callable[[Block], Tile]]
Map: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


def drive(
    schedule: Schedule, reducers: Sequence[Reducer], tiles: TileMaker, map: Map, advance: Advance
) -> None:
    """`map` runs the tasks, and gives their results in order. So the number of threads changes no bit."""

    def run(task: tuple[Block, range]) -> tuple[list[tuple[Reducer, Reducer]], float]:
        rows, met = task
        parts, make = [reducer.blank() for reducer in reducers], tiles(rows)
        # A block's own tile holds its rows' nearest neighbours, which bound the rest.
        for columns in sorted(schedule.columns[met.start : met.stop], key=lambda block: block is not rows):
            tile = make(columns)
            for part in parts:
                part.update(tile)
        merges = [
            (reducer, part) for reducer, part in zip(reducers, parts, strict=True) if not reducer.shared
        ]
        for _, part in merges:
            part.close()
        return merges, schedule.count_pairs(rows, met)

    for merges, pairs in map(run, schedule.tasks()):
        for reducer, part in merges:
            reducer.merge(part)
        advance(pairs / schedule.n_pairs)
