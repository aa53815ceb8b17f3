"""Read CSV and its kin."""

import io
import re
from collections.abc import Callable
from contextlib import suppress
from csv import Error as CsvError
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, islice
from statistics import mode
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from ....support import EXACT_INTEGERS
from ....support.limits import MAX_ROW_BYTES
from ...columns.numbers import find_plain_numbers
from ...table import Cells, FileTable, is_number, plain_digits
from ..orange import count_orange_rows, with_lrn_types
from ..sizes import check_width
from .comments import first_rows, is_marked, without_banner, without_comments
from .decoding import Bytes, TextFile
from .dialects import BETWEEN_BLANKS, BETWEEN_TABS, Dialect, find_dialect
from .headers import Hints, find_start, make_table

BLOCK_BYTES = 2**22  # Arrow takes no row that is longer than a block


class _RaggedError(ValueError):
    """A line has more or fewer cells than the others."""


def read_text_table(text: TextFile, hints: Hints) -> FileTable:
    text = _fill_orange_rows(without_banner(text))
    head = [row[0].decode() for row in first_rows(text)]
    if not head:
        raise ValueError(f"{text.source} is empty.")
    try:
        dialect = find_dialect([row for row in head if not is_marked(row)] or head, hints)
        text, has_header = without_comments(text, head, dialect, hints)
    except CsvError as error:
        raise _unreadable(text, error) from error
    hints = replace(hints, header=True) if has_header else hints
    try:
        return with_lrn_types(split_table(text, dialect, hints), head)
    except _RaggedError:
        if not dialect.aligned and dialect.separator in " \t":  # a run of blanks may follow the first rows
            aligned = BETWEEN_TABS if dialect.separator == "\t" else BETWEEN_BLANKS
            with suppress(ValueError):
                return with_lrn_types(split_table(text, Dialect("\t", dialect.quote, aligned), hints), head)
        raise


def _fill_orange_rows(text: TextFile) -> TextFile:
    """Its rows of types and flags may stop after the last one."""
    rows = list(islice(first_rows(text), 4))
    cells = [row[0].decode().split("\t") for row in rows]
    if len(rows) < 4 or len(cells[2]) >= len(cells[0]) or count_orange_rows(*cells[1:]) < 2:
        return text
    filled = ("\t".join(row + [""] * (len(cells[0]) - len(row))) for row in cells[:3])
    return replace(text, content="\n".join(filled).encode() + text.content[rows[2].end() :])


def split_table(text: TextFile, dialect: Dialect, hints: Hints) -> FileTable:
    if dialect.aligned:
        text = replace(text, content="".join(map(dialect.tidy, text.lines())).encode())
    try:
        return _split(text, replace(dialect, aligned=None), hints)
    except (CsvError, pa.ArrowInvalid) as error:
        raise _unreadable(text, error) from error


def _unreadable(text: TextFile, error: Exception) -> ValueError:
    if "straddl" in str(error):
        return ValueError(
            f"{text.source} has a row past the limit of {MAX_ROW_BYTES // 10**6} MB, or a quote that is "
            "never closed. Correct it, or save the table as Parquet."
        )
    cause = str(error).splitlines()[0][:200]
    return ValueError(f"{text.source} cannot be read as a table. Save it as UTF-8 CSV. ({cause})")


def _split(text: TextFile, dialect: Dialect, hints: Hints) -> FileTable:
    source, separator, quote = text.source, dialect.separator, dialect.quote
    rows = list(first_rows(text))
    lines = list(io.StringIO(text.content[: rows[-1].end() if rows else 0].decode(), newline=""))
    check_width(source, max((line.count(separator) for line in lines), default=0) + 1)
    # After a space, the parsers take a quote for part of the cell.
    quoted = rf"^ +{quote}(.*){quote} *$" if any(f"{separator} {quote}" in line for line in lines) else None
    split = dialect.reader(lines)
    head, ends = [], []
    for row in split:
        cells = [re.sub(quoted, r"\1", cell) for cell in row] if quoted else row
        head.append([plain_digits(cell.strip()) for cell in cells])
        ends.append(split.line_num)
    start = find_start(head, hints.names)
    if start == len(head):
        raise ValueError(f"{source} is empty.")

    below = [row for row in head[start + 1 :] if any(row)]
    first, first_line = _fit_to_rows(source, head[start], below), ends[start]
    body = _Body(source, text.content, separator, quote, first_line)
    mark, plain_numbers = find_plain_numbers(first, below, separator, hints)
    columns = body.read_quickly(plain_numbers, mark) if any(plain_numbers) else None
    skipped: list[int] = []
    if columns is None and (below or text.content[rows[-1].end() :].strip()):
        columns, skipped = body.read_as_text(len(first))
    columns = columns or [pa.chunked_array([], pa.string())] * len(first)  # Arrow refuses a file without rows
    places = np.delete(np.arange(1 + len(columns[0]) + len(skipped)), np.array(skipped, int) - first_line)
    body.refuse_stray_quotes(columns, places[1:] + first_line)
    for at, cells in enumerate(columns):
        if quoted and cells.type == pa.string():
            columns[at] = pc.replace_substring_regex(cells, quoted, r"\1")
    grid = FileTable(source, [], places + first_line, unit="line", separator=separator, decimal_mark=mark)
    return make_table(grid, first, columns, hints)


