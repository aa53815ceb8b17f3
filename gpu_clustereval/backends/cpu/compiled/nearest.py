"""The rows that are nearest to each row in float32. Those are candidates, which the caller measures again."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros

from ....support import Floats, Integers
from .compiler import instructions, loop, part
from .lanes import Lanes, arrays_among
from .points import STRIP, PointSource, point_reader
from .strips import ROWS, scratch

CHUNK = 64  # columns that are held against a row's limit at once
load: Any = None
read: Any = None


class _Found(NamedTuple):
    keys: Integers  # [row][place]: the bits of a squared distance, and then its column
    sizes: Integers
    limits: Floats  # what a column has to beat
    wanted: int


@part()
def _select(keys: Any, size: int, rank: int) -> None:
    """Puts the key of that rank in its place, after the lesser ones. No branch depends on a key."""
    low, high = 0, size - 1
    while low < high:
        middle = (low + high) // 2
        pivot, keys[middle], border = keys[middle], keys[high], np.uintp(low)
        for j in range(np.uintp(low), np.uintp(high)):
            key = keys[j]
            keys[j], keys[border] = keys[border], key
            border += np.uintp(key < pivot)
        keys[high], keys[border] = keys[border], pivot
        if np.intp(border) <= rank:
            low = int(np.intp(border)) + 1
        if np.intp(border) >= rank:
            high = int(np.intp(border)) - 1


@instructions
def _columns_under(_: Any, lines: Any, line: Any, first: Any, limit: Any) -> Any:
    """A bit for each of a chunk's columns."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (lines,), (line, first, limit) = arrays_among(context, builder, signature, arguments), arguments[1:]
        return Lanes.load(builder, lines.at(line, first), CHUNK).bits("<", limit)

    return types.uint64(lines, types.intp, types.intp, types.float64), generate


@part()
def _offer(found: Any, row: int, lines: Any, line: int, start: int, count: int) -> None:
    keys, size, limit = found.keys[row], np.uintp(found.sizes[row]), found.limits[row]
    for first in range(0, count, CHUNK):
        in_line = ~np.uint64(0) >> np.uint64(max(0, first + CHUNK - count))
        hits = _columns_under(lines, line, first, limit) & in_line
        while hits:
            column = first + np.intp(trailing_zeros(hits))
            keys[size] = np.int64(np.float32(lines[line, column]).view(np.uint32)) << 32 | start + column
            size, hits = size + np.uintp(1), hits & hits - np.uint64(1)
        if size >= 2 * found.wanted:
            _select(keys, np.intp(size), found.wanted - 1)
            size, limit = np.uintp(found.wanted), np.uint32(keys[found.wanted - 1] >> 32).view(np.float32)
    found.sizes[row], found.limits[row] = size, limit


def _keep_nearest(source: Any, strips: Any, bounds: Any, found: Any, lines: Any) -> None:
    for strip in strips:
        start, loaded = strip * STRIP, False
        count = min(STRIP, len(source.columns) - start)
        for top in range(0, len(bounds), ROWS):
            stop, needed = min(top + ROWS, len(bounds)), False
            for row in range(top, stop):
                needed |= bounds[row, strip] < found.limits[row]
            if needed:
                if not loaded:
                    load(source, start, count)
                    loaded = True
                read(source, top, start, count, lines)
                for row in range(top, stop):
                    _offer(found, row, lines, row - top, start, count)


_LOOP = loop(_keep_nearest, "float32", **point_reader("sqeuclidean", contracted=True)._asdict())


def nearest_columns(
    source: PointSource, strips: Integers, bounds: Floats, count: int
) -> tuple[Integers, Floats]:
    """For each row, so many columns from the nearest on, and the squared distance to the last.

    The `strips` are searched in this order. No squared distance is under its `bounds`, [row][strip].
    """
    n = len(source.rows)
    found = _Found(
        np.empty((n, 2 * count + CHUNK), np.int64), np.zeros(n, np.intp), np.full(n, np.inf), count
    )
    _LOOP(source, strips, bounds, found, scratch("lines", (ROWS, STRIP)))
    found.keys[np.arange(found.keys.shape[1]) >= found.sizes[:, None]] = np.iinfo(np.int64).max
    keys = np.sort(found.keys)[:, :count]
    return keys & (2**32 - 1), (keys[:, -1] >> 32).astype(np.uint32).view(np.float32)
