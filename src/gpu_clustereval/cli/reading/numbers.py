"""Turn a table's columns into numbers, or name the cell that is not one."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ..arrays import Floats
from ..inputs.numbers import EXACT_INTEGERS
from .table import MISSING, Column, Table, is_number

_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def read_numbers(table: Table, columns: Sequence[Column], allow_missing: bool) -> Floats:
    # 0,25 settles that commas are decimal marks. 1,250 does not.
    cells = (cell for column in columns if "," in "".join(column.cells) for cell in column.cells)
    decimal_comma = any("," in cell and is_number(cell) and not _THOUSANDS.fullmatch(cell) for cell in cells)
    return np.column_stack([_read_column(table, column, decimal_comma, allow_missing) for column in columns])


def _read_column(table: Table, column: Column, decimal_comma: bool, allow_missing: bool) -> Floats:
    if not decimal_comma and "_" not in "".join(column.cells):
        with suppress(ValueError):  # the slow way finds the cell
            values = np.array(column.cells, dtype=np.float64)
            if np.abs(values).max() < EXACT_INTEGERS:
                return values

    values = np.empty(len(column.cells))
    for row, cell in enumerate(column.cells):
        if allow_missing and cell.casefold() in MISSING:
            values[row] = math.nan
            continue
        if not is_number(cell):
            raise table.cell_error(column, row, "is not a number. Correct it, or --ignore the column.")
        if ("." if decimal_comma else ",") in cell:
            problem = (
                "could hold a thousands separator or a decimal mark. Save the numbers without separators."
            )
            raise table.cell_error(column, row, problem)
        values[row] = value = float(cell.replace(",", "."))
        if cell.lstrip("+-").isdigit() and int(cell) != value:
            raise table.cell_error(
                column, row, "has too many digits for float64. Subtract an offset, or --ignore the column."
            )
    return values
