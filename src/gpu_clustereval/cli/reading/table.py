"""A table of any file, as named columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Cells: TypeAlias = Any  # an Arrow array

NUMBER = r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?"
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "<na>")
FIRST_CELLS = 50
MINUS = "\u2212"
SIGN = rf"(^|\d[eE]){MINUS}([\d.,])", r"\1-\2"  # a pattern, and what replaces it


def is_number(cell: str) -> bool:
    return re.fullmatch(NUMBER, cell, re.ASCII) is not None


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
    _numbers: list[NDArray[Any] | None] = field(default_factory=list, init=False)

    @property
    def typed(self) -> bool:
        return bool(pa.types.is_integer(self.cells.type) or pa.types.is_floating(self.cells.type))

    @cached_property
    def text(self) -> Cells:
        text = pc.utf8_trim_whitespace(self.cells.cast(pa.large_string()).fill_null(""))
        has_minus = pc.any(pc.match_substring(text, MINUS)).as_py()
        return pc.replace_substring_regex(text, *SIGN) if has_minus else text

    def head(self, n_rows: int | None) -> "Column":
        return replace(self, cells=self.cells[:n_rows])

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
    def missing(self) -> NDArray[np.bool_]:
        return matching(self.text, "|".join(MISSING))


def as_floats(cells: Cells) -> NDArray[np.float64] | None:
    if not (pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)):
        return None
    try:
        cells[:FIRST_CELLS].cast(pa.float64())  # Arrow is slow to fail
        return np.asarray(cells.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None


@dataclass(frozen=True)
class Table:
    source: str  # the file, as messages name it
    columns: list[Column]
    places: NDArray[Any]  # where each row stands in the file
    has_header: bool = True
    unit: str = "row"  # of the places
    separator: str = ""
    mark: str = ""  # of decimals, in the columns that were read as numbers

    def find(self, name: str) -> Column | None:
        for same in (str.__eq__, lambda first, second: _loosely(first) == _loosely(second)):
            found = [column for column in self.columns if same(column.name, name)]
            if len(found) > 1:
                raise ValueError(
                    f"{self.source} has {len(found)} columns named {name!r}. Rename all but one."
                )
            if found:
                return found[0]
        return None

    @property
    def row_names(self) -> Column | None:
        """The first column, if the header leaves it out, as pandas and R do."""
        first = self.columns[0] if self.columns else None
        return first if self.has_header and first and not first.named else None

    def names_rows(self, column: Column) -> bool:
        return column.is_index or column is self.row_names

    def cell_error(self, column: Column, row: int, problem: str) -> ValueError:
        place = f"{self.source}, {self.unit} {self.places[row]}, column {column.name!r}"
        return ValueError(f"{place}: {column.text[int(row)].as_py()!r} {problem}")


@dataclass(frozen=True)
class Data:
    """What a file holds: a table, or a matrix with a table that describes its rows."""

    table: Table
    matrix: Any = None
    matrix_name: str = ""


def _loosely(name: str) -> str:
    return " ".join(name.casefold().split())


def list_names(columns: Sequence[Column], most: int = 40) -> str:
    names = [column.name for column in columns]
    return ", ".join(names if len(names) <= most else [*names[: most - 5], "...", *names[-5:]])
