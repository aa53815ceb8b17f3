"""Turn a table's columns into numbers, or name the cell that is not one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...support import EXACT_INTEGERS, Floats
from ..formats.text.headers import Hints
from ..table import SPREADSHEET_ERROR, Cells, Column, FileTable, as_floats, is_number, matching

MARKS = (".", ",")
OTHER_SEPARATORS = " '\u00a0\u202f"  # of thousands
EITHER_WAY = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
AMBIGUOUS = "could hold a thousands separator or a decimal mark. Name the decimal mark with --decimal."
TOTALS = ("total", "totals", "grand total", "sum", "average", "mean")
MIN_SUMMED = 10  # rows; among fewer, one may be the sum of the others by chance
FEW_ROWS = 40
FIRST_LOOK = 200  # cells of each column, which nearly always settle the decimal mark


def _plain(mark: str) -> str:
    return rf"[+-]?(\d+[{mark}]?\d*|[{mark}]\d+)(e[+-]?\d+)?"


def _grouped(mark: str) -> str:
    groups = "|".join(rf"(?:[{separator}]\d{{3}})+" for separator in _other(mark) + OTHER_SEPARATORS)
    lakhs = r"|(?:,\d\d)+,\d{3}" if mark == "." else ""  # as in India
    return rf"[+-]?[1-9]\d{{0,2}}(?:{groups}{lakhs})([{mark}]\d*)?"


def _other(mark: str) -> str:
    return MARKS[mark == "."]


def look_like_numbers(cells: Cells) -> NDArray[np.bool_]:
    """A spreadsheet's error stands for one."""
    forms = [form(mark) for form in (_plain, _grouped) for mark in MARKS]
    return matching(cells, "|".join([*forms, SPREADSHEET_ERROR]))


def read_numbers(
    table: FileTable, columns: Sequence[Column], decimal: str | None, allow_missing: bool
) -> NDArray[Any]:
    mark = decimal or _find_mark(table, columns)
    read = [_read_column(table, column, mark, decimal is not None, allow_missing) for column in columns]
    all_float32 = all(values.dtype == np.float32 for values in read)
    return np.array(read, np.float32 if all_float32 else np.float64).T


def _find_mark(table: FileTable, features: Sequence[Column]) -> str:
    """0,25 shows that commas are decimal marks. 1,250 does not."""
    if table.decimal_mark and any(
        column.typed and holds_fractions(column.head(FEW_ROWS)) for column in features
    ):
        return table.decimal_mark
    columns = [column for column in features if not column.typed]
    ambiguous = [column for column in columns if _may_hold_thousands(column, table.separator)]
    if not ambiguous:
        return "."
    for stop in (FIRST_LOOK, None):
        chunks = [chunk for column in columns for chunk in pa.chunked_array(column.head(stop).text).chunks]
        if mark := _vote(pa.chunked_array(chunks, pa.large_string())):
            return mark
    for column in ambiguous:
        table.refuse(column, matching(column.text, EITHER_WAY), AMBIGUOUS)
    return "."


def _may_hold_thousands(column: Column, separator: str) -> bool:
    if separator == ";" or column.numbers is None:
        return True
    if separator in ("", ",") or not pc.any(pc.match_substring(column.cells, ".")).as_py():
        return False
    whole = matching(column.text, r"[+-]?\d+")
    return bool(whole.any() and (whole | matching(column.text, EITHER_WAY)).all())


def holds_fractions(column: Column) -> bool:
    if (values := column.numbers) is not None:
        return any((part != np.rint(part)).any() for part in (values[:FEW_ROWS], values))
    fractions = matching(column.text, r"[+-]?\d*[.,]\d*[1-9]\d*")
    return bool((fractions & ~matching(column.text, EITHER_WAY)).any())


def _vote(cells: Cells) -> str:
    """The mark that more of these cells need, if any does."""
    telling = cells.filter(~matching(cells, EITHER_WAY))
    fits = {mark: matching(telling, f"{_plain(mark)}|{_grouped(mark)}") for mark in MARKS}
    votes = {mark: np.count_nonzero(fits[mark] & ~fits[_other(mark)]) for mark in MARKS}
    return max(votes, key=votes.__getitem__) if any(votes.values()) else ""


