"""Which candidates are tried: the methods, and a range of k that follows the winner."""

import math
from collections.abc import Collection, Iterable
from numbers import Integral
from typing import Any

from ...inputs.labels.labelings import list_within_limit
from ...results.advice.finer import FINER
from ...support import IN_COMMAND
from ...support.limits import MAX_EXPLORED_K, MAX_EXPLORED_KS
from .methods import METHODS

LADDER = (*range(2, 13), 14, 16, 18, 20, 23, 26, 30, 35, 40, 46, 53, 60, 70, 80, 90, 100, 120, 140, 170, 200)
FIRST_TOP = 30
ROWS_A_CLUSTER = 5  # on average, at the largest k that is tried unasked


def read_methods(methods: str | Iterable[str] | None) -> list[str]:
    names = METHODS if methods is None else [methods] if isinstance(methods, str) else list(methods)
    if not names or any(name not in METHODS for name in names):
        raise ValueError(f"Choose methods among {', '.join(METHODS)}, not {methods!r}.")
    return [name for name in METHODS if name in names]


def read_ks(ks: Any) -> list[int] | None:
    if ks is None:
        return None
    name = "--k" if IN_COMMAND.get() else "ks"
    listed = list_within_limit(ks if isinstance(ks, Iterable) else [ks], name, "values")
    for k in listed:
        if not (isinstance(k, Integral) and 2 <= int(k) <= MAX_EXPLORED_K):
            raise ValueError(
                f"A number of clusters must be whole and from 2 to {MAX_EXPLORED_K:,}, not {k!r}."
            )
    if not 0 < len(set(listed)) <= MAX_EXPLORED_KS:
        raise ValueError(f"{name} takes from 1 to {MAX_EXPLORED_KS} values, not {len(set(listed)):,}.")
    return sorted(set(map(int, listed)))


def greatest_k(n_rows: int, n_distinct: int) -> int:
    return min(n_distinct, max(2, n_rows // ROWS_A_CLUSTER), LADDER[-1])


def first_ks(n_rows: int, greatest: int) -> list[int]:
    return [k for k in LADDER if k <= min(greatest, FIRST_TOP, math.ceil(math.sqrt(n_rows)))]


def further_ks(best: int, tried: Collection[int], greatest: int) -> list[int]:
    """Larger ones, until the winner has clearly finer rivals. Then those halfway to its neighbours."""
    top = max(tried)
    if top < FINER * best and (larger := [k for k in LADDER if top < k <= min(2 * best, greatest)]):
        return larger
    below = max((k for k in tried if k < best), default=best)
    above = min((k for k in tried if k > best), default=best)
    return sorted({(below + best) // 2, (best + above) // 2}.difference(tried))
