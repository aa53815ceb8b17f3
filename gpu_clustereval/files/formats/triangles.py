"""Read distances in PHYLIP's format, and as a lower or upper triangle in any text file or sheet."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, pairwise
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..columns.numbers import read_numbers
from ..table import Cells, Column, Contents, FileTable, as_float, is_number
from .text.comments import first_rows, is_marked
from .text.decoding import TextFile
from .text.headers import Hints

Row: TypeAlias = tuple[int, list[str]]  # its place in the file, and its cells
BLANKS = frozenset(("", "NA", "NaN", "nan", "-"))  # what fills the other half
FIRST_ROWS = 6
NAME_WIDTH = 10
_COUNT = re.compile(rb"\s*\d+ *[\r\n]")
# How many values row i of n has, and which of them is on the diagonal.
SHAPES: dict[str, tuple[Callable[[Any, int], Any], int | None]] = {
    "square": (lambda i, n: 0 * i + n, None),
    "lower with a diagonal": (lambda i, n: i + 1, -1),
    "lower": (lambda i, n: i, None),
    "upper with a diagonal": (lambda i, n: n - i, 0),
    "upper": (lambda i, n: n - i - 1, None),
}


def _text_rows(text: TextFile) -> Iterator[Row]:
    """Split at the separator that gives most numbers. An indented line has a blank first cell."""
    head = [row[0][:1000].decode(errors="ignore") for row in islice(first_rows(text), 20)]
    separator = max(
        (";", "\t", None, ","),
        key=lambda each: sum(is_number(cell.strip()) for line in head for cell in line.split(each)),
    )
    for number, line in enumerate(text.lines(), 1):
        if not is_marked(line):
            cells = line.replace('"', "").split(separator)
            yield number, ["", *cells] if line[0].isspace() else cells


def read_text_triangle(text: TextFile, hints: Hints) -> Contents | None:
    try:
        return read_triangle(text.source, _text_rows(text), hints, "line") or _read_strict(text, hints)
    except ValueError:
        if strict := _read_strict(text, hints):
            return strict
        raise


def _read_strict(text: TextFile, hints: Hints) -> Contents | None:
    """In PHYLIP's strict form a name is ten characters, which may hold spaces or touch the first distance."""

    def rows() -> Iterator[Row]:
        for number, line in enumerate(text.lines(), 1):
            name = "" if line[0].isspace() else line[:NAME_WIDTH]
            values = line[len(name) :].split()
            if name and values and "." not in values[0]:
                raise ValueError("The cut has fallen inside a number.")
            yield number, [name, *values]

    with suppress(ValueError):
        return read_triangle(text.source, rows(), hints, "line") if _COUNT.match(text.content) else None
    return None


def _without_blanks(rows: Iterable[Row]) -> Iterator[tuple[int, list[str], bool]]:
    """Also whether each is indented. Where rows have names, one may be NA or Nan."""
    rows = iter(rows)
    head = list(islice(rows, FIRST_ROWS))
    firsts = (row[0].strip() for _, row in head[1:])
    named = any(cell not in BLANKS and not is_number(cell) for cell in firsts)
    for place, row in chain(head, rows):
        name = [first] if named and (first := row[0].strip()).isalpha() and first in BLANKS else []
        if cells := name + [cell for cell in map(str.strip, row) if cell not in BLANKS]:
            yield place, cells, not row[0]


