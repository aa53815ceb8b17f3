"""Which of several clusterings an index prefers, where it can tell."""

import math
import sys
from collections.abc import Hashable, Iterable, Mapping
from typing import TypeAlias

import numpy as np

from ..indices.catalogue import look_up
from ..indices.internal.record import Index
from .evaluation import Evaluation

Candidates: TypeAlias = Mapping[Hashable, Evaluation]

DEFAULT_INDEX = "silhouette_covered"
TIED_SCORES = 1e-12  # relative; one partition under two sets of labels can differ by rounding


def is_computed(candidates: Candidates, index: str) -> bool:
    first = next(iter(candidates.values()))
    return index in first or (index == DEFAULT_INDEX and "silhouette" in first)


def score_of(result: Evaluation, index: str) -> float:
    return result[index] if index in result else result["silhouette"] * result.coverage


def scored(candidates: Candidates, index: str) -> dict[Hashable, Evaluation]:
    """Those for which the index is defined."""
    return {name: result for name, result in candidates.items() if not math.isnan(score_of(result, index))}


def same_noise(results: Iterable[Evaluation]) -> bool:
    first, *others = results
    return all(np.array_equal(first.noise_rows, other.noise_rows) for other in others)


def pick_best(candidates: Candidates, name: str) -> Hashable:
    index, first = look_up(name), next(iter(candidates.values()))
    if not is_computed(candidates, name):
        raise ValueError(f"{name} was not computed. Add it to indices, or choose from: {', '.join(first)}.")
    if index.direction is None:
        raise ValueError(f"{name} says nothing of how good a clustering is. Use {DEFAULT_INDEX}.")
    ranked = scored(candidates, name)
    if not ranked:
        reason = first.undefined[name if name in first else "silhouette"]
        raise ValueError(f"{name} is undefined for every labeling. For the first, {reason}.")
    if index.at_equal_k:
        _check_alike(ranked, index)
    merits = {key: index.sign * score_of(result, name) for key, result in ranked.items()}
    top = max(merits.values())
    tied = [key for key, merit in merits.items() if math.isclose(merit, top, rel_tol=TIED_SCORES)]
    if len(tied) > 1 and index.degree != 0 and not sys.float_info.min <= abs(top) < math.inf:
        raise ValueError(
            f"{name} is {abs(top)} for several labelings, which may come from the scale of this data. "
            f"Rescale the data, or use {DEFAULT_INDEX}."
        )
    return tied[0]


def _check_alike(ranked: Candidates, index: Index) -> None:
    name, trend = index.name, "falls" if index.favours_few else "grows"
    counts = sorted({result.n_clusters for result in ranked.values()})
    if len(counts) > 1:
        raise ValueError(
            f"{name} improves by itself as k {trend}, so it ranks only labelings with "
            f"equal k, but these have from {counts[0]} to {counts[-1]} clusters. Use {DEFAULT_INDEX}."
        )
    if not same_noise(ranked.values()):
        raise ValueError(
            f"{name} gains from leaving rows out, so it ranks only labelings with the same noise rows, "
            f"and these differ. Use {DEFAULT_INDEX}."
        )
