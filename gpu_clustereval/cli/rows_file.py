"""The file of --rows."""

import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

from ..files.table import is_number
from ..results.evaluation import Evaluation

Row: TypeAlias = tuple[str, str, float | None, str]

HEADER = ("id", "cluster", "silhouette", "runner_up")
FORMULA = "[=+@\uff1d\uff0b\uff0d\uff20-]"  # how one begins, also in full width
SHEET_ROWS = 2**20 - 1  # below the header
SHEET_LETTERS = 2**15 - 1  # in a cell
WHOLE_IN_A_SHEET = "0|-?[1-9][0-9]{0,14}"  # it would round longer numbers, and drop leading zeros
ESCAPED_IN_A_SHEET = r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)"


def render_rows(path: Path, result: Evaluation, ids: Sequence[str] | None) -> bytes:
    return FORMATS.get(path.suffix.lower(), FORMATS[".csv"])(_rows(result, ids))


def check_room(path: Path, n_rows: int) -> None:
    if path.suffix.lower() == ".xlsx" and n_rows > SHEET_ROWS:
        raise ValueError(f"A sheet holds {SHEET_ROWS:,} rows, not {n_rows:,}. Give --rows a .csv file.")


def _rows(result: Evaluation, ids: Sequence[str] | None) -> Iterator[Row]:
    """Without ids, rows are numbered from 0. A row without a silhouette has no runner-up either."""
    rows = result.rows
    labels, widths = rows["label"].tolist(), rows["silhouette"].tolist()
    runners_up = rows.get("runner_up", rows["label"]).tolist()
    spelled = {
        each: each.decode(errors="replace") if isinstance(each, bytes) else str(each) for each in set(labels)
    }
    names = map(str, range(len(labels))) if ids is None else ids
    for name, label, width, runner_up in zip(names, labels, widths, runners_up, strict=True):
        scored = not math.isnan(width)
        yield name, spelled[label], width if scored else None, spelled[runner_up] if scored else ""


def _as_text(separator: str, rows: Iterable[Row]) -> bytes:
    # A spreadsheet that expects another separator heeds the quotes of the first cell alone.
    later = cache(lambda label: _cell(re.sub(rf"([,;\t\r\n])(?=[ \"]*{FORMULA})", r"\1'", label)))
    lines = (
        separator.join((_cell(name), later(label), "" if width is None else repr(width), later(runner_up)))
        for name, label, width, runner_up in rows
    )
    text = "\n".join([separator.join(HEADER), *lines, ""])
    # Excel takes a file without the mark for its own code page.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", errors="replace")


def _cell(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running it, and quotes from splitting it."""
    if re.match(rf" *({FORMULA}|[\t\r\n])", text) and not is_number(text):
        text = f"'{text}"
    return text if re.fullmatch(r"[\w.'+-]*", text) else '"' + text.replace('"', '""') + '"'


def _as_workbook(rows: Iterable[Row]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def typed(cell: str | float | None) -> Any:
        if not isinstance(cell, str) or not cell:
            return None if cell == "" else cell
        if re.fullmatch(WHOLE_IN_A_SHEET, cell):
            return int(cell)
        escaped = re.sub(ESCAPED_IN_A_SHEET, lambda found: f"_x{ord(found[0]):04X}_", cell)
        if len(escaped) > SHEET_LETTERS:
            sheet.close()
            raise ValueError(f"The text {cell[:20]!r}... is too long for a sheet. Give --rows a .csv file.")
        text = WriteOnlyCell(sheet, escaped)
        text.data_type = "s"  # or =1+1 would be a formula, and #N/A an error
        return text

    book, content = Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet("Rows")
    sheet.freeze_panes = "A2"
    for row in chain([HEADER], rows):
        sheet.append(list(map(typed, row)))
    book.save(content)
    return content.getvalue()


FORMATS: dict[str, Callable[[Iterable[Row]], bytes]] = {
    ".csv": partial(_as_text, ","),
    ".txt": partial(_as_text, ","),
    ".tsv": partial(_as_text, "\t"),
    ".xlsx": _as_workbook,
}
