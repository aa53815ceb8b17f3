"""The report: one HTML page that needs no other file. Its words are in the templates."""

import math
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ..analysis.null_data import DataTest, look_for_groups
from ..analysis.stability import STABLE, Stability
from ..indices.catalogue import CATALOGUE, which_is_better
from ..indices.external.catalogue import EXTERNAL
from ..inputs import Partition, encode_labels
from ..inputs.labels.weights import as_keywords
from ..inputs.tables.descriptors import Descriptor
from ..results.advice.cautions import NO_FIT, misfit_cautions, own_cautions
from ..results.advice.cluster_doubts import ClusterDoubts
from ..results.advice.picking import TINY_ROWS, doubtful_tiny_clusters, labeling_to_show
from ..results.advice.separation import MIXED_SHARE
from ..results.advice.verdict import Verdict
from ..results.comparison import Comparison
from ..results.evaluation import Evaluation
from ..results.partitions import partition_of
from ..results.permanova import Permanova
from ..results.text.comparison import undefined_by_reason
from ..results.text.findings import Findings
from ..results.text.printing import shorten, templates, whole_percent
from ..statistics.graph.thinning import APART_DENSITY
from ..support import printable
from .cluster_cards import Portraits, descriptors_of
from .comparison_plots import ADVICE
from .crossing import cross
from .drawing import BLUE, NothingToPlot, blend, cluster_colour, largest_clusters
from .figures import labeling_figures, rival_figures, tree_figures
from .measuring import measuring
from .projection import DOUBTFUL_ROWS
from .ranking import rank, rival_of
from .sampling import SampledDistances, sample_distances
from .wording import Noun, with_cluster_names

MAX_LABELINGS = 200  # with every index, they take about 0.4 MB
LONGEST_NAME = 60
FLAG = re.compile(r"(?<!\S)--[a-z]")


def render_report(
    result: Any,
    X: Any = None,
    *,
    title: str | None = None,
    ids: Iterable[Any] | None = None,
    notes: Sequence[str] = (),
    cautions: Sequence[str] = (),
    pick: Hashable | None = None,
    table: Any = None,
    names: Iterable[Any] | None = None,
    extra: Any = None,
    checks: Sequence[Findings] = (),
    cluster_names: Mapping[Any, str] | None = None,
    rows_are: str = "rows",
    descriptors: Iterable[Descriptor] | None = None,
) -> str:
    """The page that `save_report` writes for an Evaluation or a Comparison.

    `descriptors` take the place of `table`, `names` and `extra`.
    """
    if pick is not None and not isinstance(result, Comparison):
        raise ValueError("pick names one of several labelings, but this result has just one. Leave it out.")
    comparison = result if isinstance(result, Comparison) else Comparison({"": result})
    focus, several = labeling_to_show(comparison) if pick is None else pick, len(comparison) > 1
    noun, unnamed = Noun.of(rows_are), comparison[focus]
    shown = _with_separation(X, with_cluster_names(unnamed, cluster_names))
    checks = [_as_shown(each, unnamed, shown) for each in checks]
    stability = next((each for each in checks if _is_stability_of(each, shown)), None)
    comparison = replace(comparison, evaluations=comparison.evaluations | {focus: shown})
    partition = partition_of(shown)
    n_rows, ids = partition.n_rows, _row_names(shown, ids)
    figures = labeling_figures(shown, X)
    doubts, sampled = _doubt(X, shown, partition)
    descriptors = descriptors or descriptors_of(shown, X, table, names, extra)
    portraits = Portraits(shown, partition, descriptors) if partition.k else None
    verdict, refusal = _ask(comparison) if several else (None, "")
    features = portraits.profile.means.features if portraits else []
    kept = [*map(str, [*comparison, *partition.labels.tolist()]), *(each.column for each in features)]

    def worded(sentence: object) -> str:
        return noun.put_into(str(sentence), kept)

    warnings = verdict.cautions if verdict and verdict.name == focus else _own(comparison, shown)
    if doubts and len(doubts.loose):  # the page says more of those
        repeated = set(misfit_cautions(shown)) - {NO_FIT}
        warnings = [each for each in warnings if each not in repeated]
    warnings = [
        *(each if each in comparison.data_cautions else worded(each) for each in warnings),
        *as_sentences(cautions),
    ]
    # The page has its own place for how far apart the clusters are.
    reasons = [each for each in verdict.sentences if each != str(shown.separation)] if verdict else []
    rival = rival_of(comparison, verdict, focus) if verdict else None
    finer = verdict.finer if verdict and verdict.name == focus else None

    def crossed_with(other: Partition) -> Any:
        return cross(partition, other, portraits.shown) if portraits and other.k else None

    return (
        report_templates()
        .get_template("page.html")
        .render(
            title=printable(title or "Clustering report"),
            noun=noun,
            worded=worded,
            stability=stability,
            comparison=comparison,
            is_named=isinstance(result, Comparison),
            several=several,
            listed=list(dict.fromkeys([*list(comparison)[:MAX_LABELINGS], focus])),
            undefined_scores=undefined_by_reason(comparison),
            verdict=verdict,
            reasons=[_with_curly_quotes(_without_medoids(worded(each)), comparison) for each in reasons],
            refusal=refusal,
            is_chosen=pick is not None,
            focus=focus,
            result=shown,
            labels=partition.labels,
            separation=shown.separation,
            n_rows=n_rows,
            row_names=range(n_rows) if ids is None else ids,
            numbered=ids is None,
            has_data=X is not None,
            portraits=portraits,
            doubts=doubts,
            tiny=doubtful_tiny_clusters(shown),
            sampled=sampled,
            largest=largest_clusters(partition.sizes),
            doubtful=shown.doubtful(DOUBTFUL_ROWS) if doubts else None,
            ranking=rank(comparison, verdict, focus) if verdict else None,
            rival=rival,
            with_rival=None if rival is None else crossed_with(partition_of(comparison[rival])),
            with_finer=None if finer is None else crossed_with(partition_of(comparison[finer])),
            with_truth=None
            if comparison.truth is None
            else crossed_with(encode_labels(comparison.truth, None)),
            groups=next((each for each in checks if isinstance(each, DataTest)), None)
            or _test_data(X, shown),
            checks=[each for each in checks if not isinstance(each, DataTest)],
            answered=[each for each in checks if isinstance(each, Permanova)],
            labeling_figures=figures,
            rival_figures=rival_figures(comparison),
            tree_figures=tree_figures(comparison, focus),
            cautions=list(filter(None, map(_without_jargon, warnings))),
            notes=[*as_sentences(notes), *filter(FLAG.search, warnings)],
        )
    )


