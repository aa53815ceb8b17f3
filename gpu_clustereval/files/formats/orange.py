"""What the files of Orange, and the .lrn files of FCPS, say about their columns."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pyarrow.compute as pc

from ..table import Column, FileTable, is_number, matching

NO_FEATURE = "not a feature, as the file says"
_TYPES = r"c|continuous|d|discrete|s|string|text|t|time"
_FLAGS = r"class|c|meta|m|ignore|i|weight|w"
_BLANK = r"\?|NA|nan"
_PREFIX = re.compile(r"([cmiw]?[CDST]?|[CDST][cmiw])#(.+)")
_LRN_TYPES = re.compile(r"%\s*9(\s+[0139])+\s*")


def count_orange_rows(types: Sequence[str], flags: Sequence[str], values: Sequence[str]) -> int:
    """Of the three rows below the names that are not blank. Letters alone may be units or categories."""
    known = [cell for cell in types if re.fullmatch(_TYPES, cell)]
    others = [cell for cell in types if cell and " " not in cell]  # a type may be a list of categories
    if 2 * len(known) <= len(others) or any(map(is_number, types)):
        return 0
    words = [word for cell in flags for word in cell.split() if re.fullmatch(_FLAGS, word)]
    has_flags = bool(words) and not any(map(is_number, flags))
    measured = any(kind[:1] == "c" and is_number(cell) for kind, cell in zip(types, values, strict=False))
    spelled = has_flags and not {"class", "meta"}.isdisjoint(words)
    return 1 + has_flags if measured or spelled else 0


def with_orange_rows(column: Column, kind: str, flags: str = "") -> Column:
    aside = kind in ("s", "string", "text") or any(re.fullmatch(_FLAGS, flag) for flag in flags.split())
    return _declare(column, aside, kind in ("d", "discrete") or " " in kind)


def with_orange_prefix(column: Column) -> Column:
    """The header of one row, with names such as cD#species."""
    found = _PREFIX.fullmatch(column.name)
    if not (found and found[1]):
        return column
    return _declare(replace(column, name=found[2]), bool(found[1].strip("CDT")), "D" in found[1])


def _declare(column: Column, aside: bool, categorical: bool) -> Column:
    cells = column.cells if column.typed else pc.if_else(matching(column.text, _BLANK), "", column.cells)
    return replace(column, cells=cells, role=NO_FEATURE if aside else "", categorical=categorical)


def with_lrn_types(table: FileTable, head: Sequence[str]) -> FileTable:
    """A comment gives 9 for the key and 1 for each feature."""
    for line in filter(_LRN_TYPES.fullmatch, head):
        if len(types := line.lstrip("%").split()) == len(table.columns):
            typed = zip(table.columns, types, strict=True)
            columns = [
                replace(each, is_index=kind == "9", role=NO_FEATURE if kind in "03" else "")
                for each, kind in typed
            ]
            return replace(table, columns=columns)
    return table
