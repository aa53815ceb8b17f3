"""Read labelings from another file than the data's, in the order of the data's rows."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...arrays import Integers
from .columns import select_columns, why_not_a_measure
from .formats import is_array, read_table
from .headers import Expected
from .ids import Ids, join
from .labelings import Labeling, array_labeling, measures, read_labeling
from .table import Column, Table, list_names
from .typed_files import read_array

KEYS = ("row names", "a row counter", "an id")
BY_POSITION = "by position"


def split_source(source: str) -> tuple[Path, str | None] | None:
    """FILE or FILE:COLUMN, if that file exists."""
    if Path(source).is_file():
        return Path(source), None
    path, _, name = source.rpartition(":")
    return (Path(path), name) if Path(path).is_file() else None


@dataclass(frozen=True)
class LabelFiles:
    ids: Ids | None  # of the data's rows, whether the user named them or not
    id_name: str | None  # what the user named
    noise: str

    def read(self, source: str, path: Path, wanted: str | None) -> tuple[dict[str, Labeling], str]:
        """The labelings by name, and how they were matched to the rows."""
        if is_array(path):
            return {source: array_labeling(read_array(path), self.noise)}, BY_POSITION
        table = read_table(
            path, Expected([name for name in (wanted, self.id_name) if name], labels_only=True)
        )
        key = self._find_key(table)
        columns = select_columns(table, [wanted]) if wanted else table.columns
        labelings = {each: read_labeling(table, each, self.noise) for each in columns if each is not key}
        if len(labelings) > 1:
            self._check_all_are_labels(table, labelings)
        if not labelings:
            raise ValueError(f"{table.source} has no column of labels beside its ids.")
        rows, how = self._match(table, key)
        named = {source if len(labelings) == 1 else column.name: each for column, each in labelings.items()}
        return {name: each if rows is None else each.of_rows(rows) for name, each in named.items()}, how

    def _find_key(self, table: Table) -> Column | None:
        if len(table.columns) == 1:
            return None
        if self.id_name and (named := table.find(self.id_name)):
            return named
        for column in table.columns[:-1]:  # the last holds labels, though it be called cluster_id
            may_name_rows = column is table.columns[0] or why_not_a_measure(table, column) in KEYS
            if column is table.row_names or (may_name_rows and Ids.of(table, column).repeated is None):
                return column
        return None

    def _check_all_are_labels(self, table: Table, labelings: dict[Column, Labeling]) -> None:
        for column, labeling in labelings.items():
            if measures(labeling) or Ids.of(table, column).repeated is None:
                raise ValueError(
                    f"The column {column.name!r} of {table.source} does not look like labels. Name those as "
                    f"in --labels {table.source}:COLUMN, from: {list_names(list(labelings))}."
                )

    def _match(self, table: Table, key: Column | None) -> tuple[Integers | None, str]:
        ours = self.ids
        if key is None or ours is None:
            if key and key.numbers is not None and _counts_out_of_order(key.numbers):
                raise ValueError(
                    f"The rows of {table.source} are numbered out of order, and the data has no ids to match "
                    "them by. Sort them, or give both files an id column and name it with --id."
                )
            return None, BY_POSITION
        theirs = Ids.of(table, key)
        rows = theirs.locate(ours.text)
        # Words that all agree are ids for sure. Numbers may merely count the rows of each file.
        sure = (rows >= 0).all() and (self.id_name or key.numbers is None)
        if sure or (self.id_name and key is table.find(self.id_name)):
            extra = len(theirs.text) - len(rows)
            return join(ours, theirs), "by id" + f", without its {extra:,} other rows" * (extra > 0)
        same_name = ours.name and ours.name.casefold() == theirs.name.casefold()
        if (np.diff(rows[rows >= 0]) < 0).any() or (same_name and (rows != np.arange(len(rows))).any()):
            raise ValueError(
                f"The ids in {table.source} are not those of {ours.source} in their order. Match the rows "
                f"with --id {key.name}, or delete that column to match them by position."
            )
        return None, BY_POSITION


def _counts_out_of_order(numbers: NDArray[Any]) -> bool:
    return bool(numbers.min() in (0, 1) and (np.diff(numbers) < 0).any())
