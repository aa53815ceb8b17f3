"""Find how a text file is encoded, and how its lines are split into cells."""

import re
from collections.abc import Sequence

import chardet
import clevercsv

from .headers import Expected

# A few letters do not tell one code page from another, so only the commonest is a candidate.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
SEPARATORS = ",;\t|"
DIALECT_LINES = 25
HEAD_BYTES = 2**16
_CELL = r'"[^"]*"|[^\s",;|]+'
_SPACED_ROW = re.compile(rf"({_CELL})(?: +(?:{_CELL}))+")


def find_encoding(source: str, content: bytes) -> str:
    found = chardet.detect(content, max_bytes=max(1, len(content)), include_encodings=ENCODINGS)["encoding"]
    if found is None:
        raise ValueError(f"{source} is not text. Give it its own suffix, such as .xlsx, .parquet or .npy.")
    return found


def uncomment_header(lines: list[str], names: Sequence[str]) -> list[str]:
    """np.savetxt puts "# " before its header."""
    end = next((at for at, line in enumerate(lines) if not re.match(r"# [^\d+-]", line)), 0)
    if any(name.startswith("#") for name in names):
        return lines
    return [line[2:] for line in lines[:end]] + lines[end:]


def find_dialect(lines: list[str], expected: Expected) -> tuple[str, str]:
    """The separator and the quote."""
    if expected.labels_only and expected.header is None and _begin_with_row_names(lines[1:]):
        return " ", '"'
    # Left to itself, detection would also split at the + of 1e+00. A label may hold a space.
    sample = "".join(line for line in lines[:DIALECT_LINES] if line.strip())[:HEAD_BYTES]
    separators = list(SEPARATORS + " " * (not expected.labels_only))
    dialect = clevercsv.Detector().detect(sample, delimiters=separators)
    separator = (dialect and dialect.delimiter) or "\x1f"  # none, in a single column
    return separator, (dialect and dialect.quotechar) or '"'


def _begin_with_row_names(lines: list[str]) -> bool:
    """As R's write.table writes them. The first words of labels would repeat."""
    rows = [_SPACED_ROW.fullmatch(line.strip()) for line in lines if line.strip()]
    return len({row[1] for row in rows if row}) == len(rows) > 1
