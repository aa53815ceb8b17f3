"""Turn the chosen columns into the matrix of features."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..inputs.metrics import Metric
from .columns import kind_of
from .names import as_option
from .numbers import look_like_numbers, read_numbers, refuse_totals
from .table import Column, Table, matching


def read_features(
    table: Table, columns: Sequence[Column], noise: NDArray[np.bool_], metric: Metric, decimal: str | None
) -> NDArray[Any]:
    """What is no number in a row of `noise` becomes NaN."""
    columns = [
        each if each.numbers is not None else _as_numbers(table, each, noise, metric) for each in columns
    ]
    if metric.name != "nan_euclidean":
        _refuse_blanks(table, columns, noise, metric)
    values = read_numbers(table, columns, decimal, allow_missing=True)
    if not noise[-1]:
        refuse_totals(table, values)
    return values


def _as_numbers(table: Table, column: Column, noise: NDArray[np.bool_], metric: Metric) -> Column:
    text, kind = column.text, kind_of(table, column)
    if kind == "numbers" and noise.any():
        column = replace(column, cells=pc.if_else(noise & ~look_like_numbers(text), None, column.cells))
        text = column.text
    if kind == "booleans":
        digits = pc.if_else(matching(text, "true"), "1", pc.if_else(matching(text, "false"), "0", text))
        return replace(column, cells=digits)
    if metric.name == "hamming" and not (look_like_numbers(text) | column.missing).all():
        # Among words, "none" and "NA" are answers like any other.
        codes = np.asarray(pc.index_in(text, pc.unique(text)))
        return replace(column, cells=pa.array(codes, mask=np.asarray(pc.equal(text, ""))))
    return column


def _refuse_blanks(table: Table, columns: Sequence[Column], noise: NDArray[np.bool_], metric: Metric) -> None:
    found = ((each, np.flatnonzero(each.missing & ~noise)) for each in columns if each.numbers is None)
    if blanks := {column: rows for column, rows in found if len(rows)}:
        first, rows = next(iter(blanks.items()))
        counts = ", ".join(f"{column.name} ({len(rows):,})" for column, rows in blanks.items())
        words = " (a word such as unknown will do)" * (metric.name == "hamming")
        ignore = as_option("--ignore", list(blanks))
        raise table.cell_error(
            first,
            rows[0],
            f"is not a number. There are blanks in: {counts}. Fill them in{words}, pass over blank numbers "
            f"with --metric nan_euclidean, or leave the columns out with {ignore}",
        )
