"""Read a distance matrix along its stored rows, so that loads coalesce and a file is read in order.

A tile is all rows against some whole subclusters, and takes one reading of the matrix. Columns come in no
order of cluster, so there is more than one tile only where the sums to all subclusters do not fit.
"""

from collections.abc import Callable

import cupy
import numpy as np

from ...inputs import DistanceMatrix, JointLabelings
from ...support import Advance, Array, Floats, Integers, part_of, spans
from ...tiling import Block, Extremes, FusedReductions, Schedule, Tile, rows_against
from .launch import CHUNK, WALK_MATRIX, blocks_for, flags_of
from .matrices import cut_rows, reading
from .memory import LARGEST_TABLE, SUMS_SHARE, free_bytes
from .merging import by_cluster, squares_by_cluster
from .pacing import FIXED_COST, Pacer
from .tuning import TUNING


def matrix_schedule(joint: JointLabelings, wanted: FusedReductions, longest_axis: int) -> Schedule:
    partition = joint.partition
    per_subcluster = partition.n * (2 * wanted.own_sums + wanted.squares)
    fitting = min(LARGEST_TABLE, int(free_bytes() * SUMS_SHARE / 8)) // max(1, per_subcluster)
    members = np.arange(partition.n)
    everyone = Block(joint, members, slice(0, partition.k), partition.sizes, partition.codes)
    # Nothing reads the members of these, and sorting them on the host would take longer than the kernel.
    columns = [
        Block(joint, members[: partition.sizes[some].sum()], some, partition.sizes[some])
        for some in spans(partition.k, min(fitting, longest_axis))
    ]
    return rows_against([everyone], columns, wanted=wanted, stored_order=True)


class MatrixTiles:
    def __init__(self, matrix: DistanceMatrix, schedule: Schedule, advance: Advance):
        self.matrix = matrix
        self.wanted = schedule.wanted
        self._everyone = everyone = schedule.rows[0]
        self._advance = part_of(advance, 1 / len(schedule.columns))
        self._pacer = Pacer(TUNING.task_rows * CHUNK * FIXED_COST)
        n, k, codes = len(everyone), len(everyone.sizes), matrix.device.indices(everyone.subclusters)
        self.order, self.places = cupy.argsort(codes), cupy.empty(n, dtype=np.int64)
        self.places[self.order] = cupy.arange(n)
        self.sorted_codes = codes[self.order]

        self.weights = None if everyone.weights is None else cupy.asarray(everyone.weights)[self.order]

        # The kernel's `sorted_rows`, `members` and `ranked_codes`.
        rows = cupy.arange(n) if matrix.members is None else cupy.asarray(matrix.members)
        numbers = cupy.arange(blocks_for(n, CHUNK) * CHUNK)
        padded, ranks = cupy.full(len(numbers), k, dtype=np.int64), cupy.empty(len(numbers), dtype=np.int32)
        padded[:n] = codes
        in_chunks = cupy.argsort(numbers // CHUNK * (k + 1) + padded)
        ranks[in_chunks] = numbers % CHUNK
        members = cupy.empty((4, n), dtype=np.int32)
        members[0], members[1], members[2], members[3] = rows, codes, self.places, ranks[:n]
        self._orders = (
            rows[self.order].astype(np.int32),
            members,
            padded[in_chunks].astype(np.int32),
            self.weights,
            n,
            k,
        )

    def __call__(self, rows: Block) -> Callable[[Block], Tile]:
        return lambda columns: _MatrixTile(self, rows, columns)

    def read(self, *outputs: object) -> None:
        matrix, n = self.matrix, len(self._everyone)
        dtype = matrix.values.dtype.name if matrix.values.dtype.name in ("float32", "float64") else "other"
        kernel = WALK_MATRIX[dtype, self.wanted.extremes or self.wanted.squares, self.weights is not None]
        for rows in cut_rows(matrix, matrix.device.block_size):
            first, stop = rows.start, rows.stop
            if matrix.members is not None:
                first, stop = matrix.members.searchsorted([first, stop]).tolist()
            if first == stop:
                continue
            tasks, chunks = self._tasks(slice(first, stop)), blocks_for(n, CHUNK) - first // CHUNK
            advance = part_of(self._advance, ((n - first) ** 2 - (n - stop) ** 2) / n**2)
            with reading(matrix, rows) as described:
                arguments = *described, first // CHUNK, chunks, cupy.asarray(tasks), *self._orders, *outputs
                self._pacer.run(kernel, len(tasks) * chunks, *arguments, advance=advance)

    def _tasks(self, members: slice) -> Integers:
        """Runs of these members: the first position, the number of rows, and their one subcluster."""
        codes, totals = self._everyone.subclusters, self._everyone.sizes
        k = len(totals)
        sizes = totals if members == slice(0, len(codes)) else np.bincount(codes[members], minlength=k)
        starts = np.cumsum(totals) - totals + np.bincount(codes[: members.start], minlength=k)
        counts = -(-sizes // TUNING.task_rows)
        owners = np.repeat(np.arange(k), counts)
        done = (np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]) * TUNING.task_rows
        rows = np.minimum(sizes[owners] - done, TUNING.task_rows)
        return np.column_stack([starts[owners] + done, rows, owners]).astype(np.int32)


class _MatrixTile(Tile):
    def __init__(self, tiles: MatrixTiles, rows: Block, columns: Block):
        super().__init__(tiles.matrix, rows, columns, mirrored=False)
        self._tiles = tiles
        wanted, first, lines = tiles.wanted, columns.first_subcluster, len(columns.sizes)
        self._sums: Array = cupy.zeros((lines, len(rows))) if wanted.own_sums else None
        self._squares = cupy.zeros((lines, len(rows))) if wanted.squares else None
        self._gaps, self._diameters = cupy.full(len(rows.labels), np.inf), cupy.zeros(len(rows.cluster_sizes))
        labels = cupy.asarray(np.ascontiguousarray(rows.labels, np.int32))
        tables = self._sums, self._gaps, self._diameters, self._squares
        tiles.read(first, first + lines, flags_of(wanted), labels, len(labels), *tables)

    def sums_of_rows(self) -> Array:
        sums, self._sums = self._sums, None
        return by_cluster(self.columns, sums).take(self._tiles.places, axis=1)

    def squares(self) -> tuple[Floats, Block, Block]:
        squares = squares_by_cluster(
            self.columns, self._squares, self._tiles.sorted_codes, len(self.rows.sizes), self._tiles.weights
        )
        return squares, self.columns, self.rows

    def search_extremes(self, found: Extremes) -> None:
        found.note_gaps(np.arange(len(self._gaps)), self._gaps.get())
        found.note_diameters(np.arange(len(self._diameters)), self._diameters.get())
