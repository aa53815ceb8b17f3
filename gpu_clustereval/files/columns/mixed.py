"""Turn a file's columns into a table of numbers, categories and booleans, for Gower's distance."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...inputs import Metric
from ...support.names import join_names
from ..formats.text.headers import Hints
from ..table import Cells, Column, FileTable, as_option, list_names, matching
from .categories import refuse_near_twins
from .dates import SECONDS_A_DAY, read_days
from .facts import kind_of
from .features import read_features


def read_mixed(
    table: FileTable, columns: Sequence[Column], noise: NDArray[np.bool_], metric: Metric, hints: Hints
) -> tuple[pa.Table, list[str], list[str]]:
    """The table, notes and cautions."""
    kinds = {each: _kind(table, each, each.name in metric.params.get("asymmetric", ())) for each in columns}
    cells, doubtful = dict[Column, Cells](), []
    if numbers := [each for each in columns if kinds[each] in ("Numbers", "Booleans")]:
        lines = read_features(table, list(map(_yes_as_true, numbers)), noise, metric, hints).T
        cells |= {each: pa.array(line, from_pandas=True) for each, line in zip(numbers, lines, strict=True)}
    for column in columns:
        if kinds[column] == "Dates":
            cells[column] = _read_times(table, column, hints.dates)
        elif column not in cells:
            refuse_near_twins(table, column)
            blanks = _find_blanks(table, column)
            if (blanks & ~matching(column.text, r"\??")).any() and kind_of(table, column) != "numbers":
                doubtful.append(column)
            cells[column] = _as_dictionary(column, blanks)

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
    return read, notes, [caution] if doubtful else []


def _kind(table: FileTable, column: Column, asymmetric: bool) -> str:
    kind = kind_of(table, column)
    if kind == "booleans" or (asymmetric and (kind == "numbers" or _holds_yes_and_no(column))):
        return "Booleans"
    if column.categorical:
        return "Ordered categories" if column.ordered else "Categories"
    if kind == "dates" or pa.types.is_duration(column.cells.type):
        return "Dates"
    return "Categories" if kind in ("text", "row names") else "Numbers"


def _find_blanks(table: FileTable, column: Column) -> NDArray[np.bool_]:
    """Of categories. NA is one of them if the file or the user says so, and among words so is None."""
    if column.ordered:
        return ~np.asarray(pc.is_in(column.text, pa.array(column.levels, column.text.type)))
    if kind_of(table, column) == "numbers" and (column.typed or not table.has_nulls):
        return column.missing
    if table.has_nulls or column.categorical:
        return np.asarray(pc.equal(column.text, ""))
    return column.missing & ~matching(column.text, "none")


def _holds_yes_and_no(column: Column) -> bool:
    return column.numbers is None and bool((matching(column.text, "yes|no") | column.missing).all())


def _yes_as_true(column: Column) -> Column:
    if not _holds_yes_and_no(column):
        return column
    return replace(column, cells=pa.array(matching(column.text, "yes").astype(float), mask=column.missing))


def _read_times(table: FileTable, column: Column, order: str | None) -> Cells:
    if pa.types.is_temporal(column.cells.type):
        return column.cells
    microseconds = pc.round(pc.multiply(read_days(table, column, order), 1e6 * SECONDS_A_DAY))
    return microseconds.cast(pa.int64()).cast(pa.duration("us"))


def _as_dictionary(column: Column, blanks: NDArray[np.bool_]) -> Cells:
    levels = pa.array(column.levels, column.text.type) if column.ordered else column.distinct
    codes = np.asarray(pc.index_in(column.text, levels).fill_null(0))
    return pa.DictionaryArray.from_arrays(codes, levels, mask=blanks, ordered=column.ordered)
