"""Find where a grid of text begins, and whether its first row is a header."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import mode

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ....support.names import plain_name
from ...table import MISSING, Cells, Column, FileTable, as_float, is_number, plain_digits
from ..orange import count_orange_rows, with_orange_prefix, with_orange_rows

HEAD_ROWS = 100
FEW_ROWS = 20


@dataclass(frozen=True)
class Hints:
    """What the user has said of a file."""

    names: Sequence[str] = ()  # a first row that holds one of them is the header, whatever it looks like
    header: bool | None = None
    distances: bool = False
    labels_only: bool = False
    sheet: str | None = None
    use: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    dates: str | None = None  # the order of day and month
    transpose: bool = False  # each column is a point


def find_start(rows: Sequence[Sequence[str]], names: Sequence[str]) -> int:
    """A title is text above the table that fills much less of a row than its rows do."""
    filled = [sum(map(bool, row)) for row in rows]
    if not any(filled):
        return len(rows)
    usual = mode(filter(None, filled))
    starts = [
        place
        for place, (row, count) in enumerate(zip(rows, filled, strict=True))
        if (count and (2 * count > usual or is_number(row[0]) or (not row[0] and usual == 2 == len(row))))
        or (usual == 2 and holds_name(row, names))  # R's header of one column
    ]
    wordy = starts[: next((at for at, place in enumerate(starts) if _mostly_numbers(rows[place])), 1) or 1]
    return next((place for place in wordy if holds_name(rows[place], names)), starts[0])


def make_table(grid: FileTable, first: list[str], rest: list[Cells], hints: Hints) -> FileTable:
    """From a grid's first row, and the columns below it. `grid` has only the numbers of all those rows."""
    source, places = grid.source, np.asarray(grid.row_numbers)
    blank = np.ones(len(rest[0]), bool)
    for cells in rest:
        if blank.any():
            blank &= is_blank(cells)
    if blank.any():
        rest, places = [cells.filter(~blank) for cells in rest], places[np.append(True, ~blank)]
    top_rows = [_row(rest, row) for row in range(3)] if len(places) > 3 else []
    declared = top_rows and top_rows[: count_orange_rows(*top_rows)]
    if declared:
        rest, places = [cells[len(declared) :] for cells in rest], places[len(declared) :]
        hints = replace(hints, header=True)
    has_header = _is_header(first, rest, hints) if hints.header is None else hints.header
    if has_header and len(places) == 1:
        raise ValueError(f"{source} has a header but no rows.")
    if has_header and not (hints.labels_only or hints.transpose) and _begins_with_units(rest):
        shown = ", ".join([cell for cell in _row(rest, 0) if cell][:5])
        raise ValueError(
            f"{source}, {grid.unit} {places[1]} looks like a row of units, or a second "
            f"header: {shown[:100]}. Delete it."
        )
    if hints.header is None and not (has_header or hints.labels_only or hints.distances):
        _refuse_zero_above_fractions(source, first, rest)
    columns = []
    for number, (top, cells) in enumerate(zip(first, rest, strict=True), 1):
        if not has_header:
            top, cells = "", pa.chunked_array([pa.array([top], pa.string()), *cells.cast(pa.string()).chunks])
        if top or not is_blank(cells).all():
            column = with_orange_prefix(Column(top or str(number), bool(top), cells))
            if declared:
                column = with_orange_rows(column, *(row[number - 1] for row in declared))
            columns.append(column)
    return replace(grid, columns=columns, row_numbers=places[has_header:], has_header=has_header)


def _row(columns: list[Cells], row: int) -> list[str]:
    return [plain_digits(str(cells[row]).strip()) for cells in columns]


def _begins_with_units(columns: list[Cells]) -> bool:
    """Whether the first row has words, and no number, above the columns of numbers."""
    top = _row(columns, 0)
    if len(columns[0]) < 3 or 2 * sum(map(is_number, top)) > len(top):
        return False
    above = [
        cell
        for cell, *below in zip(top, _row(columns, 1), _row(columns, 2), strict=True)
        if all(map(is_number, below))
    ]
    if top[0] == "0" and len(above) > 1:  # a row counter
        del above[0]
    words = [cell for cell in above if cell.casefold() not in MISSING and not cell.startswith("#")]
    return bool(words) and not any(map(is_number, above)) and (len(above) > 1 or words[0][0] in "([")


def _refuse_zero_above_fractions(source: str, first: list[str], rest: list[Cells]) -> None:
    """pandas writes a Series so, and its labels too: both files would gain a row."""
    if first == ["0"] and len(rest[0]) >= FEW_ROWS and all("." in str(cell) for cell in rest[0][:FEW_ROWS]):
        raise ValueError(f"The first 0 of {source} may be a header or a value. Add --header or --no-header.")


def is_blank(cells: Cells) -> NDArray[np.bool_]:
    if not pa.types.is_string(cells.type):
        return np.zeros(len(cells), bool)
    return np.asarray(pc.equal(pc.utf8_trim_whitespace(cells), ""))


def holds_name(row: Sequence[str], names: Sequence[str]) -> bool:
    words = {plain_name(cell) for cell in row if cell and not is_number(cell)}
    return not words.isdisjoint(map(plain_name, names))


def names_numbers(row: Sequence[str], below: Sequence[str]) -> bool:
    """Whether a word stands above a number."""
    pairs = zip(reversed(row), reversed(below), strict=False)
    return any(
        is_number(cell) and not is_number(top) and top.casefold() not in MISSING for top, cell in pairs
    )


def _mostly_numbers(row: Sequence[str]) -> bool:
    return 2 * sum(map(is_number, row)) >= sum(map(bool, row))


def _is_header(first: list[str], rest: list[Cells], hints: Hints) -> bool:
    words, n_rest = {cell.casefold() for cell in first if not is_number(cell)} - set(MISSING), len(rest[0])
    if holds_name(first, hints.names) or (words and (not n_rest or not first[0])):
        return True
    if not n_rest:
        return False
    second = _row(rest, 0)
    if names_numbers(first, second):
        return True
    may_have_units = n_rest > 1 and not hints.labels_only and not any(map(is_number, first))
    if may_have_units and names_numbers(first, _row(rest, 1)):
        return True
    if hints.distances and len(first) > 1:
        # Names may be numbers, but the distances below them make a square that begins with 0.
        return not first[0] or (n_rest == len(first) and abs(as_float(second[0])) < 1e-6)
    if hints.labels_only and words:
        # Above words, a header looks like one more label: one that never comes again.
        return all(
            pc.index(pc.utf8_trim_whitespace(cells), top).as_py() < 0
            for top, cells in zip(first, rest, strict=True)
        )
    # pandas numbers the columns that have no names.
    numbers = first if first[0] else first[1:]
    return len(first) > 1 and numbers == [str(place) for place in range(len(numbers))]
