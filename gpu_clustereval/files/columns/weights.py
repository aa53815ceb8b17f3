"""Read the rows' weights or counts from a column."""

import numpy as np

from ...support import Floats
from ..table import Column, FileTable, list_names
from .numbers import read_numbers


def read_weight_column(table: FileTable, columns: list[Column], option: str, decimal: str | None) -> Floats:
    """A faulty cell is named by its place in the file."""
    if len(columns) != 1:
        raise ValueError(
            f"{option} takes one column of {table.source}, not: {list_names(columns) or 'none'}. "
            "Name it, for another file as FILE:COLUMN."
        )
    values = read_numbers(table, columns, decimal, allow_missing=True)[:, 0].astype(np.float64)
    table.refuse(
        columns[0], ~(values >= 0), "is no weight. Give a number from 0 upwards: 0 leaves the row out."
    )
    if option == "--counts":
        table.refuse(
            columns[0], values != np.rint(values), "is no count of rows. For fractions, use --weights."
        )
    return values
