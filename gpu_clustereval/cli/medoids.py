"""Read --medoids."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

import pyarrow as pa

from ..files.formats.choice import read_table
from ..files.formats.matrices import is_array, read_array
from ..files.formats.text.headers import Hints
from ..files.labels.ids import Ids


def read_medoids(
    options: Sequence[str], names: Collection[str], ids: Ids | None, by_id: bool
) -> dict[str, list[int]]:
    """The rows for each labeling. `by_id` says that the user has named the ids."""
    medoids, first = {}, next(iter(names))
    for option in options:
        owner = max((name for name in names if option.startswith(f"{name}=")), key=len, default=None)
        if owner is None and len(names) > 1:
            raise ValueError(f"Say whose medoids these are, as in --medoids {first}={option}.")
        listed = option if owner is None else option.removeprefix(f"{owner}=")
        medoids[first if owner is None else owner] = _find_rows(_items(listed), ids, by_id)
    return medoids


def _items(listed: str) -> list[str]:
    if len(listed) > 255 or not Path(listed).is_file():
        return [item.strip() for item in listed.split(",") if item.strip()]
    path = Path(listed)
    if is_array(path):
        return list(map(str, read_array(path).ravel().tolist()))
    table = read_table(path, Hints(header=False, labels_only=True))
    return [cell for column in table.columns for cell in column.text.to_pylist() if cell]


def _find_rows(items: list[str], ids: Ids | None, by_id: bool) -> list[int]:
    words = [item for item in items if not re.fullmatch("[0-9]+", item)]
    rows = [-1] * len(items) if ids is None else ids.locate(pa.array(items, pa.string())).tolist()
    if not words and not (by_id and max(rows, default=-1) >= 0):
        return list(map(int, items))
    if ids is None or -1 in rows:
        absent = items[rows.index(-1)] if ids else words[0]
        raise ValueError(f"--medoids takes either row numbers from 0 or values of --id, but has {absent!r}.")
    ids.check_distinct()
    return rows
