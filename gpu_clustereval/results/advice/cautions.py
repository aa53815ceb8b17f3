"""The known ways in which the best score misleads."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from ...inputs.data.maps import map_caution
from ..evaluation import Evaluation
from ..text.printing import percent, shorten
from .finer import is_parted_cleanly
from .methods import find_methods, sets_k
from .picking import DEFAULT_INDEX, Candidates, Pick, doubtful_tiny_clusters

Params: TypeAlias = Mapping[Hashable, Mapping[str, Any]]

LOW_COVERAGE = 0.8
REPEATED_SHARE = 0.5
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
    if result.map_kind:
        yield map_caution(result.map_kind)
    if len(tiny := doubtful_tiny_clusters(result)):
        sizes = result.clusters["size"]
        yield (
            f"It has {f'{len(tiny):,} tiny clusters, together' if len(tiny) > 1 else 'a tiny cluster,'} "
            f"{sizes[tiny].sum():,} of {sizes.sum():,} rows. "
            "Splitting off a few outliers can raise a score."
        )
    if result.coverage < LOW_COVERAGE:
        yield f"Its coverage is low: {percent(1 - result.coverage)} of the rows are noise."
    if _is_repeated_rows(result):
        yield "Most rows are in clusters that hold only copies of one row, which raises the scores."
    yield from misfit_cautions(result)


def _is_repeated_rows(result: Evaluation) -> bool:
    """A cluster's silhouette is 1 only if its rows are all equal."""
    repeated = result.merit.thinning.repeated if result.merit else result.clusters.get("silhouette", 0) == 1
    return bool((result.masses * repeated).sum() > REPEATED_SHARE * result.masses.sum())


def misfit_cautions(result: Evaluation) -> Iterator[str]:
    """On rows that are nearer to another cluster than to their own."""
    if "silhouette" not in result.clusters:
        return
    widths = result.clusters["silhouette"]
    poor = (widths <= 0) & (result.clusters["size"] > 1)
    if result.separation:  # a ring around another cluster is nearer to that than to itself, and is sound
        poor &= ~result.separation.parted
    if not poor.any():
        return
    if widths @ result.masses <= 0:
        yield NO_FIT
        return
    worst, count = int(np.where(poor, widths, 1).argmin()), int(poor.sum())
    label = shorten(result.clusters["label"][worst], 40, "...")
    others = f" So it is with {count - 1:,} more." if count > 1 else ""
    yield (
        f"Cluster {label} holds together badly: on average, its "
        f"rows are nearer to another cluster (silhouette {widths[worst]:.2g}).{others}"
    )


def _edge_of_k(pick: Pick, candidates: Candidates, params: Params) -> Iterator[str]:
    best, series = candidates[pick.name], _series(pick.name, candidates, params)
    k, counts = best.n_clusters, {candidates[name].n_clusters for name in series} - {0}
    if len(counts) == 1 or (not params and set(series).intersection(pick.ties)):
        return
    if k not in (min(counts), max(counts)) or _leads_astray(pick, series, candidates):
        return
    edge = f"k = {k} is at the edge of the range tried."
    if k == max(counts):
        yield f"{edge} Try more clusters."
    elif k > 2:
        yield f"{edge} Try fewer clusters."
    elif not (best.separation and best.separation.strength == "strong"):
        yield f"{edge} These scores cannot compare it with leaving the rows undivided."


def _edges_of_grid(pick: Pick, candidates: Candidates, params: Params) -> Iterator[str]:
    """A value is no edge if another value gives the same score."""
    for key in params.get(pick.name, {}):
        tried = _numeric_settings(key, params)
        values, winning = set(tried.values()), {tried.get(name) for name in (pick.name, *pick.ties)}
        if pick.name not in tried or len(values) < 2 or sets_k(tried, candidates) or key.endswith(NO_RANGE):
            continue
        if winning in ({min(values)}, {max(values)}) and not _leads_astray(pick, tried, candidates):
            further = "smaller" if winning == {min(values)} else "larger"
            yield f"{key} = {tried[pick.name]:g} is at the edge of the range tried. Try {further} values."


def _leads_astray(pick: Pick, tried: Iterable[Hashable], candidates: Candidates) -> bool:
    """Whether going further would merge clusters that are apart, or split those of one repeated row."""
    best, counts = candidates[pick.name], {candidates[name].n_clusters for name in tried} - {0, 1}
    if best.n_clusters == max(counts, default=0):
        return _is_repeated_rows(best)
    return best.n_clusters == min(counts, default=0) and is_parted_cleanly(best, candidates)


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
