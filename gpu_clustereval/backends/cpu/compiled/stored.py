"""Distances that are stored: in the user's matrix, or in a tile that other code has made."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....inputs import DistanceMatrix
from ....inputs.data.matrices import condensed_bases
from ....support import Floats, Integers
from .compiler import bound, part
from .strips import ROWS, Reader

STRIP = 1024  # long enough for memory to stream, and four of them fit the nearest cache
_HALVES = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)
decode: Any = None


class StoredSource(NamedTuple):
    """A pair lies at the sum of its two offsets. A row has entries from its place in `firsts` on."""

    values: NDArray[Any]
    row_offsets: Integers
    column_offsets: Integers
    firsts: Integers
    floor: float = 0.0
    ceiling: float = np.inf
    scale: float = 1.0

    @staticmethod
    def of_matrix(matrix: DistanceMatrix, rows: Integers, columns: Integers) -> "StoredSource":
        """The upper triangle, for these members. The columns ascend."""
        ours, theirs = (matrix.rows_of(side).astype(np.int64, copy=False) for side in (rows, columns))
        if matrix.condensed:
            offsets = condensed_bases(ours, matrix.n_rows), theirs
        else:
            offsets = (
                (ours * matrix.n_rows, theirs)
                if matrix.values.flags.c_contiguous
                else (ours, theirs * matrix.n_rows)
            )
        firsts = columns.searchsorted(rows, "right")
        return StoredSource(
            _flat(matrix.values), *offsets, firsts, matrix.floor, matrix.ceiling, matrix.scale
        )

    @staticmethod
    def of_table(table: Floats) -> "StoredSource":
        rows, columns = map(np.arange, table.shape)
        return StoredSource(
            _flat(np.ascontiguousarray(table)), rows * len(columns), columns, np.zeros_like(rows)
        )


def _flat(values: NDArray[Any]) -> NDArray[Any]:
    """Numba would compile anew for an array that is writable."""
    flat = np.asarray(values).ravel("K").view(np.uint16 if values.dtype == np.float16 else values.dtype)
    flat.flags.writeable = False
    return flat


@part()
def _load(source: Any, start: int, count: int) -> None:
    pass


def _read(source: Any, top: int, start: int, count: int, lines: Any) -> bool:
    values, offsets, scale = source.values, source.column_offsets[start : start + count], source.scale
    ceiling, valid = np.float64(source.ceiling).view(np.uint64), True
    for row in range(ROWS):
        at = min(top + row, len(source.firsts) - 1)
        first, base = np.uintp(max(0, source.firsts[at] - start)), source.row_offsets[at]
        highest = np.uint64(0)  # by their bits, negative values and NaN lie above all others
        if offsets[-1] - offsets[0] == count - 1:
            shift = np.uintp(base + offsets[0])
            for j in range(first, np.uintp(count)):
                entry = np.float64(decode(values[shift + j]))
                lines[row, j], highest = entry * scale, max(highest, np.float64(entry).view(np.uint64))
        else:
            highest = ~highest
        if highest > ceiling:
            for j in range(first, np.uintp(count)):
                entry = np.float64(decode(values[np.uintp(base + offsets[j])]))
                admitted = (entry >= source.floor) & (entry <= source.ceiling)
                lines[row, j] = (entry if entry > 0 else 0.0) * scale if admitted else np.nan
                valid &= admitted
    return valid


@cache
def stored_reader(halves: bool) -> Reader:
    """Numba has no float16, so those come as their bits."""
    decode = (lambda bits: _HALVES[bits]) if halves else (lambda entry: entry)
    return Reader(STRIP, _load, part()(bound(_read, str(halves), decode=part(forceinline=True)(decode))))