def report_templates() -> Any:
    pages = templates("gpu_clustereval.report")
    pages.filters.update(
        number=_number,
        short=lambda name: shorten(name, LONGEST_NAME),
        share=whole_percent,
        colour=cluster_colour,
        shade=lambda share: blend(BLUE, 0.55 * share),
    )
    pages.globals.update(CATALOGUE=CATALOGUE, EXTERNAL=EXTERNAL, ADVICE=ADVICE, better=which_is_better)
    pages.globals.update(
        APART_DENSITY=APART_DENSITY,
        MIXED_SHARE=MIXED_SHARE,
        TINY_ROWS=TINY_ROWS,
        STABLE=STABLE,
        program=_program(),
    )
    return pages


def _row_names(result: Evaluation, ids: Iterable[Any] | None) -> list[Any] | None:
    """The ids, or else the index of the input, unless that only counts the rows."""
    n_rows = len(result.rows["label"])
    if ids is None:
        names = None if result.row_names is None else list(result.row_names)
        return None if names == list(range(n_rows)) else names
    if len(names := list(ids)) != n_rows:
        raise ValueError(f"{n_rows} rows were scored, but there are {len(names)} ids. Give one for each row.")
    return names


def _is_stability_of(check: Findings, result: Evaluation) -> bool:
    return (
        isinstance(check, Stability)
        and np.array_equal(check.labels, result.rows["label"])
        and len(check.stable) == result.n_clusters
    )


def _as_shown(check: Findings, unnamed: Evaluation, shown: Evaluation) -> Findings:
    """The stability of the labeling that is shown takes on the order and the names of its clusters."""
    if not (isinstance(check, Stability) and _is_stability_of(check, unnamed)):
        return check
    places = {label: place for place, label in enumerate(check.clusters["label"].tolist())}
    order = [places[label] for label in unnamed.clusters["label"].tolist()]
    clusters = {key: column[order] for key, column in check.clusters.items()}
    return replace(check, clusters=clusters | {"label": shown.clusters["label"]}, labels=shown.rows["label"])


def _with_separation(X: Any, result: Evaluation) -> Evaluation:
    """The terms of merit measure it. The scores stay as they are."""
    if X is None or result.merit or not 1 < result.n_clusters < result.clusters["size"].sum():
        return result
    with suppress(NothingToPlot), measuring(X, result) as (measurer, partition):
        return replace(result, merit=measurer.merit(partition))
    return result


def _test_data(X: Any, result: Evaluation) -> DataTest:
    if X is None:
        return DataTest("The report was made without it.")
    points = result.selection.prepared(X, result.metric, **as_keywords(result.weights))
    return look_for_groups(points, result.metric, result.map_kind, **as_keywords(result.weights))


def _doubt(
    X: Any, result: Evaluation, partition: Partition
) -> tuple[ClusterDoubts | None, SampledDistances | None]:
    if "runner_up" not in result.rows:
        return None, None
    if X is not None:
        with suppress(NothingToPlot):  # the page gives the reason in place of the map
            sampled = sample_distances(X, result)
            return ClusterDoubts(partition, result, sampled.distances, sampled.clusters), sampled
    return ClusterDoubts(partition, result), None


def _ask(comparison: Comparison) -> tuple[Verdict | None, str]:
    """The recommendation, or why there is none."""
    try:
        return comparison.verdict(), ""
    except ValueError as refusal:
        return None, str(refusal)


def _own(comparison: Comparison, result: Evaluation) -> list[str]:
    return [*(own_cautions(result) if result.n_clusters else ()), *comparison.data_cautions]


def _with_curly_quotes(sentence: str, names: Iterable[Hashable]) -> str:
    for name in names:
        sentence = sentence.replace(f'"{name}"', f"“{name}”")
    return sentence


def _without_medoids(reason: str) -> str:
    """The index is named further down, where the word is explained."""
    return re.sub(r"it has a better [a-z ]*medoid[a-z ]* score", "it has a better score", reason)


def _without_jargon(caution: str) -> str:
    """Advice on options is for whoever ran the command, and goes with the method."""
    caution = re.sub(r"^k = (\d+) is", r"A count of \1 clusters is", caution)
    return " ".join(each for each in re.split(r"(?<=\.) (?=[A-Z])", caution) if not FLAG.search(each))


def as_sentences(given: Sequence[str]) -> list[str]:
    return list(map(printable, [given] if isinstance(given, str) else given))


def _program() -> str:
    from importlib.metadata import PackageNotFoundError, version  # slow to import

    with suppress(PackageNotFoundError):
        return f"gpu-clustereval {version('gpu-clustereval')}"
    return "gpu-clustereval"


def _number(value: float) -> str:
    if math.isnan(value):
        return "\N{EN DASH}"
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:#.4g}".replace("inf", "∞")
