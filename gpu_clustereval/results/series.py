"""Which labelings are one method at several settings, as far as their names and parameters show."""

import re
from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any, TypeAlias

from .picking import Candidates

Params: TypeAlias = Mapping[Hashable, Mapping[str, Any]]

NUMBER = re.compile(r"\d+(?:\.\d+)?")
LEAST_IN_A_LIST = 4  # fewer unrelated methods often come in order of k by chance


def series_with(name: Hashable, candidates: Candidates, params: Params) -> list[Hashable]:
    """The labelings that differ from this one by a setting that k follows. It is among them."""
    if name in params:
        return _swept_over_k(name, candidates, params)
    pattern = NUMBER.sub("0", str(name))
    kin = [other for other in candidates if NUMBER.sub("0", str(other)) == pattern]
    kin.sort(key=lambda other: list(map(float, NUMBER.findall(str(other)))))
    counts = [candidates[other].n_clusters for other in kin if candidates[other].n_clusters]
    if kin == list(range(len(candidates))):  # places in a list
        follows = len(kin) >= LEAST_IN_A_LIST and counts == sorted(set(counts))
    else:
        follows = sorted(counts) in (counts, counts[::-1])
    return kin if follows else [name]


def numeric_settings(key: str, params: Params) -> dict[Hashable, float]:
    """The value of this parameter, for each labeling where it is a number."""
    values = {name: settings.get(key) for name, settings in params.items()}
    return {
        name: float(value)
        for name, value in values.items()
        if isinstance(value, Real) and not isinstance(value, bool)
    }


def sets_k(settings: Mapping[Hashable, float], candidates: Candidates) -> bool:
    return all(candidates[name].n_clusters == value for name, value in settings.items())


def _swept_over_k(name: Hashable, candidates: Candidates, params: Params) -> list[Hashable]:
    for key in params[name]:
        settings = numeric_settings(key, params)
        if name in settings and sets_k(settings, candidates):
            return list(settings)
    return [name]
