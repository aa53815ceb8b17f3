"""Decide what each column of a table is: surely a feature, surely not, or unsure."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...api.agreement import agreement
from ...inputs import Metric
from ..formats.text.headers import Hints
from ..labels.labelings import FileLabeling
from ..table import Column, FileTable, as_option, list_names, matching
from .facts import ANNOTATED, ColumnFacts, spaced
from .numbers import holds_fractions
from .saved_distances import find_saved_distances

FEATURE, LEFT_OUT, UNSURE = "feature", "left out", "unsure"
ROW_WEIGHT = "a weight of the rows"
CATEGORIES = "categories that the file holds as text"
AMOUNTS = "numbers with units or notes"
ALL_THERE_IS = "all that was clustered, or no feature"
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
RESULT += r"|runner up|dist(ance)?( to)? (centroid|center|centre|medoid)( \d+)?|(dist(ance)?|qcl) \d+"
WEIGHT = "(?=.*(survey|sampl|case|design|final|fnl|person|household)).*(weight|wg?t).*|pweight|weights|wgt"
WEIGHT += "|wt(mec|int|saf|dr|ss|fin).*|(d|s|an)weight|weighting|ipt?w"
SHORT_WEIGHT = r"(?!.*(growt|kg|lb|gram|\bg\b|body|birth|brain)).*(\w(wt|wgh?t)|(wt|wgh?t)\w|wgh?t).*"
DISTANCE = r"(.* )?(dist|distance|dcentroid)( .*)?"
AXIS = r"(x )?(pca?|umap|t ?sne) ?(\d+|x|y)"
AMOUNT = "(.* )?(age|years|seniority|tenure|score|rating|income|salary|price|amount|total)s?( .*)?"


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
    like_distances: Mapping[Column, float] = {}  # how closely each follows that to the cluster's centre
    vector_beside_others: bool = False


def _may_weigh_rows(c: ColumnFacts, s: Context) -> bool:
    """Weights of rows have the mean 1, or spread far more widely than those of bodies."""
    if c.named(WEIGHT):
        return True
    values = c.values[np.isfinite(c.values)] if c.named(".*(wt|wgh?t|weight).*|pw") else np.empty(0)
    if not len(values) or c.constant or values.min() < 0:
        return False
    mean, spread = values.mean(), values.std() / values.mean()
    if c.named("wt|weight|pw") and spread > 0.5 and mean > 100:
        return True
    return bool(abs(mean - 1) < 0.02 or (c.named(SHORT_WEIGHT) and (spread > 0.35 or mean > 10_000)))


def _is_labeling(c: ColumnFacts, s: Context) -> bool:
    if c.named(r"(k|km) \d+"):  # K2 may be the second question, unless it has two groups
        return c.numbering and int(c.name.split()[1]) == c.count - (c.low < 0)
    by_name = c.named(rf"(true |ground )?({GROUP})( ({GROUP}|k|true|\d+))*")
    return (by_name and c.groups) or (c.numbering and c.named(f"(.* )?({METHOD})( .*)?"))


def _named_like_labeling(c: ColumnFacts, s: Context) -> bool:
    kin = "|".join(filter(None, ["(.* )?km?", *(spaced(name).strip("0123456789 ") for name in s.labelings)]))
    return (c.numbering and c.named(rf"({kin})( \d+)*")) or (c.groups and c.named(f"(.* )?({GROUP})( .*)?"))


def _follows(c: ColumnFacts, s: Context, labeling: FileLabeling) -> bool:
    """The answers of a survey do, so those must be the same partition. Two values may split any clusters."""
    answers = s.mostly_groups or (s.mixed and c.categories)
    if not (c.numbering or c.categories) or (labeling.count != c.count and (answers or c.count == 2)):
        return False
    if answers:
        return len(np.unique(labeling.codes * c.count + c.column.codes)) == c.count
    return agreement(c.column.codes, labeling.codes, indices=AMI, backend="numpy")[AMI] >= LIKE_A_LABELING


def _follows_distance(c: ColumnFacts, s: Context) -> bool:
    """With such a name it may follow less closely: the clustering may have used other features or scales."""
    return s.like_distances.get(c.column, 0) > (0.7 if c.named(DISTANCE) else 0.95)


def _is_gene(c: ColumnFacts) -> bool:
    """ID1 to ID4 are genes."""
    return c.named(r"id \d") and c.kind == "numbers" and not c.distinct


def _are_codes(c: ColumnFacts) -> bool:
    """Such as 2021-004 or 12_345_6."""
    return bool(
        matching(c.column.sample.text, r"\w+([-_.]\w+)*").all()
        and not matching(c.column.sample.text, ANNOTATED).any()
    )


def _named_like_fractional_ids(c: ColumnFacts, s: Context) -> bool:
    """QIIME's 10317.000001 is an id, but a pipe's ID is its inner diameter."""
    return c.named(rf"({ENTITY})( ?(id|name))?|id") and len(np.unique(c.values)) == len(c.column.cells)


# The first that fits the column `c` in the context `s` decides. A column that fits none is a feature.
RULES: list[tuple[str, str, Callable[[ColumnFacts, Context], bool]]] = [
    (LEFT_OUT, "row names", lambda c, s: c.kind == "row names"),
    (LEFT_OUT, "empty", lambda c, s: c.kind == "empty"),
    (LEFT_OUT, "an id", lambda c, s: c.named(ID) and not (holds_fractions(c.column) or _is_gene(c))),
    (LEFT_OUT, "an id", lambda c, s: c.distinct and (c.named(ROW_NAME) or c.padded)),
    (LEFT_OUT, "a row counter", lambda c, s: c.counts_rows),
    (LEFT_OUT, "another labeling", _is_labeling),
    (LEFT_OUT, "a silhouette", lambda c, s: c.named("silhouette( score| value| width)?|sil width")),
    (LEFT_OUT, "a constant", lambda c, s: c.constant and c.named(f"num (otus|asvs)|{GROUP}")),
    (UNSURE, "a date of the record", lambda c, s: c.kind == "dates" and (s.mixed or c.count > 1)),
    (LEFT_OUT, "a constant", lambda c, s: c.kind == "dates"),
    (LEFT_OUT, "text", lambda c, s: c.kind == "amounts" and c.leads and c.distinct and _are_codes(c)),
    (UNSURE, AMOUNTS, lambda c, s: c.kind == "amounts"),
    (LEFT_OUT, "text", lambda c, s: s.takes_words and c.seldom_repeats(FREE_TEXT_SHARE)),
    (LEFT_OUT, "text", lambda c, s: c.kind == "text" and (c.distinct or not (c.repeats or s.takes_words))),
    (LEFT_OUT, "categories", lambda c, s: c.categories and not s.takes_words),
    (
        UNSURE,
        "text",
        lambda c, s: (c.kind == "text" and c.count > 5 and not c.repeats) or c.seldom_repeats(0.5),
    ),
    (UNSURE, "another labeling", _named_like_labeling),
    (UNSURE, ALL_THERE_IS, lambda c, s: s.vector_beside_others and bool(c.column.vector)),
    (UNSURE, "a distance to the cluster's centre", _follows_distance),
    (UNSURE, "a result of clustering", lambda c, s: c.kind != "text" and c.named(RESULT)),
    (UNSURE, CATEGORIES, lambda c, s: s.mixed and c.column.as_text and c.kind == "numbers" and c.groups),
    (UNSURE, ROW_WEIGHT, _may_weigh_rows),
    (UNSURE, "an axis of a plot", lambda c, s: c.named(AXIS) and not s.mostly_axes),
    (UNSURE, "a constant", lambda c, s: s.counts_constants and c.constant and c.low not in (0, 1)),
    (FEATURE, "", lambda c, s: c.named(AMOUNT) or c.kind == "booleans"),
    (UNSURE, "an id", _named_like_fractional_ids),
    (UNSURE, "an id", lambda c, s: c.like_ids or (c.distinct and c.named(".*(id|number)"))),
    (UNSURE, "a row counter", lambda c, s: c.counts_on),
    (UNSURE, "a code", lambda c, s: c.padded or (c.kind == "numbers" and c.count > 2 and c.named(CODE))),
    (UNSURE, "another labeling", lambda c, s: any(_follows(c, s, each) for each in s.labelings.values())),
]


def judge(facts: ColumnFacts, context: Context) -> tuple[str, str]:
    """The outcome and its reason. What the file itself says comes first."""
    fitting = ((outcome, reason) for outcome, reason, fits in RULES if fits(facts, context))
    return (LEFT_OUT, facts.column.role) if facts.column.role else next(fitting, (FEATURE, ""))


def own_reason(facts: ColumnFacts) -> str:
    """Why the column may be no feature, whatever stands beside it. Empty if it is one."""
    return judge(facts, Context())[1]


def choose_features(
    table: FileTable,
    facts: Sequence[ColumnFacts],
    kept: Collection[Column],
    labelings: Mapping[str, FileLabeling],
    metric: Metric,
    hints: Hints,
) -> FeatureChoice:
    shifts = metric.preparation in ("scaled", "shifted") or metric.name in ("haversine", "gower")
    choice, unsure, words = FeatureChoice(), dict[str, list[Column]](), metric.name in ("hamming", "gower")
    rest = [each for each in facts if judge(each, Context(words))[0] != LEFT_OUT]
    groups, axes = sum(each.groups for each in rest), sum(each.named(AXIS) for each in rest)
    context = Context(
        words,
        not shifts,
        labelings,
        2 * groups > len(rest),
        2 * axes > len(rest),
        metric.name == "gower",
        find_saved_distances(table, rest, labelings.values(), hints.decimal),
        len({each.column.vector for each in rest}) > 1 and not any(each.column in kept for each in rest),
    )
    described = {name for key in ("w", "asymmetric") for name in metric.params.get(key, ())}
    for each in facts:
        outcome, reason = (
            (FEATURE, "") if each.column in kept or each.column.name in described else judge(each, context)
        )
        if hints.transpose and outcome == LEFT_OUT and each.kind == "numbers":
            outcome = UNSURE  # a gene or a taxon may have any name
        among = unsure if outcome == UNSURE else choice.left_out
        (choice.features if outcome == FEATURE else among.setdefault(reason, [])).append(each.column)
    if unsure:
        raise ValueError(_ask_about(unsure, context.mixed))
    return choice


def _ask_about(unsure: Mapping[str, Sequence[Column]], takes_categories: bool) -> str:
    named = [column for columns in unsure.values() for column in columns]
    listed = (f"{list_names(them, len(them))} may be {reason}" for reason, them in unsure.items())
    ways = [
        f"To use them: {as_option('--keep', named)}",
        f"To leave them out: {as_option('--ignore', named)}",
    ]
    if weights := unsure.get(ROW_WEIGHT):
        ways.append(f"To weigh the rows in `score`: {as_option('--weights', weights[:1])}")
    if takes_categories and (words := [*unsure.get(AMOUNTS, ()), *unsure.get(CATEGORIES, ())]):
        ways.append(f"To use them as categories: {as_option('--categorical', words)}")
    if vectors := unsure.get(ALL_THERE_IS):
        ways.append(f"To score a vector alone: {as_option('--features', vectors[:1])}")
    return (
        f"Some columns may not be features: {'; '.join(listed)}. Name each in one of these options. "
        + "  ".join(ways)
    )
