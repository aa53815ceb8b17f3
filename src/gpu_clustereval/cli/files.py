"""Load the data and its labelings from CSV and .npy files."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..inputs.metrics import Metric
from .columns import Labeling, choose_features, counts_rows, list_names, read_labeling
from .numbers import read_numbers
from .table import SEPARATORS, is_number, read_table


@dataclass(frozen=True)
class Loaded:
    values: NDArray[Any]
    labelings: dict[str, Labeling]
    truth: NDArray[Any] | None
    notes: list[str]  # what each column was used for


def load(
    path: Path,
    sources: Sequence[str],
    truth: str | None,
    features: Sequence[str],
    ignore: Sequence[str],
    noise: str,
    metric: Metric,
) -> Loaded:
    options = dict.fromkeys(sources, "--labels") | ({} if truth is None else {truth: "--truth"})
    values, read, notes = _read_all(path, options, features, ignore, noise, metric)
    labelings = {source: read[source] for source in sources}
    return Loaded(values, labelings, None if truth is None else read[truth].labels, notes)


def _read_all(
    path: Path,
    sources: Mapping[str, str],
    features: Sequence[str],
    ignore: Sequence[str],
    noise: str,
    metric: Metric,
) -> tuple[NDArray[Any], dict[str, Labeling], list[str]]:
    """`sources` maps each column or file of labels to the option that named it."""
    if _is_array(path):
        if features or ignore:
            raise ValueError(f"{path} has no column names, so --features and --ignore do not apply.")
        values = _read_array(path)
        if values.ndim == 1 and not metric.precomputed:
            raise ValueError(
                f"{path} holds a vector. Add --metric precomputed if it is condensed distances, "
                "or save it with shape (n, 1) if it is one feature."
            )
        known = f"{path} has no columns"
        return (
            values,
            {source: _read_label_file(source, sources[source], noise, known) for source in sources},
            [],
        )

    table = read_table(path, [*sources, *features, *ignore])
    found = {source: table.find(source) for source in sources}
    known = f"the columns of {path} are: {list_names(table.columns)}"
    labelings = {
        source: read_labeling(table, column, noise)
        if column
        else _read_label_file(source, sources[source], noise, known)
        for source, column in found.items()
    }
    taken = [column for column in found.values() if column]
    chosen, notes = choose_features(table, taken, features, ignore, metric.precomputed)
    values = read_numbers(table, chosen, allow_missing=metric.name == "nan_euclidean")
    condensed = metric.precomputed and 1 in values.shape
    return values.ravel() if condensed else values, labelings, notes


def _is_array(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def _read_array(path: Path) -> NDArray[Any]:
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError) as error:
        raise ValueError(f"{path} is not a whole .npy file of numbers or strings: {error}") from error


def _read_label_file(source: str, option: str, noise: str, known_columns: str) -> Labeling:
    path = Path(source)
    if not path.is_file():
        raise ValueError(f"{option} {source} is neither a file nor a column: {known_columns}.")
    if _is_array(path):
        labels = _read_array(path)
        return Labeling(labels, _noise_like(labels, noise))
    table = read_table(path, separators=SEPARATORS)  # a label may hold a space
    counted = len(table.columns) == 2 and counts_rows(table.columns[0])
    if len(table.columns) > 1 and not counted:
        raise ValueError(
            f"{path} must hold one column of labels, in the rows' order, "
            f"but it has: {list_names(table.columns)}."
        )
    column = table.columns[-1]
    # Above words, a header looks like one more label: one that never comes again.
    first = column.cells[0]
    header = not table.has_header and not is_number(first) and first not in column.cells[1:]
    return read_labeling(table, column, noise, skip=header)


def _noise_like(labels: NDArray[Any], noise: str) -> Hashable:
    if labels.dtype.kind == "S":
        return noise.encode() or None
    if labels.dtype.kind == "U" or not is_number(noise):
        return noise or None
    return int(noise) if noise.lstrip("+-").isdigit() else float(noise)
