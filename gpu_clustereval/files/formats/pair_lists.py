"""Read distances from a list of pairs: two names and a distance in each row."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...inputs.data.shapes import ROUNDING
from ..columns.numbers import holds_fractions, read_numbers
from ..table import Cells, Column, Contents, FileTable
from .text.headers import Hints


def read_pairs(table: FileTable, hints: Hints) -> Contents | None:
    """None if the table is no such list."""
    columns = [column for column in table.columns if len(table.columns) == 3 or not table.names_rows(column)]
    if len(columns) < 3 or len(table.row_numbers) < len(columns):
        return None
    first, second = (column.text for column in columns[:2])
    if len(table.row_numbers) == len(columns) and not _are_three_pairs(first, second):
        return None
    if any(map(holds_fractions, columns[:2])) or not pc.any(pc.is_in(first, second.unique())).as_py():
        return None
    if len(columns) > 3:
        raise ValueError(
            f"{table.source} is not square. A list of pairs takes three columns: two names and a distance."
        )
    for column in columns[:2]:
        table.refuse(column, np.asarray(pc.equal(column.text, "")), "is not the name of a row.")
    names, in_order = _order(first.unique().to_pylist(), second.unique().to_pylist())
    ids = pa.array(names, pa.large_string())
    low, high = np.sort([np.asarray(pc.index_in(each, ids), np.int64) for each in (first, second)], axis=0)
    distances = read_numbers(table, columns[2:], hints.decimal, allow_missing=False).ravel()
    not_zero = (low == high) & (np.abs(distances) > ROUNDING * distances.max())
    table.refuse(columns[2], not_zero, "is not 0, though it is the distance of a row from itself.")

    n, apart = len(names), low < high
    starts = np.append(0, np.cumsum(np.arange(n - 1, 0, -1)))  # of each row, in the condensed vector
    positions = (starts[low] + high - low - 1)[apart]
    listed, first_rows = np.unique(positions, return_index=True)
    if len(listed) < starts[-1]:
        gap = np.argmin(np.append(listed == np.arange(len(listed)), False))
        row = np.searchsorted(starts, gap, side="right") - 1
        one, other = names[row], names[row + 1 + gap - starts[row]]
        raise ValueError(
            f"{table.source} lacks {starts[-1] - len(listed):,} of the pairs of its {n:,} names, "
            f"such as {one!r} and {other!r}. A missing pair is not 0: list them all."
        )
    condensed, differs = distances[apart][first_rows], apart.copy()
    differs[apart] = ~np.isclose(distances[apart], condensed[positions], rtol=ROUNDING, atol=0)
    table.refuse(columns[2], differs, "differs from an earlier distance of the same pair.")
    described = FileTable(table.source, [Column("1", False, ids)], range(1, n + 1))
    return Contents(described, condensed, table.source, in_order)


def _are_three_pairs(first: Cells, second: Cells) -> bool:
    """As opposed to a square of three rows, whose first two columns each hold a 0."""
    return len(first) == 3 and len({*first.to_pylist()} ^ {*second.to_pylist()}) == 2 == len(first.unique())


def _order(first: list[str], second: list[str]) -> tuple[list[str], bool]:
    """From each column's names as they first appear: all of them, and whether that is the rows' own order."""
    names = list(dict.fromkeys(first + second))
    for start in (0, 1):
        if set(names) == set(counted := list(map(str, range(start, start + len(names))))):
            return counted, True
    # A square names all rows in each column. A triangle lacks the first in one, and the last in the other.
    for early, late in ((first, second), (second, first)):
        if early == late or early[1:] == late[:-1]:
            return list(dict.fromkeys(early + late)), True
    return names, False
