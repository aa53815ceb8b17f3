"""Read a text table and find its header."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import clevercsv
from clevercsv.encoding import get_encoding

DIALECT_LINES = 50
SEPARATORS = ",;\t|"
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
MISSING = {"", "na", "n/a", "#n/a", "nan", "null"}


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


@dataclass(frozen=True, eq=False)
class Column:
    name: str  # its number, if the header leaves it out
    named: bool
    cells: Sequence[str]


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[Column]
    lines: Sequence[int]  # where each row stands in the file
    has_header: bool

    def find(self, name: str) -> Column | None:
        for same in (str.__eq__, lambda first, second: first.casefold() == second.casefold()):
            found = [column for column in self.columns if same(column.name, name.strip())]
            if len(found) > 1:
                raise ValueError(f"{self.path} has {len(found)} columns named {name!r}. Rename all but one.")
            if found:
                return found[0]
        return None

    def cell_error(self, column: Column, row: int, problem: str) -> ValueError:
        return ValueError(
            f"{self.path}, line {self.lines[row]}, column {column.name!r}: {column.cells[row]!r} {problem}"
        )


def read_table(path: Path, known_names: Sequence[str] = (), separators: str = SEPARATORS + " ") -> Table:
    """A first row that holds one of `known_names` is the header, whatever else it looks like."""
    try:
        with path.open(newline="", encoding=get_encoding(path)) as file:
            text = file.readlines()
        # Left to itself, detection would also split at the + of 1e+00.
        dialect = clevercsv.Detector().detect("".join(text[:DIALECT_LINES]), delimiters=list(separators))
        raw = list(clevercsv.reader(text, dialect or "excel"))
    except (clevercsv.Error, UnicodeError) as error:
        raise ValueError(f"{path} cannot be read as a table. Save it as UTF-8 CSV. ({error})") from error
    stripped = ((line, [cell.strip() for cell in row]) for line, row in enumerate(raw, 1))
    numbered = [(line, row) for line, row in stripped if any(row)]
    if not numbered:
        raise ValueError(f"{path} is empty.")
    lines, rows = zip(*numbered[_count_title_rows([row for _, row in numbered[:100]]) :], strict=True)

    width = max(map(len, rows))
    if len(rows) > 1 and len(rows[0]) == width - 1 and all(len(row) == width and row[-1] for row in rows[1:]):
        rows[0].insert(0, "")  # R leaves the row names without a header cell
    has_header = _is_header(rows, known_names)
    filled = max(place + 1 for place, cell in enumerate(rows[0]) if cell)
    for line, row in zip(lines, rows, strict=True):
        if any(row[filled:]):
            raise ValueError(
                f"{path}, line {line}: there are more cells than the {filled} in line {lines[0]}."
            )
        row += [""] * (width - len(row))
    if has_header and len(rows) == 1:
        raise ValueError(f"{path} has a header but no rows.")

    names = rows[0] if has_header else [""] * width
    columns = [
        Column(name or str(place), bool(name), cells)
        for place, (name, cells) in enumerate(
            zip(names, zip(*rows[has_header:], strict=True), strict=True), 1
        )
        if name or any(cells)
    ]
    return Table(path, columns, lines[has_header:], has_header)


def _count_title_rows(rows: list[list[str]]) -> int:
    """A title is text above the table that fills much less of a row than its rows do."""
    usual = Counter(sum(map(bool, row)) for row in rows).most_common(1)[0][0]
    count = 0
    for row in rows:
        if 2 * sum(map(bool, row)) > usual or is_number(row[0]) or (not row[0] and usual == 2):
            break
        count += 1
    return count


def _is_header(rows: Sequence[list[str]], known_names: Sequence[str]) -> bool:
    first = rows[0]
    words = {cell.casefold() for cell in first if not is_number(cell)} - MISSING
    if words & {name.strip().casefold() for name in known_names}:
        return True
    if words and (len(rows) == 1 or not first[0]):
        return True
    second = rows[min(1, len(rows) - 1)]
    if any(
        above.casefold() in words and is_number(below) for above, below in zip(first, second, strict=False)
    ):
        return True
    # pandas numbers the columns that have no names. A square table's first row is distances.
    numbers = first if first[0] else first[1:]
    counted = numbers == [str(place) for place in range(len(numbers))]
    return counted and len(first) > 1 and (not first[0] or len(rows) != len(first))
