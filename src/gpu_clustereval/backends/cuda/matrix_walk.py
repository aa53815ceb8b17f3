"""Walk a distance matrix along its stored rows, so that loads coalesce and a file is read in order.

Columns come in no order of cluster, so sums from every row to every cluster are held until the end.
Where that table does not fit, the matrix is read once for each group of clusters.
"""

from dataclasses import replace

import cupy
import numpy as np

from ...arrays import Array, Integers, numbered, spans
from ...inputs.matrices import DistanceMatrix
from ...inputs.partition import Partition
from ...progress import Advance, part_of
from ..extremes import Extremes
from ..protocol import Backend, PairSummary, Wanted
from ..row_tally import RowTally
from .launch import CHUNK, WALK_MATRIX, blocks_for, flags_of
from .matrices import cut_rows, reading
from .memory import SUMS_SHARE, free_bytes
from .pacing import FIXED_COST, Pacer
from .tuning import TUNING

LARGEST_TABLE = 2**30  # values; CuPy's own kernels are not all safe past 2**31


class MatrixWalk:
    def __init__(self, backend: Backend, matrix: DistanceMatrix, partition: Partition, wanted: Wanted):
        self._backend = backend
        self._matrix = matrix
        self._partition = partition
        self._wanted = wanted
        self._places = np.empty(partition.n, np.int64)  # each member's position in cluster order
        self._places[partition.order] = np.arange(partition.n)
        self._orders = self._describe_order()
        self._pacer = Pacer(TUNING.task_rows * CHUNK * FIXED_COST)
        self._tally = RowTally(backend, partition.n, wanted.runner_up)
        self._extremes = Extremes(partition.k)
        self._diameters = cupy.zeros(partition.k)
        self._squares = cupy.zeros((2, partition.n)) if wanted.squares else None

    def _describe_order(self) -> list[Array]:
        """The kernel's `sorted_rows`, `members` and `ranked_codes`."""
        partition, rows = self._partition, self._matrix.rows
        codes = np.full((blocks_for(partition.n, CHUNK), CHUNK), partition.k, np.min_scalar_type(partition.k))
        codes.reshape(-1)[: partition.n] = partition.codes
        order = np.argsort(codes, axis=1, kind="stable")
        ranks = np.empty_like(order)
        np.put_along_axis(ranks, order, np.arange(CHUNK), axis=1)
        members = [rows, partition.codes, self._places, ranks.reshape(-1)[: partition.n]]
        parts = rows[partition.order], members, np.take_along_axis(codes, order, axis=1)
        return [cupy.asarray(np.array(part, dtype=np.int32)) for part in parts]

    def run(self, advance: Advance) -> PairSummary:
        partition, wanted = self._partition, self._wanted
        per_cluster = partition.n * wanted.own_sums + partition.k * wanted.extremes
        table_size = min(LARGEST_TABLE, int(free_bytes() * SUMS_SHARE / 8))
        groups = spans(partition.k, table_size // max(1, per_cluster))
        for group in groups:
            self._read_for(group, wanted, part_of(advance, 1 / len(groups)))
            wanted = replace(wanted, squares=False)  # one reading completes them

        self._extremes.note_inside(np.arange(partition.k), self._diameters.get())
        squares = np.zeros((2, partition.k))
        if self._squares is not None:
            squares = np.add.reduceat(self._squares.get(), partition.starts, axis=1)
        return PairSummary(self._tally.finish(0, self._places), self._extremes, squares)

    def _read_for(self, group: slice, wanted: Wanted, advance: Advance) -> None:
        matrix, n, k = self._matrix, self._partition.n, self._partition.k
        lines = group.stop - group.start
        sums = cupy.zeros((lines, n)) if wanted.own_sums else None
        gaps = cupy.full((lines, k), np.inf) if wanted.extremes else None
        outputs = n, k, group.start, group.stop, flags_of(wanted), sums, gaps, self._diameters, self._squares
        dtype = matrix.values.dtype.name if matrix.values.dtype.name in ("float32", "float64") else "other"
        kernel = WALK_MATRIX[dtype, wanted.extremes or wanted.squares]

        for rows in cut_rows(matrix, self._backend.block_size):
            first, stop = np.searchsorted(matrix.rows, [rows.start, rows.stop]).tolist()
            if first == stop:
                continue
            tasks = self._tasks(slice(first, stop))
            first_chunk = first // CHUNK
            chunks = blocks_for(n, CHUNK) - first_chunk
            share = ((n - first) ** 2 - (n - stop) ** 2) / n**2
            with reading(matrix, rows) as described:
                arguments = *described, first_chunk, chunks, cupy.asarray(tasks), *self._orders, *outputs
                self._pacer.run(kernel, len(tasks) * chunks, *arguments, advance=part_of(advance, share))

        if sums is not None:
            self._offer(sums, group)
        if gaps is not None:
            for span in spans(lines, self._backend.block_size // k):
                self._extremes.note_gaps(self._backend, gaps[span], numbered(group)[span], np.arange(k))

    def _tasks(self, members: slice) -> Integers:
        """Runs of these members in one cluster: the first position, the number of rows, and the cluster."""
        partition = self._partition
        sizes = np.bincount(partition.codes[members], minlength=partition.k)
        starts = partition.starts + np.bincount(partition.codes[: members.start], minlength=partition.k)
        counts = -(-sizes // TUNING.task_rows)
        clusters = np.repeat(np.arange(partition.k), counts)
        done = (np.arange(len(clusters)) - (np.cumsum(counts) - counts)[clusters]) * TUNING.task_rows
        rows = np.minimum(sizes[clusters] - done, TUNING.task_rows)
        return np.column_stack([starts[clusters] + done, rows, clusters]).astype(np.int32)

    def _offer(self, sums: Array, group: slice) -> None:
        partition = self._partition
        sizes, clusters = cupy.asarray(partition.sizes[group]), cupy.asarray(numbered(group))
        own = cupy.asarray(np.repeat(np.arange(len(sums)), partition.sizes[group]))
        first, step = int(partition.starts[group.start]), self._backend.block_size // len(sums)
        stop = first + len(own)
        for span in (*spans(first, step), *spans(partition.n, step, stop)):
            self._tally.offer(span, sums[:, span], sizes, clusters)
        for span in spans(stop, step, first):
            self._tally.offer(
                span, sums[:, span], sizes, clusters, own[span.start - first : span.stop - first]
            )
