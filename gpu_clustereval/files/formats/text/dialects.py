"""Find how the lines of a text file are split into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean, mode
from typing import Any

from ....support.limits import MAX_ROW_BYTES
from ...table import NUMBER, is_number
from .headers import Hints

SEPARATORS = "\t;|,"
NO_SEPARATOR = "\x1f"
DIALECT_LINES = 25
LONG_LINE = 1000
JUDGED_CELLS = 50  # of a row

# What a cell is where columns are aligned: with runs of tabs, of any blanks, or of two or more.
BETWEEN_TABS = re.compile(r"[^\s][^\t\r\n]*")
BETWEEN_BLANKS = re.compile(r'"(?:[^"]|"")*"(?!\S)|\S+')
BETWEEN_WIDE_BLANKS = re.compile(r"\S+(?: \S+)*")
# Numbers alone between two tabs, which a space for thousands does not explain.
_TWO_NUMBERS = re.compile(r"(^|\t)(?=[-+.\deE ]*+(\t|$))[^\t]*?(\.\d+ +|\d {2,})[-.\d]")
_SPACED_NUMBERS = re.compile(rf"{NUMBER} {NUMBER}")
_ONLY_NUMBERS = re.compile(r"\s*-?\d++(,\d++)?(\s++-?\d++(,\d++)?)++\s*")  # whose commas are decimal marks
_CELL = r'"[^"]*"|[^\s",;|]+'
_SPACED_ROW = re.compile(rf"({_CELL})(?: +(?:{_CELL}))+")

csv.field_size_limit(MAX_ROW_BYTES)


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    aligned: re.Pattern[str] | None = None  # then `tidy` puts the separator between the cells

    def tidy(self, line: str) -> str:
        if self.aligned is None:
            return line
        plain = self.aligned is BETWEEN_BLANKS and self.quote not in line
        return self.separator.join(line.split() if plain else self.aligned.findall(line)) + "\n"

    def reader(self, lines: Iterable[str]) -> Any:
        return csv.reader(map(self.tidy, lines), delimiter=self.separator, quotechar=self.quote)

    def is_well_formed(self, row: str) -> bool:
        """Whether quotes enclose whole cells, and no other separator stands before a space that parts two."""
        separator, quote = re.escape(self.separator), self.quote
        quoted = f"{quote}(?:[^{quote}]|{quote}{quote})*+{quote}"
        plain = f'(?!{quote})[^{separator}"]*+'
        cell = f"(?:{quoted}|{plain}(?<![,;|]))" if self.separator == " " else f"(?: ?{quoted} ?|{plain})"
        return re.fullmatch(f"{cell}(?:{separator}{cell})*+", row.rstrip()) is not None

    def split(self, line: str) -> list[str]:
        return [cell.strip() for row in self.reader(io.StringIO(line, newline="")) for cell in row]


def find_dialect(rows: list[str], hints: Hints) -> Dialect:
    """From the first rows that are neither blank nor comments."""
    dialect = _find_separator(rows, hints)
    if dialect.separator not in " \t" and (dialect.separator != NO_SEPARATOR or hints.labels_only):
        return dialect
    tabs = [Dialect("\t", dialect.quote), Dialect("\t", dialect.quote, BETWEEN_TABS)]
    blanks = [Dialect("\t", aligned=BETWEEN_BLANKS), Dialect("\t", aligned=BETWEEN_WIDE_BLANKS)]
    if any(_SPACED_NUMBERS.fullmatch(cell) for row in rows for cell in blanks[1].split(row[:LONG_LINE])):
        del blanks[1]
    spaces = [Dialect(" ", dialect.quote)]
    untidy = any("  " in row or "\t" in row or row[0] == " " for row in rows)
    spaces = blanks + spaces if untidy else spaces + blanks
    mixed = 2 * sum(bool(_TWO_NUMBERS.search(row[:LONG_LINE])) for row in rows) > len(rows)
    return _most_regular(rows, spaces + tabs if mixed else tabs + spaces, dialect)


def _find_separator(rows: list[str], hints: Hints) -> Dialect:
    sample = rows[:DIALECT_LINES]
    if hints.labels_only and hints.header is None and _begin_with_row_names(rows[1:]):
        return Dialect(" ")
    if not hints.labels_only and all(map(_ONLY_NUMBERS.fullmatch, sample[1:] or sample)):
        return Dialect(" ")
    if _is_column_with_commas(sample):
        return Dialect(NO_SEPARATOR)
    # A label may hold a space. Of equal fits, the first is taken.
    text, marks = "".join(sample), SEPARATORS if hints.labels_only else SEPARATORS + " "
    separators = [NO_SEPARATOR, *(mark for mark in marks if mark in text)]
    rows = [re.sub(" +", " ", row.strip(" ")) for row in sample]
    dialects = [each for separator in separators if _uses_apostrophes(rows, each := Dialect(separator, "'"))]
    dialects += map(Dialect, separators)
    return max(dialects, key=lambda dialect: _fit(rows, dialect))


def _is_column_with_commas(rows: list[str]) -> bool:
    """One name above numbers with decimal commas. Before a separating comma, R would number the rows."""
    name, *cells = map(str.strip, rows)
    if any(mark in name for mark in SEPARATORS) or is_number(name) or not all(map(is_number, cells)):
        return False
    wholes = [cell.partition(",")[0] for cell in cells]
    return wholes != [str(number) for number in range(1, len(cells) + 1)]


def _uses_apostrophes(rows: list[str], dialect: Dialect) -> bool:
    begins_cell = (row.startswith("'") or f"{dialect.separator}'" in row for row in rows)
    return any(begins_cell) and all(map(dialect.is_well_formed, rows))


def _fit(rows: list[str], dialect: Dialect) -> tuple[float, ...]:
    """The rows with the usual number of cells: how many are well formed, how many in all, and how tidy."""
    split = [dialect.split(row) for row in rows]
    width = mode(map(len, reversed(split)))
    regular = [(row, cells) for row, cells in zip(rows, split, strict=True) if len(cells) == width]
    well_formed = sum(dialect.is_well_formed(row) for row, _ in regular)
    if width < 2:
        return 0, 0, well_formed
    return well_formed, len(regular), sum(fmean(map(_tidiness, cells[:JUDGED_CELLS])) for _, cells in regular)


def _tidiness(cell: str) -> float:
    return 1 if is_number(cell) else 0 if any(mark in cell for mark in SEPARATORS) else 0.8


def _most_regular(rows: list[str], dialects: list[Dialect], otherwise: Dialect) -> Dialect:
    """The first of those under which most rows have the same number of cells, and several."""
    best, most = otherwise, 0
    for dialect in dialects:
        ((width, count),) = Counter(len(dialect.split(row)) for row in rows).most_common(1)
        if width > 1 and count > most:
            best, most = dialect, count
        if most == len(rows):
            break
    return best


def _begin_with_row_names(lines: list[str]) -> bool:
    """As R's write.table writes them. The first words of labels would repeat."""
    rows = [_SPACED_ROW.fullmatch(line.strip()) for line in lines]
    return len({row[1] for row in rows if row}) == len(rows) > 1
