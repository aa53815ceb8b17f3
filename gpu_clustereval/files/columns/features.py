"""Turn a table's columns into the matrix of features, or of distances."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...inputs import Metric
from ..formats.text.headers import Hints
from ..labels.ids import Ids
from ..table import Column, FileTable, as_option, matching
from .categories import refuse_near_twins
from .dates import read_days
from .facts import kind_of
from .numbers import look_like_numbers, read_numbers, refuse_totals
from .roles import FeatureChoice
from .units import without_unit


def read_features(
    table: FileTable, columns: Sequence[Column], noise: NDArray[np.bool_], metric: Metric, hints: Hints
) -> NDArray[Any]:
    """What is no number in a row of `noise` becomes NaN."""
    columns = [
        each if each.numbers is not None else _as_numbers(table, each, noise, metric, hints)
        for each in columns
    ]
    if not metric.takes_blanks:
        _refuse_blanks(table, columns, noise, metric)
    values = read_numbers(table, columns, hints.decimal, allow_missing=True)
    if not noise[-1]:
        refuse_totals(table, values)
    return values


def _as_numbers(
    table: FileTable, column: Column, noise: NDArray[np.bool_], metric: Metric, hints: Hints
) -> Column:
    text, kind = column.text, kind_of(table, column)
    if kind == "amounts" and metric.name != "hamming":
        return without_unit(table, column, hints.decimal)
    if kind == "dates" and metric.name != "hamming":
        return replace(column, cells=read_days(table, column, hints.dates))
    if kind == "numbers" and noise.any():
        column = replace(column, cells=pc.if_else(noise & ~look_like_numbers(text), None, column.cells))
        text = column.text
    if kind == "booleans":
        digits = pc.if_else(matching(text, "true"), "1", pc.if_else(matching(text, "false"), "0", text))
        return replace(column, cells=digits)
    if metric.name == "hamming" and not (look_like_numbers(text) | column.missing).all():
        refuse_near_twins(table, column)
        # Among words, "none" and "NA" are answers like any other.
        return replace(column, cells=pa.array(column.codes, mask=np.asarray(pc.equal(text, ""))))
    return column


def _refuse_blanks(
    table: FileTable, columns: Sequence[Column], noise: NDArray[np.bool_], metric: Metric
) -> None:
    found = ((each, each.missing & ~noise) for each in columns if each.numbers is None)
    if blanks := {column: rows for column, rows in found if rows.any()}:
        counts = ", ".join(f"{column.name} ({rows.sum():,})" for column, rows in blanks.items())
        words = " (a word such as unknown will do)" if metric.name == "hamming" else ""
        ignore = as_option("--ignore", list(blanks))
        table.refuse(
            *next(iter(blanks.items())),
            f"is not a number. There are blanks in: {counts}. Fill them in{words}, pass over them "
            f"with --metric gower or --metric nan_euclidean, or leave the columns out with {ignore}",
        )


def choose_distances(
    table: FileTable, others: Sequence[Column], ids: Ids | None
) -> tuple[FeatureChoice, Ids | None]:
    """The columns in the order of the rows, and the rows' names unless `ids` are known already."""
    choice, n_rows = FeatureChoice(), len(table.row_numbers)
    for column in others:
        kind = kind_of(table, column)
        (choice.features if kind == "numbers" else choice.left_out.setdefault(kind, [])).append(column)
    if len(choice.features) == n_rows + 1 and choice.features[0] is table.columns[0]:
        choice.left_out["row names"] = [choice.features.pop(0)]  # they are numbers
    if ids is None and table.columns[0] in others and table.columns[0] not in choice.features:
        ids = Ids.of(table, table.columns[0])
    if not table.has_header or len(choice.features) != n_rows:
        return choice, ids

    above = Ids.of_header(table, choice.features)
    if ids is None:
        return choice, above
    places = above.locate(ids.text)
    if np.array_equal(np.sort(places), np.arange(n_rows)):  # R may respell the columns' names
        choice.features = [choice.features[place] for place in places]
    return choice, ids
