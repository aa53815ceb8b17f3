"""Read --medoids."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

import pyarrow as pa

from ..files.array_files import read_array
from ..files.formats import is_array, read_table
from ..files.headers import Expected
from ..files.ids import Ids


def read_medoids(
    options: Sequence[str], names: Collection[str], ids: Ids | None, by_id: bool
) -> dict[str, list[int]]:
    """The rows for each labeling. `by_id` says that the user has named the ids."""
    medoids = {}
    for option in options:
        name, listed = split_option(option, names)
        if name is None and len(names) > 1:
            raise ValueError(f"Say whose medoids these are, as in --medoids {next(iter(names))}={option}.")
        medoids[next(iter(names)) if name is None else name] = _find_rows(_items(listed), ids, by_id)
    return medoids


def split_option(option: str, names: Collection[str]) -> tuple[str | None, str]:
    name = next(
        (name for name in sorted(names, key=len, reverse=True) if option.startswith(f"{name}=")), None
    )
    return name, option if name is None else option[len(name) + 1 :]


def _items(listed: str) -> list[str]:
    if len(listed) > 255 or not Path(listed).is_file():
        return [item.strip() for item in listed.split(",") if item.strip()]
    path = Path(listed)
    if is_array(path):
        return list(map(str, read_array(path).ravel().tolist()))
    table = read_table(path, Expected(header=False, labels_only=True))
    return [cell for column in table.columns for cell in column.text.to_pylist() if cell]


def _find_rows(items: list[str], ids: Ids | None, by_id: bool) -> list[int]:
    numbers = all(re.fullmatch(r"\d+", item, re.ASCII) for item in items)
    rows = [-1] * len(items) if ids is None else ids.locate(pa.array(items, pa.string())).tolist()
    if numbers and not (by_id and max(rows, default=-1) >= 0):
        return list(map(int, items))
    if ids is None or -1 in rows:
        absent = next(
            item
            for item, row in zip(items, rows, strict=True)
            if row < 0 and (numbers or not item.isdigit() or ids)
        )
        raise ValueError(f"--medoids takes either row numbers from 0 or values of --id, but has {absent!r}.")
    ids.check_distinct()
    return rows
