"""Read the files that know their cells' types: workbooks, Parquet and .npy."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .headers import HEAD_ROWS, Expected, find_start, make_table
from .table import Cells, Column, Table


def read_array(path: Path) -> NDArray[Any]:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError) as error:
        raise ValueError(f"{path} is not a whole .npy file of numbers or strings: {error}") from error
    if not array.size or not array.ndim:
        raise ValueError(f"{path} has no rows to score, or no columns: its shape is {array.shape}.")
    return array


def read_workbook(path: Path, expected: Expected) -> Table:
    import python_calamine as calamine

    try:
        with calamine.CalamineWorkbook.from_path(path) as book:
            shown = [
                each.name
                for each in book.sheets_metadata
                if each.visible == calamine.SheetVisibleEnum.Visible
            ]
            names = (
                shown
                if expected.sheet is None
                else [name for name in book.sheet_names if name.casefold() == expected.sheet.casefold()]
            )
            if not names:
                raise ValueError(
                    f"{path} has no sheet {expected.sheet!r}. It has: {', '.join(book.sheet_names)}."
                )
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in names
            }
    except calamine.CalamineError as error:
        raise ValueError(f"{path} cannot be read as a workbook: {error}") from error

    name = _choose_sheet(path, {name: rows for name, rows in sheets.items() if rows}, expected)
    rows = sheets[name]
    start = find_start(_head(rows), expected.names)
    if start == len(_head(rows)):
        raise ValueError(f"{path} is empty.")
    first, *_ = _head(rows[start:])
    rest = [
        pa.chunked_array([[_spell(row[at]) for row in rows[start + 1 :]]], pa.string())
        for at in range(len(first))
    ]
    # A table need not begin in the first column.
    margin = next(
        at for at, (top, cells) in enumerate(zip(first, rest, strict=True)) if top or any(cells.to_pylist())
    )
    source = f"{path}, sheet {name!r}" if len(sheets) > 1 else str(path)
    return make_table(source, first[margin:], rest[margin:], np.arange(start, len(rows)) + 1, expected)


def _choose_sheet(path: Path, sheets: dict[str, list[list[Any]]], expected: Expected) -> str:
    if not sheets:
        raise ValueError(f"{path} is empty.")
    known = {name.strip().casefold() for name in expected.names}
    fitting = [
        name
        for name, rows in sheets.items()
        if any(cell.casefold() in known for row in _head(rows) for cell in row)
    ]
    for candidates in (list(sheets), fitting):
        if len(candidates) == 1:
            return candidates[0]
    raise ValueError(f"{path} has several sheets: {', '.join(sheets)}. Choose one with --sheet.")


def _head(rows: list[list[Any]]) -> list[list[str]]:
    return [[_spell(cell).strip() for cell in row] for row in rows[:HEAD_ROWS]]


def _spell(cell: Any) -> str:
    """A workbook holds every number as a float."""
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def read_parquet(path: Path) -> Table:
    from pyarrow import parquet

    try:
        grid = parquet.read_table(path)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{path} cannot be read as Parquet: {str(error).splitlines()[0]}") from error
    if not grid.num_rows:
        raise ValueError(f"{path} has no rows.")
    index = (grid.schema.pandas_metadata or {}).get("index_columns", [])
    columns: list[Column] = []
    for level in index:
        if isinstance(level, dict) and level["name"] and level["name"] not in grid.column_names:
            numbers = np.arange(level["start"], level["stop"], level["step"])  # a range is not stored
            if len(numbers) == grid.num_rows:
                columns.append(Column(str(level["name"]), True, pa.array(numbers), is_index=True))
    for name, cells in zip(grid.column_names, grid.columns, strict=True):
        if name == "__index_level_0__":  # the unnamed index of pandas
            columns.insert(0, Column("index", False, cells))
        elif name in index:
            columns.append(Column(name, True, cells, is_index=True))
        else:
            columns += _flatten(path, name, cells)
    return Table(str(path), columns, np.arange(grid.num_rows) + 1)


def _flatten(path: Path, name: str, cells: Cells) -> list[Column]:
    """A column of vectors, such as embeddings, gives a column for each of their places."""
    kind = cells.type
    if pa.types.is_dictionary(kind) or pa.types.is_decimal(kind):
        return [Column(name, True, cells.cast(pa.large_string()))]
    if not (pa.types.is_nested(kind) or "binary" in str(kind)):
        return [Column(name, True, cells)]
    if hasattr(kind, "value_type") and Column(name, True, pa.array([], kind.value_type)).typed:
        lengths = pc.list_value_length(cells).fill_null(0).unique().to_pylist()
        if len(lengths) > 1:
            raise ValueError(
                f"{path}, column {name!r}: its vectors have {min(lengths)} to {max(lengths)} values."
            )
        return [Column(f"{name}[{at}]", True, pc.list_element(cells, at)) for at in range(lengths[0])]
    return [Column(name, True, pa.array([str(kind)] * len(cells)))]  # left out as text
