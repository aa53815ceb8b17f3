"""Hand a distance matrix to the kernels, and raise for the entries that they refuse."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cupy
import numpy as np

from ...inputs.data.matrices import DistanceMatrix, condensed_bases
from ...support import Array, Floats, Integers, on_gpu
from .launch import GATHER_MATRIX, blocks_for, storage_of, strides_of
from .memory import upload

NONE_REFUSED = 2**63 - 1


def cut_rows(matrix: DistanceMatrix, most_entries: int) -> list[slice]:
    """Spans of stored rows to read at once: all, if the matrix is on the GPU."""
    rows = matrix.n_rows - 1  # the last has no entry above the diagonal
    if on_gpu(matrix.values):
        return [slice(0, matrix.n_rows)]
    pieces, first = [], 0
    while first < rows:
        pieces.append(slice(first, min(rows, first + max(1, most_entries // (matrix.n_rows - first)))))
        first = pieces[-1].stop
    return pieces


def _piece(matrix: DistanceMatrix, rows: slice) -> tuple[Array, int]:
    """These rows' part of the upper triangle on the GPU, and where it begins in a matrix of its strides."""
    if on_gpu(matrix.values):
        return matrix.values, 0
    if matrix.condensed:
        ends = np.array([rows.start, rows.stop])
        first, stop = (condensed_bases(ends, matrix.n_rows) + ends + 1).tolist()
        return upload(matrix.values[first:stop]), first * matrix.values.dtype.itemsize
    piece = upload(matrix.values[rows, rows.start :])
    return piece, rows.start * sum(piece.strides)


@contextmanager
def reading(matrix: DistanceMatrix, rows: slice) -> Iterator[tuple[Any, ...]]:
    """The arguments that describe these stored rows to a kernel."""
    values, origin = _piece(matrix, rows)
    first_refused = cupy.full(1, NONE_REFUSED, dtype=np.uint64)
    layout = storage_of(values), matrix.condensed, matrix.n_rows, origin, *strides_of(values)
    yield values, *layout, matrix.floor, matrix.ceiling, matrix.scale, first_refused
    refused = int(first_refused[0])
    if refused != NONE_REFUSED:
        matrix.refuse_entry(*divmod(refused, matrix.n_rows))


def gather(matrix: DistanceMatrix, rows: Integers, columns: Integers, paired: bool) -> Array:
    distances = cupy.empty(len(rows) if paired else (len(rows), len(columns)))
    across = 0 if paired else len(columns)
    if on_gpu(matrix.values):
        sides = (cupy.asarray(matrix.rows_of(side), dtype=np.int64) for side in (rows, columns))
        with reading(matrix, slice(0, matrix.n_rows)) as described:
            GATHER_MATRIX(blocks_for(distances.size), *described, *sides, across, distances.size, distances)
        return distances

    def on_the_host(span: slice) -> tuple[slice, Floats]:
        found = matrix.gather_on_host(rows[span], columns[span] if paired else columns, paired)
        return span, np.ascontiguousarray(found)

    for span, found in matrix.reader.map_blocks(on_the_host, len(rows), max(1, across)):
        distances[span].set(found)
    return distances
