"""Read two labelings without any data, and join their rows."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...inputs import Partition, Weights, encode_labels, read_weights
from ...inputs.labels.overlap import Overlap, by_position, shared_rows, weights_of_rows
from ...inputs.labels.weights import name_given
from ...statistics.contingency.counting import encode_side
from ...support import Rows
from ..columns.categories import with_declared
from ..columns.numbers import TOTALS
from ..columns.weights import read_weight_column
from ..formats.choice import WORKBOOKS, read_table
from ..formats.matrices import is_array, read_array
from ..formats.text.headers import Hints
from ..table import Column, Contents, FileTable, list_names
from .ids import Ids
from .joining import Joiner, own_keys
from .label_files import split_source
from .labelings import FileLabeling, array_labeling, read_labeling, refuse_measurements

NAME_THE_IDS = "Give both files a column of ids, and name it with --id."


@dataclass(frozen=True)
class TwoSources:
    """The options that say where things are."""

    before: str
    after: str
    id_names: Sequence[str]  # one for both, or one for each
    weights: str | None  # these two are columns beside `after`
    counts: str | None
    noise: str
    categorical: Sequence[str]
    hints: Hints

    def paths(self) -> list[tuple[Path, str | None]]:
        found = [split_source(source) for source in (self.before, self.after)]
        if None in found:
            source = (self.before, self.after)[found.index(None)]
            raise FileNotFoundError(f"{source} names no file. Give FILE or FILE:COLUMN.")
        return list(filter(None, found))


@dataclass(frozen=True)
class Side:
    path: Path
    table: FileTable  # without columns, for an array
    labeling: FileLabeling
    labels: Column | None = None
    ids: Column | None = None

    def partition(self, argument: str) -> Partition:
        labels, noise, order = self.labeling.labels, self.labeling.noise, self.labeling.order
        return encode_labels(labels, noise, order) if order else encode_side(labels, argument, noise)


def load_two(sources: TwoSources) -> tuple[Overlap, Side, list[str]]:
    """With the side after, and notes."""
    if len(sources.id_names) > 2:
        raise ValueError("--id takes one column for both files, or is given once for each.")
    weighed_by, paths = name_given(sources.weights, sources.counts), sources.paths()
    if sources.hints.sheet and not any(path.suffix.lower() in WORKBOOKS for path, _ in paths):
        raise ValueError("--sheet chooses a sheet of a workbook.")
    id_names = [*sources.id_names, *sources.id_names, None, None]
    before, after = (_read_side(*path, name, sources) for path, name in zip(paths, id_names, strict=False))
    partitions = before.partition("BEFORE"), after.partition("AFTER")
    cautions: list[str] = []
    if before.ids and after.ids and not _are_equal(before.ids, after.ids):
        rows = _join(before, after, cautions)
    else:
        if not sources.id_names and not before.path.samefile(after.path):
            _check_order(before, after)
        rows = by_position(partitions[0].n_rows, partitions[1].n_rows, NAME_THE_IDS)
    notes = [f"Before: {sources.before}", f"After: {sources.after}"]
    notes.append(f"Matched by {'id' if sources.id_names else 'position'}")
    weights = (
        weights_of_rows(_read_weights(after.table, weighed_by, sources), rows[1]) if weighed_by else None
    )
    ids = [side.ids and side.ids.text for side in (before, after)]
    return Overlap(partitions, rows, (ids[0], ids[1]), weights, cautions), after, notes


def _read_side(path: Path, wanted: str | None, id_name: str | None, sources: TwoSources) -> Side:
    if is_array(path):
        if wanted or id_name:
            raise ValueError(f"{path} has no column {wanted or id_name!r}: it holds only labels.")
        return Side(path, FileTable(str(path), [], []), array_labeling(read_array(path), sources.noise))
    sheet = sources.hints.sheet if path.suffix.lower() in WORKBOOKS else None
    hints = replace(sources.hints, names=list(filter(None, (wanted, id_name))), labels_only=True, sheet=sheet)
    table = with_declared(read_table(path, hints), sources.categorical, {})
    ids = _one_of(table, table.select([id_name]), "--id takes one column") if id_name else None
    taken = [ids, *map(table.find, filter(None, (sources.weights, sources.counts)))]
    free = [each for each in table.columns if each not in taken and not table.names_rows(each)]
    labels = _one_of(
        table, table.select([wanted]) if wanted else free, f"Name the labels, as in {path}:COLUMN"
    )
    if labels is ids:
        raise ValueError(f"The column {labels.name!r} cannot be both labels and an id.")
    refuse_measurements(table, labels, labeling := read_labeling(table, labels, sources.noise))
    return Side(path, table, labeling, labels, ids)


def _one_of(table: FileTable, columns: list[Column], remedy: str) -> Column:
    if len(columns) != 1:
        raise ValueError(f"{remedy}. {table.source} has: {list_names(columns or table.columns)}.")
    return columns[0]


def _are_equal(ours: Column, theirs: Column) -> bool:
    return bool(pa.chunked_array(ours.text).equals(pa.chunked_array(theirs.text)))


def _join(before: Side, after: Side, cautions: list[str]) -> tuple[Rows, Rows]:
    """An id that is spelled anew would pass for one row that has left and another that has come."""
    ours, theirs = (_checked_ids(side.table, side.ids) for side in (before, after) if side.ids)
    rows = shared_rows(places := ours.locate(theirs.text))
    left = replace(ours, text=ours.text.take(np.delete(np.arange(len(ours.text)), rows[0])))
    come = theirs.text.filter(pa.array(places < 0))
    alike = left.locate_loosely(come) if len(left.text) and len(come) else np.empty(0, np.intp)
    if count := np.count_nonzero(alike >= 0):
        row = int((alike >= 0).argmax())
        doubt = (
            f"{ours.source} and {theirs.source} seem to spell {count:,} of their ids differently, such as "
            f"{left.text[alike[row]].as_py()!r} and {come[row].as_py()!r}."
        )
        if 2 * count > min(len(left.text), len(come)):
            raise ValueError(
                f"{doubt} Spell them alike, or if they are different rows, tell them apart by a letter."
            )
        cautions.append(f"{doubt} They count as different rows.")
    if (places < 0).all():
        raise ValueError(
            f"{ours.source} and {theirs.source} have no id in common: they begin with "
            f"{ours.text[0].as_py()!r} and {theirs.text[0].as_py()!r}."
        )
    return rows


def _checked_ids(table: FileTable, column: Column) -> Ids:
    table.refuse(column, np.asarray(pc.equal(column.text, "")), "is no id. Fill it in, or drop the row.")
    if (last := column.text[-1].as_py()).casefold() in TOTALS:
        raise ValueError(
            f"{table.place(-1)} has the id {last!r}, so it looks like a row of totals. "
            "Delete it, or if it is not, move it up."
        )
    (ids := Ids.of(table, column)).check_distinct()
    return ids


def _check_order(before: Side, after: Side) -> None:
    """Rows are matched by position only if nothing in the files speaks against it."""
    if not (before.labels and after.labels):
        return
    keys = [list(own_keys(side.table, side.labels)) for side in (before, after)]
    # That two files count their rows alike says nothing, if both have ids as well.
    named = [[key for key in each if not Ids.of(before.table, key).only_counts] for each in keys]
    ours, theirs = named if all(named) else keys
    if ours and theirs and not any(_are_equal(our, their) for our in ours for their in theirs):
        options = " ".join(
            f"--id {shlex.quote(name)}" for name in dict.fromkeys([ours[0].name, theirs[0].name])
        )
        raise ValueError(
            f"{before.table.source} and {after.table.source} seem to have ids, which differ or stand in "
            f"another order. To match the rows by them, add {options}. "
            "If the rows do stand in one order, delete that column."
        )
    if not all(named):
        labels = [after.labels, *filter(None, [after.table.find(before.labels.name)])]
        Joiner(Contents(before.table), None, [], None, False).check_shared_columns(after.table, labels)


def _read_weights(table: FileTable, option: str, sources: TwoSources) -> Weights | None:
    columns = table.select([sources.weights or sources.counts or ""])
    values = read_weight_column(table, columns, option, sources.hints.decimal)
    return read_weights(None if sources.counts else values, values if sources.counts else None, len(values))
