"""Find how the lines of a text file are split into cells."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import clevercsv

from ..support.limits import MOST_ROW_BYTES
from .headers import Hints
from .table import NUMBER

SEPARATORS = "\t;|,"
NO_SEPARATOR = "\x1f"
DIALECT_LINES = 25
LONG_LINE = 1000  # CleverCSV's time grows with the square of a cell's length

# What a cell is where columns are aligned: with runs of tabs, of any blanks, or of two or more.
BETWEEN_TABS = re.compile(r"[^\s][^\t\r\n]*")
BETWEEN_BLANKS = re.compile(r'"(?:[^"]|"")*"(?!\S)|\S+')
BETWEEN_WIDE_BLANKS = re.compile(r"\S+(?: \S+)*")
# Numbers alone between two tabs, which a space for thousands does not explain.
_TWO_NUMBERS = re.compile(r"(^|\t)(?=[-+.\deE ]*+(\t|$))[^\t]*?(\.\d+ +|\d {2,})[-.\d]")
_SPACED_NUMBERS = re.compile(rf"{NUMBER} {NUMBER}")
_ONLY_NUMBERS = re.compile(r"\s*-?\d++(,\d++)?(\s++-?\d++(,\d++)?)++\s*")  # whose commas are decimal marks
_PLAIN_ROW = re.compile(r"([-.\deE+]*+,){2,}[-.\deE+]*+|([-.,\deE+]*+;)+[-.,\deE+]*+")  # needs no detection
_CELL = r'"[^"]*"|[^\s",;|]+'
_SPACED_ROW = re.compile(rf"({_CELL})(?: +(?:{_CELL}))+")

clevercsv.field_size_limit(MOST_ROW_BYTES)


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

    def reader(self, lines: Iterable[str]) -> clevercsv.reader:
        dialect = clevercsv.dialect.SimpleDialect(self.separator, self.quote, "")
        return clevercsv.reader(map(self.tidy, lines), dialect)

    def split(self, line: str) -> list[str]:
        return [cell.strip() for row in self.reader([line]) for cell in row]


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
    sample, single = rows[:DIALECT_LINES], Dialect(NO_SEPARATOR)
    if hints.labels_only and hints.header is None and _begin_with_row_names(rows[1:]):
        return Dialect(" ")
    if not hints.labels_only and all(map(_ONLY_NUMBERS.fullmatch, sample[1:] or sample)):
        return Dialect(" ")
    if max(map(len, sample)) > LONG_LINE or all(map(_PLAIN_ROW.fullmatch, sample[1:] or sample)):
        return _most_regular(sample, list(map(Dialect, SEPARATORS)), single)
    # Left to itself, detection would also split at the + of 1e+00. A label may hold a space.
    separators = list(SEPARATORS + " " * (not hints.labels_only))
    text = "".join(re.sub(" +", " ", row.strip(" \r\n")) + "\n" for row in sample)
    found = clevercsv.Detector().detect(text, delimiters=separators)
    return Dialect(found.delimiter or NO_SEPARATOR, found.quotechar or '"') if found else single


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
