"""From the names in options to columns, and back."""

import shlex
from collections.abc import Sequence
from fnmatch import fnmatchcase

from .table import Column, Table, list_names


def split_names(table: Table, lists: Sequence[str]) -> list[str]:
    """At commas, unless the whole is a column's name."""
    parts = ([text] if match_columns(table, text) else text.split(",") for text in lists)
    return [name.strip() for names in parts for name in names if name.strip()]


def select_columns(table: Table, names: Sequence[str]) -> list[Column]:
    """Each name may be a pattern such as k*."""
    selected = []
    for name in names:
        if not (found := match_columns(table, name)):
            known = list_names(table.columns)
            raise ValueError(f"{table.source} has no column {name!r}. Its columns are: {known}.")
        selected += found
    return selected


def match_columns(table: Table, name: str) -> list[Column]:
    if exact := table.find(name):
        return [exact]
    pattern = name.strip().casefold()
    return [
        each
        for each in table.columns
        if fnmatchcase(each.name.casefold(), pattern) or each.name.startswith(f"{name}[")
    ]


def as_option(option: str, columns: Sequence[Column]) -> str:
    """To paste into a shell."""
    names = [column.name for column in columns]
    lists = [",".join(name for name in names if "," not in name), *(name for name in names if "," in name)]
    return " ".join(f"{option} {shlex.quote(each)}" for each in lists if each)
