"""Load the data, its labelings and its ids, and say what each column was used for."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..inputs.metrics import Metric
from .columns import Choice, Facts, Setting, choose_features, judge
from .distances import choose_distances
from .features import read_features
from .formats import read_data
from .headers import Expected
from .ids import Ids
from .label_files import LabelFiles, distinct_features, split_source
from .labelings import Labeling, measures, noise_in_all, read_labeling
from .names import match_columns, select_columns, split_names
from .numbers import read_numbers
from .table import Column, Table, list_names


@dataclass(frozen=True)
class Sources:
    """The options that say where things are."""

    data: Path
    labels: Sequence[str]
    truth: str | None = None
    id_name: str | None = None
    features: Sequence[str] = ()
    keep: Sequence[str] = ()
    ignore: Sequence[str] = ()
    noise: str = "-1"
    use: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    header: bool | None = None
    encoding: str | None = None

    def label_files(self) -> list[Path]:
        found = map(split_source, filter(None, [*self.labels, self.truth]))
        return [each[0] for each in found if each]


@dataclass
class Loaded:
    values: NDArray[Any] = field(init=False)
    feature_names: list[str] = field(default_factory=list)
    left_out: dict[str, list[Column]] = field(default_factory=dict)  # by reason
    labelings: dict[str, Labeling] = field(default_factory=dict)
    truth: Labeling | None = None
    ids: Ids | None = None
    notes: list[str] = field(default_factory=list)  # what each column was used for
    cautions: list[str] = field(default_factory=list)

    @property
    def noise(self) -> NDArray[np.bool_]:
        return noise_in_all(self.labelings.values(), self.values.shape[0])


def load(sources: Sources, metric: Metric) -> Loaded:
    return _Loader(sources, metric).load()


class _Loader:
    def __init__(self, sources: Sources, metric: Metric):
        self._sources = sources
        self._metric = metric
        self._loaded = Loaded()
        self._matrix_name = ""  # if the data is not among the table's columns
        self._table = table = self._open()
        self._sources = replace(
            sources,
            features=split_names(table, sources.features),
            keep=split_names(table, sources.keep),
            ignore=split_names(table, sources.ignore),
        )
        self._roles: dict[Column, str] = {}

    def _open(self) -> Table:
        sources, path = self._sources, self._sources.data
        names = [*sources.labels, sources.truth, sources.id_name, *sources.features, *sources.ignore]
        names += ",".join([*sources.features, *sources.ignore]).split(",")
        expected = Expected(
            list(filter(None, names)),
            sources.header,
            self._metric.precomputed,
            sheet=sources.sheet,
            use=sources.use,
            decimal=sources.decimal,
            encoding=sources.encoding,
        )
        self._data = data = read_data(path, expected)
        if data.matrix is not None:
            if sources.features or sources.keep or (sources.ignore and not data.table.columns):
                raise ValueError(
                    f"The matrix in {path} has no column names for --features, --keep or --ignore."
                )
            self._matrix_name, self._loaded.values = data.matrix_name, data.matrix
        return data.table

    def load(self) -> Loaded:
        sources, table, loaded = self._sources, self._table, self._loaded
        self._roles = dict.fromkeys(select_columns(table, sources.ignore), "ignored")
        named_features = select_columns(table, [*sources.features, *sources.keep])
        wanted = dict.fromkeys(each for each in named_features if each not in self._roles)
        id_column = table.find(sources.id_name) if sources.id_name else None
        if id_column:
            self._roles[id_column], loaded.ids = "id", Ids.of(table, id_column)
        named = [(sources.truth, "--truth")] if sources.truth else []
        named += [(source, "--labels") for source in dict.fromkeys(sources.labels)]
        columns = {each: self._claim(*each, wanted) for each in named}

        others = [column for column in table.columns if column not in self._roles]
        distances, facts = None, []
        if self._metric.precomputed and not self._matrix_name:
            among = [column for column in others if column in wanted or not sources.features]
            distances, loaded.ids = choose_distances(table, among, loaded.ids)
        elif not self._matrix_name:
            with ThreadPoolExecutor(pa.cpu_count()) as pool:
                facts = list(pool.map(partial(Facts, table), others))
        judged = {each.column: None if each.column in wanted else judge(each, Setting())[1] for each in facts}
        has_files = not all(columns.values())
        candidates = [loaded.ids] if loaded.ids else []
        if not loaded.ids:
            candidates = list(islice(self._guess_ids(judged), None if has_files else 1))
            loaded.ids = candidates[0] if candidates else None
            ignored = dict.fromkeys(self._ignored if facts else ())  # they can still show another order
            candidates += distinct_features(table, {**judged, **ignored}) if has_files else []
        files = LabelFiles(
            self._data, loaded.ids, candidates, sources.id_name, sources.noise, sources.encoding
        )
        role_notes = [self._read_labels(*each, found, files) for each, found in columns.items()]
        self._check_id_found(id_column is not None, has_files)

        if self._matrix_name:
            loaded.notes = [f"{self._data_role}: {self._matrix_name}, of shape {loaded.values.shape}"]
            loaded.notes += [*role_notes, *self._id_note()]
        else:
            self._read_values(distances or self._choose_features(facts, wanted), role_notes)
        return loaded

    @property
    def _data_role(self) -> str:
        return "Distances" if self._metric.precomputed else "Features"

    @property
    def _ignored(self) -> list[Column]:
        return [column for column, role in self._roles.items() if role == "ignored"]

    def _claim(self, source: str, option: str, wanted: Collection[Column]) -> list[Column]:
        """The columns that this option means, or none if it means a file."""
        table = self._table
        if exact := table.find(source):
            if (
                exact in wanted and source in (*self._sources.features, *self._sources.keep)
            ) or self._roles.get(exact) in (
                "id",
                "ignored",
            ):
                raise ValueError(
                    f"The column {exact.name!r} cannot be both labels and an id, a feature or ignored."
                )
            found = [exact]
        elif split_source(source):
            return []
        else:
            found = [
                each
                for each in match_columns(table, source)
                if self._roles.get(each, option) == option and each not in wanted
            ]
        if not found:
            hint = "" if table.has_header else " If its first row names them, add --header."
            raise ValueError(
                f"{option} {source} is neither a file nor a column. "
                f"The columns of {table.source} are: {list_names(table.columns) or 'none'}.{hint}"
            )
        self._roles |= dict.fromkeys(found, option)
        return found

    def _guess_ids(self, judged: dict[Column, str | None]) -> Iterator[Ids]:
        """For the output, and to notice a file of labels in another order."""
        table = self._table
        for kind in ("an id", "text", "row names", "a row counter"):
            for column, reason in judged.items():
                if reason == kind and (ids := Ids.of(table, column)).repeated is None:
                    yield ids
        if table.row_names:
            yield Ids.of(table, table.row_names)

    def _read_labels(self, source: str, option: str, columns: list[Column], files: LabelFiles) -> str:
        """Returns a note."""
        sources, table, how = self._sources, self._table, ""
        found = {column.name: read_labeling(table, column, sources.noise) for column in columns}
        if not columns and (in_file := split_source(source)):
            found, how = files.read(source, *in_file)
        elif table.find(source):
            found = {source: found[columns[0].name]}
        for name, labeling in found.items():
            if columns and name != source and measures(labeling):
                raise ValueError(
                    f"{option} {source} also matches the column {name!r}, which holds fractions or too many "
                    "values for labels. Narrow the pattern, or name that column in --features or --ignore."
                )
        if option == "--truth" and len(found) > 1:
            raise ValueError(f"--truth {source} must be one column, not: {', '.join(found)}.")
        if option == "--truth":
            (self._loaded.truth,) = found.values()
        else:
            taken = self._loaded.labelings
            taken |= {
                f"{source}:{name}" if how and name in taken else name: each for name, each in found.items()
            }
        return f"{option[2:].title()}: {', '.join(found)}" + f" (matched {how})" * bool(how)

    def _check_id_found(self, in_data: bool, has_label_files: bool) -> None:
        name, table = self._sources.id_name, self._table
        unnamed = self._loaded.ids is not None and not self._loaded.ids.name
        if name and not in_data and not (has_label_files and (unnamed or not table.columns)):
            select_columns(table, [name])  # raises, with the names that there are

    def _choose_features(self, facts: list[Facts], wanted: Collection[Column]) -> Choice:
        if self._sources.features:
            rest = [each.column for each in facts if each.column not in wanted]
            chosen = [column for column in wanted if column not in self._roles]
            return Choice(chosen, {"not in --features": rest} if rest else {})
        shape = self._table.places.shape
        fitting = {name: each for name, each in self._loaded.labelings.items() if each.labels.shape == shape}
        return choose_features(facts, wanted, fitting, self._metric)

    def _id_note(self) -> list[str]:
        ids = self._loaded.ids
        return [] if ids is None else [f"Id: {ids.name or 'the row names'}"]

    def _read_values(self, choice: Choice, role_notes: list[str]) -> None:
        table, loaded = self._table, self._loaded
        loaded.left_out = left_out = choice.left_out | ({"ignored": self._ignored} if self._ignored else {})
        reasons = [f"Left out ({reason}): {list_names(columns)}" for reason, columns in left_out.items()]
        if categories := left_out.get("categories"):
            loaded.cautions.append(
                f"These columns of categories were left out, as {self._metric.name} takes numbers: "
                f"{list_names(categories)}. If the clustering used them, code them as numbers as it did, or "
                "use --metric hamming, which compares words too. If it did not, --ignore them."
            )
        if not choice.features:
            remedy = "--metric hamming compares words." if categories else "Name some with --features."
            raise ValueError(
                ". ".join([f"{table.source} has no column of numbers to score", *reasons, remedy])
            )
        noise = noise_in_all(loaded.labelings.values(), len(table.places))
        if self._metric.precomputed:
            values = read_numbers(table, choice.features, self._sources.decimal, bool(noise.any()))
            loaded.values = values.ravel() if 1 in values.shape else values
        else:
            loaded.values = read_features(table, choice.features, noise, self._metric, self._sources.decimal)
        loaded.feature_names = [column.name for column in choice.features]
        used = f"{self._data_role} ({len(choice.features)}): {list_names(choice.features)}"
        loaded.notes = [used, *role_notes, *self._id_note(), *reasons]
