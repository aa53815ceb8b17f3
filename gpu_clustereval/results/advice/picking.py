"""The one rule that picks, for `best`, the printed summary, the report, the command and the scorer."""

import math
import sys
from collections.abc import Collection, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import TypeAlias

import numpy as np

from ...indices.catalogue import CATALOGUE, look_up
from ...indices.external.catalogue import EXTERNAL
from ...indices.external.record import ExternalIndex
from ...indices.internal.record import Index
from ...support import Integers
from ..evaluation import Evaluation

Candidates: TypeAlias = Mapping[Hashable, Evaluation]

DEFAULT_INDEX = "merit"
FALLBACK_INDEX = "silhouette_covered"
SECOND_OPINION = "calinski_harabasz"
TIED_SCORES = 1e-12  # relative; one partition under two sets of labels can differ by rounding
TINY_ROWS = 5
TINY_SHARE = 1 / 20  # of the mean cluster size


class UnfairPickError(ValueError):
    """The index would reward leaving rows out."""


@dataclass(frozen=True)
class Pick:
    index: str
    name: Hashable
    scores: dict[Hashable, float]  # those that are defined, the best first
    ties: list[Hashable]  # the later labelings that score the same
    fair: bool  # false if the noise rows differ and the index gains from that
    passed_over: list[Hashable]  # those that score better, but have a tiny cluster


def pick_by(candidates: Candidates, name: str) -> Pick:
    """The labeling that this index prefers, or a ValueError if it cannot rank them."""
    first = next(iter(candidates.values()))
    index = _as_index(EXTERNAL[name]) if name in EXTERNAL and name in first else look_up(name)
    if not is_computed(first, name):
        raise ValueError(f"{name} was not computed. Add it to indices, or choose from: {', '.join(first)}.")
    if index.direction is None:
        raise ValueError(f"{name} says nothing of how good a clustering is. Use {DEFAULT_INDEX}.")
    scores = defined_scores(candidates, name)
    if not scores:
        reason = first.undefined[name if name in first else "silhouette"]
        raise ValueError(f"{name} is undefined for every labeling. For the first, {reason}.")
    ranked = [candidates[key] for key in scores]
    if index.at_equal_k:
        _check_alike(ranked, index)
    ordered = sorted(scores.items(), key=lambda item: -index.sign * item[1])
    top = ordered[0][1]
    best, *ties = (key for key, score in scores.items() if math.isclose(score, top, rel_tol=TIED_SCORES))
    if ties and index.degree != 0 and not sys.float_info.min <= abs(top) < math.inf:
        raise ValueError(
            f"{name} is {abs(top)} for several labelings, which may come from the scale of this data. "
            f"Rescale the data, or use {DEFAULT_INDEX}."
        )
    return Pick(name, best, dict(ordered), ties, index.counts_noise or same_noise(ranked), [])


def _as_index(index: ExternalIndex) -> Index:
    """For ranking by the agreement with true labels, in which noise is a label like any other."""
    return replace(CATALOGUE[DEFAULT_INDEX], name=index.name, better=index.better)


def recommend(candidates: Candidates, index: str | None = None) -> Pick:
    """A pick that is fair, by default that of the first deciding index. Otherwise a ValueError."""
    indices = deciding_indices(candidates) if index is None else [index]
    if not indices:
        raise ValueError(f"None of these scores can rank clusterings. Add {DEFAULT_INDEX}.")
    pick = pick_by(candidates, indices[0])
    if not pick.fair:
        raise UnfairPickError(
            f"The noise rows differ, and {pick.index} gains from leaving hard rows out. "
            f"Add {DEFAULT_INDEX} for a fair pick."
        )
    return pick if index or pick.index == DEFAULT_INDEX else _without_tiny_clusters(candidates, pick)


def _without_tiny_clusters(candidates: Candidates, pick: Pick) -> Pick:
    """Most indices are at their best where a few outliers are set apart."""
    sound = {
        name: result
        for name, result in candidates.items()
        if name in pick.scores and result.n_clusters > 1 and not has_tiny_cluster(result)
    }
    if not sound:
        return pick
    better = takewhile(lambda name: name not in sound, pick.scores)
    return replace(pick_by(sound, pick.index), passed_over=list(better))


def tiny_clusters(result: Evaluation) -> Integers:
    """Their places in label order. Where all clusters are small, none is tiny."""
    sizes = result.clusters["size"]
    usual = sizes.mean() if len(sizes) else 0
    return np.flatnonzero(sizes < max(min(TINY_ROWS, usual / 2), TINY_SHARE * usual))


def doubtful_tiny_clusters(result: Evaluation) -> Integers:
    """One that has the rows to be measured as apart is more than a few outliers."""
    tiny = tiny_clusters(result)
    return tiny[~result.separation.apart[tiny]] if len(tiny) and result.separation else tiny


def has_tiny_cluster(result: Evaluation) -> bool:
    return len(tiny_clusters(result)) > 0


def deciding_indices(candidates: Candidates) -> list[str]:
    """The index that recommends, then any second opinion.

    Without `merit` they are the usual two. Failing those, it is the first that ranks at any k, or else
    the first that ranks at equal k.
    """
    first = next(iter(candidates.values()))
    if DEFAULT_INDEX in first:
        return [DEFAULT_INDEX]
    usual = [index for index in (FALLBACK_INDEX, SECOND_OPINION) if is_computed(first, index)]
    directed = [name for name in first if name in CATALOGUE and CATALOGUE[name].direction]
    return usual or sorted(directed, key=lambda name: not CATALOGUE[name].ranks_freely)[:1]


def labeling_to_show(candidates: Candidates) -> Hashable:
    """The recommended one, or else the first that has several clusters."""
    with suppress(ValueError):
        return recommend(candidates).name
    return max(candidates, key=lambda name: candidates[name].n_clusters > 1)


def search_sign(name: str) -> int:
    """The factor that makes greater better, for a search that sees one labeling at a time."""
    if name in EXTERNAL:
        return -1 if EXTERNAL[name].better == "lower" else 1
    if not look_up(name).ranks_freely:
        raise ValueError(
            f"{name} cannot rank clusterings whose k or noise rows differ, as those of a search may. "
            f"Use {DEFAULT_INDEX}, or sweep and then best({name!r}), which checks for that."
        )
    return CATALOGUE[name].sign


def is_computed(names: Collection[str], index: str) -> bool:
    """Whether it is among these indices, or follows from one."""
    return index in names or (index == "silhouette_covered" and "silhouette" in names)


def defined_scores(candidates: Candidates, index: str) -> dict[Hashable, float]:
    """Of an index that `is_computed`."""
    scores = {
        name: result[index] if index in result else result["silhouette"] * result.coverage
        for name, result in candidates.items()
    }
    return {name: score for name, score in scores.items() if not math.isnan(score)}


def same_noise(results: Iterable[Evaluation]) -> bool:
    first, *others = results
    return all(np.array_equal(first.noise_rows, other.noise_rows) for other in others)


def _check_alike(ranked: list[Evaluation], index: Index) -> None:
    name, trend = index.name, "falls" if index.favours_few else "grows"
    counts = sorted({result.n_clusters for result in ranked})
    if len(counts) > 1:
        raise ValueError(
            f"{name} improves by itself as k {trend}, so it ranks only labelings with "
            f"equal k, but these have from {counts[0]} to {counts[-1]} clusters. Use {DEFAULT_INDEX}."
        )
    if not same_noise(ranked):
        raise ValueError(
            f"{name} gains from leaving rows out, so it ranks only labelings with the same noise rows, "
            f"and these differ. Use {DEFAULT_INDEX}."
        )
