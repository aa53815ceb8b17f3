"""A comparison as a table with a summary, for terminals and for notebooks."""

import html
import textwrap
from collections.abc import Hashable, Iterator
from itertools import chain

from ..indices.catalogue import CATALOGUE, which_is_better
from ..support.notices import counted, printable
from .cautions import Params, find_cautions, percent
from .ranking import DEFAULT_INDEX, Candidates, is_computed, pick_best, same_noise, scored

WIDTH = 80
NAME_WIDTH = 46  # leaves room for the longest index
GAP = "  "
SECOND_OPINION = "calinski_harabasz"


def as_text(candidates: Candidates, params: Params) -> str:
    """Columns that do not fit the width go on in another table."""
    names, *columns = _columns(candidates)
    names = [_shorten(name) for name in names]
    names = [name.ljust(max(map(len, names))) for name in names]
    tables = [names]
    for column in columns:
        width = max(map(len, column))
        if tables[-1] is not names and len(tables[-1][0] + GAP) + width > WIDTH:
            tables.append(names)
        tables[-1] = [line + GAP + cell.rjust(width) for line, cell in zip(tables[-1], column, strict=True)]
    parts = [[_heading(candidates), *tables[0]], *tables[1:], summary_text(candidates, params).splitlines()]
    return "\n\n".join("\n".join(map(str.rstrip, part)) for part in parts if part)


def summary_text(candidates: Candidates, params: Params, with_reasons: bool = True) -> str:
    return "\n".join(
        textwrap.fill(line, WIDTH, initial_indent=GAP * depth, subsequent_indent=GAP * (depth + 1))
        for depth, line in chain(_reasons(candidates) if with_reasons else (), _picks(candidates, params))
    )


def as_html(candidates: Candidates, params: Params) -> str:
    def line(tag: str, cells: tuple[str, ...]) -> str:
        return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

    titles, directions, *rows = zip(*_columns(candidates), strict=True)
    summary = "".join(
        f'<p style="margin-left: {2 * depth}em">{html.escape(text)}</p>'
        for depth, text in chain(_reasons(candidates), _picks(candidates, params))
    )
    # The classes keep MathJax from reading a name with $ as a formula.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p>{_heading(candidates)}</p>'
        f"<table><thead>{line('th', titles)}{line('th', directions)}</thead>"
        f"<tbody>{''.join(line('td', row) for row in rows)}</tbody></table>{summary}</div>"
    )


def _heading(candidates: Candidates) -> str:
    first = next(iter(candidates.values()))
    rows = counted(len(first.rows["label"]), "row")
    return f"{counted(len(candidates), 'labeling')} of {rows}, on {first.backend}"


def _columns(candidates: Candidates) -> list[list[str]]:
    """Each has a title, a direction and a cell for every labeling."""
    results = list(candidates.values())
    return [
        ["labeling", "", *map(_show, candidates)],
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
    undefined: dict[str, list[str]] = {}
    for name, result in candidates.items():
        for reason in dict.fromkeys(result.undefined.values()):
            undefined.setdefault(reason, []).append(_show(name))
    for reason, names in undefined.items():
        yield 0, f"nan for {'; '.join(names)}: {reason}."


def _picks(candidates: Candidates, params: Params) -> Iterator[tuple[int, str]]:
    for index in find_advisers(candidates):
        if not (ranked := scored(candidates, index)):
            continue
        if len(candidates) == 1:
            yield from ((0, f"Caution: {caution}") for caution in find_cautions(candidates, params, index))
            return
        if not CATALOGUE[index].counts_noise and not same_noise(ranked.values()):
            yield 0, f"The noise rows differ, so only {DEFAULT_INDEX} gives a fair pick."
            continue
        best = pick_best(candidates, index)
        yield 0, f"Best by {index}: {_show(best)} (k = {candidates[best].n_clusters:,})"
        yield from ((1, f"Caution: {caution}") for caution in find_cautions(candidates, params, index))


def find_advisers(candidates: Candidates) -> list[str]:
    """The indices whose picks are shown. Failing the usual two, the first that ranks at any k."""
    usual = [index for index in (DEFAULT_INDEX, SECOND_OPINION) if is_computed(candidates, index)]
    asked = (CATALOGUE[name] for name in next(iter(candidates.values())) if name in CATALOGUE)
    return usual or [index.name for index in asked if index.ranks_freely][:1]


def _shorten(name: str) -> str:
    """Names tend to differ at their ends."""
    keep = (NAME_WIDTH - 3) // 2
    return name if len(name) <= NAME_WIDTH else f"{name[:keep]}...{name[-keep:]}"


def _show(name: Hashable) -> str:
    return printable(str(name))
