"""Find the column of a second file that names the rows, and match its rows to the data's."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...support import Integers
from ...support.names import plain_name
from ..columns.dates import holds_dates
from ..columns.facts import ColumnFacts
from ..columns.numbers import holds_fractions
from ..columns.roles import own_reason
from ..table import Column, Contents, FileTable
from .ids import Ids, join

KEYS = ("an id", "text", "row names", "a row counter")  # as reasons to be no feature, the likeliest first
MAX_IDS = 0.75  # labels that are numbers share a few values with ids that are numbers


def guess_ids(table: FileTable, reasons: dict[Column, str]) -> Iterator[Ids]:
    """The columns that may name the rows, the likeliest first. `reasons` say why each is no feature."""
    for kind in KEYS:
        for column, reason in reasons.items():
            if reason == kind and (ids := Ids.of(table, column)).repeated is None:
                yield ids
    if table.row_names:
        yield Ids.of(table, table.row_names)


def possible_ids(table: FileTable, reasons: dict[Column, str]) -> Iterator[Ids]:
    """Others that a file of labels may show to be ids: a feature's whole numbers, or ids with a slip."""
    for column, reason in reasons.items():
        if reason in ("an id", "text"):
            if len(table.row_numbers) / 2 < len(column.distinct) < len(table.row_numbers):
                yield Ids.of(table, column)
        elif not (reason or holds_fractions(column)) and (ids := Ids.of(table, column)).repeated is None:
            yield ids


