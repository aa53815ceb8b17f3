"""Find where a grid of text begins, and whether its first row is a header."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .table import MISSING, Cells, Column, Table, is_number

HEAD_ROWS = 100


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
        or (usual == 2 and _holds_name(row, names))  # R's header of one column
    ]
    wordy = starts[: next((at for at, place in enumerate(starts) if _mostly_numbers(rows[place])), 1) or 1]
    return next((place for place in wordy if _holds_name(rows[place], names)), starts[0])


def make_table(
    source: str, first: list[str], rest: list[Cells], places: NDArray[Any], expected: Expected, **details: str
) -> Table:
    """From a grid's first row, and the columns below it. `places` begin with that of the first row."""
    blank = _blank_rows(rest)
    if blank.any():
        rest, places = [cells.filter(~blank) for cells in rest], places[np.append(True, ~blank)]
    has_header = _is_header(first, rest, expected) if expected.header is None else expected.header
    if has_header and len(places) == 1:
        raise ValueError(f"{source} has a header but no rows.")
    columns = []
    for number, (top, cells) in enumerate(zip(first, rest, strict=True), 1):
        if not has_header:
            top, cells = "", pa.chunked_array([pa.array([top], pa.string()), *cells.cast(pa.string()).chunks])
        if top or not _is_blank(cells).all():
            columns.append(Column(top or str(number), bool(top), cells))
    return Table(source, columns, places[has_header:], has_header, **details)


def _is_blank(cells: Cells) -> NDArray[np.bool_]:
    if not pa.types.is_string(cells.type):
        return np.zeros(len(cells), bool)
    return np.asarray(pc.equal(pc.utf8_trim_whitespace(cells), ""))


def _blank_rows(columns: list[Cells]) -> NDArray[np.bool_]:
    blank = _is_blank(columns[0])
    for cells in columns[1:]:
        if not blank.any():
            break
        blank = blank & _is_blank(cells)
    return blank


def _holds_name(row: Sequence[str], names: Sequence[str]) -> bool:
    words = {cell.casefold() for cell in row if cell and not is_number(cell)}
    return not words.isdisjoint(name.strip().casefold() for name in names)


def _mostly_numbers(row: Sequence[str]) -> bool:
    return 2 * sum(map(is_number, row)) >= sum(map(bool, row))


def _is_header(first: list[str], rest: list[Cells], expected: Expected) -> bool:
    words, n_rest = {cell.casefold() for cell in first if not is_number(cell)} - set(MISSING), len(rest[0])
    if _holds_name(first, expected.names) or (words and (not n_rest or not first[0])):
        return True
    if not n_rest:
        return False
    second = [str(cells[0]).strip() for cells in rest]
    if any(
        above.casefold() in words and is_number(below) for above, below in zip(first, second, strict=True)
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
