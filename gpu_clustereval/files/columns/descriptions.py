"""A file's columns as descriptions of its rows, also those that are no features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...inputs.tables.descriptors import Descriptor, Numbers, Skipped, as_categories
from ...support import Rows
from ..table import Column, FileTable, matching
from .facts import ColumnFacts, kind_of
from .numbers import read_numbers
from .roles import own_reason


@dataclass(frozen=True)
class ColumnGroup:
    """Some columns of the data's table, or of a file of labels."""

    table: FileTable
    columns: Sequence[Column]
    rows: Rows | None = None  # the table's row for each of the data's, unless they are the same

    def telling(self) -> "ColumnGroup":
        """Without ids, free text, and what a clustering has produced."""
        return replace(self, columns=[each for each in self.columns if _tells(self.table, each)])

    def named(self, patterns: Sequence[str]) -> "ColumnGroup":
        wanted = {column for pattern in filter(None, patterns) for column in self.table.match(pattern)}
        return replace(self, columns=[column for column in self.columns if column in wanted])

    def without(self, patterns: Sequence[str]) -> "ColumnGroup":
        unwanted = set(self.named(patterns).columns)
        return replace(self, columns=[column for column in self.columns if column not in unwanted])

    def read(self, decimal: str | None, scored: bool) -> Iterator[Descriptor]:
        rows = slice(None) if self.rows is None else self.rows
        for column in self.columns:
            try:
                kind = kind_of(self.table, column)
                if kind == "booleans":
                    values = np.where(column.missing, np.nan, matching(column.text, "true"))[:, None]
                elif kind == "numbers" and not column.categorical:
                    values = read_numbers(self.table, [column], decimal, allow_missing=True)
                else:  # among words, "none" and "NA" are answers like any other
                    levels = [cell or None for cell in column.distinct.to_pylist()]
                    yield as_categories(column.name, levels, column.codes[rows], scored)
                    continue
                yield Numbers([column.name], np.where(np.isinf(values), np.nan, values)[rows], scored)
            except ValueError as error:  # a slip in such a column should not cost the report
                yield Skipped(column.name, str(error))


def _tells(table: FileTable, column: Column) -> bool:
    if column.unreadable:
        return False
    facts = ColumnFacts(table, column)
    reason = own_reason(facts)
    # Groups with names, such as age_group, tell a reader more than the numbers of another clustering.
    return reason in ("", "categories") or (reason == "another labeling" and facts.kind == "text")
