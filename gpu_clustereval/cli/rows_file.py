"""The file of --rows."""

import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from ..files.table import is_number
from ..results.evaluation import Evaluation

Row: TypeAlias = tuple[str, str, float | None, str, *tuple[float | None, ...]]

FORMATS = ".csv", ".txt", ".tsv", ".xlsx"
WIDTHS = {"description": 140, "feature": 36, "labeling": 24}  # of a sheet's columns, in letters
HEADER = ("id", "cluster", "silhouette", "runner_up")
FORMULA = "[=+@\uff1d\uff0b\uff0d\uff20-]"  # how one begins, also in full width
SHEET_ROWS = 2**20 - 1  # below the header
SHEET_LETTERS = 2**15 - 1  # in a cell
WHOLE_IN_A_SHEET = "0|-?[1-9][0-9]{0,14}"  # it would round longer numbers, and drop leading zeros
ESCAPED_IN_A_SHEET = r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)"


class Sheet(NamedTuple):
    name: str
    header: Sequence[str]
    rows: Iterable[Sequence[Any]]


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def render_rows(path: Path, result: Evaluation, ids: Sequence[str] | None, others: Iterable[Sheet]) -> bytes:
    header = (*HEADER, "stability") if "stability" in result.rows else HEADER
    return render_sheets(path, chain([Sheet("Rows", header, _rows(result, ids))], others))


def render_sheets(path: Path, sheets: Iterator[Sheet]) -> bytes:
    """Only a workbook holds more than the first, whose first column is text."""
    if is_workbook(path):
        return _as_workbook(sheets)
    return _as_text("\t" if path.suffix.lower() == ".tsv" else ",", next(sheets))


def check_room(path: Path, n_rows: int) -> None:
    if is_workbook(path) and n_rows > SHEET_ROWS:
        raise ValueError(f"A sheet holds {SHEET_ROWS:,} rows, not {n_rows:,}. Give --rows a .csv file.")


def _rows(result: Evaluation, ids: Sequence[str] | None) -> Iterator[Row]:
    """Without ids, rows are numbered from 0. A row without a silhouette has no runner-up either."""
    rows = result.rows
    labels, widths = rows["label"].tolist(), rows["silhouette"].tolist()
    runners_up = rows.get("runner_up", rows["label"]).tolist()
    spelled = {each: _spelled(each) for each in set(labels)}
    names = map(str, range(len(labels))) if ids is None else ids
    more = (
        [[None if math.isnan(each) else each for each in rows["stability"].tolist()]]
        if "stability" in rows
        else []
    )
    for name, label, width, runner_up, *rest in zip(names, labels, widths, runners_up, *more, strict=True):
        scored = not math.isnan(width)
        yield name, spelled[label], width if scored else None, spelled[runner_up] if scored else "", *rest


def _as_text(separator: str, sheet: Sheet) -> bytes:
    # A spreadsheet that expects another separator heeds the quotes of the first cell alone.
    later = cache(lambda label: _cell(re.sub(rf"([,;\t\r\n])(?=[ \"]*{FORMULA})", r"\1'", label)))

    def spelled(cell: Any) -> str:
        return "" if cell is None else repr(cell) if isinstance(cell, float) else later(_spelled(cell))

    rows = chain([sheet.header], sheet.rows)
    text = "".join(separator.join((_cell(name), *map(spelled, rest))) + "\n" for name, *rest in rows)
    # Excel takes a file without the mark for its own code page.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", errors="replace")


def _cell(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running it, and quotes from splitting it."""
    if re.match(rf" *({FORMULA}|[\t\r\n])", text) and not is_number(text):
        text = f"'{text}"
    return text if re.fullmatch(r"[\w.'+-]*", text) else '"' + text.replace('"', '""') + '"'


def _as_workbook(sheets: Iterable[Sheet]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    def typed(cell: Any) -> Any:
        if cell is None or isinstance(cell, bool) or (isinstance(cell, float) and not math.isinf(cell)):
            return cell if cell == cell else None
        if not (cell := _spelled(cell)):
            return None
        if re.fullmatch(WHOLE_IN_A_SHEET, cell):
            return int(cell)
        escaped = re.sub(ESCAPED_IN_A_SHEET, lambda found: f"_x{ord(found[0]):04X}_", cell)
        if len(escaped) > SHEET_LETTERS:
            book.save(content)  # removes the sheets' temporary files
            raise ValueError(f"The text {cell[:20]!r}... is too long for a sheet. Give --rows a .csv file.")
        text = WriteOnlyCell(sheet, escaped)
        text.data_type = "s"  # or =1+1 would be a formula, and #N/A an error
        return text

    book, content = Workbook(write_only=True), io.BytesIO()
    for name, header, rows in sheets:
        sheet = book.create_sheet(name)
        sheet.freeze_panes = "A2"
        for number, title in enumerate(header, 1):
            sheet.column_dimensions[get_column_letter(number)].width = WIDTHS.get(
                title, max(12, len(title) + 2)
            )
        at = header.index("share") if "share" in header else None
        for row in chain([header], rows):
            cells = list(map(typed, row))
            if at is not None and isinstance(cells[at], float):
                cells[at] = WriteOnlyCell(sheet, cells[at])
                cells[at].number_format = "0.0%"
            sheet.append(cells)
    book.save(content)
    return content.getvalue()


def _spelled(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
