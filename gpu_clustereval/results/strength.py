"""How much structure a labeling shows, in words."""

import math
from typing import Literal, TypeAlias

from .evaluation import Evaluation

Strength: TypeAlias = Literal["strong", "moderate", "weak"]

# Even the best borders through data without groups cut about half as many links as random ones, or more.
WEAK_CROSSING = 0.42
STRONG_CROSSING = 0.15
CLEAR_GAPS = 0.5
CLEAR_FIT = 0.4
WEAK_SILHOUETTE = 0.25
STRONG_SILHOUETTE = 0.5

WORDS = {
    "strong": "Its clusters are clearly apart.",
    "moderate": "Its clusters can be told apart, but they touch or overlap.",
    "weak": "It shows little structure: data without any groups can be divided almost as well.",
}


def strength_of(result: Evaluation) -> Strength | None:
    """None if the scores at hand cannot tell."""
    scores, terms = result.scores, result.merit
    if terms is None:
        width = scores.get("silhouette_covered", scores.get("silhouette", math.nan) * result.coverage)
    elif math.isnan(terms.crossing):
        width = terms.silhouette
    elif terms.crossing > WEAK_CROSSING:
        # Categories leave gaps all over a table, and random borders fall into them too.
        apart = terms.gap > CLEAR_GAPS and terms.fit > CLEAR_FIT and not terms.along_a_line
        return "moderate" if apart else "weak"
    else:
        return "strong" if terms.crossing < STRONG_CROSSING and terms.fit > WEAK_SILHOUETTE else "moderate"
    if math.isnan(width):
        return None
    return "strong" if width > STRONG_SILHOUETTE else "moderate" if width > WEAK_SILHOUETTE else "weak"


def describe_strength(result: Evaluation) -> str:
    return WORDS.get(strength_of(result) or "", "")
