"""Which labelings are one method at several settings, as far as their names show."""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np

from .picking import Candidates

NUMBER = re.compile(r"(\d+(?:\.\d+)?(?:e[+-]\d+)?)")
SETTING_AT_THE_END = r"([\s,_(-]+(k|n_clusters|n_components|res|resolution))?[\s,_.=:(-]*…\)?$"
MIN_IN_A_LIST = 4  # fewer unrelated methods often come in order of k by chance
MAX_NUMBERS = 8  # in one name
MAX_LEVELS = 10  # of a tree


class Method(NamedTuple):
    name: str
    labelings: list[Hashable]  # along its setting

    @property
    def is_sweep(self) -> bool:
        return len(self.labelings) > 1


def find_methods(candidates: Candidates) -> list[Method]:
    """Every labeling is in one. They come in the order of their first labelings.

    The names of a sweep differ in one number, which the count of clusters equals or follows.
    """
    kin: dict[tuple[str, str], dict[Hashable, float]] = defaultdict(dict)
    for name in candidates:
        parts = NUMBER.split(str(name), MAX_NUMBERS)
        for at in range(1, len(parts), 2):
            kin["".join(parts[:at]), "".join(parts[at + 1 :])][name] = float(parts[at])

    found: dict[Hashable, Method] = {}
    for (before, after), all_settings in sorted(
        kin.items(), key=lambda it: (not sets_k(it[1], candidates), -len(it[1]))
    ):
        settings = {name: setting for name, setting in all_settings.items() if name not in found}
        names = sorted(settings, key=settings.__getitem__)
        counts = [count for name in names if (count := candidates[name].n_clusters)]
        if len(set(counts)) > 1 and (
            sets_k(settings, candidates) or _follows(counts, sorted(settings.values()))
        ):
            found |= dict.fromkeys(names, Method(_spell(f"{before}…{after}"), names))
    methods = (found.get(name, Method(str(name), [name])) for name in candidates)
    return list({method.labelings[0]: method for method in methods}.values())


def sweep_of(candidates: Candidates, name: Hashable) -> list[Hashable]:
    """The labelings of its method, from coarse to fine. Empty if it is the only one."""
    method = next(each for each in find_methods(candidates) if name in each.labelings)
    return sorted(method.labelings, key=lambda each: candidates[each].n_clusters) if method.is_sweep else []


def levels_around(names: list[Hashable], name: Hashable) -> list[Hashable]:
    """The run of them that a tree has room for, which holds `name` if they do."""
    first = names.index(name) - (MAX_LEVELS - 1) // 2 if name in names else 0
    return names[max(0, min(first, len(names) - MAX_LEVELS)) :][:MAX_LEVELS]


def sets_k(settings: Mapping[Hashable, float], candidates: Candidates) -> bool:
    return all(candidates[name].n_clusters == setting for name, setting in settings.items())


def _follows(counts: list[int], settings: list[float]) -> bool:
    """Labelings that are merely numbered, as those of a list are, may have nothing in common."""
    numbered = settings[0] <= 1 and settings == [settings[0] + step for step in range(len(settings))]
    steps = np.diff(counts)
    if numbered:
        return len(counts) >= MIN_IN_A_LIST and bool((steps > 0).all())
    return bool((steps >= 0).all() or (steps <= 0).all())


def _spell(pattern: str) -> str:
    stem = re.sub(SETTING_AT_THE_END, "", pattern)
    return stem if len(stem) > 1 else pattern
