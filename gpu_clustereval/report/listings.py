"""The report's tables: scores, clusters and doubtful rows."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

from ..indices.catalogue import CATALOGUE, which_is_better
from ..indices.external.catalogue import EXTERNAL
from ..results.cautions import percent
from ..results.comparison import Comparison
from ..results.evaluation import Evaluation
from .comparison_plots import ADVICE
from .drawing import largest_clusters, shorten
from .markup import Html, bullets, join, table, tag
from .opening import LONGEST_NAME, quoted, some_names
from .projection import DOUBTFUL_ROWS
from .verdict import advisers

MOST_LABELINGS = 500  # with every index, they take about 1 MB
CLUSTER_COLUMNS = {
    "size": ("Rows", ""),
    "silhouette": ("Silhouette", "The silhouette is the mean over the cluster's rows."),
    "medoid": ("Medoid", "The medoid is the row that stands for the cluster, as a rule its most central."),
    "nearest": ("Nearest cluster", "The nearest cluster holds the closest outside row."),
    "diameter": ("Diameter", "The diameter is the greatest distance inside the cluster."),
    "sse": ("sse", "sse and ssb are the cluster's parts of those scores."),
    "ssb": ("ssb", ""),
    "energy": ("energy", "The energy is the sum of its rows' distances to the medoid."),
}


def score_tables(comparison: Comparison, focus: Hashable, recommended: bool) -> Iterator[Html]:
    result = comparison[focus]
    if len(comparison) > 1:
        yield from _all_labelings(comparison, focus, recommended)
        yield tag("h3", f"What the scores mean, with those of {quoted(focus)}")
    rows = (
        [tag("span", _breakable(index), class_="name"), _number(score), _advice(index), _meaning(index)]
        for index, score in result.items()
    )
    yield table(["Score", "Value", "How to read it", "What it measures"], rows, prose=(2, 3))
    undefined: dict[str, dict[Hashable, None]] = {}
    for name, each in comparison.items():
        for reason in each.undefined.values():
            undefined.setdefault(reason, {})[name] = None
    if undefined:
        yield tag("p", "A dash stands for a score that is not defined:")
        yield bullets(
            f"For {some_names(names)}: {reason}." if len(comparison) > 1 else f"{reason}."
            for reason, names in undefined.items()
        )


def _all_labelings(comparison: Comparison, focus: Hashable, recommended: bool) -> Iterator[Html]:
    names = list(dict.fromkeys([*list(comparison)[:MOST_LABELINGS], focus]))
    results = [comparison[name] for name in names]
    yield tag(
        "p",
        "Coverage is the share of rows that are in a cluster; the others are noise. ",
        "The recommended clustering is shaded. " * recommended,
        f"{len(names):,} of {len(comparison):,} clusterings are listed." * (len(names) < len(comparison)),
    )
    arrows, deciding = {"higher": " ↑", "lower": " ↓"}, advisers(comparison)[:1]
    columns = [
        ["Clustering", *map(_name, names)],
        ["Clusters", *(f"{result.n_clusters:,}" for result in results)],
        ["Coverage", *(percent(result.coverage) for result in results)],
        ["Smallest cluster", *(f"{result.smallest_cluster:,}" for result in results)],
    ]
    for index in comparison[focus]:
        title = _breakable(index + arrows.get(which_is_better(index), ""))
        # On a phone, only the first columns show without scrolling.
        columns.insert(
            1 if index in deciding else len(columns), [title, *(_number(result[index]) for result in results)]
        )
    titles, *rows = zip(*columns, strict=True)
    yield table(titles, rows, picked=names.index(focus) if recommended else None)
    yield tag("p", "An arrow points the better way. Wide tables scroll sideways.", class_="aside")


def cluster_table(result: Evaluation, ids: Sequence[Any] | None) -> Iterator[Html]:
    if not result.n_clusters:
        yield tag("p", "There are none: every row is noise.")
        return
    shown, remark = largest_clusters(result.clusters["size"])
    columns = [column for column in CLUSTER_COLUMNS if column in result.clusters]
    spell: dict[str, Callable[[Any], str]] = {
        "size": "{:,}".format,
        "medoid": lambda row: _row_name(row, ids),
        "nearest": _name,
    }
    rows = (
        [
            _name(result.clusters["label"][cluster]),
            *(spell.get(column, _number)(result.clusters[column][cluster]) for column in columns),
        ]
        for cluster in shown
    )
    if remark:
        yield tag("p", f"These are {remark}. The smallest has a size of {result.smallest_cluster:,}.")
    yield table(["Cluster", *(CLUSTER_COLUMNS[column][0] for column in columns)], rows)
    yield tag("p", " ".join(filter(None, (CLUSTER_COLUMNS[column][1] for column in columns))), class_="aside")


def doubtful_table(result: Evaluation, ids: Sequence[Any] | None) -> Iterator[Html]:
    if "runner_up" not in result.rows:
        state = "is not defined for this clustering" if "silhouette" in result.rows else "was not computed"
        yield tag("p", f"Doubtful rows are found by the silhouette, which {state}.")
        return
    rows = (
        [_row_name(row, ids), _name(label), _number(width), _name(runner_up)]
        for row, label, width, runner_up in zip(*result.doubtful(DOUBTFUL_ROWS).values(), strict=True)
    )
    yield tag("p", "These rows fit their cluster worst. Below 0, a row is closer on average to the next one.")
    yield table(["Row", "Cluster", "Silhouette", "Next closest cluster"], rows)


def _advice(index: str) -> str:
    if index in CATALOGUE and (way := CATALOGUE[index].at_equal_k):
        return f"{ADVICE[way]}, at equal cluster counts"
    return ADVICE[which_is_better(index)]


def _meaning(index: str) -> str:
    return (
        f"Against the true labels: {EXTERNAL[index].summary}"
        if index in EXTERNAL
        else CATALOGUE[index].summary
    )


def _number(value: float) -> str:
    if math.isnan(value):
        return "\N{EN DASH}"
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:#.4g}".replace("inf", "∞")


def _breakable(text: str) -> Html:
    return Html(join([text]).replace("_", "_<wbr>").replace(" ", "&nbsp;"))


def _name(value: object) -> Html:
    return tag("span", shorten(value, LONGEST_NAME), class_="name")


def _row_name(row: int, ids: Sequence[Any] | None) -> Html:
    return _name(row if ids is None else ids[row])
