"""Find where a grid of text begins, and whether its first row is a header."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .declarations import count_orange_rows, with_orange_prefix, with_orange_rows
from .table import MISSING, Cells, Column, Table, is_number, loosely, plain_digits

HEAD_ROWS = 100
FEW_ROWS = 20


@dataclass(frozen=True)
class Expected:
    """What the user has said of a file."""

    names: Sequence[str] = ()  # a first row that holds one of them is the header, whatever it looks like
    header: bool | None = None
    distances: bool = False
    labels_only: bool = False
    sheet: str | None = None
    use: str | None = None
    decimal: str | None = None
    encoding: str | None = None


def find_start(rows: Sequence[Sequence[str]], names: Sequence[str]) -> int:
    """A title is text above the table that fills much less of a row than its rows do."""
    filled = [sum(map(bool, row)) for row in rows]
    if not any(filled):
        return len(rows)
    usual = Counter(filter(None, filled)).most_common(1)[0][0]
    starts = [
        place
        for place, (row, count) in enumerate(zip(rows, filled, strict=True))
        if (count and (2 * count > usual or is_number(row[0]) or (not row[0] and usual == 2 == len(row))))
        or (usual == 2 and holds_name(row, names))  # R's header of one column
    ]
    wordy = starts[: next((at for at, place in enumerate(starts) if _mostly_numbers(rows[place])), 1) or 1]
    return next((place for place in wordy if holds_name(rows[place], names)), starts[0])


def make_table(
    source: str, first: list[str], rest: list[Cells], places: NDArray[Any], expected: Expected, **details: str
) -> Table:
    """From a grid's first row, and the columns below it. `places` begin with that of the first row."""
    blank = _blank_rows(rest)
    if blank.any():
        rest, places = [cells.filter(~blank) for cells in rest], places[np.append(True, ~blank)]
    top_rows = [_row(rest, row) for row in range(3)] if len(places) > 3 else []
    declared = top_rows and top_rows[: count_orange_rows(*top_rows)]
    if declared:
        rest, places = [cells[len(declared) :] for cells in rest], places[len(declared) :]
        expected = replace(expected, header=True)
    has_header = _is_header(first, rest, expected) if expected.header is None else expected.header
    if has_header and len(places) == 1:
        raise ValueError(f"{source} has a header but no rows.")
    if has_header and not expected.labels_only and _begins_with_units(rest):
        shown = ", ".join([cell for cell in _row(rest, 0) if cell][:5])
        raise ValueError(
            f"{source}, {details.get('unit', 'row')} {places[1]} looks like a row of units, or a second "
            f"header: {shown[:100]}. Delete it."
        )
    if expected.header is None and not (has_header or expected.labels_only or expected.distances):
        _refuse_zero_above_fractions(source, first, rest)
    columns = []
    for number, (top, cells) in enumerate(zip(first, rest, strict=True), 1):
        if not has_header:
            top, cells = "", pa.chunked_array([pa.array([top], pa.string()), *cells.cast(pa.string()).chunks])
        if top or not is_blank(cells).all():
            column = with_orange_prefix(Column(top or str(number), bool(top), cells))
            columns.append(
                with_orange_rows(column, *(row[number - 1] for row in declared)) if declared else column
            )
    return Table(source, columns, places[has_header:], has_header, **details)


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


def _blank_rows(columns: list[Cells]) -> NDArray[np.bool_]:
    blank = is_blank(columns[0])
    for cells in columns[1:]:
        if not blank.any():
            break
        blank = blank & is_blank(cells)
    return blank


def holds_name(row: Sequence[str], names: Sequence[str]) -> bool:
    words = {loosely(cell) for cell in row if cell and not is_number(cell)}
    return not words.isdisjoint(map(loosely, names))


def names_numbers(row: Sequence[str], below: Sequence[str]) -> bool:
    """Whether a word stands above a number."""
    pairs = zip(reversed(row), reversed(below), strict=False)
    return any(
        is_number(cell) and not is_number(top) and top.casefold() not in MISSING for top, cell in pairs
    )


def _mostly_numbers(row: Sequence[str]) -> bool:
    return 2 * sum(map(is_number, row)) >= sum(map(bool, row))


def _is_header(first: list[str], rest: list[Cells], expected: Expected) -> bool:
    words, n_rest = {cell.casefold() for cell in first if not is_number(cell)} - set(MISSING), len(rest[0])
    if holds_name(first, expected.names) or (words and (not n_rest or not first[0])):
        return True
    if not n_rest:
        return False
    second = _row(rest, 0)
    if names_numbers(first, second):
        return True
    # Below the header there may be a row of units.
    if (
        n_rest > 1
        and not expected.labels_only
        and names_numbers(first, _row(rest, 1))
        and not any(map(is_number, first))
    ):
        return True
    if expected.distances and len(first) > 1:
        # Names may be numbers, but the distances below them make a square that begins with 0.
        return not first[0] or (n_rest == len(first) and _begins_distances(second))
    if expected.labels_only and words:
        # Above words, a header looks like one more label: one that never comes again.
        return all(
            pc.index(pc.utf8_trim_whitespace(cells), top).as_py() < 0
            for top, cells in zip(first, rest, strict=True)
        )
    # pandas numbers the columns that have no names.
    numbers = first if first[0] else first[1:]
    return len(first) > 1 and numbers == [str(place) for place in range(len(numbers))]


def _begins_distances(row: list[str]) -> bool:
    return is_number(row[0]) and abs(float(row[0].replace(",", "."))) < 1e-6
