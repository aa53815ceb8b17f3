"""How much structure a labeling shows, in words."""

import math
from typing import Literal, TypeAlias

from .evaluation import Evaluation

Strength: TypeAlias = Literal["strong", "moderate", "weak"]

# The least for "moderate" and for "strong".
MERITS = 0.7, 1.2
SILHOUETTES = 0.25, 0.5

WORDS = {
    "strong": "Its clusters are clearly apart.",
    "moderate": "Its clusters can be told apart, but they touch or overlap.",
    "weak": "It shows little structure: data without any groups can score as well.",
}


def strength_of(result: Evaluation) -> Strength | None:
    """None if the scores at hand cannot tell."""
    scores = result.scores
    width = scores.get("silhouette_covered", scores.get("silhouette", math.nan) * result.coverage)
    score, (moderate, strong) = (scores["merit"], MERITS) if "merit" in scores else (width, SILHOUETTES)
    if math.isnan(score):
        return None
    return "strong" if score > strong else "moderate" if score > moderate else "weak"


def describe_strength(result: Evaluation) -> str:
    return WORDS.get(strength_of(result) or "", "")
