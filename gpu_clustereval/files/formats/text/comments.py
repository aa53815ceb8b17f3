"""Find the rows of a text file, and blank out its comments, so that every line keeps its number."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from statistics import mode

from ....support.limits import MAX_ROW_BYTES
from ...table import is_number
from .decoding import TextFile
from .dialects import BETWEEN_BLANKS, Dialect
from .headers import HEAD_ROWS, Hints, holds_name, names_numbers

MARKS = ("#", "%")
# A line that is not empty. A cell in quotes may run over several.
_ROW = re.compile(rb' *[#%][^\r\n]*|(?:[^\r\n"]++|(?<![^,;|\s])"(?:[^"]++|"")*+"|")++')
_COMMENT = re.compile(r"[#%]+(\s|$)")
_BANNER = re.compile(rb"\AVQ PARTITIONING.{,1000}?\n-{5,}", re.DOTALL)  # of a .pa file


def is_marked(line: str) -> bool:
    return line.lstrip(" ").startswith(MARKS)


def first_rows(text: TextFile) -> Iterator[re.Match[bytes]]:
    """Enough to tell how the table is laid out, and the comments among them."""
    count = size = 0
    for row in _ROW.finditer(text.content):
        length = row.end() - row.start()
        if length > MAX_ROW_BYTES:
            raise ValueError(
                f"{text.source} has a row past the limit of {MAX_ROW_BYTES // 10**6} MB. "
                "Save the table as Parquet, or its values as .npy."
            )
        if row[0].strip():
            yield row
            count += not is_marked(row[0][:80].decode(errors="ignore"))
        size += length + 100  # many short lines take time too
        if count == HEAD_ROWS or (size > MAX_ROW_BYTES // 8 and count > 3) or size > 4 * MAX_ROW_BYTES:
            return


def without_banner(text: TextFile) -> TextFile:
    banner = _BANNER.match(text.content)
    if banner is None:
        return text
    return replace(text, content=b"\n" * banner[0].count(b"\n") + text.content[banner.end() :])


def without_comments(
    text: TextFile, head: list[str], dialect: Dialect, hints: Hints
) -> tuple[TextFile, bool]:
    """Returns too whether one of them was the header, which then stays."""
    content = text.content
    marks = [mark for mark in (b"#", b"%") if content.find(mark, 0) >= 0]
    if not marks:
        return text, False
    last = 1 + max(content.rfind(before + mark, 0) for before in (b"\n", b"\r", b" ") for mark in marks)
    rows = [dialect.split(line) for line in head if not is_marked(line)] or [dialect.split(head[-1])]
    width = mode(map(len, rows))

    def is_row(line: str, start: int) -> bool:
        """An id such as #12 begins a whole row. In a column of numbers, it would be a row put aside."""
        cells, spaced = dialect.split(line), _COMMENT.match(line.lstrip())
        if len(cells) != width or (is_number(rows[-1][0]) and is_number(cells[0].lstrip("#% "))):
            return False
        if not any(map(is_number, cells[1:])):
            wordy = hints.labels_only or not any(map(is_number, rows[-1]))
            return wordy and not spaced and not line.startswith("#q2:")
        alike = list(map(is_number, cells)) == list(map(is_number, rows[-1]))
        if spaced and alike and cells[0].strip("#%"):
            number = len((content[:start] + b".").splitlines())
            raise ValueError(
                f"{text.source}, line {number} may be a comment or a row. Delete it, or put its first cell "
                "in quotes."
            )
        return not spaced

    above = list(takewhile(is_marked, head))
    header = _find_header(above, rows, width, dialect, hints)
    pieces, done, has_header = [], 0, bool(header)
    for row in _ROW.finditer(content):
        if row.start() > last:
            break
        if row[0].lstrip(b" ")[:1] in (b"#", b"%"):
            line = row[0].decode()
            if line in header or not is_row(line, row.start()):
                pieces += [content[done : row.start()], header.pop(line, "").encode()]
                done = row.end()
    if not pieces:
        return text, False
    return replace(text, content=b"".join([*pieces, memoryview(content)[done:]])), has_header


def _find_header(
    above: list[str], rows: list[list[str]], width: int, dialect: Dialect, hints: Hints
) -> dict[str, str]:
    """np.savetxt, QIIME and .lrn files write it as a comment. Returns that line, and what to put for it."""
    has_names = holds_name(rows[0], hints.names) or names_numbers(rows[0], rows[:2][-1])
    if has_names or hints.header is False:
        return {}
    # Each reading of a line as names, and whether it is by the table's own separator, which prose lacks.
    readings = [
        (line, dialect.split(line.lstrip().removeprefix("# ")), True)
        for line in reversed(above)
        if dialect.separator != " " and not dialect.aligned
    ]
    readings += [
        (line, BETWEEN_BLANKS.findall(line.lstrip(" #%").replace(",", " ")), False)
        for line in reversed(above)
    ]
    for _, names, _ in readings:
        while len(names) > width and not names[-1]:
            names.pop()
    # The first column may hold row names, and have no name.
    found = [
        (line, names)
        for count in (width, width - 1)
        for line, names, _ in readings
        if len(names) == count and holds_name(names, hints.names)
    ]
    # A remark may have as many words as the table has columns.
    if width > 1 and not any(name.isdigit() for name in hints.names):
        found += [
            (line, names)
            for line, names, separated in readings
            if len(names) == width and not any(map(is_number, names))
            if ":" not in line and (separated or line is above[-1])
        ]
    quote = dialect.quote
    return {
        line: dialect.separator.join(quote + name.strip(quote) + quote for name in names)
        for line, names in found[:1]
    }
