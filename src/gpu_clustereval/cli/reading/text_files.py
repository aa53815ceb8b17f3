"""Read CSV and its kin."""

import gzip
import io
import sys
import zlib
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

import chardet
import clevercsv
import numpy as np
import pyarrow as pa
from pyarrow import csv

from .headers import HEAD_ROWS, Expected, find_start, make_table
from .table import Cells, Table

STANDARD_INPUT = Path("-")
SEPARATORS = ",;\t|"
DIALECT_LINES = 25
HEAD_BYTES = 2**16
GZIP_MARK = b"\x1f\x8b"
BLOCK_BYTES = 2**22  # no row may be longer


def read_text_table(path: Path, expected: Expected) -> Table:
    source = "standard input" if path == STANDARD_INPUT else str(path)
    content = sys.stdin.buffer.read() if path == STANDARD_INPUT else path.read_bytes()
    try:
        return _split(
            source, gzip.decompress(content) if content.startswith(GZIP_MARK) else content, expected
        )
    except (clevercsv.Error, pa.ArrowInvalid, UnicodeError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        cause = str(error).splitlines()[0][:200]
        raise ValueError(f"{source} cannot be read as a table. Save it as UTF-8 CSV. ({cause})") from error


def _split(source: str, content: bytes, expected: Expected) -> Table:
    encoding = chardet.detect(content, max_bytes=HEAD_BYTES if content.isascii() else len(content))[
        "encoding"
    ]
    if encoding is None:
        raise ValueError(f"{source} is not text. Give it its own suffix, such as .xlsx, .parquet or .npy.")
    lines = list(islice(io.TextIOWrapper(io.BytesIO(content), encoding, newline=""), HEAD_ROWS))
    # Left to itself, detection would also split at the + of 1e+00. A label may hold a space.
    sample = "".join(line for line in lines[:DIALECT_LINES] if line.strip())[:HEAD_BYTES]
    dialect = clevercsv.Detector().detect(
        sample, delimiters=list(SEPARATORS + " " * (not expected.labels_only))
    )
    separator = (dialect and dialect.delimiter) or "\x1f"  # none, in a single column
    quote = (dialect and dialect.quotechar) or '"'
    split = clevercsv.reader(lines, clevercsv.dialect.SimpleDialect(separator, quote, ""))
    head, ends = [], [0]
    for row in split:
        head.append([cell.strip() for cell in row])
        ends.append(split.line_num)
    start = find_start(head, expected.names)
    if start == len(head):
        raise ValueError(f"{source} is empty.")

    below = [row for row in head[start + 1 :] if any(row)]
    first = _fit_to_rows(source, head[start], below)
    first_line = ends[start + 1]
    if below or len(lines) == HEAD_ROWS:
        columns, skipped = _read_body(source, content, encoding, (separator, quote), first_line, len(first))
    else:  # Arrow refuses a file without rows
        columns, skipped = [pa.chunked_array([], pa.string())] * len(first), []
    places = np.delete(np.arange(1 + len(columns[0]) + len(skipped)), np.array(skipped, int) - first_line)
    return make_table(source, first, columns, places + first_line, expected, unit="line", separator=separator)


def _read_body(
    source: str, content: bytes, encoding: str, marks: tuple[str, str], after: int, width: int
) -> tuple[list[Cells], list[int]]:
    """The columns of text after this line, and the lines that were passed over as blank."""
    names, odd = list(map(str, range(width))), []

    def note(row: Any) -> str:
        odd.append(row)
        return "skip"

    parsing = csv.ParseOptions(
        delimiter=marks[0],
        quote_char=marks[1],
        newlines_in_values=True,
        ignore_empty_lines=False,
        invalid_row_handler=note,
    )
    reading = csv.ReadOptions(
        block_size=BLOCK_BYTES,
        skip_rows=after,
        column_names=names,
        encoding="utf8" if encoding == "ascii" else encoding,
    )
    as_text = csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
    grid = csv.read_csv(pa.BufferReader(content), reading, parsing, as_text)
    if odd:  # only a single thread numbers the rows
        reading.use_threads, odd[:] = False, []
        grid = csv.read_csv(pa.BufferReader(content), reading, parsing, as_text)
    for row in odd:
        if row.text.strip(f"{marks[0]} \t\x1a"):
            raise ValueError(
                f"{source}, line {row.number}: there are {'more' if row.actual_columns > width else 'fewer'} "
                f"cells than the {width} of the other rows. Correct the line, or delete it if it is a note."
            )
    return grid.columns, [row.number for row in odd]


def _fit_to_rows(source: str, first: list[str], below: list[list[str]]) -> list[str]:
    """The first row, with as many cells as the others."""
    width = Counter(map(len, below)).most_common(1)[0][0] if below else len(first)
    if len(first) == width - 1 and any(row[-1] for row in below):
        return ["", *first]  # R leaves the row names without a header cell
    if any(first[width:]) or (len(first) < width and any(any(row[len(first) :]) for row in below)):
        raise ValueError(f"{source} has {len(first)} cells in its first row, but {width} in the others.")
    return (first + [""] * width)[:width]
