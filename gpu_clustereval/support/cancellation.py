"""The guard on tables that are made as differences, such as |x|^2 + |y|^2 - 2 x . y.

That is quick, but an entry that is small beside its terms has lost its digits.
"""

from collections.abc import Callable
from typing import TypeAlias

from .arrays import Array, Device, Integers, spans
from .csr import spans_by_cost

Measure: TypeAlias = Callable[[Array, Array], Array]  # from lines and columns to those entries, directly


def measure_again(
    device: Device, table: Array, marked: Array, measure: Measure, cost: int | Integers
) -> None:
    """In batches that fit a block. `cost` is the values that an entry takes, alike or for each column."""
    found = device.xp.flatnonzero(marked)  # several times as fast as nonzero
    if not len(found):
        return
    lines, columns, budget = found // table.shape[1], found % table.shape[1], device.block_size
    for span in (
        spans(len(found), budget // cost) if isinstance(cost, int) else spans_by_cost(cost[columns], budget)
    ):
        table[lines[span], columns[span]] = measure(lines[span], columns[span])
