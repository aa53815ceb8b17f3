"""Read labelings from another file than the data's, in the order of the data's rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..support.arrays import Integers
from .columns import ColumnFacts, Context, judge
from .descriptions import ColumnGroup
from .formats import read_table
from .headers import Hints
from .ids import Ids, join
from .labelings import FileLabeling, array_labeling, holds_measurements, read_labeling
from .matrix_files import is_array, read_array
from .numbers import holds_fractions
from .table import Column, Contents, FileTable, list_names
from .weight_columns import read_weight_column

KEYS = ("row names", "a row counter", "an id")
MOST_IDS = 0.75  # labels that are numbers share a few values with ids that are numbers


def split_source(source: str) -> tuple[Path, str | None] | None:
    """FILE or FILE:COLUMN, if that file exists."""
    if Path(source).is_file():
        return Path(source), None
    path, _, name = source.rpartition(":")
    return (Path(path), name) if Path(path).is_file() else None


def guess_ids(table: FileTable, reasons: dict[Column, str]) -> Iterator[Ids]:
    """The columns that may name the rows, the likeliest first. `reasons` say why each is no feature."""
    for kind in ("an id", "text", "row names", "a row counter"):
        for column, reason in reasons.items():
            if reason == kind and (ids := Ids.of(table, column)).repeated is None:
                yield ids
    if table.row_names:
        yield Ids.of(table, table.row_names)


def distinct_features(table: FileTable, reasons: dict[Column, str]) -> list[Ids]:
    """Whole numbers that pass for features, but that a file of labels may show to be ids."""
    whole = [column for column, reason in reasons.items() if not reason and not holds_fractions(column)]
    return [ids for column in whole if (ids := Ids.of(table, column)).repeated is None]


@dataclass(frozen=True)
class LabelFiles:
    data: Contents
    ids: Ids | None  # of the data's rows, whether the user named them or not
    candidates: Sequence[Ids]  # all that could name them, the likeliest first
    id_name: str | None  # what the user named
    noise: str
    encoding: str | None
    opened: list[ColumnGroup] = field(
        default_factory=list
    )  # the columns of each file that were not asked for

    def read(self, source: str, path: Path, wanted: str | None) -> tuple[dict[str, FileLabeling], str]:
        """The labelings by name, and how they were matched to the rows."""
        if is_array(path):
            return {source: array_labeling(read_array(path), self.noise)}, self._by_position()
        table, columns, ours, key, numbered = self._open(path, wanted)
        labelings = {each: read_labeling(table, each, self.noise) for each in columns}
        for column, labeling in labelings.items():
            if len(labelings) > 1 and (
                holds_measurements(labeling) or Ids.of(table, column).repeated is None
            ):
                raise ValueError(
                    f"The column {column.name!r} of {table.source} does not look like labels. Name those as "
                    f"in --labels {table.source}:COLUMN, from: {list_names(list(labelings))}."
                )
        if not labelings:
            raise ValueError(f"{table.source} has no column of labels beside its ids.")
        rows, how = self._match(table, ours, key)
        others = [each for each in table.columns if each is not key and each not in labelings]
        self.opened.append(ColumnGroup(table, others, rows))
        how += ", below the header 0" * numbered
        named = {source if len(labelings) == 1 else column.name: each for column, each in labelings.items()}
        return {name: replace(each, labels=each.labels[rows]) for name, each in named.items()}, how

    def read_weights(
        self, option: str, path: Path, wanted: str | None, decimal: str | None
    ) -> tuple[Any, str]:
        """They are matched to the rows as labels are."""
        if is_array(path):
            return read_array(path), self._by_position()
        table, columns, ours, key, numbered = self._open(path, wanted)
        rows, how = self._match(table, ours, key)
        return read_weight_column(table, columns, option, decimal)[
            rows
        ], how + ", below the header 0" * numbered

    def _open(
        self, path: Path, wanted: str | None
    ) -> tuple[FileTable, list[Column], Ids | None, Column | None, bool]:
        """The table, the wanted columns, what `_find_key` gives, and whether its header is a 0."""
        names = [name for name in (wanted, self.id_name) if name]
        table = read_table(path, Hints(names, labels_only=True, encoding=self.encoding))
        if numbered := self._is_numbered_by_pandas(table):
            table = read_table(path, Hints(names, header=True, labels_only=True, encoding=self.encoding))
        ours, key = self._find_key(table, table.find(wanted) if wanted else None)
        columns = table.select([wanted]) if wanted else table.columns
        return (
            table,
            [each for each in columns if each is not key and not table.names_rows(each)],
            ours,
            key,
            numbered,
        )

    def _is_numbered_by_pandas(self, table: FileTable) -> bool:
        """It writes the header 0 above a column without a name, which only the count of rows gives away."""
        if table.has_header or len(table.columns) > 1 or table.columns[0].text[0].as_py() != "0":
            return False
        count = len(table.row_numbers)
        return self.data.may_have_rows(count - 1) and not self.data.may_have_rows(count)

    def _by_position(self) -> str:
        if not self.data.in_order:
            raise ValueError(
                f"The pairs of {self.data.table.source} do not show the order of its rows. "
                "Give the labels in a table beside the rows' names, and name that column with --id."
            )
        return "by position"

    def _find_key(self, table: FileTable, labels: Column | None) -> tuple[Ids | None, Column | None]:
        """The data's ids, and the column to hold against them."""
        ours = self.ids
        if len(table.columns) == 1:
            return ours, None
        if self.id_name and (named := table.find(self.id_name)):
            return ours, named
        pairs = [(ids, column) for ids in self.candidates for column in table.columns if column is not labels]
        fits = [_fit(ids, table, column) for ids, column in pairs]
        if any(fits):
            return pairs[fits.index(max(fits))]
        for column in table.columns[:-1]:  # the last holds labels, though it be called cluster_id
            may_name_rows = (
                column is table.columns[0] or judge(ColumnFacts(table, column), Context())[1] in KEYS
            )
            if column is table.row_names or (may_name_rows and Ids.of(table, column).repeated is None):
                return ours, column
        return ours, None

    def _match(self, table: FileTable, ours: Ids | None, key: Column | None) -> tuple[Integers | slice, str]:
        if key is None or ours is None:
            numbers = None if key is None else key.numbers
            if numbers is not None and numbers.min() in (0, 1) and (np.diff(numbers) < 0).any():
                raise ValueError(
                    f"The rows of {table.source} are numbered out of order, and the data has no ids to match "
                    "them by. Sort them, or give both files an id column and name it with --id."
                )
            return slice(None), self._by_position()
        theirs = Ids.of(table, key)
        rows = theirs.locate(ours.text)
        # Words that all agree are ids for sure. Numbers may merely count the rows of each file.
        sure = (rows >= 0).all() and (self.id_name or key.numbers is None)
        named = self.id_name and (key is table.find(self.id_name) or (key.named and key.numbers is None))
        if sure or named:
            extra = len(theirs.text) - len(rows)
            return join(ours, theirs), "by id" + f", without its {extra:,} other rows" * (extra > 0)
        rows = theirs.locate_loosely(ours.text)
        same_name = ours.name and ours.name.casefold() == theirs.name.casefold()
        if (np.diff(rows[rows >= 0]) < 0).any() or (same_name and (rows != np.arange(len(rows))).any()):
            option = key.name if same_name or not ours.name else ours.name
            raise ValueError(
                f"The ids in {table.source} are not those of {ours.source} in their order. Match the rows "
                f"with --id {option}, or delete that column to match them by position."
            )
        return slice(None), self._by_position()


def _fit(ours: Ids, table: FileTable, column: Column) -> tuple[int, ...]:
    """How well the column matches our ids, to be compared. Empty if it does not."""
    theirs, words = Ids.of(table, column), column.numbers is None
    found = int(np.count_nonzero(theirs.locate_loosely(ours.text) >= 0))
    same_name = bool(ours.name) and ours.name.casefold() == theirs.name.casefold()
    if not (same_name or found > MOST_IDS * len(ours.text) or (found and words and theirs.repeated is None)):
        return ()
    # Row names that are numbers match by chance, as each file counts its own rows.
    return bool(found) and words, same_name, bool(ours.name) == column.named, column.named, found
