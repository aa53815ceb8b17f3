"""The known ways in which the best score misleads."""

from collections.abc import Hashable, Iterator, Mapping
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from .evaluation import Evaluation
from .methods import find_methods, sets_k
from .picking import DEFAULT_INDEX, Candidates, Pick, tiny_clusters
from .printing import percent, shorten
from .strength import strength_of

Params: TypeAlias = Mapping[Hashable, Mapping[str, Any]]

LOW_COVERAGE = 0.8
APART = 0.15  # the path silhouette of a cluster that a gap sets apart
ROWS_A_CLUSTER = 16  # in a sample
NO_RANGE = ("random_state", "n_jobs", "verbose")
NO_FIT = "Its silhouette is not above 0: on average, rows are no nearer to their own cluster."


def find_cautions(candidates: Candidates, params: Params, pick: Pick) -> list[str]:
    cautions = [
        *_edge_of_k(pick, candidates, params),
        *_edges_of_grid(pick, candidates, params),
        *own_cautions(candidates[pick.name]),
    ]
    terms, most = candidates[pick.name].merit, max(each.n_clusters for each in candidates.values())
    if pick.index == DEFAULT_INDEX and terms and 0 < (terms.sample_rows or 0) < ROWS_A_CLUSTER * most:
        cautions.append(
            f"The sample has too few rows to judge {most:,} clusters. Compare the silhouettes too."
        )
    if not pick.fair:
        cautions.append(f"The noise rows differ, and {pick.index} gains from leaving hard rows out.")
    return cautions


def own_cautions(result: Evaluation) -> Iterator[str]:
    """Those that need no rival."""
    if len(tiny := tiny_clusters(result)):
        sizes = result.clusters["size"]
        yield (
            f"It has {f'{len(tiny):,} tiny clusters, together' if len(tiny) > 1 else 'a tiny cluster,'} "
            f"{sizes[tiny].sum():,} of {sizes.sum():,} rows. "
            "Setting a few outliers apart can raise a score without finding any group."
        )
    if result.coverage < LOW_COVERAGE:
        yield f"Its coverage is low: {percent(1 - result.coverage)} of the rows are noise."
    yield from misfit_cautions(result)


def misfit_cautions(result: Evaluation) -> Iterator[str]:
    """On rows that are nearer to another cluster than to their own."""
    if "silhouette" not in result.clusters:
        return
    widths = result.clusters["silhouette"]
    poor = (widths <= 0) & (result.clusters["size"] > 1)
    if result.merit:  # a ring around another cluster is nearer to that than to itself, and is sound
        poor &= result.merit.cluster_paths < APART
    if not poor.any():
        return
    if widths @ result.clusters.get("weight", result.clusters["size"]) <= 0:
        yield NO_FIT
        return
    worst, count = int(np.where(poor, widths, 1).argmin()), int(poor.sum())
    label = shorten(result.clusters["label"][worst], 40, "...")
    yield (
        f"Cluster {label} holds together badly: on average, its "
        f"rows are nearer to another cluster (silhouette {widths[worst]:.2g})."
        + f" So it is with {count - 1:,} more."
        * (count > 1)
    )


def _edge_of_k(pick: Pick, candidates: Candidates, params: Params) -> Iterator[str]:
    best, series = candidates[pick.name], _series(pick.name, candidates, params)
    k, counts = best.n_clusters, {candidates[name].n_clusters for name in series} - {0}
    if len(counts) == 1 or (not params and set(series).intersection(pick.ties)):
        return
    edge = f"k = {k} is at the edge of the range tried."
    if k == max(counts):
        yield f"{edge} Try more clusters."
    elif k == min(counts) > 2:
        yield f"{edge} Try fewer clusters."
    elif k == 2 and strength_of(best) != "strong":
        yield f"{edge} Most indices cannot score k = 1, so there may be no clusters at all."


def _edges_of_grid(pick: Pick, candidates: Candidates, params: Params) -> Iterator[str]:
    """A value is no edge if another value gives the same score."""
    for key in params.get(pick.name, {}):
        tried = _numeric_settings(key, params)
        values, winning = set(tried.values()), {tried.get(name) for name in (pick.name, *pick.ties)}
        if pick.name not in tried or len(values) < 2 or sets_k(tried, candidates) or key.endswith(NO_RANGE):
            continue
        if winning in ({min(values)}, {max(values)}):
            further = "smaller" if winning == {min(values)} else "larger"
            yield f"{key} = {tried[pick.name]:g} is at the edge of the range tried. Try {further} values."


def _series(name: Hashable, candidates: Candidates, params: Params) -> list[Hashable]:
    """The labelings of its method. In a sweep, only if a parameter sets k: others get their own caution."""
    if name not in params:
        return next(method.labelings for method in find_methods(candidates) if name in method.labelings)
    tried = (_numeric_settings(key, params) for key in params[name])
    return next((list(each) for each in tried if name in each and sets_k(each, candidates)), [name])


def _numeric_settings(key: str, params: Params) -> dict[Hashable, float]:
    values = {name: settings.get(key) for name, settings in params.items()}
    return {
        name: float(value)
        for name, value in values.items()
        if isinstance(value, Real) and not isinstance(value, bool)
    }
