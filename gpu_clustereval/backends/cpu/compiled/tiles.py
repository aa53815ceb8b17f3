"""Tiles that are never held: one call of a compiled loop measures and reduces each."""

from dataclasses import replace
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from ....inputs import Data
from ....support import Floats, Integers
from ....tiling import Block, Extremes, FusedReductions, Tile
from ..adding import merge_subclusters, sum_by_subcluster
from ..loop_choice import COUNTING
from .compiler import loop
from .points import STRIP, PointSource, point_reader
from .reductions import Findings, Side, fill_table, reduce_tile
from .stored import StoredSource, stored_reader
from .strips import ROWS, scratch

Kind: TypeAlias = tuple[str, str]  # a metric's loop or STORED, and the dtype
STORED = "stored"
FLOAT32_ERROR = 2e-5, 1e-5  # as in `Tile`


@cache
def _reducing(name: str, dtype: str) -> tuple[Any, int]:
    """The loop, and the length of its strips."""
    reader = stored_reader(dtype == "float16") if name == STORED else point_reader(name, contracted=True)
    return loop(reduce_tile, f"{name}_{dtype}", **reader._asdict()), reader.STRIP


@cache
def _filling(name: str) -> Any:
    return loop(fill_table, name, **point_reader(name, contracted=False)._asdict())


def measure_table(name: str, points: Data, left: Floats, right: Floats) -> Floats:
    table = np.empty((len(left), len(right)))
    _filling(name)(PointSource.of(points, left, right, "float64"), table, scratch("lines", (ROWS, STRIP)))
    return table


def run_loop(
    kind: Kind, source: Any, rows: Side, columns: Side, firsts: Integers, parts: Integers, found: Findings
) -> tuple[int, int]:
    run, strip = _reducing(*kind)
    room = (
        scratch("lines", (ROWS, strip)),
        scratch("extremes", (2, strip)),
        scratch("ends", (strip,), "uintp"),
    )
    return run(source, rows, columns, np.append(firsts, [len(columns.members)] * ROWS), parts, found, room)


def side_of(block: Block, with_labels: bool) -> Side:
    weights = np.ones(len(block)) if block.weights is None else block.weights
    labels = block.row_labels if with_labels else np.empty((0, 0))
    members, subclusters = (
        np.ascontiguousarray(each, np.intp) for each in (block.members, block.subclusters)
    )
    return Side(members, subclusters, np.ascontiguousarray(weights), np.ascontiguousarray(labels, np.int32))


def blank_findings(
    rows: Block, columns: Block, wanted: FusedReductions, feeds_rows: bool, feeds_columns: bool
) -> Findings:
    lines = len(rows.sizes)
    return Findings(
        np.zeros((len(columns.sizes) if wanted.own_sums and feeds_rows else 0, len(rows) + ROWS)),
        np.zeros((lines if wanted.own_sums and feeds_columns else 0, len(columns) + ROWS)),
        np.zeros((lines if wanted.squares else 0, len(columns))),
        np.zeros(len(rows.cluster_sizes) if wanted.extremes else 0),
        np.full(len(rows.labels) if wanted.extremes else 0, np.inf),
    )


class FusedTile(Tile):
    """A block's own tile is its upper triangle."""

    def __init__(self, data: Data, rows: Block, columns: Block, mirrored: bool, wanted: FusedReductions):
        super().__init__(data, rows, columns, mirrored)
        self.wanted = wanted
        self._found: Findings | None = None

    def source(self) -> tuple[Kind, Any]:
        raise NotImplementedError

    @property
    def found(self) -> Findings:
        if self._found is None:  # before Python 3.12, a cached_property would let in one thread at a time
            self._found = self.find()
        return self._found

    def find(self) -> Findings:
        firsts = np.arange(1, len(self.rows) + 1) * self.diagonal
        found = blank_findings(
            self.rows, self.columns, self.wanted, True, self.feeds_columns or self.diagonal
        )
        return self.reduce(*self.source(), self.rows, self.columns, firsts, found)

    def reduce(
        self, kind: Kind, source: Any, rows: Block, columns: Block, firsts: Integers, found: Findings
    ) -> Findings:
        """Adds to what has been `found`, and returns that without the spare room."""
        ours, theirs = (side_of(block, with_labels=len(found.gaps) > 0) for block in (rows, columns))
        whole = np.array([[0, len(rows), 0, len(columns)]])
        first, second = run_loop(kind, source, ours, theirs, firsts, whole, found)
        if first >= 0:
            self.data.distances(np.array([first]), np.array([second]))  # says what is wrong with the pair
            raise ValueError("The distances overflow. Rescale the data.")
        return found._replace(
            by_row=found.by_row[:, : len(rows)], by_column=found.by_column[:, : len(columns)]
        )

    def sums_of_rows(self) -> Floats:
        sums = self.found.by_row + self.found.by_column if self.diagonal else self.found.by_row
        return merge_subclusters(self.columns, sums)

    def sums_of_columns(self) -> Floats:
        return merge_subclusters(self.rows, self.found.by_column)

    def squares(self) -> tuple[Floats, Block, Block]:
        by_column = merge_subclusters(self.rows, self.found.squares)
        return sum_by_subcluster(self.columns, by_column.T).T, self.rows, self.columns

    def search_extremes(self, found: Extremes) -> None:
        found.note_diameters(self.rows.clusters, self.found.diameters[self.rows.clusters])
        found.note_gaps(np.arange(len(found.gaps)), self.found.gaps)


class PointTile(FusedTile):
    def __init__(self, kind: Kind, *arguments: Any):
        super().__init__(*arguments)
        self._kind = kind
        if kind[1] == "float32" and kind[0] not in COUNTING:
            self.error_bound, self.mean_error = FLOAT32_ERROR

    def source(self) -> tuple[Kind, Any]:
        rows = self.data.take(self.rows.members)
        columns = rows if self.diagonal else self.data.take(self.columns.members)
        return self._kind, PointSource.of(self.data, rows, columns, self._kind[1])


class HeldTile(FusedTile):
    """Reduces a tile that is held. If that has errors, it finds its own extremes, and measures them again."""

    def __init__(self, held: Tile, mirrored: bool, wanted: FusedReductions):
        exact = replace(wanted, extremes=wanted.extremes and not held.error_bound)
        super().__init__(held.data, held.rows, held.columns, mirrored, exact)
        self._held, self.error_bound, self.mean_error = held, held.error_bound, held.mean_error

    def source(self) -> tuple[Kind, Any]:
        return (STORED, self._held.values.dtype.name), StoredSource.of_table(self._held.values)

    def search_extremes(self, found: Extremes) -> None:
        if self.wanted.extremes:
            super().search_extremes(found)
        else:
            self._held.search_extremes(found)
