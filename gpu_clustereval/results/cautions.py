"""The known ways in which the best score misleads."""

from collections.abc import Hashable, Iterator, Mapping
from numbers import Real
from typing import Any, TypeAlias

from .evaluation import Evaluation
from .picking import Candidates, Pick
from .printing import percent

Params: TypeAlias = Mapping[Hashable, Mapping[str, Any]]

TINY_ROWS = 5
TINY_SHARE = 1 / 20  # of the mean cluster size
LOW_COVERAGE = 0.8
NO_RANGE = ("random_state", "n_jobs", "verbose")


def find_cautions(candidates: Candidates, params: Params, pick: Pick) -> list[str]:
    best = candidates[pick.name]
    cautions = [
        *_edge_of_k(best, candidates),
        *_edges_of_grid(pick.name, candidates, params),
        *own_cautions(best),
    ]
    if not pick.fair:
        cautions.append(f"The noise rows differ, and {pick.index} gains from leaving hard rows out.")
    return cautions


def own_cautions(result: Evaluation) -> Iterator[str]:
    """Those that need no rival."""
    smallest, members = result.smallest_cluster, int(result.clusters["size"].sum())
    if result.n_clusters > 1 and smallest < max(TINY_ROWS, TINY_SHARE * members / result.n_clusters):
        yield f"It has a tiny cluster, {smallest:,} of {members:,} rows. Outliers set apart can win alone."
    if result.coverage < LOW_COVERAGE:
        yield f"Its coverage is low: {percent(1 - result.coverage)} of the rows are noise."
    if any(result.scores.get(name, 1) <= 0 for name in ("silhouette", "silhouette_covered")):
        yield "Its silhouette is not above 0: on average, rows are no nearer to their own cluster."


def _edge_of_k(best: Evaluation, candidates: Candidates) -> Iterator[str]:
    k, counts = best.n_clusters, {result.n_clusters for result in candidates.values()} - {0}
    if len(counts) == 1:
        return
    edge = f"k = {k} is at the edge of the range tried."
    if k == max(counts):
        yield f"{edge} Try more clusters."
    elif k == 2:
        yield f"{edge} Most indices cannot score k = 1, so there may be no clusters at all."
    elif k == min(counts):
        yield f"{edge} Try fewer clusters."


def _edges_of_grid(name: Hashable, candidates: Candidates, params: Params) -> Iterator[str]:
    for key, value in params.get(name, {}).items():
        tried = {other: settings[key] for other, settings in params.items() if _is_number(settings.get(key))}
        values = set(tried.values())
        sets_k = all(candidates[other].n_clusters == setting for other, setting in tried.items())
        if name not in tried or len(values) < 2 or sets_k or key.endswith(NO_RANGE):
            continue
        if value in (min(values), max(values)):
            further = "smaller" if value == min(values) else "larger"
            yield f"{key} = {value:g} is at the edge of the range tried. Try {further} values."


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
