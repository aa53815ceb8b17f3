"""Read distances from a list of pairs: two names and a distance in each row."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..inputs.matrices import ROUNDING
from ..support.arrays import Integers
from .headers import Expected
from .numbers import holds_fractions, read_numbers
from .table import Cells, Column, Data, Table


def read_pairs(table: Table, expected: Expected) -> Data | None:
    """None if the table is no such list."""
    columns = [column for column in table.columns if len(table.columns) == 3 or not table.names_rows(column)]
    if len(columns) < 3 or len(table.places) < len(columns):
        return None
    first, second = (column.text for column in columns[:2])
    if len(table.places) == len(columns) and not _are_three_pairs(first, second):
        return None
    if any(map(holds_fractions, columns[:2])) or not pc.any(pc.is_in(first, second.unique())).as_py():
        return None
    if len(columns) > 3:
        raise ValueError(
            f"{table.source} is not square. A list of pairs takes three columns: two names and a distance."
        )
    for column in columns[:2]:
        for row in np.flatnonzero(pc.equal(column.text, ""))[:1]:
            raise table.cell_error(column, row, "is not the name of a row.")
    names, in_order = _order(first.unique().to_pylist(), second.unique().to_pylist())
    ids = pa.array(names, pa.large_string())
    low, high = np.sort([np.asarray(pc.index_in(each, ids), np.int64) for each in (first, second)], axis=0)
    distances = read_numbers(table, columns[2:], expected.decimal, allow_missing=False).ravel()
    for row in np.flatnonzero((low == high) & (np.abs(distances) > ROUNDING * distances.max()))[:1]:
        raise table.cell_error(columns[2], row, "is not 0, though it is the distance of a row from itself.")

    rows = np.flatnonzero(low < high)
    n, low, high = len(names), low[rows], high[rows]
    slots = n * low - low * (low + 1) // 2 + high - low - 1
    listed, where = np.unique(slots, return_index=True)
    if len(listed) < n * (n - 1) // 2:
        one, other = _pair_at(int(np.argmin(np.append(listed == np.arange(len(listed)), False))), n)
        raise ValueError(
            f"{table.source} lacks {n * (n - 1) // 2 - len(listed):,} of the pairs of its {n:,} names, "
            f"such as {names[one]!r} and {names[other]!r}. A missing pair is not 0: list them all."
        )
    condensed = distances[rows[where]]
    for row in rows[~np.isclose(distances[rows], condensed[slots], rtol=ROUNDING, atol=0)][:1]:
        raise table.cell_error(columns[2], row, "differs from an earlier distance of the same pair.")
    described = Table(table.source, [Column("1", False, ids)], np.arange(n) + 1)
    return Data(described, condensed, table.source, in_order)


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


def _pair_at(slot: int, n: int) -> tuple[int, int]:
    starts: Integers = np.append(0, np.cumsum(np.arange(n - 1, 0, -1)))
    row = int(np.searchsorted(starts, slot, side="right")) - 1
    return row, row + 1 + slot - int(starts[row])
