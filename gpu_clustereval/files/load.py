"""Load the data, its labelings and its ids, and say what each column was used for."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..inputs import Metric, Weights, read_weights
from ..inputs.data.maps import find_map
from ..inputs.interop.anndata import check_dims, first_columns
from ..support import counted
from ..support.names import plain_name
from .columns.categories import with_declared
from .columns.descriptions import ColumnGroup
from .columns.facts import ColumnFacts, kind_of
from .columns.features import choose_distances, read_features
from .columns.mixed import read_mixed
from .columns.numbers import read_numbers
from .columns.roles import FeatureChoice, choose_features, own_reason
from .columns.vectors import with_vectors_spread
from .columns.weights import read_weight_column
from .formats.choice import read_file
from .formats.text.headers import Hints
from .formats.transposing import transposed
from .labels.ids import Ids
from .labels.joining import Joiner, guess_ids, possible_ids
from .labels.label_files import LabelFiles, split_source
from .labels.labelings import FileLabeling, holds_measurements, read_labeling, refuse_measurements
from .table import Column, Contents, FileTable, list_names


@dataclass(frozen=True)
class Sources:
    """The options that say where things are."""

    data: Path
    labels: Sequence[str] = ()
    truth: str | None = None
    batch: str | None = None
    strata: str | None = None
    weights: str | None = None
    counts: str | None = None
    id_name: str | None = None
    features: Sequence[str] = ()
    keep: Sequence[str] = ()
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    ordered: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the categories of each column
    noise: str = "-1"
    dims: int | None = None
    hints: Hints = field(default_factory=Hints)

    @property
    def factors(self) -> dict[str, str]:
        """The columns that hold something else for each row than a labeling to score, by their option."""
        given = {"--truth": self.truth, "--batch": self.batch, "--strata": self.strata}
        given |= {"--weights": self.weights, "--counts": self.counts}
        return {option: source for option, source in given.items() if source}

    def label_files(self) -> list[Path]:
        found = map(split_source, filter(None, [*self.labels, *self.factors.values()]))
        return [each[0] for each in found if each]


@dataclass
class Loaded:
    values: Any  # a matrix, or under gower an Arrow table
    feature_names: list[str] = field(default_factory=list)
    left_out: dict[str, list[Column]] = field(default_factory=dict)  # by reason
    features: ColumnGroup | None = None  # if they come from a table
    spare: list[ColumnGroup] = field(default_factory=list)  # neither features, labels nor the id
    labelings: dict[str, FileLabeling] = field(default_factory=dict)
    factors: dict[str, FileLabeling] = field(default_factory=dict)  # by option
    weights: Weights | None = None
    ids: Ids | None = None
    notes: list[str] = field(default_factory=list)  # what each column was used for
    cautions: list[str] = field(default_factory=list)

    @property
    def truth(self) -> FileLabeling | None:
        return self.factors.get("--truth")

    def map_kind(self, source: Path, use: str | None) -> str:
        """A file's name counts only if it holds little more than a map could."""
        is_narrow = self.values.shape[-1] <= (3 if self.feature_names else 10)
        return (
            find_map(self.feature_names) or find_map([use]) or (find_map([source.name]) if is_narrow else "")
        )

    def left_out_rows(self, n_rows: int) -> NDArray[np.bool_]:
        """Those that no score reads. Labels or weights of another length are left for their own error."""
        noise = np.full(n_rows, bool(self.labelings))
        for each in self.labelings.values():
            noise &= each.labels.size == n_rows and each.labels.ravel() == each.noise
        if self.weights and len(self.weights.values) == n_rows:
            noise |= self.weights.values == 0
        return noise


