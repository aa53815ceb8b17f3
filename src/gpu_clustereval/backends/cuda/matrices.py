"""Hand a distance matrix to the kernels, and raise for the entries that they refuse."""

from typing import Any

import cupy
import numpy as np

from ...arrays import Array, Integers
from ...inputs.matrices import DistanceMatrix
from .launch import GATHER_MATRIX, WALK_MATRIX, Kernel, blocks_for

# In the order of `Storage` in storage.cu.
STORAGES = ("f8", "f4", "f2", "i8", "i4", "i2", "i1", "u8", "u4", "u2", "u1")
NONE_REFUSED = 2**63 - 1


def _launch(kernel: Kernel, grid: tuple[int, ...], matrix: DistanceMatrix, *arguments: Any) -> None:
    values, dtype = matrix.values, matrix.values.dtype
    storage = STORAGES.index("u1" if dtype.kind == "b" else f"{dtype.kind}{dtype.itemsize}")
    strides = values.strides[0] // dtype.itemsize, values.strides[-1] // dtype.itemsize
    bounds = matrix.floor, matrix.ceiling, matrix.scale
    first_refused = cupy.full(1, NONE_REFUSED, dtype=np.uint64)
    kernel(
        grid, values, storage, matrix.condensed, matrix.n_rows, *strides, *bounds, first_refused, *arguments
    )
    refused = int(first_refused.get()[0])
    if refused != NONE_REFUSED:
        matrix.refuse_entry(*divmod(refused, matrix.n_rows))


def gather(matrix: DistanceMatrix, rows: Integers, columns: Integers, paired: bool) -> Array:
    distances = cupy.empty(len(rows) if paired else (len(rows), len(columns)))
    sides = (cupy.asarray(matrix.rows[side], dtype=np.int64) for side in (rows, columns))
    across = 0 if paired else len(columns)
    _launch(GATHER_MATRIX, (blocks_for(distances.size),), matrix, *sides, across, distances.size, distances)
    return distances


class MatrixStrips:
    """Launches the strips of a walk over a matrix."""

    doubt = 0.0

    def __init__(self, matrix: DistanceMatrix, order: Integers):
        self._matrix = matrix
        self._rows = cupy.asarray(matrix.rows[order], dtype=np.int64)

    def launch(self, grid: tuple[int, ...], *strip: Any) -> None:
        _launch(WALK_MATRIX, grid, self._matrix, self._rows, *strip)
