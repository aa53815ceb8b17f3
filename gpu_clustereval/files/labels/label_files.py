"""Read labelings from another file than the data's, in the order of the data's rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...support import Rows
from ..columns.categories import with_declared
from ..columns.descriptions import ColumnGroup
from ..columns.weights import read_weight_column
from ..formats.choice import read_table
from ..formats.matrices import is_array, read_array
from ..formats.text.headers import Hints
from ..table import Column, FileTable, list_names
from .ids import Ids
from .joining import Joiner
from .labelings import FileLabeling, array_labeling, holds_measurements, read_labeling, refuse_measurements


def split_source(source: str) -> tuple[Path, str | None] | None:
    """FILE or FILE:COLUMN, if that file exists."""
    if _is_readable(Path(source)):
        return Path(source), None
    path, _, name = source.rpartition(":")
    return (Path(path), name) if _is_readable(Path(path)) else None


def _is_readable(path: Path) -> bool:
    """A folder must show that it holds a table, since it may share its name with a column or a pattern."""
    return path.is_file() or (path.is_dir() and path.name != "" and any(path.rglob("*.parquet")))


@dataclass(frozen=True)
class LabelFiles:
    joiner: Joiner
    noise: str
    encoding: str | None
    categorical: Sequence[str]
    opened: list[ColumnGroup] = field(default_factory=list)  # of each file, the columns not asked for

    def read(
        self, source: str, path: Path, wanted: str | None, has_noise: bool
    ) -> tuple[dict[str, FileLabeling], str]:
        """The labelings by name, and how they were matched to the rows."""
        if is_array(path):
            self.joiner.suggest_transposing(path, len(labels := read_array(path)))
            return {source: array_labeling(labels, self.noise)}, self.joiner.by_position()
        table, columns, key, rows, how = self._open(path, wanted)
        labelings = {each: read_labeling(table, each, self.noise, has_noise) for each in columns}
        for column, labeling in labelings.items():
            if len(labelings) > 1 and (
                holds_measurements(labeling) or Ids.of(table, column).repeated is None
            ):
                raise ValueError(
                    f"The column {column.name!r} of {table.source} does not look like labels. Name those as "
                    f"in --labels {table.source}:COLUMN, from: {list_names(list(labelings))}."
                )
            refuse_measurements(table, column, labeling)
        if not labelings:
            raise ValueError(f"{table.source} has no column of labels beside its ids.")
        others = [each for each in table.columns if each is not key and each not in labelings]
        self.opened.append(ColumnGroup(table, others, rows))
        named = {source if len(labelings) == 1 else column.name: each for column, each in labelings.items()}
        return {name: replace(each, labels=each.labels[rows]) for name, each in named.items()}, how

    def read_weights(
        self, option: str, path: Path, wanted: str | None, decimal: str | None
    ) -> tuple[Any, str]:
        """They are matched to the rows as labels are."""
        if is_array(path):
            return read_array(path), self.joiner.by_position()
        table, columns, _, rows, how = self._open(path, wanted)
        return read_weight_column(table, columns, option, decimal)[rows], how

    def _open(
        self, path: Path, wanted: str | None
    ) -> tuple[FileTable, list[Column], Column | None, Rows, str]:
        """The table, the wanted columns, that of its ids, and what `Joiner.match` gives."""
        hints = Hints(
            list(filter(None, (wanted, self.joiner.id_name))), labels_only=True, encoding=self.encoding
        )
        table = read_table(path, hints)
        if numbered := self._is_numbered_by_pandas(table):
            table = read_table(path, replace(hints, header=True))
        table = with_declared(table, self.categorical, {})
        ours, key = self.joiner.find_key(table, table.find(wanted) if wanted else None)
        rows, how = self.joiner.match(table, ours, key)
        columns = table.select([wanted]) if wanted else table.columns
        columns = [each for each in columns if each is not key and not table.names_rows(each)]
        if isinstance(rows, slice):  # they were not joined by id
            self.joiner.check_shared_columns(table, columns if wanted else columns[-1:])
        return table, columns, key, rows, f"{how}, below the header 0" if numbered else how

    def _is_numbered_by_pandas(self, table: FileTable) -> bool:
        """It writes the header 0 above a column without a name, which only the count of rows gives away."""
        if table.has_header or len(table.columns) > 1 or table.columns[0].text[0].as_py() != "0":
            return False
        count = len(table.row_numbers)
        return self.joiner.data.may_have_rows(count - 1) and not self.joiner.data.may_have_rows(count)