def load(sources: Sources, metric: Metric) -> Loaded:
    data, sources, notes = _open(sources, metric)
    table, loaded, roles = data.table, Loaded(data.matrix, notes=notes), _Roles(data.table, sources)
    loaded.ids = Ids.of(table, roles.id) if roles.id else None
    if data.matrix is not None:
        facts = [] if table.row_names else [ColumnFacts(table, each) for each in roles.free]
        _match_rows(loaded, data, sources, roles, facts, metric.precomputed)
        loaded.spare.insert(0, ColumnGroup(table, [*roles.free, *roles.ignored]))
        kind = "Distances" if metric.precomputed else "Features"
        part = ""
        if sources.dims:
            loaded.values = first_columns(data.matrix, sources.dims, metric)
            part = f"the first {counted(sources.dims, 'column')} of "
        loaded.notes.insert(0, f"{kind}: {part}{data.matrix_name}, of shape {data.matrix.shape}")
        _check_categorical(loaded, sources, metric)
        return loaded
    if metric.precomputed:
        among = [column for column in roles.free if column in roles.wanted or not roles.exact]
        choice, loaded.ids = choose_distances(table, among, loaded.ids)
        _match_rows(loaded, data, sources, roles, [], True)
    else:
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            facts = list(pool.map(partial(ColumnFacts, table), roles.free))
        _match_rows(loaded, data, sources, roles, facts, False)
        shape = (len(table.row_numbers),)
        fitting = {name: each for name, each in loaded.labelings.items() if each.labels.shape == shape}
        choice = (
            roles.named_features()
            if roles.exact
            else choose_features(table, facts, roles.kept, fitting, metric, sources.hints)
        )
    if sources.dims:
        check_dims(sources.dims, len(choice.features), metric)
        choice.features, rest = choice.features[: sources.dims], choice.features[sources.dims :]
        choice.left_out |= {"beyond --dims": rest} if rest else {}
    loaded.left_out = choice.left_out | ({"ignored": roles.ignored} if roles.ignored else {})
    loaded.features = ColumnGroup(table, choice.features)
    loaded.spare.insert(0, ColumnGroup(table, [each for them in loaded.left_out.values() for each in them]))
    _read_values(loaded, table, choice.features, metric, sources.hints)
    _check_categorical(loaded, sources, metric)
    return loaded


def _open(sources: Sources, metric: Metric) -> tuple[Contents, Sources, list[str]]:
    """With the options that are still to be applied, and notes."""
    lists = [*sources.features, *sources.ignore]
    names = [*sources.labels, *sources.factors.values(), sources.id_name, *lists, *",".join(lists).split(",")]
    hints = replace(sources.hints, names=list(filter(None, names)), distances=metric.precomputed)
    # Before a table is turned, a row that holds such a name is not its header.
    turns = hints.transpose and sources.data.suffix.lower() != ".mat"
    data, notes = read_file(sources.data, replace(hints, names=[]) if turns else hints), list[str]()
    if turns:
        ignored = {name: data.table.match(name) for name in _split(data.table, sources.ignore)}
        data = transposed(data, [column for columns in ignored.values() for column in columns], notes)
        sources = replace(sources, ignore=[name for name, columns in ignored.items() if not columns])
    names_columns = sources.features or sources.keep or (sources.ignore and not data.table.columns)
    if names_columns and data.matrix is not None:
        raise ValueError(
            f"The matrix in {sources.data} has no column names for --features, --keep or --ignore."
        )
    table = with_declared(data.table, sources.categorical, sources.ordered)
    if data.matrix is None:
        aside = [*sources.labels, *sources.factors.values(), *_split(table, sources.ignore)]
        unread = {column for name in aside for column in table.match(name)}
        if sources.features:
            wanted = _split(table, [*sources.features, *sources.keep])
            unread |= set(table.columns).difference(*(table.match(name.partition("[")[0]) for name in wanted))
        table = with_vectors_spread(table, unread)
    return replace(data, table=table), sources, notes


def _split(table: FileTable, lists: Sequence[str]) -> list[str]:
    """At commas, unless the whole is a column's name."""
    parts = ([text] if table.match(text) else text.split(",") for text in lists)
    return [name.strip() for names in parts for name in names if name.strip()]


