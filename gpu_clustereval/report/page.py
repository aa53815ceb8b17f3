"""The report: one HTML page that needs no other file."""

from collections.abc import Iterable, Iterator, Sequence
from numbers import Real
from typing import Any

from ..results.comparison import Comparison
from ..results.evaluation import Evaluation
from ..support.notices import counted
from .figures import comparison_figures, labeling_figures
from .listings import cluster_table, doubtful_table, score_tables
from .markup import Html, bullets, tag
from .opening import opening, quoted
from .style import STYLE

# The browser then refuses scripts and the network, whatever the page holds.
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
METRICS_IN_WORDS = {
    "euclidean": "the straight line between two rows",
    "sqeuclidean": "the square of the straight line between two rows",
    "cityblock": "the sum of two rows' differences",
    "cosine": "how far two rows differ in direction, whatever their length",
}


def render_report(
    result: Evaluation | Comparison,
    X: Any = None,
    *,
    title: str | None = None,
    ids: Iterable[Any] | None = None,
    notes: Sequence[str] = (),
    cautions: Sequence[str] = (),
) -> str:
    """The page that `save_report` writes."""
    comparison = result if isinstance(result, Comparison) else Comparison({"": result})
    verdict, focus, recommended = opening(comparison, _sentences(cautions))
    detailed, several = comparison[focus], len(comparison) > 1
    n_rows = len(detailed.rows["label"])
    names = None if ids is None else list(ids)
    if names is not None and len(names) != n_rows:
        raise ValueError(f"{n_rows} rows were scored, but there are {len(names)} ids. Give one for each row.")

    title = title or "Clustering report"
    subject = counted(len(comparison), "clustering")
    if not several and result is comparison:
        subject = f"The clustering {quoted(focus)}"
    of_focus = f" of {quoted(focus)}" * several
    plots = [labeling_figures(comparison, focus, X)]
    if several:
        heading = f"Inside {quoted(focus)}" + ", as an example only" * (not recommended)
        plots = [comparison_figures(comparison), tag("h3", heading), *plots]
    method = [*_sentences(notes), *_method(detailed, numbered=names is None)]
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", content=POLICY, **{"http-equiv": "Content-Security-Policy"}),
        tag("title", title),
        tag("style", Html(STYLE)),
    )
    body = tag(
        "body",
        tag("header", tag("h1", title), tag("p", f"{subject} of {counted(n_rows, 'row')}")),
        verdict,
        _section("plots", "Plots", plots),
        _section("scores", "Scores", score_tables(comparison, focus, recommended)),
        _section("clusters", f"Clusters{of_focus}", cluster_table(detailed, names)),
        _section("doubtful", f"Doubtful rows{of_focus}", doubtful_table(detailed, names)),
        _section("method", "How it was computed", [bullets(method)]),
    )
    return f"<!DOCTYPE html>\n{tag('html', head, body, lang='en')}\n"


def _sentences(given: Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _section(anchor: str, heading: str, parts: Iterable[Html]) -> Html:
    return tag("section", tag("h2", heading), *parts, id=anchor)


def _method(result: Evaluation, numbered: bool) -> Iterator[str]:
    from importlib.metadata import PackageNotFoundError, version  # slow to import

    metric = result.metric
    if metric.precomputed:
        yield "The distances between rows were given, not computed."
    else:
        meaning = f": {METRICS_IN_WORDS[metric.name]}" if metric.name in METRICS_IN_WORDS else ""
        yield f"Distances are by the metric {metric.name}{meaning}."
    for key, value in metric.params.items():
        if key != "metric":  # a weighted metric's own name
            yield f"The metric's parameter {key} was {value if isinstance(value, Real) else 'given'}."
    yield "No score is estimated from a sample. A plot that uses one says so in its title."
    if len(result.noise_rows):
        yield "Noise rows lower silhouette_covered and dbcv. The other scores of the data leave them out."
    if numbered:
        yield "Rows are numbered by their position in the data, from 0."
    try:
        program = f"gpu-clustereval {version('gpu-clustereval')}"
    except PackageNotFoundError:
        program = "gpu-clustereval"
    device = "GPU" if result.backend == "cupy" else "CPU"
    yield f"Scored by {program} on the {device}, at {result.precision} precision."
