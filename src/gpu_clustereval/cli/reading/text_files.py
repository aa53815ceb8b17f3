"""Read CSV and its kin."""

import gzip
import io
import mmap
import re
import sys
import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, islice
from pathlib import Path
from typing import Any, TypeAlias

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from ...inputs.numbers import EXACT_INTEGERS
from .dialects import HEAD_BYTES, find_dialect, find_encoding, uncomment_header
from .headers import HEAD_ROWS, Expected, find_start, make_table
from .numbers import find_plain_numbers
from .table import MINUS, SIGN, Cells, Table, is_number

Bytes: TypeAlias = bytes | mmap.mmap

STANDARD_INPUT = Path("-")
GZIP_MARK = b"\x1f\x8b"
BLOCK_BYTES = 2**22  # no row may be longer


def read_text_table(path: Path, expected: Expected) -> Table:
    source = "standard input" if path == STANDARD_INPUT else str(path)
    try:
        return _split(source, _content(path), expected)
    except (clevercsv.Error, pa.ArrowInvalid, UnicodeError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        cause = str(error).splitlines()[0][:200]
        raise ValueError(
            f"{source} cannot be read as a table. Save it as UTF-8 CSV, or name its --encoding. ({cause})"
        ) from error


def _content(path: Path) -> Bytes:
    content: Bytes
    if path.is_file() and path != STANDARD_INPUT and path.stat().st_size:  # a pipe cannot be mapped
        with path.open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    else:
        content = sys.stdin.buffer.read() if path == STANDARD_INPUT else path.read_bytes()
    return gzip.decompress(content) if content[:2] == GZIP_MARK else content


def _split(source: str, content: Bytes, expected: Expected) -> Table:
    plain = np.frombuffer(content, np.uint8).max(initial=0) < 128
    encoding = expected.encoding or find_encoding(source, content[: HEAD_BYTES if plain else None])
    try:
        stream = io.TextIOWrapper(pa.BufferReader(content), encoding, newline="")
    except LookupError as error:
        raise ValueError(f"--encoding {encoding} is unknown. It takes a name such as cp1251.") from error
    lines = uncomment_header(list(islice(stream, HEAD_ROWS)), expected.names)
    lines[:1] = [line.removeprefix("\ufeff") for line in lines[:1]]  # --encoding utf-8 leaves it
    separator, quote = find_dialect(lines, expected)
    # After a space, the parsers take a quote for part of the cell.
    quoted = rf"^ +{quote}(.*){quote} *$" if any(f"{separator} {quote}" in line for line in lines) else None
    split = clevercsv.reader(lines, clevercsv.dialect.SimpleDialect(separator, quote, ""))
    head, ends = [], []
    for row in split:
        cells = [re.sub(quoted, r"\1", cell) for cell in row] if quoted else row
        head.append([re.sub(*SIGN, cell.strip()) if MINUS in cell else cell.strip() for cell in cells])
        ends.append(split.line_num)
    start = find_start(head, expected.names)
    if start == len(head):
        raise ValueError(f"{source} is empty.")

    below = [row for row in head[start + 1 :] if any(row)]
    first, first_line = _fit_to_rows(source, head[start], below), ends[start]
    body = _Body(source, content, "utf8" if encoding == "ascii" else encoding, separator, quote, first_line)
    mark, plain_numbers = find_plain_numbers(first, below, separator, expected)
    columns = body.read_quickly(plain_numbers, mark) if any(plain_numbers) else None
    skipped: list[int] = []
    if columns is None and (below or len(lines) == HEAD_ROWS):
        columns, skipped = body.read_as_text(len(first))
    columns = columns or [pa.chunked_array([], pa.string())] * len(first)  # Arrow refuses a file without rows
    places = np.delete(np.arange(1 + len(columns[0]) + len(skipped)), np.array(skipped, int) - first_line)
    body.refuse_stray_quotes(columns, places[1:] + first_line)
    if quoted:
        columns = [
            pc.replace_substring_regex(cells, quoted, r"\1") if cells.type == pa.string() else cells
            for cells in columns
        ]
    return make_table(
        source, first, columns, places + first_line, expected, unit="line", separator=separator, mark=mark
    )


@dataclass(frozen=True)
class _Body:
    """The rows after the first."""

    source: str
    content: Bytes
    encoding: str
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
                raise ValueError(
                    f"{self.source}, line {row.number}: there are {more} cells than the {width} of the other "
                    "rows. Correct the line, or delete it if it is a note."
                )
        return columns, [row.number for row in odd]

    def refuse_stray_quotes(self, columns: list[Cells], lines: NDArray[Any]) -> None:
        """Two of them, such as ditto marks, make one cell of all the rows between."""
        per_row = len(columns) - 1
        for cells in columns:
            if not self.has_quotes or cells.type != pa.string():
                continue
            broken = pc.or_(pc.match_substring(cells, "\n"), pc.match_substring(cells, "\r"))
            for row, cell in zip(np.flatnonzero(broken), cells.filter(broken).to_pylist(), strict=True):
                parts = re.split(r"[\r\n]+", cell)
                least, most = max(1, len(parts) - 1 - (not parts[-1])), 1.25 * (len(parts) - 1)
                if least * per_row <= cell.count(self.separator) <= most * per_row:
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
            block_size=BLOCK_BYTES,
            skip_rows=self.after_line,
            column_names=names,
            encoding=self.encoding,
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
    width = Counter(map(len, below)).most_common(1)[0][0] if below else len(first)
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
