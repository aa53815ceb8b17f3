"""The best labelings, each with a bar."""

import math
from collections.abc import Hashable
from typing import NamedTuple

from ..results.advice.methods import find_methods
from ..results.advice.verdict import Verdict
from ..results.comparison import Comparison
from .drawing import method_colour

MAX_RANKED = 12


class Bar(NamedTuple):
    name: Hashable
    score: float
    colour: str  # of its method
    # As shares of the room. Every bar begins or ends at 0.
    start: float
    length: float


def rank(comparison: Comparison, verdict: Verdict, focus: Hashable) -> list[Bar]:
    scores = {
        name: score
        for place, (name, score) in enumerate(verdict.scores.items())
        if place < MAX_RANKED or name == focus
    }
    finite = [0.0, *filter(math.isfinite, scores.values())]
    low, high = min(finite), max(finite)
    colours = {
        name: method_colour(at)
        for at, method in enumerate(find_methods(comparison))
        for name in method.labelings
    }

    def place_of(score: float) -> float:
        return (min(max(score, low), high) - low) / (high - low or 1)

    return [
        Bar(name, score, colours[name], place_of(min(score, 0)), abs(place_of(score) - place_of(0)))
        for name, score in scores.items()
    ]


def rival_of(comparison: Comparison, verdict: Verdict, focus: Hashable) -> Hashable | None:
    """The winner, or else the runner-up, or else any that differs."""
    others = (name for name, each in comparison.items() if name not in verdict.ties and each.n_clusters > 1)
    return next(
        (name for name in (verdict.name, verdict.runner_up, *others) if name not in (focus, None)), None
    )