def find_plain_numbers(
    first: list[str], below: list[list[str]], separator: str, hints: Hints
) -> tuple[str, list[bool]]:
    """From a file's first rows: its decimal mark, and the columns whose text will not be missed."""
    rows = [row for row in below[:FEW_ROWS] if len(row) == len(first)]
    cells = pa.array([cell for row in rows for cell in row], pa.string())
    mark = hints.decimal or _vote(cells)
    if not rows or hints.labels_only or hints.transpose or (separator == ";" and not mark):
        return mark, [False] * len(first)
    plain = matching(cells, _plain(mark or ".")) & ~matching(cells, r"0\d+")
    plain = np.asarray(plain.reshape(len(rows), -1).all(axis=0))
    if not (hints.decimal or (separator == "," and mark != ",")):
        # The mark may be that of a column that is no feature, so each must show it itself.
        telling = matching(cells, rf".*[{mark or '.'}].*") & ~matching(cells, EITHER_WAY)
        plain &= telling.reshape(len(rows), -1).any(axis=0)
    named = {name.strip().casefold() for name in hints.names}
    return mark, [
        bool(fits and top and not is_number(top) and top.casefold() not in named and not _may_be_ids(column))
        for top, fits, column in zip(first, plain, zip(*rows, strict=True), strict=True)
    ]


def _may_be_ids(cells: Sequence[str]) -> bool:
    """Whole numbers, or fractions that all begin alike, as 10317.000001 does."""
    alike = len({cell.partition(".")[0] for cell in cells}) == 1 and len(cells[0].partition(".")[0]) > 2
    return (alike or all(map(str.isdigit, cells))) and len(set(cells)) == len(cells)


def _read_column(
    table: FileTable, column: Column, mark: str, certain: bool, allow_missing: bool
) -> NDArray[Any]:
    values = column.numbers if column.typed or mark == "." else _with_commas(column)
    if values is None:
        values = _cell_by_cell(table, column, "." if column.typed else mark, certain, allow_missing)
    if values.dtype.kind == "f" and column.typed:
        return values
    if max(float(np.fmax.reduce(values)), -float(np.fmin.reduce(values))) >= EXACT_INTEGERS:
        rounded = matching(column.text, r"[+-]?\d+").copy()
        whole = zip(column.text.filter(rounded).to_pylist(), values[rounded].tolist(), strict=True)
        rounded[rounded] = [int(cell) != float(value) for cell, value in whole]
        table.refuse(
            column, rounded, "has too many digits for float64. Subtract an offset, or --ignore the column."
        )
    return values


def _with_commas(column: Column) -> Floats | None:
    if pc.any(pc.match_substring(column.cells, ".")).as_py():
        return None
    values = as_floats(pc.replace_substring(column.cells, ",", "."))
    return values if values is not None and np.isfinite(values).all() else None


def _cell_by_cell(table: FileTable, column: Column, mark: str, certain: bool, allow_missing: bool) -> Floats:
    text, absent = column.text, column.missing & allow_missing
    grouped = matching(text, _grouped(mark))
    wrong = ~(matching(text, _plain(mark)) | grouped | absent)
    if wrong.any():
        first = text.filter(wrong)[:1]
        if matching(first, SPREADSHEET_ERROR)[0]:
            table.refuse(column, wrong, "is a spreadsheet's error. Correct the formula.")
        other_mark = f"does not have the decimal mark {mark!r} of the others"
        problem = other_mark if look_like_numbers(first)[0] else "is not a number"
        table.refuse(column, wrong, f"{problem}. Correct it, or --ignore the column.")
    # Alone or among fractions, 1,250 may be a fraction. Among whole numbers below 1,000 it is not.
    ambiguous = grouped.any() and not certain and matching(text, EITHER_WAY)[grouped].all()
    others = ~grouped & ~absent
    if ambiguous and not (others.any() and matching(text, r"[+-]?\d{1,3}")[others].all()):
        table.refuse(column, grouped, AMBIGUOUS)
    digits = pc.replace_substring_regex(pc.if_else(absent, "0", text), rf"[^0-9eE+{mark}-]", "")
    values = np.where(absent, np.nan, np.asarray(pc.replace_substring(digits, ",", ".").cast(pa.float64())))
    table.refuse(column, np.isinf(values), "is too large for float64.")
    return values


def refuse_totals(table: FileTable, values: NDArray[Any]) -> None:
    """A last row that sums up the others would pass for an outlier."""
    if len(values) < MIN_SUMMED:
        return
    with np.errstate(all="ignore"):
        sums = np.isclose(values[:-1].sum(axis=0), values[-1], rtol=1e-3, atol=0)
        sums &= values[-1] != values[:-1].max(axis=0)
    word = str(table.columns[0].cells[-1]).strip(" :").casefold()
    says_so = word in TOTALS and not matching(table.columns[0].text[:-1], word).any()
    if says_so or 2 * np.count_nonzero(sums) > len(sums):
        raise ValueError(f"{table.place(-1)} looks like a row of totals. Delete it.")
