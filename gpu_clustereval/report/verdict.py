"""Which labeling to recommend, if any."""

import math
from collections.abc import Hashable

from ..indices.catalogue import CATALOGUE
from ..results.comparison import Comparison
from ..results.comparison_text import find_advisers
from ..results.ranking import DEFAULT_INDEX, TIED_SCORES, same_noise, score_of, scored


def advisers(comparison: Comparison) -> list[str]:
    """The index that recommends, then any second opinion. Empty if no index has a better direction."""
    asked = next(iter(comparison.values()))
    directed = [name for name in asked if name in CATALOGUE and CATALOGUE[name].direction]
    return find_advisers(comparison) or directed[:1]


def fair_pick(comparison: Comparison, index: str) -> Hashable:
    """As `best`, which also refuses where leaving rows out would pay."""
    best = comparison.best(index)
    if not CATALOGUE[index].counts_noise and not same_noise(scored(comparison, index).values()):
        raise ValueError(
            f"The noise rows differ, and {index} gains from leaving hard rows out. "
            f"Only {DEFAULT_INDEX} gives a fair pick."
        )
    return best


def scores_of(comparison: Comparison, index: str) -> dict[Hashable, float]:
    return {name: score_of(result, index) for name, result in comparison.items()}


def tied_with(comparison: Comparison, index: str, pick: Hashable) -> list[Hashable]:
    scores = scores_of(comparison, index)
    tied = (name for name, score in scores.items() if math.isclose(score, scores[pick], rel_tol=TIED_SCORES))
    return [name for name in tied if name != pick]