class _Roles:
    """What the options say of a table's columns."""

    def __init__(self, table: FileTable, sources: Sources):
        self._table = table
        self._features = _split(table, [*sources.features, *sources.keep])
        self._taken = dict.fromkeys(table.select(_split(table, sources.ignore)), "ignored")
        self.exact = bool(_split(table, sources.features))  # then there are no other features
        self.wanted = dict.fromkeys(each for each in table.select(self._features) if each not in self._taken)
        declared = [*filter(None, map(table.find, sources.categorical)), *table.select(list(sources.ordered))]
        self.kept = {*self.wanted, *declared}
        self.id = table.find(sources.id_name) if sources.id_name else None
        if self.id:
            self._taken[self.id] = "id"
        self.ignored = [column for column, role in self._taken.items() if role == "ignored"]
        named = [(source, option) for option, source in sources.factors.items()]
        named += [(source, "--labels") for source in dict.fromkeys(sources.labels)]
        self.labels = {each: self._claim(*each) for each in named}
        self.free = [column for column in table.columns if column not in self._taken]

    def named_features(self) -> FeatureChoice:
        chosen = [column for column in self.wanted if column not in self._taken]
        rest = [column for column in self.free if column not in self.wanted]
        return FeatureChoice(chosen, {"not in --features": rest} if rest else {})

    def _claim(self, source: str, option: str) -> list[Column]:
        """The columns that this option means, or none if it means a file."""
        table, taken = self._table, self._taken
        if exact := table.find(source):
            if (exact in self.wanted and source in self._features) or taken.get(exact) in ("id", "ignored"):
                role = option[2:] if option in ("--weights", "--counts") else "labels"
                raise ValueError(
                    f"The column {exact.name!r} cannot be both {role} and an id, a feature or ignored."
                )
            found = [exact]
        elif split_source(source):
            return []
        else:
            unwanted = (each for each in table.match(source) if each not in self.wanted)
            found = [each for each in unwanted if taken.get(each, option) == option]
        if not found:
            hint = "" if table.has_header else " If its first row names them, add --header."
            raise ValueError(
                f"{option} {source} is neither a file nor a column. "
                f"The columns of {table.source} are: {list_names(table.columns) or 'none'}.{hint}"
            )
        taken |= dict.fromkeys(found, option)
        return found


def _match_rows(
    loaded: Loaded, data: Contents, sources: Sources, roles: _Roles, facts: list[ColumnFacts], distances: bool
) -> None:
    """Finds the rows' ids, and reads each labeling in the order of the rows."""
    table, has_files = data.table, not all(roles.labels.values())
    candidates = [loaded.ids] if loaded.ids else []
    if not loaded.ids:
        reasons = {each.column: "" if each.column in roles.wanted else own_reason(each) for each in facts}
        candidates = list(islice(guess_ids(table, reasons), None if has_files else 1))
        loaded.ids = candidates[0] if candidates else None
        if has_files and facts:  # ignored columns can still show another order
            candidates += possible_ids(table, reasons | dict.fromkeys(roles.ignored, ""))
    joiner = Joiner(data, loaded.ids, candidates, sources.id_name, distances)
    files = LabelFiles(joiner, sources.noise, sources.hints.encoding, sources.categorical)
    loaded.notes += [
        _read_weights(loaded, files, source, option, columns, sources.hints.decimal)
        if option in ("--weights", "--counts")
        else _read_labels(loaded, files, source, option, columns)
        for (source, option), columns in roles.labels.items()
    ]
    loaded.spare = files.opened
    unnamed_ids = loaded.ids is not None and not loaded.ids.name
    if sources.id_name and not roles.id and not (has_files and (unnamed_ids or not table.columns)):
        table.select([sources.id_name])  # raises, with the names that there are
    if loaded.ids:
        loaded.notes.append(f"Id: {loaded.ids.name or 'the row names'}")


