"""What a backend supplies. Distances are in the data's working units, and rows are members."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from operator import or_
from typing import Any, Protocol, TypeAlias

import numpy as np

from ..inputs.cells import Cells
from ..inputs.matrices import DistanceMatrix
from ..inputs.points import Points
from ..pairs.row_tally import RowMeans
from ..support.arrays import Array, Device, Floats, Integers, T
from ..support.progress import Advance
from .bands import Band, Layout
from .extremes import Extremes
from .runs import Reduction, Runs

Data: TypeAlias = Points | DistanceMatrix
# For a band, a function from another band to their tile. A tile may overwrite the last.
TileMakers: TypeAlias = Callable[[Band], Callable[[Band], Array]]
# A pass over members. It takes a backend, data, the members' clusters, the references and what is shared.
# It returns a total that adds up over any split of the members, and arrays with a value for each.
Passed: TypeAlias = tuple[Any, list[Array]]
Pass: TypeAlias = Callable[..., Passed]


class GpuMemoryError(MemoryError):
    """The GPU's memory ran out, and not the host's."""


class GpuUnusableError(RuntimeError):
    """No kernel runs, or none that would suit this job."""


def describe_failure(error: BaseException) -> str:
    return (
        f"Starting CuPy failed with {type(error).__name__}: {error}. `gpu-clustereval doctor` names the fix."
    )


class BetterApart(Exception):
    """These labelings would outgrow the memory of one walk, or be quicker apart. Never raised for one."""


@dataclass(frozen=True)
class Wanted:
    """What one walk over the pairs is to collect."""

    own_sums: bool = False  # each row's sum of distances inside its cluster
    other_means: bool = False  # and its least mean distance to another cluster
    runner_up: bool = False  # and which cluster that is
    extremes: bool = False
    squares: bool = False
    settled: bool = False  # gaps without error_bound, even where the data allows float32

    @property
    def between_clusters(self) -> bool:
        return self.other_means or self.extremes or self.squares

    def __bool__(self) -> bool:
        return self.own_sums or self.between_clusters

    def __or__(self, other: "Wanted") -> "Wanted":
        return Wanted(*map(or_, vars(self).values(), vars(other).values()))


@dataclass(frozen=True)
class PairSummary:
    """What a walk found for one labeling. Parts that were not wanted hold their starting values."""

    means: RowMeans
    extremes: Extremes
    # Per cluster, squared distances summed from each of its rows: to its own rows, and to all rows.
    squares: Floats


def summarise(
    cells: Cells, means: list[RowMeans], extremes: Extremes, squares: Floats | None
) -> list[PairSummary]:
    """Parts what a walk found by labeling."""
    if squares is None:
        squares = np.zeros((2, len(cells.sizes)))
    return [
        PairSummary(own_means, extremes.of_labeling(clusters), squares[:, clusters])
        for own_means, clusters in zip(means, map(cells.clusters_of, range(len(means))), strict=True)
    ]


class Backend(Device, Protocol):
    name: str
    tile_side: int
    room: int  # the values that a statistic may hold through a walk

    def session(self) -> AbstractContextManager[object]:
        """Holds the threads or the device for the length of one evaluation."""

    def place(self, values: Array, precomputed: bool, used: Integers | None = None) -> tuple[Array, Device]:
        """The data where this backend will read it from, and the device that is to check it."""

    def map(self, work: Callable[[Any], T], items: Sequence[Any]) -> Iterator[T]:
        """Results in order. The work may run on several threads."""

    def across(
        self,
        work: Pass,
        data: Data,
        codes: Integers,
        references: Integers | None,
        *shared: Any,
        advance: Advance | None = None,
    ) -> Passed:
        """Runs a pass where the rows lie. `references` are a few members that it measures all others against.

        A pass that runs in this process gets `advance`, if there is one, as its last argument.
        """

    def reduce_by(self, table: Array, runs: Runs, reductions: Sequence[Reduction]) -> list[Array]:
        """For each reduction, the table with a column for each cluster of the runs."""

    def product(self, left: Array, right: Array) -> Array:
        """left @ right.T, in float64."""

    def sum_by(self, block: Array, groups: Array, count: int) -> Array:
        """The sums of the block's rows, or of a vector's values, by their group."""

    def squared_distances(self, left: Array, right: Array) -> Array:
        """Between two float64 blocks, with an error near 1e-16 of the rows' squared lengths."""

    def distances(self, data: Data, rows: Integers, columns: Integers) -> Array:
        """The table of distances from rows to columns, by float64 direct differences."""

    def tiles(self, data: Data, layout: Layout, direct: bool) -> tuple[TileMakers, float]:
        """Float64 tiles between bands, and a bound on their relative error, which is 0 for direct ones."""

    def paired_distances(self, data: Data, rows: Integers, partners: Integers) -> Array:
        """The distance from each row to its partner, by float64 direct differences."""

    def walk(self, data: Data, cells: Cells, wanted: Wanted, advance: Advance) -> list[PairSummary]:
        """Visit each pair of the cells' members once, for all their labelings. May raise BetterApart."""
