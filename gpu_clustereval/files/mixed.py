"""Turn a file's columns into a table of numbers, categories and booleans, for Gower's distance."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..inputs.metrics import Metric
from ..support.names import join_names
from .columns import holds_dates, kind_of
from .features import read_features
from .table import Cells, Column, FileTable, as_option, list_names, matching


class Mixed(NamedTuple):
    table: Any  # of Arrow
    notes: list[str]
    cautions: list[str]


def read_mixed(
    table: FileTable, columns: Sequence[Column], noise: NDArray[np.bool_], metric: Metric, decimal: str | None
) -> Mixed:
    forced, asymmetric = (metric.params.get(key, ()) for key in ("categorical", "asymmetric"))
    kinds = {each: _kind(table, each, each.name in forced, each.name in asymmetric) for each in columns}
    cells, doubtful = dict[Column, Cells](), []
    if numbers := [each for each in columns if kinds[each] in ("Numbers", "Booleans")]:
        lines = read_features(table, list(map(_yes_as_true, numbers)), noise, metric, decimal).T
        cells |= {each: pa.array(line, from_pandas=True) for each, line in zip(numbers, lines, strict=True)}
    for column in columns:
        if kinds[column] == "Dates":
            cells[column] = _read_dates(table, column)
        elif column not in cells:
            blanks = np.asarray(pc.equal(column.text, ""))
            if kind_of(table, column) == "numbers":
                blanks = column.missing
            elif not (table.has_nulls or column.name in forced):
                spelled = column.missing & ~blanks & ~matching(column.text, "none")  # an answer among words
                doubtful += [column] * bool((spelled & ~matching(column.text, r"\?")).any())
                blanks = blanks | spelled
            cells[column] = _as_dictionary(column, blanks, ordered=kinds[column] == "Ordered categories")

    notes = [
        f"{kind}: {list_names(them)}"
        for kind in ("Numbers", "Dates", "Categories", "Ordered categories", "Booleans")
        if (them := [each for each in columns if kinds[each] == kind])
    ]
    if counts := [f"{each.name} ({cells[each].null_count:,})" for each in columns if cells[each].null_count]:
        notes.append(f"Blanks, which are passed over: {join_names(counts)}")
    caution = (
        f"Cells such as NA were read as blanks in: {list_names(doubtful)}. "
        f"If they are categories, add {as_option('--categorical', doubtful)}."
    )
    read = pa.table([cells[each] for each in columns], [each.name for each in columns])
    return Mixed(read, notes, [caution] * bool(doubtful))


def _kind(table: FileTable, column: Column, forced: bool, asymmetric: bool) -> str:
    kind = kind_of(table, column)
    if forced:
        return "Categories"
    if kind == "booleans" or (asymmetric and (kind == "numbers" or _holds_yes_and_no(column))):
        return "Booleans"
    if column.categorical or column.categories is not None:
        return "Ordered categories" if column.ordered else "Categories"
    if holds_dates(column):
        return "Dates"
    return "Categories" if kind in ("text", "row names") else "Numbers"


def _holds_yes_and_no(column: Column) -> bool:
    return column.numbers is None and bool((matching(column.text, "yes|no") | column.missing).all())


def _yes_as_true(column: Column) -> Column:
    if not _holds_yes_and_no(column):
        return column
    return replace(column, cells=pa.array(matching(column.text, "yes").astype(float), mask=column.missing))


def _read_dates(table: FileTable, column: Column) -> Cells:
    text = pc.if_else(column.missing, None, column.text)
    for zone in (None, "UTC"):
        try:
            return text.cast(pa.timestamp("us", zone))
        except pa.ArrowInvalid as error:
            problem = str(error).partition(" as a scalar")[0]
    raise ValueError(
        f"{table.source}, column {column.name!r}: {problem}. Correct the date, or --ignore the column."
    )


def _as_dictionary(column: Column, blanks: NDArray[np.bool_], ordered: bool) -> Cells:
    levels = pa.array(column.levels, column.text.type) if ordered else column.distinct
    codes = np.asarray(pc.index_in(column.text, levels).fill_null(0))
    return pa.DictionaryArray.from_arrays(codes, levels, mask=blanks, ordered=ordered)