def _read_labels(loaded: Loaded, files: LabelFiles, source: str, option: str, columns: list[Column]) -> str:
    """Returns a note."""
    table, how, has_noise = files.joiner.data.table, "", option == "--labels"
    found = {column.name: read_labeling(table, column, files.noise, has_noise) for column in columns}
    if not columns and (in_file := split_source(source)):
        found, how = files.read(source, *in_file, has_noise)
    elif table.find(source):
        found = {source: found[columns[0].name]}
        refuse_measurements(table, columns[0], found[source])
    for name, labeling in found.items():
        if columns and name != source and holds_measurements(labeling):
            raise ValueError(
                f"{option} {source} also matches the column {name!r}, which holds fractions or too many "
                "values for labels. Narrow the pattern, or name that column in --features or --ignore."
            )
    if option == "--labels":
        taken = loaded.labelings
        taken |= {f"{source}:{name}" if how and name in taken else name: each for name, each in found.items()}
    elif len(found) > 1:
        raise ValueError(f"{option} {source} must be one column, not: {', '.join(found)}.")
    else:
        (loaded.factors[option],) = found.values()
    return _note(option, ", ".join(found), how)


def _read_weights(
    loaded: Loaded, files: LabelFiles, source: str, option: str, columns: list[Column], decimal: str | None
) -> str:
    """Returns a note."""
    if not columns and (in_file := split_source(source)):
        values, how = files.read_weights(option, *in_file, decimal)
    else:
        values, how = read_weight_column(files.joiner.data.table, columns, option, decimal), ""
    if not files.joiner.data.may_have_rows(np.size(values)):
        raise ValueError(
            f"{option} {source} has {np.size(values):,} values. Give one for each row of the data."
        )
    weights, counts = (None, values) if option == "--counts" else (values, None)
    loaded.weights = read_weights(weights, counts, np.size(values))
    return _note(option, source, how)


def _note(option: str, names: str, how: str) -> str:
    return f"{option[2:].title()}: {names}" + (f" (matched {how})" if how else "")


def _read_values(
    loaded: Loaded, table: FileTable, columns: list[Column], metric: Metric, hints: Hints
) -> None:
    reasons = [f"Left out ({reason}): {list_names(them)}" for reason, them in loaded.left_out.items()]
    if categories := loaded.left_out.get("categories"):
        advice = "To use them, add --metric gower, which takes numbers and categories."
        if loaded.labelings:
            advice = (
                "If the clustering used them, code them as numbers as it did, or "
                "use --metric gower, which takes numbers and categories. If it did not, --ignore them."
            )
        loaded.cautions.append(
            f"These columns of categories were left out, as {metric.name} takes numbers: "
            f"{list_names(categories)}. {advice}"
        )
    if not columns:
        remedy = (
            "--metric gower or --metric hamming compares words."
            if categories
            else "Name some with --features."
        )
        raise ValueError(". ".join([f"{table.source} has no column of numbers to score", *reasons, remedy]))
    noise = loaded.left_out_rows(len(table.row_numbers))
    if metric.precomputed:
        values = read_numbers(table, columns, hints.decimal, bool(noise.any()))
        loaded.values = values.ravel() if 1 in values.shape else values
    elif metric.kernel == "gower":
        loaded.values, kinds, cautions = read_mixed(table, columns, noise, metric, hints)
        reasons = [*kinds, *reasons]
        loaded.cautions += cautions
    else:
        loaded.values = read_features(table, columns, noise, metric, hints)
        dates = [each for each in columns if metric.name != "hamming" and kind_of(table, each) == "dates"]
        if dates:
            reasons.insert(0, f"Dates, as days since the earliest: {list_names(dates)}")
    loaded.feature_names = [column.name for column in columns]
    kind = "Distances" if metric.precomputed else "Features"
    loaded.notes = [f"{kind} ({len(columns)}): {list_names(columns)}", *loaded.notes, *reasons]


def _check_categorical(loaded: Loaded, sources: Sources, metric: Metric) -> None:
    """Each name must mean labels, or a feature under a metric that takes categories."""
    features = set(map(plain_name, loaded.feature_names))
    labels = {plain_name(each.column) for each in (*loaded.labelings.values(), *loaded.factors.values())}
    for name in sources.categorical:
        if plain_name(name) in features and metric.name not in ("gower", "hamming"):
            raise ValueError("--categorical is for --metric gower or hamming, or for a column of labels.")
        if plain_name(name) not in features | labels:
            raise ValueError(
                f"--categorical names {name!r}, which is neither a feature nor a column of labels."
            )