def read_triangle(source: str, rows: Iterable[Row], hints: Hints, unit: str) -> Contents | None:
    """None if they are neither PHYLIP's rows nor those of a triangle."""
    filled = _without_blanks(rows)
    head = list(islice(filled, FIRST_ROWS))
    if len(head) < 3:
        return None
    top = head[0][1]
    counted = len(top) == 1 and top[0].isdecimal() and int(top[0]) > 2 and len(head[2][1]) > 1
    counts = [sum(map(is_number, cells)) for _, cells, _ in head]
    steps = [after - before for before, after in pairwise(counts)]
    sloping = set(steps[1:]) in ({1}, {-1})
    if not (counted or sloping):
        return None
    places, records, indented = [], [], []
    for place, cells, is_indented in chain(head, filled):
        places.append(place)
        records.append(pa.array(cells, pa.string()))
        indented.append(is_indented and is_number(cells[0]))
    if sloping and steps[0] == 1 and counted and int(top[0]) != len(records) - 1:
        counted = False  # it is the triangle's first name or distance
    if counted or steps[0] != steps[1] or (len(top) > 1 and not counts[0]):  # the count, or a header
        del places[0], records[0], indented[0]
        if top[1:] == [record[0].as_py() for record in records[:-1]]:  # R leaves out the empty first row
            places, records = [head[0][0], *places], [pa.array(top[:1]), *records]
    if counted and len(records) > int(top[0]) and not indented[0]:  # PHYLIP wraps long rows
        starts = [at for at, continues in enumerate(indented) if not continues]
        records = [pa.concat_arrays(records[start:stop]) for start, stop in pairwise([*starts, None])]
        places = [places[start] for start in starts]
    described = FileTable(source, [], places, unit=unit)
    shape, names, values = _find_shape(described, records, counted and int(top[0]) == len(records))
    if counted and len(values) != int(top[0]):
        raise ValueError(f"{source} announces {top[0]} rows of distances, but has {len(values)}.")

    column, lengths = Column("distances", True, pa.chunked_array(values)), [len(each) for each in values]
    lengths = lengths[-len(places) :] if shape == "lower" else lengths[: len(places)]
    cell_places = np.repeat(np.array(places, np.int32), lengths)
    matrix = read_numbers(replace(described, row_numbers=cell_places), [column], hints.decimal, False).ravel()
    if shape != "upper":  # which is SciPy's condensed order
        n = len(values)
        matrix = matrix.reshape(n, n) if shape == "square" else _lower_to_condensed(matrix, n)
    columns = [Column("1", False, pa.array(names))] if names else []
    return Contents(replace(described, columns=columns), matrix, source)


def _find_shape(rows: FileTable, records: list[Cells], counted: bool) -> tuple[str, list[str], list[Cells]]:
    """Square, lower or upper; the rows' names, if any; and the distances, less a triangle's zeros.

    If the rows are `counted` beforehand, a name may be a fraction such as 10317.000001.
    """
    n, lengths = len(records), np.array([len(record) for record in records])
    spares = {shape: lengths - count(np.arange(n), n) for shape, (count, _) in SHAPES.items()}
    # Before fractions, the 1 of "Sample 1" is part of the name.
    fractions = not all(cell.isdigit() for cell in records[n // 2][-2:].to_pylist())
    any_word = counted and len({record[-1].as_py() for record in records}) > 1  # or it is a wrong diagonal
    for shape, spare in spares.items():
        diagonal = SHAPES[shape][1]
        if spare.min() < 0 or spare.min() == 0 < spare.max() or spare.max() > 9:
            continue
        words = [record[:count].to_pylist() for record, count in zip(records, spare, strict=True)]
        values = [record[count:] for record, count in zip(records, spare, strict=True)]
        names = [" ".join(each) for each in words if each]
        fitting = ((any_word and len(each) == 1) or _is_name(each, fractions) for each in words)
        if len(set(names)) < len(names) or not all(fitting):
            continue
        if diagonal is not None:
            if any(as_float(each[diagonal].as_py()) != 0 for each in values):
                continue
            values = [each[:-1] if diagonal else each[1:] for each in values]
        return shape.split()[0], names, values
    # Without names or a diagonal, one row has nothing to show.
    if not spares["lower with a diagonal"].any():
        return "lower", [], [records[0][:0], *records]
    if not spares["upper with a diagonal"].any():
        return "upper", [], [*records, records[0][:0]]
    odd = min((np.flatnonzero(spare != np.median(spare).round()) for spare in spares.values()), key=len)
    if len(odd):
        raise ValueError(f"{rows.place(odd[0])}: the row has too few or too many distances.")
    raise ValueError(f"{rows.source} has rows of the same name, or a diagonal that is not 0 as in distances.")


def _is_name(words: list[str], before_fractions: bool) -> bool:
    numbers = [word for word in words if is_number(word)]
    return all(map(str.isdigit, numbers)) and (before_fractions or not any(map(is_number, words[1:])))


def _lower_to_condensed(lower: NDArray[Any], n: int) -> NDArray[Any]:
    starts = np.arange(n) * np.arange(-1, n - 1) // 2
    return np.concatenate([lower[starts[column + 1 :] + column] for column in range(n)])
