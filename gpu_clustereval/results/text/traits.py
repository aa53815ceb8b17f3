"""What sets a cluster apart, in words and in the user's units."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ...statistics.feature_means import Feature, Kind
from .printing import shorten, whole_percent

MIN_RATIO = 1.5  # that is worth a mention as one
LONGEST_NAME = 60


class Trait(NamedTuple):
    place: int  # among the profile's features
    feature: Feature
    value: float
    overall: float
    deviation: float


def in_words(traits: Sequence[Trait]) -> str:
    return "; ".join("".join(phrase) for phrase in phrases(traits))


def phrases(traits: Sequence[Trait]) -> list[tuple[str, str]]:
    """Each is a claim, and the figures behind it."""
    found = []
    for word, above in (("high", True), ("low", False)):
        terms = [
            shorten(trait.feature.name, LONGEST_NAME)
            for trait in traits
            if trait.feature.kind == Kind.TERM and (trait.value > trait.overall) == above
        ]
        if terms:
            found.append((f"{word} in {', '.join(terms)}", ""))
    return found + [_phrase(trait) for trait in traits if trait.feature.kind != Kind.TERM]


def _phrase(trait: Trait) -> tuple[str, str]:
    _, feature, value, overall, deviation = trait
    column = shorten(feature.column, LONGEST_NAME)
    if feature.is_share:
        level = {Kind.FLAG: "true", Kind.BLANK: "blank"}.get(
            feature.kind, shorten(feature.level, LONGEST_NAME)
        )
        share = f"only {whole_percent(value)}" if value < overall else whole_percent(value)
        claim = f"{column} is {level} for {share}" if value else f"{column} is never {level}"
        return claim, f" ({whole_percent(overall)} overall)"
    ours, theirs = spelled_alike([value, overall], min(deviation, 5 * abs(float(value) - float(overall))))
    figures = f" ({ours} against {theirs})"
    if feature.kind == Kind.AMOUNT and value >= MIN_RATIO * overall > 0:
        ratio = value / overall
        return f"{column} {ratio:,.{int(ratio < 9.95)}f} times the average", figures
    return f"{'high' if value > overall else 'low'}{'' if feature.named else ' in'} {column}", figures


def spelled_alike(values: Sequence[float], difference: float) -> list[str]:
    """With as many decimals as show two digits of this difference."""
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0)
    step = difference if 0 < difference < math.inf else largest or 1
    decimals = max(0, 1 - math.floor(math.log10(step)))
    if decimals > 6 or largest >= 1e15:
        digits = min(16, 1 + max(0, round(math.log10(max(largest, step)) - math.log10(step))))
        spelled = [f"{value:.{digits}e}" for value in values]
    else:
        comma = "," if largest >= 10_000 else ""  # four digits may be a year
        spelled = [f"{value:z{comma}.{decimals}f}" for value in values]
    return [text.replace("nan", "\N{EN DASH}") for text in spelled]
