"""Decide which columns of a table are features, and say what became of the others."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...external.engine import agreement
from .labelings import Labeling
from .numbers import holds_fractions, look_like_numbers
from .table import Column, Table, list_names

ID_NAME = re.compile(r"(?i:(.*[ _.-])?(id|uid|uuid)|id[ _.-].*|index|row|unnamed: \d+)|.*[a-z](ID|Id)")
# These also name amounts, such as lipid or room_no, so the values must bear them out.
_WEAK_ID_NAME = re.compile(r"(?!.*(paid|acid|bid)$).*id|(.*[ _.-])?(no|nr|num|number|key|code)\.?|.*#")
_LABELING_WORDS = (
    "clusters?|clustering|labels?|class|group|segment|partition|community|truth|target|pred|predicted|prediction"
    "|k|km|kmeans|kmedoids|pam|gmm|h?dbscan|optics|ward|hclust|agglomerative|spectral|leiden|louvain"
)
LABELING_NAME = re.compile(rf"(?<![a-z])({_LABELING_WORDS})(?![a-z])")
LIKE_A_LABELING = 0.5  # adjusted mutual information
SAMPLED_CELLS = 1000
FEW_GROUPS = 30


@dataclass
class Choice:
    features: list[Column] = field(default_factory=list)
    left_out: dict[str, list[Column]] = field(default_factory=dict)  # by reason
    cautions: list[str] = field(default_factory=list)


def split_names(table: Table, lists: Sequence[str]) -> list[str]:
    """At commas, unless the whole is a column's name."""
    parts = ([text] if match_columns(table, text) else text.split(",") for text in lists)
    return [name.strip() for names in parts for name in names if name.strip()]


def select_columns(table: Table, names: Sequence[str]) -> list[Column]:
    """Each name may be a pattern such as k*."""
    selected = []
    for name in names:
        found = match_columns(table, name)
        if not found:
            raise ValueError(
                f"{table.source} has no column {name!r}. Its columns are: {list_names(table.columns)}."
            )
        selected += found
    return selected


def match_columns(table: Table, name: str) -> list[Column]:
    if exact := table.find(name):
        return [exact]
    pattern = name.strip().casefold()
    return [
        each
        for each in table.columns
        if fnmatchcase(each.name.casefold(), pattern) or each.name.startswith(f"{name}[")
    ]


def judge_columns(table: Table, columns: Sequence[Column]) -> dict[Column, str | None]:
    """For each, why it is no feature."""
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return dict(zip(columns, pool.map(partial(why_not_a_measure, table), columns), strict=True))


def choose_features(
    table: Table, judged: dict[Column, str | None], wanted: Sequence[Column], labelings: dict[str, Labeling]
) -> Choice:
    """Without any that are `wanted`, all that measure something."""
    choice = Choice()
    for column, reason in judged.items():
        if wanted:
            reason = None if column in wanted else "not in --features"
        (choice.left_out.setdefault(reason, []) if reason else choice.features).append(column)
    if not wanted:
        _set_labelings_aside(table, choice, labelings)
    return choice


def why_not_a_number(table: Table, column: Column) -> str | None:
    if table.names_rows(column):
        return "row names"
    if column.numbers is not None:
        return None
    sample = replace(
        column,
        cells=column.cells.take(np.arange(0, len(column.cells), 1 + len(column.cells) // SAMPLED_CELLS)),
    )
    source = column if sample.missing.all() else sample
    filled = source.text.filter(~source.missing)
    if not len(filled):
        return "empty"
    return None if column.typed or 2 * np.count_nonzero(look_like_numbers(filled)) >= len(filled) else "text"


def why_not_a_measure(table: Table, column: Column) -> str | None:
    if reason := why_not_a_number(table, column):
        return reason
    if ID_NAME.fullmatch(column.name) and not holds_fractions(column):
        return "an id"
    values = _whole_numbers(column)
    if values is None or len(values) < 3:
        return None
    if not column.typed and np.any(np.asarray(pc.starts_with(column.text, "0")) & (values != 0)):
        return "an id or code, with leading zeros"
    n, span = len(values), float(values.max()) - float(values.min()) + 1
    if span < n or len(np.unique(values)) < n:
        return None
    if span == n:
        return "a row counter"
    if _WEAK_ID_NAME.fullmatch(words_of(column.name)):
        return "an id"
    # Among measurements in so narrow a range, some would be equal. And few come sorted.
    return "an id" if n * n > 20 * span or (n >= 10 and (np.diff(values) > 0).all()) else None


def _whole_numbers(column: Column) -> NDArray[Any] | None:
    return None if column.numbers is None or holds_fractions(column) else column.numbers


def _holds_groups(column: Column) -> bool:
    values = _whole_numbers(column)
    return values is not None and 2 <= len(np.unique(values)) <= min(FEW_GROUPS, len(values) / 2)


def _holds_codes(column: Column) -> bool:
    """Whether it could number clusters: from -1, 0 or 1, with few gaps and many repeats."""
    values = _whole_numbers(column)
    if values is None or not -1 <= values.min() <= 1 or values.max() > len(values):
        return False
    return 2 <= (count := len(np.unique(values))) <= len(values) / 2 and values.max() < 1.25 * count + 1


def _set_labelings_aside(table: Table, choice: Choice, labelings: dict[str, Labeling]) -> None:
    stems = {_stem(name) for name in labelings} - {""}
    coded = [column for column in choice.features if _holds_codes(column)]
    named = [
        each
        for each in choice.features
        if (LABELING_NAME.search(words_of(each.name)) or _stem(each.name) in stems)
        and (each in coded or _holds_groups(each))
    ]
    if named:
        choice.left_out["another labeling"] = named
        choice.features = [column for column in choice.features if column not in named]
    # Where most features are codes, as in a survey, that is no sign of a labeling.
    doubtful = [column for column in coded if column not in named]
    if not doubtful or 2 * len(doubtful) > len(choice.features):
        return
    for column in doubtful:
        for name, labeling in labelings.items():
            score = agreement(
                column.numbers, labeling.labels, indices="adjusted_mutual_info", backend="numpy"
            )
            if score["adjusted_mutual_info"] >= LIKE_A_LABELING:
                raise ValueError(
                    f"The column {column.name!r} of {table.source} looks like another labeling: it largely "
                    f"agrees with {name!r}. Leave it out with --ignore, or list the features with --features."
                )
    choice.cautions.append(
        f"Used as features, though they hold only small whole numbers: {list_names(doubtful)}. "
        "If those are labels or categories, --ignore them."
    )


def words_of(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()


def _stem(name: str) -> str:
    return re.sub(r"[\W\d_]", "", name.casefold())
