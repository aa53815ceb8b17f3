"""Read the workbooks of Excel and OpenDocument."""

import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from ...support.limits import MAX_SHEET_EXPANSION, SHEET_ALLOWANCE
from ..table import Contents, FileTable, plain_digits
from .sizes import check_expansion
from .text.headers import HEAD_ROWS, Hints, find_start, holds_name, is_blank, make_table
from .triangles import read_triangle

REMEDY = "Delete any stray cells far from the table and any very long texts, or save the table as CSV."


def read_workbook(path: Path, hints: Hints) -> Contents:
    sheets = _read_sheets(path, hints.sheet)
    name = _choose_sheet(path, sheets, hints)
    source = f"{path}, sheet {name!r}" if len(sheets) > 1 else str(path)
    if (grid := sheets[name]) is None:
        raise _too_large(source)
    places, columns = np.asarray(grid.column(0).cast(pa.int64())), grid.columns[1:]
    rows = zip(places, _rows(grid), strict=True)
    if hints.distances and (triangle := read_triangle(source, rows, hints, "row")):
        return triangle
    head = list(_rows(grid[:HEAD_ROWS]))
    start = find_start(head, hints.names)
    if start == len(head):
        raise ValueError(f"{path} is empty.")
    # A table need not begin in the first column.
    margin = next(at for at, cells in enumerate(columns) if not is_blank(cells[start:]).all())
    rest = [cells[start + 1 :] for cells in columns[margin:]]
    return Contents(make_table(FileTable(source, [], places[start:]), head[start][margin:], rest, hints))


def _rows(grid: pa.Table) -> Iterator[list[str]]:
    for batch in grid.to_batches(HEAD_ROWS):
        for row in zip(*(cells.to_pylist() for cells in batch.columns[1:]), strict=True):
            yield [plain_digits(cell.strip()) for cell in row]


def _choose_sheet(path: Path, sheets: dict[str, pa.Table | None], hints: Hints) -> str:
    filled = [name for name, grid in sheets.items() if grid is None or len(grid)]
    if not filled:
        raise ValueError(f"{path} is empty.")
    if len(filled) == 1:
        return filled[0]
    heads = {name: _rows(grid[:HEAD_ROWS]) for name, grid in sheets.items() if grid}
    fitting = [name for name, rows in heads.items() if any(holds_name(row, hints.names) for row in rows)]
    if len(fitting) == 1:
        return fitting[0]
    if not fitting and (large := [name for name in filled if name not in heads]):
        raise _too_large(f"{path}, sheet {large[0]!r}", remedy=f"{REMEDY} Or choose a --sheet.")
    raise ValueError(f"{path} has several sheets: {', '.join(filled)}. Choose one with --sheet.")


def _read_sheets(path: Path, wanted: str | None) -> dict[str, pa.Table | None]:
    """The cells of each as text, after a column of row numbers. None for a sheet past the limit."""
    size, expanded = path.stat().st_size, 0
    most_bytes = max(SHEET_ALLOWANCE, MAX_SHEET_EXPANSION * size)
    script = [sys.executable, "-P", str(Path(__file__).with_name("sheet_process.py"))]
    names: list[str] = []
    grids: list[pa.Table | None] = []
    while not names or len(grids) < len(names):
        command = [*script, str(path), wanted or "", str(len(grids)), str(most_bytes)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            replies: Any = process.stdout
            with suppress(EOFError, pickle.UnpicklingError):
                every, names = pickle.load(replies)
                if not names:
                    raise ValueError(f"{path} has no sheet {wanted!r}. It has: {', '.join(every)}.")
                while len(grids) < len(names):
                    width, content = pickle.load(replies)
                    check_expansion(path, size, expanded := expanded + len(content), REMEDY)
                    grids.append(_parse(width, content))
            complaint = process.communicate()[1].decode(errors="replace").strip()
        if process.returncode == 1:
            raise ValueError(
                f"{path} cannot be read as a workbook: it is cut short, damaged, locked with a password or "
                f"of another format. Save it again. ({complaint.splitlines()[-1][:200]})"
            )
        if not names:
            raise _too_large(str(path))
        if len(grids) < len(names):
            grids.append(None)
    return dict(zip(names, grids, strict=True))


def _parse(width: int, content: bytes) -> pa.Table:
    names = list(map(str, range(1 + width)))
    if not content:
        return pa.table({})
    return csv.read_csv(
        pa.BufferReader(content),
        csv.ReadOptions(column_names=names, block_size=min(len(content), 2**30)),
        csv.ParseOptions(newlines_in_values=True),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )


def _too_large(source: str, remedy: str = REMEDY) -> ValueError:
    return ValueError(
        f"{source} needs more memory than the limit of {SHEET_ALLOWANCE // 10**6} MB, or "
        f"{MAX_SHEET_EXPANSION} times the file's size. {remedy}"
    )
