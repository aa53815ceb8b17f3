"""Turn a text file into UTF-8, whatever its encoding and compression."""

import codecs
import gzip
import io
import mmap
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from ....support.limits import EXPANSION_ALLOWANCE
from ..sizes import check_expansion

Bytes: TypeAlias = bytes | bytearray | mmap.mmap

STANDARD_INPUT = Path("-")
LINE_BYTES = 16  # that a line takes in memory, however short
GZIP_MARK = b"\x1f\x8b"
# A few letters do not tell one code page from another, so only the commonest is a candidate.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


@dataclass(frozen=True)
class TextFile:
    source: str  # the file, as messages name it
    content: Bytes

    def lines(self) -> Iterator[str]:
        return io.TextIOWrapper(pa.BufferReader(self.content), "utf-8")


def read_text(path: Path, encoding: str | None) -> TextFile:
    source = "standard input" if path == STANDARD_INPUT else str(path)
    content: Bytes
    if path.is_file() and path != STANDARD_INPUT and path.stat().st_size:  # a pipe cannot be mapped
        with path.open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    else:
        content = sys.stdin.buffer.read() if path == STANDARD_INPUT else path.read_bytes()
    if content[:2] == GZIP_MARK:
        content = _gunzip(source, content)
    if not encoding:
        is_ascii = np.frombuffer(content, np.int8).min(initial=1) > 0
        encoding = "utf-8" if is_ascii else _find_encoding(source, content[:])
        if encoding == "utf-8":
            return TextFile(source, content)
    try:
        recoded = str(content, encoding).encode()
    except LookupError as error:
        raise ValueError(f"--encoding {encoding} is unknown. It takes a name such as cp1251.") from error
    except UnicodeError as error:
        raise ValueError(
            f"{source} cannot be read as {encoding}. Save it as UTF-8, or name its --encoding. ({error})"
        ) from error
    return TextFile(source, recoded.removeprefix(codecs.BOM_UTF8))


def _gunzip(source: str, packed: Bytes) -> bytearray:
    """Each stretch is held against the limit, as gzip does not record the size of a large file."""
    stream, content, start = pa.BufferReader(packed), bytearray(), 0
    try:
        with gzip.open(stream) as file:
            while stretch := file.read(EXPANSION_ALLOWANCE + 1):
                size = len(stretch) + LINE_BYTES * stretch.count(b"\n")
                check_expansion(source, stream.tell() - start, size, "Unpack it with gunzip first.")
                content += stretch
                start = stream.tell()
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{source} cannot be read: it is damaged or cut short. ({error})") from error
    return content


def _find_encoding(source: str, content: bytes | bytearray) -> str:
    import chardet

    found = chardet.detect(content, max_bytes=len(content), include_encodings=ENCODINGS)["encoding"]
    if found is None:
        raise ValueError(
            f"{source} is not text. If it is a workbook, Parquet, Feather or an array, give it its own "
            "suffix, such as .xlsx. Export any other format as CSV or Parquet."
        )
    return found
