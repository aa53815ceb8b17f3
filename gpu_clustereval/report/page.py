"""The report: one HTML page that needs no other file. Its words are in the templates."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from ..indices.catalogue import CATALOGUE, which_is_better
from ..indices.external.catalogue import EXTERNAL
from ..results.cautions import own_cautions
from ..results.comparison import Comparison
from ..results.comparison_text import undefined_by_reason
from ..results.picking import Pick, deciding_indices, labeling_to_show, recommend
from ..results.printing import shorten, templates
from ..support.notices import printable
from .comparison_plots import ADVICE
from .drawing import largest_clusters
from .figures import comparison_figures, labeling_figures
from .projection import DOUBTFUL_ROWS

MOST_LABELINGS = 500  # with every index, they take about 1 MB
LONGEST_NAME = 80


def render_report(
    result: Any,
    X: Any = None,
    *,
    title: str | None = None,
    ids: Iterable[Any] | None = None,
    notes: Sequence[str] = (),
    cautions: Sequence[str] = (),
) -> str:
    """The page that `save_report` writes for an Evaluation or a Comparison."""
    from importlib.metadata import PackageNotFoundError, version  # slow to import

    comparison = result if isinstance(result, Comparison) else Comparison({"": result})
    focus, several = labeling_to_show(comparison), len(comparison) > 1
    detailed = comparison[focus]
    n_rows = len(detailed.rows["label"])
    row_names = range(n_rows) if ids is None else list(ids)
    if len(row_names) != n_rows:
        raise ValueError(
            f"{n_rows} rows were scored, but there are {len(row_names)} ids. Give one for each row."
        )
    program = "gpu-clustereval"
    with suppress(PackageNotFoundError):
        program += f" {version(program)}"

    pick, refusal = _ask(comparison) if several else (None, "")
    deciding = deciding_indices(comparison)
    second, second_refusal = _ask(comparison, deciding[1]) if pick and deciding[1:] else (None, "")
    doubts = comparison.cautions() if pick else own_cautions(detailed) if not several else []
    pages = templates("gpu_clustereval.report")
    pages.filters.update(number=_number, short=lambda name: shorten(name, LONGEST_NAME))
    pages.globals.update(CATALOGUE=CATALOGUE, EXTERNAL=EXTERNAL, ADVICE=ADVICE, better=which_is_better)
    return pages.get_template("page.html").render(
        title=printable(title or "Clustering report"),
        program=program,
        comparison=comparison,
        is_named=result is comparison,
        several=several,
        listed=list(dict.fromkeys([*list(comparison)[:MOST_LABELINGS], focus])),
        undefined_scores=undefined_by_reason(comparison),
        deciding=deciding[:1],
        pick=pick,
        refusal=refusal,
        second=second,
        second_refusal=second_refusal,
        doubts=list(doubts) if detailed.n_clusters else [],
        focus=focus,
        result=detailed,
        n_rows=n_rows,
        row_names=row_names,
        numbered=ids is None,
        largest=largest_clusters(detailed.clusters["size"]),
        doubtful=detailed.doubtful(DOUBTFUL_ROWS) if "runner_up" in detailed.rows else None,
        labeling_figures=labeling_figures(detailed, X),
        comparison_figures=comparison_figures(comparison) if several else None,
        notes=_sentences(notes),
        cautions=_sentences(cautions),
    )


def _ask(comparison: Comparison, index: str | None = None) -> tuple[Pick | None, str]:
    """The recommendation, or why there is none."""
    try:
        return recommend(comparison, index), ""
    except ValueError as refusal:
        return None, str(refusal)


def _sentences(given: Sequence[str]) -> list[str]:
    return list(map(printable, [given] if isinstance(given, str) else given))


def _number(value: float) -> str:
    if math.isnan(value):
        return "\N{EN DASH}"
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:#.4g}".replace("inf", "∞")
