"""The loop that reduces a tile while it is measured: to sums by subcluster, sums of squares and extremes."""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from ....inputs import NOISE
from ....support import Floats, Integers
from .compiler import ANY_ORDER, instructions, part
from .lanes import Lanes, arrays_among, transposed
from .strips import ROWS

SHORT_RUN = 8  # columns of one subcluster; shorter runs are added one by one
load: Any = None
read: Any = None
STRIP = 0


class Side(NamedTuple):
    """A block's rows."""

    members: Integers
    subclusters: Integers
    weights: Floats
    labels: Integers  # [labeling][row]


class Findings(NamedTuple):
    """Those that are not wanted are empty."""

    by_row: Floats  # [subcluster of the columns][row], with room for a whole last group of rows
    by_column: Floats  # [subcluster of the rows][column]
    squares: Floats  # likewise
    diameters: Floats  # by cluster
    gaps: Floats  # by labeling


@part()
def find_invalid(lines: Any, ours: Any, theirs: Any, top: int, start: int, count: int) -> tuple[int, int]:
    """A pair of members without a distance, or -1. A row is at 0 from itself, whatever its metric says."""
    for row in range(ROWS):
        member = ours[min(top + row, len(ours) - 1)]
        for column in range(count):
            if not lines[row, column] < np.inf:
                if member != theirs[start + column]:
                    return member, theirs[start + column]
                lines[row, column] = 0
    return -1, -1


@part(ANY_ORDER)
def _add_four(sums: Any, top: int, subcluster: int, a: float, b: float, c: float, d: float) -> None:
    at = np.uintp(subcluster)
    sums[at, top] += a
    sums[at, top + 1] += b
    sums[at, top + 2] += c
    sums[at, top + 3] += d


@instructions
def _scatter_four(
    _: Any, lines: Any, weights: Any, subclusters: Any, sums: Any, column: Any, top: Any
) -> Any:
    """Adds four columns of the lines, each to its subcluster's sums, in one instruction for all rows."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lines, weights, subclusters, sums = arrays_among(context, builder, signature, arguments)
        first, top = arguments[4:]
        factors = Lanes.load(builder, weights.at(first), ROWS)
        square = [Lanes.load(builder, lines.at(row, first), ROWS) * factors for row in range(ROWS)]
        for j, column in enumerate(transposed(square)):
            place = sums.at(builder.load(subclusters.at(builder.add(first, first.type(j)))), top)
            (Lanes.load(builder, place, ROWS) + column).store(place)

    return types.void(lines, weights, subclusters, sums, types.intp, types.intp), generate


@part(ANY_ORDER)
def _sum_rows(lines: Any, weights: Any, subclusters: Any, ends: Any, sums: Any, top: int) -> None:
    """`ends` are those of the runs of one subcluster, or none if the runs are short."""
    short = 0 if len(ends) else len(weights)
    for j in range(0, short - ROWS + 1, ROWS):
        _scatter_four(lines, weights, subclusters, sums, j, top)
    for j in range(short - short % ROWS, short):
        w = weights[j]
        _add_four(
            sums, top, subclusters[j], w * lines[0, j], w * lines[1, j], w * lines[2, j], w * lines[3, j]
        )
    begin = np.uintp(0)
    for end in ends:
        a = b = c = d = 0.0
        for j in range(begin, end):
            a, b = a + weights[j] * lines[0, j], b + weights[j] * lines[1, j]
            c, d = c + weights[j] * lines[2, j], d + weights[j] * lines[3, j]
        _add_four(sums, top, subclusters[begin], a, b, c, d)
        begin = end


@part(ANY_ORDER)
def _lesser(first: float, second: float) -> float:
    return first if first < second else second


@part(ANY_ORDER)
def _greater(first: float, second: float) -> float:
    return first if first > second else second


@part(ANY_ORDER)
def _settle(extremes: Any, rows: Any, row: int, columns: Any, start: int, count: int, found: Any) -> None:
    """Takes each column's least and greatest distance to some rows of one subcluster, and forgets them."""
    for labeling in range(len(rows.labels)):
        own = rows.labels[labeling, row]
        if own != NOISE:
            gap, diameter = found.gaps[labeling], found.diameters[own]
            for j in range(count):
                other, least, greatest = (
                    columns.labels[labeling, np.uintp(start + j)],
                    extremes[0, j],
                    extremes[1, j],
                )
                gap = _lesser(gap, least if (other != own) & (other != NOISE) else np.inf)
                diameter = _greater(diameter, greatest if other == own else 0.0)
            found.gaps[labeling], found.diameters[own] = gap, diameter
    for j in range(count):
        extremes[0, j], extremes[1, j] = np.inf, 0.0


