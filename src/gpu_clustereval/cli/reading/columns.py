"""Decide what each column of a table is for."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .table import MISSING, Column, Table, is_number

_ID_NAME = re.compile(r"(.*[ _.-])?id|index|unnamed: \d+", re.IGNORECASE)


@dataclass(frozen=True)
class Labeling:
    labels: NDArray[Any]
    noise: Hashable


def read_labeling(table: Table, column: Column, noise: str, skip: int = 0) -> Labeling:
    """Numeric labels are compared by value, so 1 and 1.0 are one cluster. Others are text."""
    cells = column.cells[skip:]
    distinct = set(cells)
    # Among words, "NA" may be a region; among numbers, it is a gap.
    numeric = all(is_number(cell) or cell.casefold() in MISSING for cell in distinct)
    missing = {cell for cell in distinct if not cell or (numeric and cell.casefold() in MISSING)}
    if noise:
        missing.discard(noise)
    if missing:
        row = skip + next(row for row, cell in enumerate(cells) if cell in missing)
        raise table.cell_error(
            column, row, f"is not a label. Drop the row, or label it {noise or -1} for noise."
        )
    value_of = {cell: _exact(cell) if numeric else cell for cell in (*distinct, noise)}
    return Labeling(
        np.array([value_of[cell] for cell in cells], dtype=object), value_of[noise] if noise else None
    )


def _exact(cell: str) -> Hashable:
    return Decimal(cell.replace(",", ".")) if is_number(cell) else cell


def choose_features(
    table: Table, taken: Sequence[Column], features: Sequence[str], ignore: Sequence[str], precomputed: bool
) -> tuple[list[Column], list[str]]:
    """The columns that hold the data, and lines that tell the user so. `taken` ones hold labels."""
    wanted, ignored = ([require_column(table, name) for name in names] for names in (features, ignore))
    chosen: list[Column] = []
    left_out: dict[str, list[Column]] = {}
    for column in table.columns:
        if column in taken:
            if column in wanted:
                raise ValueError(f"The column {column.name!r} cannot be both labels and a feature.")
            continue
        reason: str | None
        if column in ignored:
            reason = "ignored"
        elif wanted:
            reason = None if column in wanted else "not in --features"
        else:
            reason = _why_not_data(table, column, precomputed)
        (left_out.setdefault(reason, []) if reason else chosen).append(column)

    notes = [f"Left out ({reason}): {list_names(columns)}" for reason, columns in left_out.items()]
    if not chosen:
        raise ValueError(
            ". ".join(
                [f"{table.path} has no column of numbers to score", *notes, "Name some with --features."]
            )
        )
    role = "Distances" if precomputed else "Features"
    return chosen, [f"{role} ({len(chosen)}): {list_names(chosen)}", *notes]


def _why_not_data(table: Table, column: Column, precomputed: bool) -> str | None:
    if table.has_header and not column.named and column is table.columns[0]:
        return "row names"
    if any(column.cells) and not any(map(is_number, column.cells)):
        return "text"
    if precomputed:
        return None
    if _ID_NAME.fullmatch(column.name):
        return "an id"
    return "a row counter" if counts_rows(column) else None


def counts_rows(column: Column) -> bool:
    first = column.cells[0]
    return (
        first in ("0", "1")
        and len(column.cells) > 2
        and all(cell == str(row) for row, cell in enumerate(column.cells, int(first)))
    )


def require_column(table: Table, name: str) -> Column:
    column = table.find(name)
    if column is None:
        raise ValueError(
            f"{table.path} has no column {name!r}. Its columns are: {list_names(table.columns)}."
        )
    return column


def list_names(columns: Sequence[Column], most: int = 40) -> str:
    names = [column.name for column in columns]
    return ", ".join(names if len(names) <= most else [*names[: most - 5], "...", *names[-5:]])
