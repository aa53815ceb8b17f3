"""Distances between two blocks of points, by direct differences.

A strip is laid out feature by feature, so the inner loop runs along its columns. It takes four rows and
four features at once, whose sixteen values stay in registers.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ....support import Floats
from .compiler import CONTRACTED, bound, part
from .metrics import ARITHMETIC, describe_features
from .strips import ROWS, Reader, scratch

STRIP = 512
PITCH = STRIP + 16  # at a power of two, all features would compete for the same few cache lines
term: Any = None
finish: Any = None
HAS_SECOND = False


class PointSource(NamedTuple):
    rows: Floats  # with zeros up to a multiple of four features
    columns: Floats
    features: Floats
    width: int
    room: Floats  # for two totals of each pair, and then for the strip

    @staticmethod
    def of(points: Any, rows: Floats, columns: Floats, dtype: str) -> "PointSource":
        width = rows.shape[1]
        padded = np.zeros((len(rows), width + -width % ROWS), dtype)
        padded[:, :width] = rows
        features = describe_features(points, padded.shape[1]).astype(dtype)
        room = scratch("points", ((2 * ROWS + padded.shape[1]) * PITCH,), dtype)
        return PointSource(padded, np.ascontiguousarray(columns, dtype), features, width, room)


@part()
def _load(source: Any, start: int, count: int) -> None:
    columns = source.columns
    for column in range(count):
        for feature in range(source.width):
            source.room[np.uintp((2 * ROWS + feature) * PITCH + column)] = columns[
                np.uintp(start + column), feature
            ]
    for place in range((2 * ROWS + source.width) * PITCH, len(source.room)):
        source.room[place] = 0


def _fold(
    room: Any, lines: Any, row: int, column: Any, stage: Any, ours: Any, theirs: Any, features: Any
) -> bool:
    """Four more features of one pair. After the last, it gives the distance, and whether that is valid."""
    is_first, is_last, width = stage
    place, zero = column + np.uintp(row * PITCH), room.dtype.type(0)
    other = place + np.uintp(ROWS * PITCH)
    first, second = (
        zero if is_first else room[place],
        zero if is_first or not HAS_SECOND else room[other],
    )
    first, second = term(first, second, ours[0], theirs[0], features[0])
    first, second = term(first, second, ours[1], theirs[1], features[1])
    first, second = term(first, second, ours[2], theirs[2], features[2])
    first, second = term(first, second, ours[3], theirs[3], features[3])
    if is_last:
        lines[row, column] = distance = finish(first, second, width)
        return distance < np.inf
    room[place] = first
    if HAS_SECOND:
        room[other] = second
    return True


@part(forceinline=True)
def _four(table: Any, line: int, at: int) -> Any:
    row = np.uintp(min(line, len(table) - 1))
    return table[row, at], table[row, at + 1], table[row, at + 2], table[row, at + 3]


@part(forceinline=True)
def _three(table: Any, line: int) -> Any:
    return table[line, 0], table[line, 1], table[line, 2]


def _add_features(
    source: Any, lines: Any, top: int, at: int, count: int, is_first: bool, is_last: bool
) -> bool:
    rows, table, room = source.rows, source.features, source.room
    a, b, c, d = (
        _four(rows, top, at),
        _four(rows, top + 1, at),
        _four(rows, top + 2, at),
        _four(rows, top + 3, at),
    )
    features = _three(table, at), _three(table, at + 1), _three(table, at + 2), _three(table, at + 3)
    step: Any = np.uintp(PITCH)
    first = np.uintp((2 * ROWS + at) * PITCH)
    stage, valid = (is_first, is_last, source.width), True
    for at_column in range(count):
        column = np.uintp(at_column)
        i = first + column
        theirs = room[i], room[i + step], room[i + step + step], room[i + step + step + step]
        valid &= _fold(room, lines, 0, column, stage, a, theirs, features)
        valid &= _fold(room, lines, 1, column, stage, b, theirs, features)
        valid &= _fold(room, lines, 2, column, stage, c, theirs, features)
        valid &= _fold(room, lines, 3, column, stage, d, theirs, features)
    return valid


def _measure(source: Any, top: int, start: int, count: int, lines: Any) -> bool:
    """Each stage gets a loop of its own. In the last, slow roots and quotients overlap with the terms."""
    last = source.rows.shape[1] - ROWS
    if not last:
        return _add_features(source, lines, top, 0, count, True, True)
    _add_features(source, lines, top, 0, count, True, False)
    for at in range(ROWS, last, ROWS):
        _add_features(source, lines, top, at, count, False, False)
    return _add_features(source, lines, top, last, count, False, True)


@cache
def point_reader(name: str, contracted: bool) -> Reader:
    """Unless `contracted`, each product is rounded by itself. That gives the bits of the plain tables."""
    arithmetic, inline = ARITHMETIC[name], part(CONTRACTED if contracted else set(), forceinline=True)
    variant = f"{name}_{contracted}"
    fold = bound(
        _fold,
        variant,
        term=inline(arithmetic.term),
        finish=inline(arithmetic.finish),
        HAS_SECOND=arithmetic.has_second,
    )
    add = bound(_add_features, variant, _fold=inline(fold))
    read = bound(_measure, variant, _add_features=inline(add))
    return Reader(STRIP, _load, part()(read))
