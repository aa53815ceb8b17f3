"""Walk a distance matrix along its stored rows, which is several times faster than gathering tiles.

A task takes some rows of one cell and all columns to their right. Columns come in no order of
cell, so the sums from every row to every cell are held until the end.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...inputs.cells import NOISE, Cells
from ...inputs.matrices import DistanceMatrix, condensed_bases
from ...inputs.partition import Partition
from ...pairs.row_tally import RowMeans
from ...support.arrays import Floats, Integers, is_mapped, numbered, spans
from ...support.progress import Advance
from ..band_tally import BandTally
from ..bands import Layout
from ..extremes import Extremes
from ..protocol import Backend, PairSummary, Wanted, summarise
from ..square_tally import SquareTally
from .band_clusters import BandClusters
from .direct import admit_entries
from .segments import membership
from .threads import Workers

SUMS_BUDGET = 2**24  # float64 values
TASK_ROWS = 128
TILE_SIZE = 2**19
STRETCH_BYTES = 2**28  # of a mapped file, which are finished before the next are begun
DENSE_CELLS = 32  # up to here a dense product sums a row by cell faster than a sparse one


def sums_fit(matrix: DistanceMatrix, partition: Partition) -> bool:
    """Whether to walk in stored order. A small sample of the rows is better gathered."""
    return matrix.n_rows * partition.k <= SUMS_BUDGET and 2 * partition.n >= matrix.n_rows


@dataclass(frozen=True)
class _Task:
    cell: int
    rows: Integers  # the user's, ascending


class MatrixWalk:
    def __init__(
        self, backend: Backend, matrix: DistanceMatrix, cells: Cells, wanted: Wanted, workers: Workers
    ):
        self.backend = backend
        self.matrix = matrix
        self.cells = cells
        self.partition = partition = cells.partition
        self.wanted = wanted
        self.workers = workers
        self.extremes = Extremes(len(cells.sizes))
        self.codes = np.zeros(matrix.n_rows, np.intp)
        self.codes[matrix.rows] = partition.codes
        self.noise = np.ones(matrix.n_rows, bool)
        self.noise[matrix.rows] = False
        self.membership = np.eye(partition.k)[self.codes] if partition.k <= DENSE_CELLS else None

    def run(self, advance: Advance) -> list[PairSummary]:
        k, n_rows = self.partition.k, self.matrix.n_rows
        tasks = self._plan()
        work = [len(task.rows) * (n_rows - int(task.rows[0])) for task in tasks]
        total = sum(work)
        sums, squares = np.zeros((k, n_rows)), SquareTally(self.backend, self.cells, self.cells.clusters)
        for task, amount, result in zip(tasks, work, self.workers.map(self._walk, tasks), strict=True):
            row_sums, column_sums, cell_squares = result
            sums[:, task.rows] += row_sums.T
            sums[task.cell, task.rows[0] :] += column_sums[task.rows[0] :]
            if self.wanted.squares:
                clusters = self.cells.clusters[:, task.cell]
                clusters = clusters[clusters != NOISE]
                squares.add(slice(0, k), np.tile(cell_squares, (len(clusters), 1)), clusters)
            advance(amount / total)
        return summarise(self.cells, self._row_means(sums), self.extremes, squares.finish())

    def _row_means(self, sums: Floats) -> list[RowMeans]:
        layout = Layout(self.cells, self.partition.n, self.partition.k)  # one band
        side, tally = (
            BandClusters(layout, layout.bands[0]),
            BandTally(self.backend, layout, self.wanted.runner_up),
        )
        for span in spans(layout.n, self.backend.block_size // max(len(sums), len(side.clusters))):
            tally.offer(span, side.merge_cells(sums[:, self.matrix.rows[layout.order[span]]]), side.clusters)
        return tally.finish(error_bound=0)

    def _plan(self) -> list[_Task]:
        tasks = []
        for cell in range(self.partition.k):
            rows = self.matrix.rows[self.partition.members_of(cell)]
            for near in np.split(rows, np.flatnonzero(np.diff(self._stretches(rows))) + 1):
                tasks += [_Task(cell, near[span]) for span in spans(len(near), TASK_ROWS)]
        return sorted(tasks, key=lambda task: int(task.rows[0]))

    def _stretches(self, rows: Integers) -> Integers:
        """A cell's rows lie all over a file, and a task that took them all would read it out of order."""
        matrix = self.matrix
        if not is_mapped(matrix.values):
            return np.zeros_like(rows)
        starts = condensed_bases(rows, matrix.n_rows) + rows + 1 if matrix.condensed else rows * matrix.n_rows
        return starts * matrix.values.itemsize // STRETCH_BYTES

    def _walk(self, task: _Task) -> tuple[Floats, Floats, Floats]:
        """Returns the rows' sums by cell, the columns' sums, and the squares by cell."""
        n_rows, wanted = self.matrix.n_rows, self.wanted
        row_sums = np.zeros((len(task.rows), self.partition.k))
        sums, squares, farthest = np.zeros((3, n_rows))
        closest = np.full(n_rows, np.inf)
        first = int(task.rows[0]) + 1
        for columns in spans(n_rows, TILE_SIZE // len(task.rows), start=first):
            rows = task.rows[: np.searchsorted(task.rows, columns.stop - 1)]
            tile, lower = self._read(rows, columns)
            if wanted.own_sums:
                sums[columns] = np.ones(len(rows)) @ tile
                row_sums[: len(rows)] += self._sum_by_cell(tile, columns)
            if wanted.squares:
                squares[columns] = np.einsum("ij,ij->j", tile, tile)
            if wanted.extremes:
                farthest[columns] = tile.max(axis=0)
                np.copyto(tile[:, : lower.shape[1]], np.inf, where=lower)
                closest[columns] = tile.min(axis=0)
        if wanted.extremes:
            self._note_extremes(task.cell, farthest, closest)
        return row_sums, sums, self.partition.sum_by_cluster(squares[self.matrix.rows])

    def _read(self, rows: Integers, columns: slice) -> tuple[Floats, np.ndarray]:
        """A tile with 0 outside the upper triangle and under noise, and the mask of its lower part."""
        values = self.matrix.values
        if self.matrix.condensed:
            windows = sliding_window_view(values, columns.stop - columns.start)
            stored = windows[condensed_bases(rows, self.matrix.n_rows) + columns.start]
        else:
            stored = values[rows, columns]
        tile = stored.astype(np.float64, order="C", copy=False)
        numbers = numbered(columns)
        lower = numbers[: max(0, rows[-1] + 1 - columns.start)] <= rows[:, None]
        np.copyto(tile[:, : lower.shape[1]], 0, where=lower)
        tile[:, np.flatnonzero(self.noise[columns])] = 0
        return admit_entries(self.matrix, tile, rows[:, None], numbers), lower

    def _sum_by_cell(self, tile: Floats, columns: slice) -> Floats:
        if self.membership is not None:
            return tile @ self.membership[columns]
        return (membership(self.codes[columns], self.partition.k, tile.dtype) @ tile.T).T

    def _note_extremes(self, cell: int, farthest: Floats, closest: Floats) -> None:
        closest[self.noise] = np.inf
        least, greatest = np.full(self.partition.k, np.inf), np.zeros(self.partition.k)
        np.minimum.at(least, self.codes, closest)
        np.maximum.at(greatest, self.codes, farthest)
        theirs = self.cells.clusters[self.cells.clusters[:, cell] != NOISE]
        ours, least, greatest = np.broadcast_arrays(theirs[:, cell, None], least, greatest)
        inside = ours == theirs
        outside = ~inside & (theirs != NOISE)
        self.extremes.note_inside(ours[inside], greatest[inside])
        self.extremes.note_outside(ours[outside], theirs[outside], least[outside])
        self.extremes.note_outside(theirs[outside], ours[outside], least[outside])
