"""Compile the kernels on first use. CuPy keeps the binaries on disk."""

from functools import cache
from importlib.resources import files
from operator import attrgetter
from typing import Any

import cupy

from .tuning import COMPILED_IN, TUNING

SOURCES = (
    "common",
    "storage",
    "patch",
    "metrics",
    "extended",
    "reduce",
    "points",
    "slots",
    "matrices",
    "segments",
)

# Float32 roots in one instruction, good to 2**-23. Float64 is not affected.
OPTIONS = ("--prec-sqrt=false",)

# A plain float32 sum of this many terms errs by under 2e-6, even if all its roundings point one way.
PLAIN_FEATURES = 32

_constants = attrgetter(*COMPILED_IN)


def source() -> str:
    return _source(_constants(TUNING))


@cache
def _source(values: tuple[int, ...]) -> str:
    constants = ", ".join(
        f"{name.upper()} = {value}" for name, value in zip(COMPILED_IN, values, strict=True)
    )
    folder = files(__package__) / "kernels"
    texts = ((folder / f"{name}.cu").read_text(encoding="utf-8") for name in SOURCES)
    return "\n".join([f"constexpr int {constants}, {PLAIN_FEATURES = };", *texts])


def compiled(name: str) -> Any:
    return _module(source(), name if "<" in name else "").get_function(name)


@cache
def _module(code: str, instance: str) -> Any:
    """A module for each template instance, so that only what is used gets compiled."""
    return cupy.RawModule(code=code, options=OPTIONS, name_expressions=[instance] if instance else None)
