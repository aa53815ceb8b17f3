"""Which of several clusterings an index prefers, where it can tell."""

import math
from collections.abc import Hashable, Iterable, Mapping
from typing import TypeAlias

import numpy as np

from .indices.catalogue import look_up
from .results import Evaluation

Candidates: TypeAlias = Mapping[Hashable, Evaluation]

DEFAULT_INDEX = "silhouette_covered"
TIED_SCORES = 1e-12  # relative; one partition under two sets of labels can differ by rounding


def scored(candidates: Candidates, index: str) -> dict[Hashable, Evaluation]:
    """Those for which the index is defined."""
    return {name: result for name, result in candidates.items() if not math.isnan(result[index])}


def same_noise(results: Iterable[Evaluation]) -> bool:
    first, *others = results
    return all(np.array_equal(first.noise_rows, other.noise_rows) for other in others)


def pick_best(candidates: Candidates, name: str) -> Hashable:
    index, first = look_up(name), next(iter(candidates.values()))
    if name not in first:
        raise ValueError(f"{name} was not computed. Add it to indices, or choose from: {', '.join(first)}.")
    if index.direction is None:
        raise ValueError(f"{name} says nothing of how good a clustering is. Use {DEFAULT_INDEX}.")
    ranked = scored(candidates, name)
    if not ranked:
        raise ValueError(f"{name} is undefined for every labeling. For the first, {first.undefined[name]}.")
    if index.at_equal_k:
        _check_alike(ranked, name)
    sign = 1 if index.direction == "higher" else -1
    top = max(sign * result[name] for result in ranked.values())
    tied = [
        key for key, result in ranked.items() if math.isclose(sign * result[name], top, rel_tol=TIED_SCORES)
    ]
    if len(tied) > 1 and index.degree and math.isinf(top):
        raise ValueError(
            f"{name} overflows at the scale of this data, so it cannot rank. Scale the data down."
        )
    return tied[0]


def _check_alike(ranked: Candidates, name: str) -> None:
    counts = sorted({result.n_clusters for result in ranked.values()})
    if len(counts) > 1:
        raise ValueError(
            f"{name} improves by itself as k grows, so it ranks only labelings with "
            f"equal k, but these have from {counts[0]} to {counts[-1]} clusters. Use {DEFAULT_INDEX}."
        )
    if not same_noise(ranked.values()):
        raise ValueError(
            f"{name} gains from leaving rows out, so it ranks only labelings with the same noise rows, "
            f"and these differ. Use {DEFAULT_INDEX}."
        )
