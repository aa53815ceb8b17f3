"""A table of any file, as named columns."""

import math
import re
import shlex
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..support.names import fits_pattern, join_names, plain_name

Cells: TypeAlias = Any  # an Arrow array

NUMBER = r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?"
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "?", ".", "\\n")
FIRST_CELLS = 50
SAMPLED_CELLS = 1000
SPREADSHEET_ERROR = r"#[A-Z¡¿][\w/]*[!?]|#N/[AD]|#NV|#GETTING_DATA|#{3,}|Err:\d{3}"
MINUS = "\u2212"
# A number with the typographer's minus, or in the full-width digits of East Asian keyboards.
TYPESET_NUMBER = f"[-+.,' \u00a0\u202f0-9eE{MINUS}\uff0b-\uff0e\uff10-\uff19\uff25\uff45]+"


def plain_digits(cell: str) -> str:
    if cell.isascii() or not re.fullmatch(TYPESET_NUMBER, cell):
        return cell
    return unicodedata.normalize("NFKC", cell).replace(MINUS, "-")


def is_number(cell: str) -> bool:
    return re.fullmatch(NUMBER, cell, re.ASCII) is not None


def as_float(cell: str) -> float:
    """NaN unless it `is_number`."""
    return float(cell.replace(",", ".")) if is_number(cell) else math.nan


def matching(cells: Cells, pattern: str) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(cells, f"^(?:{pattern})$", ignore_case=True))


@dataclass(frozen=True, eq=False)
class Column:
    name: str  # its number, if the header leaves it out
    named: bool
    cells: Cells  # text, or of the type that the file gave them
    is_index: bool = False  # if the file says so
    role: str = ""  # why it is no feature, if the file says so
    categorical: bool = False  # if the file says so, though the categories may be numbers
    unreadable: str = ""  # the error to raise if it is used
    categories: Cells = None  # in their order, if the file has one
    ordered: bool = False  # whether that order is a ranking
    as_text: bool = False  # if the file says so, though the cells may be digits
    vector: str = ""  # the name of the column of vectors that it is a place of
    _numbers: list[NDArray[Any] | None] = field(default_factory=list, init=False)

    @property
    def typed(self) -> bool:
        return bool(pa.types.is_integer(self.cells.type) or pa.types.is_floating(self.cells.type))

    @cached_property
    def text(self) -> Cells:
        if self.unreadable:
            raise ValueError(self.unreadable)
        text = pc.utf8_trim_whitespace(self.cells.cast(pa.large_string()).fill_null(""))
        if pc.all(pc.string_is_ascii(text), min_count=0).as_py():
            return text
        plain = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), MINUS, "-")
        return pc.if_else(matching(text, TYPESET_NUMBER), plain, text)

    @property
    def levels(self) -> list[str]:
        """Its `categories`, spelled as in `text`."""
        return [] if self.categories is None else replace(self, cells=self.categories).text.to_pylist()

    def head(self, n_rows: int | None) -> "Column":
        return replace(self, cells=self.cells[:n_rows])

    @cached_property
    def sample(self) -> "Column":
        """Enough of its cells to tell what they are, and not only blanks."""
        some = replace(self, cells=self.cells[:: 1 + len(self.cells) // SAMPLED_CELLS])
        return self if some.missing.all() else some

    @property
    def numbers(self) -> NDArray[Any] | None:
        """If every cell is a finite number as it stands, with a decimal point if any."""
        if not self._numbers:  # cached_property would take one thread at a time
            values = np.asarray(self.cells) if self.typed else as_floats(self.cells)
            if values is None and as_floats(self.head(FIRST_CELLS).text) is not None:
                values = as_floats(self.text)
            self._numbers.append(values if values is not None and np.isfinite(values).all() else None)
        return self._numbers[0]

    @cached_property
    def distinct(self) -> Cells:
        return pc.unique(self.text)

    @property
    def codes(self) -> NDArray[Any]:
        """Each cell's position in `distinct`."""
        return np.asarray(pc.index_in(self.text, self.distinct))

    @cached_property
    def missing(self) -> NDArray[np.bool_]:
        return matching(self.text, "|".join(map(re.escape, MISSING)))


def as_floats(cells: Cells) -> NDArray[np.float64] | None:
    if not (pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)):
        return None
    try:
        cells[:FIRST_CELLS].cast(pa.float64())  # Arrow is slow to fail
        return np.asarray(cells.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None


@dataclass(frozen=True)
class FileTable:
    source: str  # the file, as messages name it
    columns: list[Column]
    row_numbers: Sequence[int] | NDArray[Any]  # where each row stands in the file
    has_header: bool = True
    unit: str = "row"  # what the row numbers count
    separator: str = ""
    decimal_mark: str = ""  # of the columns that were read as numbers
    has_nulls: bool = False  # whether its format tells a blank from any text

    def find(self, name: str) -> Column | None:
        found = [column for column in self.columns if column.name == name]
        found = found or [column for column in self.columns if plain_name(column.name) == plain_name(name)]
        if len(found) > 1:
            raise ValueError(f"{self.source} has {len(found)} columns named {name!r}. Rename all but one.")
        return found[0] if found else None

    @property
    def row_names(self) -> Column | None:
        """The first column, if the header leaves it out, as pandas and R do."""
        first = self.columns[0] if self.columns else None
        return first if self.has_header and first and not first.named else None

    def names_rows(self, column: Column) -> bool:
        return column.is_index or column is self.row_names

    def match(self, name: str) -> list[Column]:
        """The column of this name, or else those that fit it as a pattern such as k*."""
        if exact := self.find(name):
            return [exact]
        return [
            each for each in self.columns if fits_pattern(each.name, name) or each.name.startswith(f"{name}[")
        ]

    def select(self, names: Sequence[str]) -> list[Column]:
        selected = []
        for name in names:
            if not (found := self.match(name)):
                known = list_names(self.columns)
                raise ValueError(f"{self.source} has no column {name!r}. Its columns are: {known}.")
            selected += found
        return selected

    def place(self, row: int) -> str:
        """Where the row stands in the file, for a message."""
        return f"{self.source}, {self.unit} {self.row_numbers[row]}"

    def refuse(self, column: Column, wrong: NDArray[np.bool_], problem: str) -> None:
        """Names the first cell that is `wrong`, if any is."""
        if wrong.any():
            row = int(wrong.argmax())
            cell = column.text[row].as_py()
            raise ValueError(f"{self.place(row)}, column {column.name!r}: {cell!r} {problem}")


@dataclass(frozen=True)
class Contents:
    """What a file holds: a table, or a matrix with a table that describes its rows."""

    table: FileTable
    matrix: Any = None
    matrix_name: str = ""
    in_order: bool = True  # whether the file shows an order of its rows

    def may_have_rows(self, count: int) -> bool:
        """A vector or a single column may be points, or the distances between them."""
        shape = getattr(self.matrix, "shape", (len(self.table.row_numbers), len(self.table.columns)))
        return shape[0] == count or (shape[1:] in ((), (1,)) and shape[0] == math.comb(count, 2))


def list_names(columns: Sequence[Column], most: int = 40) -> str:
    return join_names(_names(columns), most)


def _names(columns: Sequence[Column]) -> list[str]:
    """A vector stands once for all its places."""
    return [name for name, _ in groupby(column.vector or column.name for column in columns)]


def as_option(option: str, columns: Sequence[Column]) -> str:
    """To paste into a shell."""
    names = _names(columns)
    lists = [",".join(name for name in names if "," not in name), *(name for name in names if "," in name)]
    return " ".join(f"{option} {shlex.quote(each)}" for each in lists if each)
