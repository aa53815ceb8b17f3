"""The top of the report: the recommendation and its cautions."""

from collections.abc import Hashable, Iterable, Iterator, Sequence

from ..indices.catalogue import CATALOGUE
from ..results.cautions import own_cautions, percent
from ..results.comparison import Comparison
from ..results.evaluation import Evaluation
from ..results.ranking import DEFAULT_INDEX, scored
from ..support.notices import counted
from .drawing import shorten
from .markup import Html, bullets, tag
from .verdict import advisers, fair_pick, scores_of, tied_with

LONGEST_NAME = 80
NOT_PROOF = (
    "Data without any groups can be cut into clusters too, and one of those cuts will score best. "
    "Check that the clusters make sense, and that they come back in new data."
)


def opening(comparison: Comparison, cautions: Sequence[str]) -> tuple[Html, Hashable, bool]:
    """The section, the labeling that the rest of the page details, and whether that is recommended."""
    indices, recommended = advisers(comparison), False
    focus = next((name for name in comparison if comparison[name].n_clusters > 1), next(iter(comparison)))
    if len(comparison) == 1:
        result = comparison[focus]
        heading = f"{counted(result.n_clusters, 'cluster')} in {counted(len(result.rows['label']), 'row')}"
        said = [
            *_describe(result),
            "Only one clustering was scored, so there is no choice to recommend. Its scores are below.",
        ]
        doubts = [*_degenerate(result), *(own_cautions(result) if result.n_clusters else ())]
    else:
        try:
            if not indices:
                raise ValueError(f"None of these scores can rank clusterings. Add {DEFAULT_INDEX}.")
            focus, recommended = fair_pick(comparison, indices[0]), True
        except ValueError as refusal:
            heading, said, doubts = "No recommendation", [str(refusal)], []
        else:
            result = comparison[focus]
            heading = f"Recommended: {quoted(focus)}, with {counted(result.n_clusters, 'cluster')}"
            said = [_why(comparison, indices[0], focus), *_describe(result)]
            doubts = [*_degenerate(result), *comparison.cautions(indices[0])]
            for index in indices[1:]:
                agrees, opinion = _second_opinion(comparison, index, focus)
                (said if agrees else doubts).append(opinion)
    doubts += cautions
    best = "best" if len(comparison) > 1 else "good"
    section = tag(
        "section",
        tag("h2", heading),
        *(tag("p", paragraph) for paragraph in said),
        tag("div", tag("h3", "Cautions"), bullets(doubts), class_="cautions") if doubts else "",
        tag("p", tag("strong", f"A {best} score does not show that the clusters are real. "), NOT_PROOF),
        id="verdict",
    )
    return section, focus, recommended


def quoted(name: Hashable) -> str:
    return f"“{shorten(name, LONGEST_NAME)}”"


def some_names(names: Iterable[Hashable]) -> str:
    names = list(names)
    return ", ".join(map(quoted, names[:5])) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")


def _why(comparison: Comparison, index: str, pick: Hashable) -> str:
    scores, record = scores_of(comparison, index), CATALOGUE[index]
    rivals = [name for name in scored(comparison, index) if name != pick]
    meaning = "silhouette" if index == DEFAULT_INDEX else f"{index} ({record.summary})"
    if index == DEFAULT_INDEX and any(result.coverage < 1 for result in comparison.values()):
        meaning += " when rows left out as noise count as 0"
    if not rivals:
        return f"It is the only one of the {len(comparison):,} clusterings that could be scored by {index}."
    why = f"Of {len(comparison):,} clusterings, it has the best {meaning}: {scores[pick]:.3g}."
    if tied := tied_with(comparison, index, pick):
        return f"{why} It ties with {some_names(tied)}, and is named because it came first."
    second = max(rivals, key=lambda name: record.sign * scores[name])
    return f"{why} Next is {quoted(second)}, with {scores[second]:.3g}."


def _second_opinion(comparison: Comparison, index: str, pick: Hashable) -> tuple[bool, str]:
    """Whether it leaves the pick in peace, and what it says."""
    try:
        other = fair_pick(comparison, index)
    except ValueError as refusal:
        return True, f"There is no second opinion. {refusal}"
    if other == pick or pick in tied_with(comparison, index, other):
        return True, f"A second score, {index}, agrees."
    size = counted(comparison[other].n_clusters, "cluster")
    doubts = " ".join(comparison.cautions(index))
    return False, (
        f"A second score, {index}, disagrees: it prefers {quoted(other)}, with {size}. "
        f"Neither score is right on all data, so look at both.{doubts and f' Of that one: {doubts}'}"
    )


def _describe(result: Evaluation) -> Iterator[str]:
    if result.coverage < 1 and result.n_clusters:
        yield f"It leaves {percent(1 - result.coverage)} of the rows out of every cluster, as noise."
    if "runner_up" not in result.rows:
        return
    sizes, widths = result.clusters["size"], result.rows["silhouette"]
    mean, misplaced = result.clusters["silhouette"] @ sizes / sizes.sum(), int((widths < 0).sum())
    yield (
        "A row's silhouette says how well it fits its cluster: near 1 it is far closer to its own cluster "
        "than to any other, at 0 it lies on a border, and below 0 another cluster is closer. "
        f"The {sizes.sum():,} clustered rows average {mean:.3g}, with {misplaced:,} below 0. "
        "As a rough guide, an average above 0.5 means distinct clusters, and one below 0.25 means weak ones."
    )


def _degenerate(result: Evaluation) -> Iterator[str]:
    if result.n_clusters == 0:
        yield "Every row is noise, so there are no clusters to score."
    elif result.n_clusters == 1:
        yield "There is only one cluster, and most scores take at least two."
    elif result.n_clusters == result.clusters["size"].sum():
        yield "Every row is a cluster of its own, which most scores cannot judge."
