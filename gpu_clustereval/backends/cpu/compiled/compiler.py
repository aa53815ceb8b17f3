"""Compile a loop for one variant, and keep it in Numba's cache on disk."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core import event
from numba.extending import intrinsic

# No loop allocates, which spares counting references to arrays.
OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
CONTRACTED = {"contract"}  # a product and a sum in one instruction
# For sums and extremes of distances that have been checked, which then fill the vector registers.
ANY_ORDER = {"contract", "nsz", "reassoc", "nnan"}

# Numba notices changes only to a loop's own file.
_SOURCES = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def part(flags: set[str] | bool = False, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """For a function that only loops call."""
    return numba.njit(fastmath=flags or False, no_cpython_wrapper=True, **OPTIONS, **options)


def instructions(typing: Callable[..., Any]) -> Any:
    """For code that loops call. `typing` takes the arguments' types, and gives a signature and generator."""
    return intrinsic(typing)


def bound(template: Callable[..., Any], variant: str, **names: Any) -> Any:
    """A copy of the function in which these global names have other values.

    Numba could not find a closure in its cache again. Each copy has cache files of its own, since two
    processes that add different code to the same ones at once can mix it up.
    """
    copy = FunctionType(template.__code__, template.__globals__ | names)
    copy.__qualname__ = f"{template.__name__}_{variant}_{_SOURCES.hexdigest()[:12]}"
    return copy


def loop(template: Callable[..., Any], variant: str, **names: Any) -> Any:
    """For a function that Python calls, always with arguments of the same types."""
    return numba.njit(cache=has_cache(), **OPTIONS)(bound(template, variant, **names))


@cache
def has_cache() -> bool:
    """Whether it can write to NUMBA_CACHE_DIR, beside this file, or else in the user's cache folder."""
    try:
        numba.njit(cache=True)(lambda: None)
    except RuntimeError:
        return False
    return True


@cache
def _say_compiling() -> None:
    again = "This happens once." if has_cache() else "To keep them, set NUMBA_CACHE_DIR to a writable folder."
    if sys.stderr:
        print(f"gpu_clustereval is compiling loops for this processor. {again}", file=sys.stderr)


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, compiling: Any) -> None:
        if compiling.data["dispatcher"].__module__.startswith(__package__):
            _say_compiling()

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
