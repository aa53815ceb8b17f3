"""Read ARFF, the format of Weka and OpenML. SciPy's reader takes no strings, accents or sparse rows."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

import pyarrow as pa

from ..table import Column, FileTable
from .sizes import check_expansion
from .text.decoding import TextFile
from .text.delimited import split_table
from .text.dialects import Dialect
from .text.headers import Hints

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_VALUE = re.compile(rf"{_QUOTED}|%.*|[^\s,%{{}}]+")
_VALUE_UP_TO_COMMA = re.compile(rf"{_QUOTED}|%.*|[^\s,%{{}}][^,%{{}}]*")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_BEGINNING = re.compile(rb"(?:\s++|[%#][^\r\n]*+)*+@relation\s", re.IGNORECASE)
_DATE = re.compile(rf"date\b\s*({_QUOTED}|[^\s%]+)?", re.IGNORECASE)
_JAVA_FIELD = re.compile(r"'([^']+)'|([A-Za-z])\2*")
# Those of Java's SimpleDateFormat, in which a date attribute gives its form.
JAVA_FIELDS = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
    "d": "%d",
}
JAVA_FIELDS |= {"HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "SSS": "%f", "a": "%p"}
JAVA_FIELDS |= {"Z": "%z", "X": "%z", "XXX": "%z", "EEE": "%a"}


def is_arff(text: TextFile) -> bool:
    return _BEGINNING.match(text.content) is not None


def read_arff(text: TextFile, hints: Hints) -> FileTable:
    lines, kinds = enumerate(map(str.strip, text.lines()), 1), list[tuple[str, str]]()
    for number, line in lines:
        if line.lower().startswith("@data"):
            header = "\n" * (number - 1) + ",".join(_quote(name) for name, _ in kinds)
            break
        if attribute := _ATTRIBUTE.match(line):
            kinds.append((_unquote(attribute[1]), attribute[2]))
    else:
        raise ValueError(f"{text.source} is an ARFF file without @data.")
    content = "\n".join([header, *_as_csv(text, lines, kinds), ""]).encode()
    table = split_table(replace(text, content=content), Dialect(","), replace(hints, header=True))
    declared = dict(kinds)
    columns = [_as_declared(table, each, declared.get(each.name, "")) for each in table.columns]
    return replace(table, columns=columns, has_nulls=True)


def _as_declared(table: FileTable, column: Column, kind: str) -> Column:
    if not (date := _DATE.match(kind)):
        return replace(column, categorical=kind.startswith("{"))
    written = _unquote(date[1] or "yyyy-MM-dd'T'HH:mm:ss")
    form = _JAVA_FIELD.sub(lambda field: field[1] or JAVA_FIELDS.get(field[0], field[0]), written)
    try:
        times = [datetime.strptime(cell, form) if cell else None for cell in column.distinct.to_pylist()]
    except ValueError:  # as text, they are read or refused like any other dates
        return column
    return replace(column, cells=pa.array(times, pa.timestamp("us")).take(column.codes))


def _as_csv(text: TextFile, lines: Iterator[tuple[int, str]], kinds: list[tuple[str, str]]) -> Iterator[str]:
    """Line for line, so that each keeps its number. `kinds` are the attributes' names and types."""
    # What a sparse row leaves out is 0, or the first category.
    zeros = [(_values(kind) or [""])[0] if kind.startswith("{") else "0" for _, kind in kinds]
    size = 0
    for number, line in lines:
        cells = _values(line)
        if line.startswith("{"):
            given, cells = cells, zeros.copy()
            try:
                for place, cell in zip(given[::2], given[1::2], strict=True):
                    cells[int(place)] = cell
            except (ValueError, IndexError) as error:
                raise ValueError(
                    f"{text.source}, line {number}: a sparse row takes pairs of a place and a value."
                ) from error
            size += 8 * len(cells)
            check_expansion(text.source, len(text.content), size, "Save it with scipy.sparse.save_npz.")
        if cells and len(cells) != len(kinds):
            raise ValueError(
                f"{text.source}, line {number}: there are {len(cells)} values for {len(kinds)} attributes."
            )
        yield ",".join(cells)


def _values(line: str) -> list[str]:
    """As cells of a CSV file."""
    if not any(mark in line for mark in "'\"%{?"):
        return line.rstrip(",").split(",") if "," in line else line.split()
    pattern = _VALUE_UP_TO_COMMA if "," in line and line[0] != "{" else _VALUE
    values = [value.rstrip() for value in pattern.findall(line) if value[0] != "%"]
    return [
        "" if value == "?" else _quote(_unquote(value)) if value[0] in "'\"" else value for value in values
    ]


def _unquote(value: str) -> str:
    return re.sub(r"\\(.)", r"\1", value[1:-1]) if value[0] in "'\"" else value


def _quote(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'
