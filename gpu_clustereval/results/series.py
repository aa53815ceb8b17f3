"""The range of settings that a labeling was tried in, by the parameters of a sweep or else by the names."""

from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any, TypeAlias

from .methods import find_methods, sets_k
from .picking import Candidates

Params: TypeAlias = Mapping[Hashable, Mapping[str, Any]]


def series_with(name: Hashable, candidates: Candidates, params: Params) -> list[Hashable]:
    """The labelings that differ from this one by a setting that k follows. It is among them."""
    if name in params:
        return _swept_over_k(name, candidates, params)
    return next(method.labelings for method in find_methods(candidates) if name in method.labelings)


def numeric_settings(key: str, params: Params) -> dict[Hashable, float]:
    """The value of this parameter, for each labeling where it is a number."""
    values = {name: settings.get(key) for name, settings in params.items()}
    return {
        name: float(value)
        for name, value in values.items()
        if isinstance(value, Real) and not isinstance(value, bool)
    }


def _swept_over_k(name: Hashable, candidates: Candidates, params: Params) -> list[Hashable]:
    for key in params[name]:
        settings = numeric_settings(key, params)
        if name in settings and sets_k(settings, candidates):
            return list(settings)
    return [name]