@dataclass
class Joiner:
    data: Contents
    ids: Ids | None  # of the data's rows, whether the user named them or not
    candidates: Sequence[Ids]  # all that could name them, the likeliest first
    id_name: str | None  # what the user named
    distances: bool

    def find_key(self, table: FileTable, labels: Column | None) -> tuple[Ids | None, Column | None]:
        """The data's ids, and the column to hold against them."""
        ours = self.ids
        if len(table.columns) == 1:
            return ours, None
        if self.id_name and (named := table.find(self.id_name)):
            return ours, named
        pairs = [(ids, column) for ids in self.candidates for column in table.columns if column is not labels]
        fits = [_fit(ids, table, column) for ids, column in pairs]
        best = pairs[fits.index(max(fits))] if any(fits) else None
        own = list(own_keys(table, labels))
        # That two files count their rows alike says nothing, if both have ids as well.
        if not best or Ids.of(table, best[1]).only_counts:
            theirs = next((column for column in own if Ids.of(table, column).identify), None)
            if ours and ours.identify and theirs:
                return ours, theirs
            if not best:
                return ours, theirs or next(iter(own), None)
        return best

    def match(self, table: FileTable, ours: Ids | None, key: Column | None) -> tuple[Integers | slice, str]:
        """For each of the data's rows, the table's; and how they were matched."""
        theirs = None if key is None else Ids.of(table, key)
        self.suggest_transposing(table.source, len(table.row_numbers), theirs)
        if key is None or theirs is None:
            return slice(None), self.by_position()
        if ours is None:
            if key.numbers is not None and key.numbers.min() in (0, 1) and (np.diff(key.numbers) < 0).any():
                raise ValueError(
                    f"The rows of {table.source} are numbered out of order, and the data has no ids to match "
                    "them by. Sort them, or give both files an id column and name it with --id."
                )
            return self._lend(theirs)
        rows = theirs.locate(ours.text)
        # Words that all agree are ids for sure. Numbers may merely count the rows of each file.
        sure = (rows >= 0).all() and (self.id_name or key.numbers is None)
        named = self.id_name and (key is table.find(self.id_name) or (key.named and key.numbers is None))
        if pa.chunked_array(ours.text).equals(pa.chunked_array(theirs.text)):  # even if some repeat
            return slice(None), "by id" if sure or named or ours.identify else self.by_position()
        if sure or named:
            extra = len(theirs.text) - len(rows)
            return join(ours, theirs), f"by id, without its {extra:,} other rows" if extra > 0 else "by id"
        alike = theirs.locate_loosely(ours.text)
        same_name = ours.name and ours.name.casefold() == theirs.name.casefold()
        is_moved = (np.diff(alike[alike >= 0]) < 0).any() or (
            same_name and (alike != np.arange(len(alike))).any()
        )
        if is_moved or (ours.identify and theirs.identify):
            option = key.name if same_name or not ours.name else ours.name
            our, their = ours.contrast(theirs)
            remedy = (
                "Match the rows" if (rows >= 0).all() else "Spell the ids alike, or name the right column"
            )
            raise ValueError(
                f"The ids in {table.source}, such as {their!r}, are not those of {ours.source} in their "
                f"order, such as {our!r}. {remedy} with --id {shlex.quote(option)}. If the rows do stand in "
                f"one order, delete the column {key.name!r}."
            )
        return self._lend(theirs)

    def check_shared_columns(self, table: FileTable, labels: Sequence[Column]) -> None:
        """A column that both files have must not hold the same cells in another order."""
        ours = {
            plain_name(each.name): each
            for each in self.data.table.columns
            if each.named and not each.unreadable
        }
        for theirs in table.columns:
            own, are_keys = ours.get(plain_name(theirs.name)), _dates_the_rows(theirs)
            if are_keys and own is None:
                own = next(filter(_dates_the_rows, ours.values()), None)
            if own is None or not theirs.named or theirs in labels or len(own.cells) != len(theirs.cells):
                continue
            by_value = own.numbers is not None and theirs.numbers is not None
            cells = [
                pa.chunked_array(pa.array(each.numbers, pa.float64(), safe=False) if by_value else each.text)
                for each in (own, theirs)
            ]
            if not cells[0].equals(cells[1]) and (are_keys or cells[0].sort().equals(cells[1].sort())):
                row = pc.index(pc.not_equal(*cells).fill_null(False), True).as_py()
                raise ValueError(
                    f"The column {theirs.name!r} suggests that {table.source} has its rows in another order "
                    f"than {self.data.table.source}: {theirs.text[row].as_py()!r} stands where that has "
                    f"{own.text[row].as_py()!r}. Sort and spell them alike, or give both an id for each row."
                )

    def by_position(self) -> str:
        if not self.data.in_order:
            raise ValueError(
                f"The pairs or parts of {self.data.table.source} do not show the order of its rows. "
                "Give the labels in a table beside the rows' names, and name that column with --id."
            )
        return "by position"

    def suggest_transposing(self, source: object, count: int, theirs: Ids | None = None) -> None:
        """If so many labels, or their ids, fit the data's columns and not its rows."""
        data, table = self.data, self.data.table
        if data.matrix is not None:
            fits = data.matrix.shape[1:] == (count,) and not data.may_have_rows(count)
        elif theirs and theirs.identify and table.has_header:
            names = Ids.of_header(table, table.columns).text
            in_rows = self.ids and (theirs.locate_loosely(self.ids.text) >= 0).any()
            fits = not in_rows and 2 * np.count_nonzero(theirs.locate_loosely(names) >= 0) > len(names)
        else:
            fits = 0 <= len(table.columns) - count <= 2 and not data.may_have_rows(count)
        if fits and not self.distances:
            raise ValueError(
                f"The {count:,} rows of {source} fit the columns of {table.source}, and not its rows. "
                "If each column is a sample, add --transpose."
            )

    def _lend(self, theirs: Ids) -> tuple[slice, str]:
        """Matched by position, a file lends the data its ids, which any further file must then agree with."""
        if (
            theirs.identify
            and self.data.may_have_rows(len(theirs.text))
            and not (self.ids and self.ids.identify)
        ):
            self.ids, self.candidates = theirs, [theirs, *self.candidates]
        return slice(None), self.by_position()


def _dates_the_rows(column: Column) -> bool:
    return column.numbers is None and holds_dates(column) and len(column.distinct) == len(column.cells)


def own_keys(table: FileTable, labels: Column | None) -> Iterator[Column]:
    """The columns that look like names of its rows. Unless named, the last holds the labels."""
    leading = table.columns[bool(table.row_names)]
    for column in table.columns if labels else table.columns[:-1]:
        if column not in (labels, table.row_names) and 2 * len(column.distinct) > len(column.cells):
            reason = own_reason(ColumnFacts(table, column))
            is_distinct = len(column.distinct) == len(column.cells)
            if reason in KEYS or (column is leading and is_distinct):
                yield column
    if table.row_names:  # last, since it is often just what is left of a count
        yield table.row_names


def _fit(ours: Ids, table: FileTable, column: Column) -> tuple[int, ...]:
    """How well the column matches our ids, to be compared. Empty if it does not."""
    theirs, words = Ids.of(table, column), column.numbers is None
    found = int(np.count_nonzero(theirs.locate_loosely(ours.text) >= 0))
    same_name = bool(ours.name) and ours.name.casefold() == theirs.name.casefold()
    if not (same_name or found > MAX_IDS * len(ours.text) or (found and words and theirs.repeated is None)):
        return ()
    # Row names that are numbers match by chance, as each file counts its own rows.
    return bool(found) and words, same_name, bool(ours.name) == column.named, column.named, found
