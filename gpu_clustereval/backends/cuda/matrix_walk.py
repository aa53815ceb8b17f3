"""Walk a distance matrix along its stored rows, so that loads coalesce and a file is read in order.

Columns come in no order of cell, so sums from every row to every cell are held until the end.
Where that table does not fit, the matrix is read once for each band of cells.
"""

import cupy
import numpy as np

from ...inputs.cells import Cells
from ...inputs.matrices import DistanceMatrix
from ...support.arrays import Array, Integers, spans
from ...support.progress import Advance, part_of
from ..band_tally import BandTally
from ..bands import Band, Layout
from ..protocol import Backend, BetterApart, PairSummary, Wanted, summarise
from ..square_tally import SquareTally
from .cell_extremes import CellExtremes
from .launch import CHUNK, WALK_MATRIX, blocks_for, flags_of
from .matrices import cut_rows, reading
from .memory import LARGEST_TABLE, SUMS_SHARE, free_bytes
from .merging import Merger, check_merged_sums_fit
from .pacing import FIXED_COST, Pacer
from .tuning import TUNING


class MatrixWalk:
    def __init__(self, backend: Backend, matrix: DistanceMatrix, cells: Cells, wanted: Wanted):
        self._backend = backend
        self._matrix = matrix
        self._partition = partition = cells.partition
        self._wanted = wanted
        per_cell = partition.n * (wanted.own_sums + wanted.squares)
        per_cell += partition.k * wanted.extremes * (1 + cells.shared)
        table_size = min(LARGEST_TABLE, int(free_bytes() * SUMS_SHARE / 8))
        # No cell is split, so they keep their order.
        self._layout = layout = Layout(cells, partition.n, max(1, table_size // per_cell))
        check_merged_sums_fit(layout)
        if cells.shared and len(layout.bands) > len(cells.partitions):  # more readings than apart
            raise BetterApart
        # Sorting on the host would take longer than reading a matrix of 100,000 rows.
        codes, places = backend.indices(partition.codes), cupy.empty(partition.n, dtype=np.int64)
        order = cupy.argsort(codes)
        places[order] = cupy.arange(partition.n)
        self._orders = self._describe_order(codes, places)
        self._pacer = Pacer(TUNING.task_rows * CHUNK * FIXED_COST)
        self._tally = BandTally(backend, layout, wanted.runner_up, (codes[order], places))
        self._extremes = CellExtremes(backend, layout, error_bound=0)
        self._diameters = cupy.zeros(partition.k)
        self._squares = (
            SquareTally(backend, cells, layout.clusters[:, layout.slots]) if wanted.squares else None
        )

    def _describe_order(self, codes: Array, places: Array) -> list[Array]:
        """The kernel's `sorted_rows`, `members` and `ranked_codes`."""
        partition, n = self._partition, self._partition.n
        rows = cupy.arange(n) if n == self._matrix.n_rows else cupy.asarray(self._matrix.rows)
        chunks = blocks_for(n, CHUNK)
        padded, numbers = cupy.full(chunks * CHUNK, partition.k, dtype=np.int64), cupy.arange(chunks * CHUNK)
        padded[:n] = codes
        order = cupy.argsort(numbers // CHUNK * (partition.k + 1) + padded)
        sorted_rows, ranks = cupy.empty(n, dtype=np.int32), cupy.empty(len(order), dtype=np.int32)
        sorted_rows[places], ranks[order] = rows, numbers % CHUNK
        members = cupy.empty((4, n), dtype=np.int32)
        members[0], members[1], members[2], members[3] = rows, codes, places, ranks[:n]
        return [sorted_rows, members, padded[order].astype(np.int32)]

    def run(self, advance: Advance) -> list[PairSummary]:
        layout = self._layout
        for band in layout.bands:
            self._take(band, part_of(advance, 1 / len(layout.bands)))
        self._extremes.note_diameters(self._diameters)
        squares = self._squares.finish() if self._squares else None
        return summarise(layout.cells, self._tally.finish(0), self._extremes.found, squares)

    def _take(self, band: Band, advance: Advance) -> None:
        layout, wanted, n, k = self._layout, self._wanted, self._partition.n, self._partition.k
        lines = band.slots.stop - band.slots.start
        sums = cupy.zeros((lines, n)) if wanted.own_sums else None
        gaps = cupy.full((lines, k), np.inf) if wanted.extremes else None
        farthest = cupy.zeros((lines, k)) if wanted.extremes and layout.cells.shared else None
        squares = cupy.zeros((lines, n)) if wanted.squares else None
        tables = sums, gaps, farthest, self._diameters, squares
        self._read((n, k, band.slots.start, band.slots.stop, flags_of(wanted), *tables), advance)

        merger = Merger(layout, band.slots)
        if wanted.own_sums:
            merged = merger(sums)
            for span in spans(n, self._backend.block_size // len(merged)):
                self._tally.add_to_columns(span, merged[:, span], merger.clusters)
            self._tally.close_clusters(band, slice(0, n))
        if self._squares:
            self._squares.add(slice(0, n), merger(squares), merger.clusters)
        if gaps is not None:
            self._extremes.note_gaps(gaps, merger, slice(0, k))
        if farthest is not None:
            self._extremes.note_farthest(farthest, merger, slice(0, k))

    def _read(self, outputs: tuple[object, ...], advance: Advance) -> None:
        matrix, wanted, n = self._matrix, self._wanted, self._partition.n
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

    def _tasks(self, members: slice) -> Integers:
        """Runs of these members in one cell: the first position, the number of rows, and the cell."""
        partition = self._partition
        whole = members == slice(0, partition.n)
        sizes = partition.sizes if whole else np.bincount(partition.codes[members], minlength=partition.k)
        starts = partition.starts + np.bincount(partition.codes[: members.start], minlength=partition.k)
        counts = -(-sizes // TUNING.task_rows)
        cells = np.repeat(np.arange(partition.k), counts)
        done = (np.arange(len(cells)) - (np.cumsum(counts) - counts)[cells]) * TUNING.task_rows
        rows = np.minimum(sizes[cells] - done, TUNING.task_rows)
        return np.column_stack([starts[cells] + done, rows, cells]).astype(np.int32)
