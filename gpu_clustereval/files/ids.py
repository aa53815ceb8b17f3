"""Match rows by their ids."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..support.arrays import Integers
from .table import Cells, Column, FileTable


@dataclass(frozen=True)
class Ids:
    source: str
    name: str  # of their column, or empty if it has none
    text: Cells

    @staticmethod
    def of(table: FileTable, column: Column) -> "Ids":
        return Ids(table.source, column.name if column.named else "", column.text)

    @cached_property
    def repeated(self) -> str | None:
        counts = pc.value_counts(self.text)
        twice = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
        return twice[0].as_py() if len(twice) else None

    def check_distinct(self) -> None:
        if self.repeated is not None:
            raise ValueError(
                f"{self.source} has the id {self.repeated!r} more than once, so rows cannot be matched by id."
            )

    def locate(self, wanted: Cells) -> Integers:
        """The row of each, or -1."""
        return np.asarray(pc.index_in(wanted.cast(pa.large_string()), self.text).fill_null(-1))

    def locate_loosely(self, wanted: Cells) -> Integers:
        """Whatever the case and the leading zeros: enough to notice another order, but not to join."""
        ours, theirs = (pc.utf8_ltrim(pc.utf8_lower(text), "0") for text in (self.text, wanted))
        return replace(self, text=ours).locate(theirs)


def join(ours: Ids, theirs: Ids) -> Integers:
    """For each of our rows, theirs."""
    ours.check_distinct()
    theirs.check_distinct()
    rows = theirs.locate(ours.text)
    for absent in np.flatnonzero(rows < 0)[:1].tolist():
        name = ours.text[absent].as_py()
        alike = pc.index(pc.utf8_ltrim(theirs.text, "0"), name.lstrip("0")).as_py()
        hint = f" It has {theirs.text[alike].as_py()!r}: leading zeros count." if alike >= 0 else ""
        count = np.count_nonzero(rows < 0)
        raise ValueError(f"{theirs.source} lacks {count:,} of the data's ids, such as {name!r}.{hint}")
    return rows