@part(ANY_ORDER)
def _feed_columns(lines: Any, rows: Any, top: int, run: Any, start: int, extremes: Any, found: Any) -> None:
    """From up to four rows of one subcluster. Where they are fewer, the last is repeated without weight."""
    first, last, begin, end = run
    a, b, c, d = first - top, min(first + 1, last) - top, min(first + 2, last) - top, last - top
    p, q = rows.weights[first], rows.weights[top + b] * (b > a)
    r, s = rows.weights[top + c] * (c > b), rows.weights[last] * (d > c)
    line, shift = rows.subclusters[first], np.uintp(start)
    if line < len(found.by_column):
        for j in range(begin, end):
            found.by_column[line, shift + j] += (
                p * lines[a, j] + q * lines[b, j] + r * lines[c, j] + s * lines[d, j]
            )
    if len(found.squares):
        for j in range(begin, end):
            w, x, y, z = lines[a, j], lines[b, j], lines[c, j], lines[d, j]
            found.squares[line, shift + j] += p * w * w + q * x * x + r * y * y + s * z * z
    if len(found.gaps):
        for j in range(begin, end):
            w, x, y, z = lines[a, j], lines[b, j], lines[c, j], lines[d, j]
            extremes[0, j] = _lesser(_lesser(_lesser(w, x), _lesser(y, z)), extremes[0, j])
            extremes[1, j] = _greater(_greater(_greater(w, x), _greater(y, z)), extremes[1, j])


@part()
def _alike(rows: Any, first: int, second: int) -> bool:
    same = rows.subclusters[first] == rows.subclusters[second]
    return same and (not len(rows.labels) or rows.labels[0, first] == rows.labels[0, second])


@part()
def _feed_runs(
    lines: Any,
    rows: Any,
    columns: Any,
    firsts: Any,
    group: Any,
    strip: Any,
    unsettled: int,
    extremes: Any,
    found: Any,
) -> int:
    """Alike rows go together. Returns a row like those whose extremes are still to be settled, or -1."""
    (top, stop), (start, count), first = group, strip, group[0]
    for row in range(top, stop):
        begin = max(start, firsts[row])
        if row + 1 < stop and _alike(rows, row, row + 1) and max(start, firsts[row + 1]) == begin:
            continue
        if unsettled >= 0 and not _alike(rows, unsettled, row):
            _settle(extremes, rows, unsettled, columns, start, count, found)
        run = first, row, np.uintp(min(count, begin - start)), np.uintp(count)
        _feed_columns(lines, rows, top, run, start, extremes, found)
        first, unsettled = row + 1, row if len(found.gaps) else -1
    return unsettled


@part()
def _run_ends(subclusters: Any, ends: Any) -> int:
    count = 0
    for j in range(1, len(subclusters) + 1):
        ends[count] = j
        count += j == len(subclusters) or subclusters[j] != subclusters[j - 1]
    return count if count * SHORT_RUN <= len(subclusters) else 0


def reduce_tile(
    source: Any, rows: Side, columns: Side, firsts: Integers, parts: Integers, found: Findings, room: Any
) -> tuple[int, int]:
    """Each of the `parts` is a range of rows and a range of columns, and both ascend from one to the next.

    A row meets its columns from its place in `firsts` on. Returns what `find_invalid` finds.
    """
    lines, extremes, run_ends = room
    for j in range(STRIP):
        extremes[0, j], extremes[1, j] = np.inf, 0.0
    for at in range(len(parts)):
        upper, lower, left, right = parts[at, 0], parts[at, 1], parts[at, 2], parts[at, 3]
        for start in range(left, right, STRIP):
            count, unsettled = min(STRIP, right - start), -1
            subclusters = columns.subclusters[start : start + count]
            weights = columns.weights[start : start + count]
            ends = run_ends[: _run_ends(subclusters, run_ends)]
            load(source, start, count)
            for top in range(upper, lower, ROWS):
                if min(firsts[top], firsts[top + 1], firsts[top + 2], firsts[top + 3]) >= start + count:
                    continue
                valid = read(source, top, start, count, lines)
                for row in range(ROWS):
                    for j in range(min(count, firsts[top + row] - start)):
                        lines[row, j] = 0
                if not valid:
                    pair = find_invalid(lines, rows.members, columns.members, top, start, count)
                    if pair[0] >= 0:
                        return pair
                if len(found.by_row):
                    _sum_rows(lines, weights, subclusters, ends, found.by_row, top)
                group = top, min(top + ROWS, lower)
                unsettled = _feed_runs(
                    lines, rows, columns, firsts, group, (start, count), unsettled, extremes, found
                )
            if unsettled >= 0:
                _settle(extremes, rows, unsettled, columns, start, count, found)
    return -1, -1


def fill_table(source: Any, table: Floats, lines: Floats) -> None:
    for start in range(0, table.shape[1], STRIP):
        count = min(STRIP, table.shape[1] - start)
        load(source, start, count)
        for top in range(0, len(table), ROWS):
            read(source, top, start, count, lines)
            for row in range(min(ROWS, len(table) - top)):
                for j in range(count):
                    table[top + row, np.uintp(start + j)] = lines[row, j]
