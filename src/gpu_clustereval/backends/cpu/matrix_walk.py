"""Walk a distance matrix along its stored rows, which is several times faster than gathering tiles.

A task takes some rows of one cluster and all columns to their right. Columns come in no order of
cluster, so the sums from every row to every cluster are held until the end.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...arrays import Floats, Integers, numbered, spans
from ...inputs.matrices import DistanceMatrix, condensed_bases
from ...inputs.partition import Partition
from ...progress import Advance
from ..extremes import Extremes
from ..protocol import PairSummary, Wanted
from ..row_tally import RowTally
from .direct import admit_entries
from .segments import membership
from .threads import Workers

SUMS_BUDGET = 2**24  # float64 values
TASK_ROWS = 128
TILE_SIZE = 2**19
DENSE_CLUSTERS = 32  # up to here a dense product sums a row by cluster faster than a sparse one


def sums_fit(matrix: DistanceMatrix, partition: Partition) -> bool:
    """Whether to walk in stored order. A small sample of the rows is better gathered."""
    return matrix.n_rows * partition.k <= SUMS_BUDGET and 2 * partition.n >= matrix.n_rows


@dataclass(frozen=True)
class _Task:
    cluster: int
    rows: Integers  # the user's, ascending


class MatrixWalk:
    def __init__(self, matrix: DistanceMatrix, partition: Partition, wanted: Wanted, workers: Workers):
        self.matrix = matrix
        self.partition = partition
        self.wanted = wanted
        self.workers = workers
        self.extremes = Extremes(partition.k)
        self.codes = np.zeros(matrix.n_rows, np.intp)
        self.codes[matrix.rows] = partition.codes
        self.noise = np.ones(matrix.n_rows, bool)
        self.noise[matrix.rows] = False
        self.membership = np.eye(partition.k)[self.codes] if partition.k <= DENSE_CLUSTERS else None

    def run(self, advance: Advance) -> PairSummary:
        k, n_rows = self.partition.k, self.matrix.n_rows
        tasks = self._plan()
        work = [len(task.rows) * (n_rows - int(task.rows[0])) for task in tasks]
        total = sum(work)
        sums, squares = np.zeros((k, n_rows)), np.zeros((2, k))
        for task, amount, result in zip(tasks, work, self.workers.map(self._walk, tasks), strict=True):
            row_sums, column_sums, block_squares = result
            sums[:, task.rows] += row_sums.T
            sums[task.cluster, task.rows[0] :] += column_sums[task.rows[0] :]
            squares[0, task.cluster] += 2 * block_squares[task.cluster]
            squares[1, task.cluster] += block_squares.sum()
            squares[1] += block_squares
            advance(amount / total)

        device, partition = self.matrix.device, self.partition
        tally = RowTally(device, partition.n, self.wanted.runner_up)
        for span in spans(partition.n, device.block_size // k):
            tally.offer(
                span, sums[:, self.matrix.rows[span]], partition.sizes, np.arange(k), partition.codes[span]
            )
        return PairSummary(tally.finish(doubt=0), self.extremes, squares)

    def _plan(self) -> list[_Task]:
        tasks = []
        for cluster in range(self.partition.k):
            rows = self.matrix.rows[self.partition.members_of(cluster)]
            tasks += [_Task(cluster, rows[span]) for span in spans(len(rows), TASK_ROWS)]
        return sorted(tasks, key=lambda task: int(task.rows[0]))  # a mapped file is read from front to back

    def _walk(self, task: _Task) -> tuple[Floats, Floats, Floats]:
        """Returns the rows' sums by cluster, the columns' sums, and the squares by cluster."""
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
                row_sums[: len(rows)] += self._sum_by_cluster(tile, columns)
            if wanted.squares:
                squares[columns] = np.einsum("ij,ij->j", tile, tile)
            if wanted.extremes:
                farthest[columns] = tile.max(axis=0)
                np.copyto(tile[:, : lower.shape[1]], np.inf, where=lower)
                closest[columns] = tile.min(axis=0)
        if wanted.extremes:
            self._note_extremes(task.cluster, farthest, closest)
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

    def _sum_by_cluster(self, tile: Floats, columns: slice) -> Floats:
        if self.membership is not None:
            return tile @ self.membership[columns]
        return (membership(self.codes[columns], self.partition.k, tile.dtype) @ tile.T).T

    def _note_extremes(self, cluster: int, farthest: Floats, closest: Floats) -> None:
        inside = self.codes == cluster
        self.extremes.note_inside(np.array([cluster]), farthest[inside].max(keepdims=True))
        closest[inside | self.noise] = np.inf
        gaps = np.full(self.partition.k, np.inf)
        np.minimum.at(gaps, self.codes, closest)
        ours, theirs = np.full(self.partition.k, cluster), np.arange(self.partition.k)
        self.extremes.note_outside(ours, theirs, gaps)
        self.extremes.note_outside(theirs, ours, gaps)
