"""All external indices by name, and the choice among them."""

import difflib
from collections.abc import Iterable

from ..indices.catalogue import CATALOGUE
from .information import INFORMATION_INDICES
from .pairs import PAIR_INDICES
from .record import ExternalIndex
from .sets import SET_INDICES

EXTERNAL = {index.name: index for index in (*PAIR_INDICES, *INFORMATION_INDICES, *SET_INDICES)}
DEFAULTS = (
    "adjusted_rand",
    "normalized_mutual_info",
    "adjusted_mutual_info",
    "homogeneity",
    "completeness",
    "fowlkes_mallows",
)


def select_external(names: str | Iterable[str] | None) -> list[ExternalIndex]:
    names = [names] if isinstance(names, str) else list(dict.fromkeys(DEFAULTS if names is None else names))
    if names == ["all"]:
        return list(EXTERNAL.values())
    if not names:
        raise ValueError("indices is empty. Name at least one index, or leave it out for the defaults.")
    return [_look_up(name) for name in names]


def _look_up(name: str) -> ExternalIndex:
    if name in CATALOGUE:
        raise ValueError(f"{name} scores one labeling against the data. Use evaluate(X, labels) for it.")
    if name not in EXTERNAL:
        close = difflib.get_close_matches(str(name), EXTERNAL, n=1)
        advice = f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(EXTERNAL)}."
        raise ValueError(f"Unknown index {name!r}. {advice}")
    return EXTERNAL[name]
