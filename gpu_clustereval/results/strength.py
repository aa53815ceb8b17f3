"""How much structure a labeling shows, in words."""

import math
from typing import Literal, TypeAlias

from .evaluation import Evaluation

Strength: TypeAlias = Literal["strong", "moderate", "weak"]

STRONG_SILHOUETTE = 0.5
WEAK_SILHOUETTE = 0.25

WORDS = {
    "strong": "Its clusters are clearly apart.",
    "moderate": "Its clusters can be told apart, but they touch or overlap.",
    "weak": "It shows little structure: data without any groups can score as well.",
}


def strength_of(result: Evaluation) -> Strength | None:
    """None if the scores at hand cannot tell."""
    width = result.scores.get(
        "silhouette_covered", result.scores.get("silhouette", math.nan) * result.coverage
    )
    if math.isnan(width):
        return None
    return "strong" if width > STRONG_SILHOUETTE else "moderate" if width > WEAK_SILHOUETTE else "weak"


def describe_strength(result: Evaluation) -> str:
    return WORDS.get(strength_of(result) or "", "")