@dataclass(frozen=True)
class _Body:
    """The rows after the first."""

    source: str
    content: Bytes
    separator: str
    quote: str
    after_line: int

    @cached_property
    def has_quotes(self) -> bool:
        return self.content.find(self.quote.encode()) >= 0

    def read_quickly(self, plain_numbers: list[bool], mark: str) -> list[Cells] | None:
        """With those columns as numbers. None if a line or a cell takes a closer look."""
        try:
            columns = self._read([pa.float64() if plain else pa.string() for plain in plain_numbers], mark)
        except pa.ArrowInvalid:
            return None
        chunks = (chunk.to_numpy() for cells in compress(columns, plain_numbers) for chunk in cells.chunks)
        return columns if all(np.abs(chunk).max(initial=0) < EXACT_INTEGERS for chunk in chunks) else None

    def read_as_text(self, width: int) -> tuple[list[Cells], list[int]]:
        """Returns the lines that were passed over as blank too."""
        odd = []

        def note(row: Any) -> str:
            odd.append(row)
            return "skip"

        columns = self._read([pa.string()] * width, "", note)
        for row in odd:
            if row.text.strip(f"{self.separator} \t\x1a"):
                more = "more" if row.actual_columns > width else "fewer"
                raise _RaggedError(
                    f"{self.source}, line {row.number}: there are {more} cells than the {width} of the other "
                    "rows. Correct the line, or delete it if it is a note."
                )
        return columns, [row.number for row in odd]

    def refuse_stray_quotes(self, columns: list[Cells], lines: NDArray[Any]) -> None:
        """Two of them, such as ditto marks, make one cell of all the rows between."""
        per_row = len(columns) - 1
        n_numbers = sum(is_number(str(cells[0]).strip()) for cells in columns if len(cells))
        for cells in columns:
            if not self.has_quotes or cells.type != pa.string():
                continue
            broken = pc.or_(pc.match_substring(cells, "\n"), pc.match_substring(cells, "\r"))
            # Swallowed rows would bring their numbers. Without any, most cells of several lines are text.
            if not n_numbers and 2 * np.count_nonzero(broken) > len(cells):
                continue
            for row, cell in zip(np.flatnonzero(broken), cells.filter(broken).to_pylist(), strict=True):
                parts = re.split(r"[\r\n]+", cell)
                least, most = max(1, len(parts) - 1 - (not parts[-1])), 1.25 * (len(parts) - 1)
                numbers = (is_number(each.strip()) for part in parts for each in part.split(self.separator))
                as_many_cells = least * per_row <= cell.count(self.separator) <= most * per_row
                if as_many_cells and 2 * sum(numbers) >= least * n_numbers:
                    raise ValueError(
                        f"{self.source}, line {lines[row]}: a stray {self.quote} makes one cell of several "
                        "rows. Delete it, or if they are one cell, its line breaks."
                    )

    def _read(
        self, types: list[Any], mark: str, on_odd_row: Callable[[Any], str] | None = None
    ) -> list[Cells]:
        names = list(map(str, range(len(types))))
        reading = csv.ReadOptions(
            use_threads=on_odd_row is None,  # only a single thread numbers the rows
            block_size=BLOCK_BYTES if on_odd_row is None else MAX_ROW_BYTES,
            skip_rows=self.after_line,
            column_names=names,
        )
        parsing = csv.ParseOptions(
            delimiter=self.separator,
            quote_char=self.quote,
            newlines_in_values=self.has_quotes,  # slower, so only with quotes
            ignore_empty_lines=False,
            invalid_row_handler=on_odd_row,
        )
        converting = csv.ConvertOptions(
            column_types=dict(zip(names, types, strict=True)), null_values=[], decimal_point=mark or "."
        )
        return csv.read_csv(pa.BufferReader(self.content), reading, parsing, converting).columns


def _fit_to_rows(source: str, first: list[str], below: list[list[str]]) -> list[str]:
    """The first row, with as many cells as the others."""
    width = mode(map(len, below)) if below else len(first)
    if len(first) == width - 1 and any(row[-1] for row in below):
        names = [row[0] for row in below]
        if len(set(names)) < len(names) or any(is_number(name) and not name.isdigit() for name in names):
            raise ValueError(
                f"{source} has {len(first)} names for {width} columns, and the first column does not hold "
                "row names. Name every column in the header."
            )
        return ["", *first]  # R leaves the row names without a header cell
    if any(first[width:]) or (len(first) < width and any(any(row[len(first) :]) for row in below)):
        raise ValueError(f"{source} has {len(first)} cells in its first row, but {width} in the others.")
    return (first + [""] * width)[:width]
