"""A comparison as a table with a summary, for terminals and for notebooks."""

import textwrap
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain

from ...indices.catalogue import which_is_better
from ...support import counted, printable
from ..advice.cautions import Params
from ..advice.picking import Candidates, UnfairPickError, deciding_indices, recommend
from ..advice.verdict import reach_verdict, truth_sentence
from .printing import (
    GAP,
    MAX_LINES,
    WIDTH,
    first_names,
    left_unprinted,
    percent,
    shorten,
    templates,
    text_table,
)

NAME_WIDTH = 45  # leaves room for the longest index


def as_text(candidates: Candidates, params: Params, data_cautions: Sequence[str]) -> str:
    """Columns that do not fit the width go on in another table."""
    names, *columns = _columns(candidates)
    names = [shorten(name, NAME_WIDTH, "...") for name in names]
    tables: list[list[list[str]]] = []
    for column in columns:
        if not tables or len(GAP.join(max(each, key=len) for each in [*tables[-1], column])) > WIDTH:
            tables.append([names])
        tables[-1].append(column)
    summary = summary_text(candidates, params, data_cautions=data_cautions)
    parts = [*(text_table(zip(*table, strict=True)) for table in tables), summary]
    return f"{heading_of(candidates)}\n" + "\n\n".join(filter(None, parts))


def summary_text(
    candidates: Candidates, params: Params, with_reasons: bool = True, data_cautions: Sequence[str] = ()
) -> str:
    reasons = _reasons(candidates) if with_reasons else ()
    return "\n".join(
        textwrap.fill(line, WIDTH, initial_indent=GAP * depth, subsequent_indent=GAP * (depth + 1))
        for depth, line in chain(reasons, _summary(candidates, params, data_cautions))
    )


def as_html(candidates: Candidates, params: Params, data_cautions: Sequence[str]) -> str:
    template = templates("gpu_clustereval.results").get_template("comparison.html")
    return template.render(
        heading=heading_of(candidates),
        rows=list(zip(*_columns(candidates), strict=True)),
        summary=chain(_reasons(candidates), _summary(candidates, params, data_cautions)),
    )


def undefined_by_reason(candidates: Candidates) -> dict[str, list[Hashable]]:
    """The labelings that lack a score for each reason."""
    undefined: dict[str, list[Hashable]] = {}
    for name, result in candidates.items():
        for reason in dict.fromkeys(result.undefined.values()):
            undefined.setdefault(reason, []).append(name)
    return undefined


def heading_of(candidates: Candidates) -> str:
    first = next(iter(candidates.values()))
    rows = counted(len(first.rows["label"]) - (first.weights.n_absent if first.weights else 0), "row")
    weighted = f", {first.weights.describe()}" if first.weights else ""
    return f"{counted(len(candidates), 'labeling')} of {rows}{weighted}, on {first.backend}"


def _columns(candidates: Candidates) -> list[list[str]]:
    """Each has a title, a direction and a cell for every labeling that is printed."""
    results = list(candidates.values())[:MAX_LINES]
    return [
        ["labeling", "", *map(_show, list(candidates)[:MAX_LINES])],
        ["k", "", *(f"{result.n_clusters:,}" for result in results)],
        ["coverage", "", *(percent(result.coverage) for result in results)],
        ["smallest", "cluster", *(f"{result.smallest_cluster:,}" for result in results)],
        *(
            [name, f"({which_is_better(name)})", *(f"{result[name]:.6g}" for result in results)]
            for name in results[0]
        ),
    ]


def _reasons(candidates: Candidates) -> Iterator[tuple[int, str]]:
    """Lines, and how far each is indented."""
    if cut := left_unprinted(len(candidates), "to_frame() gives all."):
        yield 0, cut.strip()
    for reason, names in undefined_by_reason(candidates).items():
        yield 0, f"nan for {first_names(names)}: {reason}."


def _summary(
    candidates: Candidates, params: Params, data_cautions: Sequence[str]
) -> Iterator[tuple[int, str]]:
    yield from _picks(candidates, params)
    if sentence := truth_sentence(candidates):
        yield 0, sentence
    yield from ((0, f"Caution: {caution}") for caution in data_cautions)


def _picks(candidates: Candidates, params: Params) -> Iterator[tuple[int, str]]:
    for place, index in enumerate(deciding_indices(candidates)):
        try:
            pick = recommend(candidates, index if place else None)
        except ValueError as refusal:
            if isinstance(refusal, UnfairPickError):
                yield 0, f"The noise rows differ, so {index} gives no fair pick."
            continue
        verdict = reach_verdict(candidates, params, pick)
        cautions = [f"Caution: {caution}" for caution in verdict.cautions]
        if len(candidates) == 1:
            if separation := candidates[pick.name].separation:
                yield 0, str(separation)
            yield from ((0, caution) for caution in cautions)
            return
        yield 0, f"Best by {index}: {_show(pick.name)} (k = {candidates[pick.name].n_clusters:,})"
        if not place:
            yield 1, str(verdict)
        yield from ((1, caution) for caution in cautions)


def _show(name: Hashable) -> str:
    return printable(str(name))
