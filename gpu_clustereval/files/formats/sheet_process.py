"""A script that turns the sheets of a workbook into CSV, within a limit on memory.

Calamine holds every cell of a sheet's rectangle, copies a shared string into each, and aborts when memory
runs out. So it gets a process of its own, which imports nothing of this package, to start quickly.
"""

import csv
import io
import pickle
import sys
from contextlib import suppress
from typing import Any

import python_calamine as calamine

TOO_LARGE = 3  # an exit status; that of a damaged file is 1


def write_sheets(path: str, wanted: str, skipped: int) -> None:
    """Pickles all names, those to be read, and then each of those sheets."""
    book = calamine.CalamineWorkbook.from_path(path)
    if wanted:
        names = [name for name in book.sheet_names if name.casefold() == wanted.casefold()]
    else:
        names = [
            each.name for each in book.sheets_metadata if each.visible == calamine.SheetVisibleEnum.Visible
        ]
    _send((book.sheet_names, names))
    for name in names[skipped:]:
        _send(_as_csv(book.get_sheet_by_name(name, load_merged_cells=False)))


def _as_csv(sheet: Any) -> tuple[int, bytes]:
    """Its width, and its rows that are not empty, each after its number."""
    text = io.TextIOWrapper(content := io.BytesIO(), "utf-8", newline="", write_through=True)
    writer = csv.writer(text)
    for number, row in enumerate(sheet.iter_rows(preserve_errors=True) if sheet.start else (), 1):
        if row.count("") < len(row):
            writer.writerow([number, *map(_spell, row)])
    return sheet.width, content.getvalue()


def _spell(cell: Any) -> Any:
    if isinstance(cell, float):  # as a workbook holds every number
        return repr(cell).removesuffix(".0")
    return cell.value if isinstance(cell, calamine.CellError) else cell


def _send(message: object) -> None:
    pickle.dump(message, sys.stdout.buffer)
    sys.stdout.flush()


if __name__ == "__main__":
    path, wanted, skipped, most_bytes = sys.argv[1:]
    with suppress(ImportError, ValueError):  # Windows has no such limits, and a lower one may be in force
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (int(most_bytes), int(most_bytes)))
    try:
        write_sheets(path, wanted, int(skipped))
    except MemoryError:
        sys.exit(TOO_LARGE)
    except calamine.CalamineError as error:
        sys.exit(TOO_LARGE if "limit exceeded" in str(error) else str(error))
