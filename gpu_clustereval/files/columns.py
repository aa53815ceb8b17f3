"""Decide what each column of a table is: surely a feature, surely not, or unsure."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..api.agreement import agreement
from ..inputs.descriptors import FEW_LEVELS
from ..inputs.metrics import Metric
from .labelings import FileLabeling
from .numbers import holds_fractions, look_like_numbers
from .table import Column, FileTable, as_floats, as_option, list_names, matching

FEATURE, LEFT_OUT, UNSURE = "feature", "left out", "unsure"
ROW_WEIGHT = "a weight of the rows"
SAMPLED_CELLS = 1000
FEW_GROUPS = 30
FREE_TEXT_SHARE = 0.9  # of the filled cells are distinct
AMI, LIKE_A_LABELING = "adjusted_mutual_info", 0.5

# Names are matched in lower case, with spaces between their words and numbers.
ENTITY = "customer|client|user|patient|subject|participant|respondent|person|passenger|account|order|sample"
ENTITY += "|employee|student|member|product|item|sku|invoice|serial"
ID = rf"(.* )?(id|uid|uuid)|id .*|({ENTITY}|row)id|unnamed \d+|level 0|zip( ?code)?|post(al)? ?code"
ROW_NAME = f"({ENTITY})( (no|nr|number|key|code))?|index|row"
CODE = f"{ROW_NAME}|.* (no|nr|key)|(.* )?(code|fips|date|timestamp|phone|batch|fold|replicate)"
METHOD = "clusters?|clustering|k ?means|k ?medoids|gmm|h?dbscan|hclust|agglomerative|leiden|louvain"
GROUP = f"{METHOD}|pam|ward|optics|spectral|labels?|class|group|segment|partition|community|truth|target"
GROUP += "|pred|predicted|prediction"
RESULT = rf"(.* )?(prob(a|s|ability|abilities)?|posterior|silhouette|sil|{METHOD})( .*)?"
RESULT += r"|(is )?(membership|confidence|uncertainty|outlier|noise|anomaly)( score| \d+)?|neighbou?r|is core"
RESULT += r"|runner up|dist(ance)?( to)? (centroid|center|centre|medoid)( \d+)?"
WEIGHT = "(?=.*(survey|sampl|case|design|final|fnl|person|household)).*(weight|wg?t).*|pweight|weights|wgt"
AXIS = r"(x )?(pca?|umap|t ?sne) ?(\d+|x|y)"
AMOUNT = "(.* )?(age|years|seniority|tenure|score|rating|income|salary|price|amount|total)s?( .*)?"
# These match cells, such as $3.20, 12 kg and <0.5, but not 1st or 12B.
ANNOTATED = r"[+-]?\p{Sc} ?\d[\d.,' ]*|[+-]?\d[\d.,' ]*\pZ?[\p{Sc}\pL%‰°/²³]{1,5}|[<>+-]?\d*[.,]\d+"
DATE = r"\d{4}-\d\d-\d\d([ T]\d\d:[\d:.+Z-]+)?"
ORDINAL = r"\d+(st|nd|rd|th|[a-f])"


@dataclass
class FeatureChoice:
    features: list[Column] = field(default_factory=list)
    left_out: dict[str, list[Column]] = field(default_factory=dict)  # by reason


class Context(NamedTuple):
    takes_words: bool = False
    counts_constants: bool = False
    labelings: Mapping[str, FileLabeling] = {}
    mostly_groups: bool = False  # as in a survey
    mostly_axes: bool = False
    mixed: bool = False  # under gower


class ColumnFacts:
    """What the rules ask of a column. Only words and whole numbers are counted."""

    def __init__(self, table: FileTable, column: Column):
        self.column, self.name, self.kind = column, _spaced(column.name), kind_of(table, column)
        values, n, leads = column.numbers, len(column.cells), column is table.columns[0]
        if values is None and self.kind == "numbers":
            values = as_floats(column.text.filter(~column.missing))
        whole = np.empty(0) if values is None or holds_fractions(column) else values[np.isfinite(values)]
        self.count = count = len(np.unique(whole) if self.kind == "numbers" else column.distinct)
        self.low, high = (float(whole.min()), float(whole.max())) if len(whole) else (np.nan, np.nan)
        self.constant = values is not None and values.min() == values.max()
        self.categories = self.kind == "text" or (column.categorical and count > 2)
        self.distinct, self.repeats = 3 <= count == n, 2 <= count <= n / 2
        self.numbering = self.repeats and -1 <= self.low <= 1 and high < 1.25 * count + 1
        self.groups = self.numbering or (self.repeats and count <= FEW_GROUPS)
        self.padded = high > 0 and not column.typed and bool(matching(column.text, r"0\d+").any())
        steps = np.diff(whole.astype(np.float64)) if len(whole) >= 10 else np.array([np.nan])
        consecutive, rises = high - self.low + 1 == count == n, bool((steps > 0).all())
        # Among measurements in so narrow a range, some would be equal. And few come sorted.
        self.like_ids = self.distinct and (consecutive or rises or n * n > 20 * (high - self.low))
        in_runs = self.low in (0, 1) and count > 5 and np.isin(steps, (0, 1)).all()  # 1, 1, 2, 2, 3, 3
        self.counts_on = bool(in_runs or (steps == 1).mean() > 0.6)  # or 1, 2, 3, 1, 2, 3
        self.counts_rows = consecutive and self.low % 100 in (0, 1) and (rises or (leads and n >= 10))

    def seldom_repeats(self, share: float) -> bool:
        """Whether it is text, and more than this share of its filled cells are distinct."""
        if self.kind != "text" or self.count <= FEW_LEVELS:
            return False
        return bool(self.count > share * np.count_nonzero(~self.column.missing))

    def named(self, pattern: str) -> bool:
        return re.fullmatch(pattern, self.name) is not None


def _spaced(name: str) -> str:
    return " ".join(re.findall(r"\d+|[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def kind_of(table: FileTable, column: Column) -> str:
    if table.names_rows(column):
        return "row names"
    if column.numbers is not None:
        return "numbers"
    some = replace(column, cells=column.cells[:: 1 + len(column.cells) // SAMPLED_CELLS])
    some = column if some.missing.all() else some
    filled = some.text.filter(~some.missing)
    if matching(filled, "true|false").all():
        return "booleans" if len(filled) else "empty"
    # A few words among numbers are slips. Many codes among them, as among ticket numbers, are not.
    if column.typed or look_like_numbers(filled).mean() >= 0.5 > 5 * matching(filled, r"\pL.*\d").mean():
        return "numbers"
    return "amounts" if (matching(filled, ANNOTATED) & ~matching(filled, ORDINAL)).mean() > 0.25 else "text"


def holds_dates(column: Column) -> bool:
    """Written as 2024-12-31, with or without a time."""
    if column.numbers is not None or not matching(column.distinct, DATE).any():
        return False
    return bool((matching(column.text, DATE) | column.missing).all())


def _is_labeling(c: ColumnFacts, s: Context) -> bool:
    if c.named(r"(k|km) \d+"):  # K2 may be the second question, unless it has two groups
        return c.numbering and int(c.name.split()[1]) == c.count - (c.low < 0)
    by_name = c.named(rf"(true |ground )?({GROUP})( ({GROUP}|k|true|\d+))*")
    return (by_name and c.groups) or (c.numbering and c.named(f"(.* )?({METHOD})( .*)?"))


def _named_like_labeling(c: ColumnFacts, s: Context) -> bool:
    kin = "|".join(filter(None, ["(.* )?km?", *(_spaced(name).strip("0123456789 ") for name in s.labelings)]))
    return (c.numbering and c.named(rf"({kin})( \d+)*")) or (c.groups and c.named(f"(.* )?({GROUP})( .*)?"))


def _follows(c: ColumnFacts, s: Context, labeling: FileLabeling) -> bool:
    """The answers of a survey do, so those must be the same partition. Two values may split any clusters."""
    answers = s.mostly_groups or (s.mixed and c.categories)
    if not (c.numbering or c.categories) or (labeling.count != c.count and (answers or c.count == 2)):
        return False
    if answers:
        return len(np.unique(labeling.codes * c.count + c.column.codes)) == c.count
    return agreement(c.column.codes, labeling.codes, indices=AMI, backend="numpy")[AMI] >= LIKE_A_LABELING


# The first that fits the column `c` in the context `s` decides. A column that fits none is a feature.
RULES: list[tuple[str, str, Callable[[ColumnFacts, Context], bool]]] = [
    (LEFT_OUT, "row names", lambda c, s: c.kind == "row names"),
    (LEFT_OUT, "empty", lambda c, s: c.kind == "empty"),
    (LEFT_OUT, "an id", lambda c, s: c.named(ID) and not holds_fractions(c.column)),
    (LEFT_OUT, "an id", lambda c, s: c.distinct and (c.named(ROW_NAME) or c.padded)),
    (LEFT_OUT, "a row counter", lambda c, s: c.counts_rows),
    (LEFT_OUT, "another labeling", _is_labeling),
    (LEFT_OUT, "a silhouette", lambda c, s: c.named("silhouette( score| value| width)?|sil width")),
    (LEFT_OUT, "a constant", lambda c, s: c.constant and c.named(f"num (otus|asvs)|{GROUP}")),
    (UNSURE, "numbers with units or notes", lambda c, s: c.kind == "amounts"),
    (UNSURE, "a date of the record", lambda c, s: s.mixed and holds_dates(c.column)),
    (LEFT_OUT, "text", lambda c, s: s.takes_words and c.seldom_repeats(FREE_TEXT_SHARE)),
    (LEFT_OUT, "text", lambda c, s: c.kind == "text" and (c.distinct or not (c.repeats or s.takes_words))),
    (LEFT_OUT, "categories", lambda c, s: c.categories and not s.takes_words),
    (
        UNSURE,
        "text",
        lambda c, s: (c.kind == "text" and c.count > 5 and not c.repeats) or c.seldom_repeats(0.5),
    ),
    (UNSURE, "another labeling", _named_like_labeling),
    (UNSURE, "a result of clustering", lambda c, s: c.kind != "text" and c.named(RESULT)),
    (UNSURE, ROW_WEIGHT, lambda c, s: c.named(WEIGHT)),
    (UNSURE, "an axis of a plot", lambda c, s: c.named(AXIS) and not s.mostly_axes),
    (UNSURE, "a constant", lambda c, s: s.counts_constants and c.constant and c.low not in (0, 1)),
    (FEATURE, "", lambda c, s: c.named(AMOUNT) or c.kind == "booleans"),
    (UNSURE, "an id", lambda c, s: c.like_ids or (c.distinct and c.named(".*(id|number)"))),
    (UNSURE, "a row counter", lambda c, s: c.counts_on),
    (UNSURE, "a code", lambda c, s: c.padded or (c.kind == "numbers" and c.count > 2 and c.named(CODE))),
    (UNSURE, "another labeling", lambda c, s: any(_follows(c, s, each) for each in s.labelings.values())),
]


def judge(facts: ColumnFacts, context: Context) -> tuple[str, str]:
    """The outcome and its reason. What the file itself says comes first."""
    fitting = ((outcome, reason) for outcome, reason, fits in RULES if fits(facts, context))
    return (LEFT_OUT, facts.column.role) if facts.column.role else next(fitting, (FEATURE, ""))


def choose_features(
    facts: Sequence[ColumnFacts],
    kept: Collection[Column],
    labelings: Mapping[str, FileLabeling],
    metric: Metric,
) -> FeatureChoice:
    shifts = metric.preparation in ("scaled", "shifted") or metric.name in ("haversine", "gower")
    choice, unsure, words = FeatureChoice(), dict[str, list[Column]](), metric.name in ("hamming", "gower")
    rest = [each for each in facts if judge(each, Context(words))[0] != LEFT_OUT]
    groups, axes = sum(each.groups for each in rest), sum(each.named(AXIS) for each in rest)
    mixed = metric.name == "gower"
    context = Context(words, not shifts, labelings, 2 * groups > len(rest), 2 * axes > len(rest), mixed)
    described = {name for key in ("w", "asymmetric", "categorical") for name in metric.params.get(key, ())}
    for each in facts:
        outcome, reason = (
            (FEATURE, "") if each.column in kept or each.column.name in described else judge(each, context)
        )
        among = unsure if outcome == UNSURE else choice.left_out
        (choice.features if outcome == FEATURE else among.setdefault(reason, [])).append(each.column)
    if named := [column for columns in unsure.values() for column in columns]:
        listed = (f"{list_names(them, len(them))} may be {reason}" for reason, them in unsure.items())
        keep, ignore = as_option("--keep", named), as_option("--ignore", named)
        raise ValueError(
            f"Some columns may not be features: {'; '.join(listed)}. Name each in one of these options. "
            f"To use them: {keep}  To leave them out: {ignore}"
            + "".join(
                f"  To weigh the rows: {as_option('--weights', [each])}"
                for each in unsure.get(ROW_WEIGHT, [])[:1]
            )
        )
    return choice
