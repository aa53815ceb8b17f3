"""The kernels' signatures, and the one place that launches them.

CuPy checks neither the number nor the types of a raw kernel's arguments, and ignores strides.
"""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import cupy
import numpy as np

from ...inputs.metrics import TUNED_KERNELS

SOURCES = ("common", "storage", "metrics", "reduce", "points", "matrices", "segments")

# As in the .cu files.
THREADS = 256
TILE = 64
RUN = 64
LANES = 32

ANY_ARRAY = "void*"  # of any dtype and strides, which the kernel is told of


@dataclass(frozen=True)
class Kernel:
    name: str
    signature: str  # a dtype for each argument, with * after those of arrays

    def __call__(self, grid: tuple[int, ...], *arguments: Any) -> None:
        passed = tuple(map(self._checked, zip(self.signature.split(), arguments, strict=True)))
        if all(grid):  # CuPy would turn an empty grid into one block
            _compiled(self.name)(grid, (THREADS,), passed)

    def _checked(self, typed: tuple[str, Any]) -> Any:
        kind, argument = typed
        if not kind.endswith("*"):
            return np.dtype(kind).type(argument)
        if not isinstance(argument, cupy.ndarray):
            raise TypeError(f"{self.name} takes a device array for {kind}, not {type(argument)}")
        if kind != ANY_ARRAY and not (argument.dtype == kind[:-1] and argument.flags.c_contiguous):
            raise TypeError(
                f"{self.name} takes a contiguous {kind}, not {argument.dtype} with strides {argument.strides}"
            )
        return argument


@cache
def source() -> str:
    folder = files(__package__) / "kernels"
    return "\n".join((folder / f"{name}.cu").read_text(encoding="utf-8") for name in SOURCES)


@cache
def _module(name: str) -> Any:
    """A module for each template instance, so that only what is used gets compiled."""
    return cupy.RawModule(code=source(), name_expressions=[name] if name else None)


def _compiled(name: str) -> Any:
    return _module(name if "<" in name else "").get_function(name)


def blocks_for(count: int, per_block: int = THREADS) -> int:
    return -(-count // per_block)


_STRIP = "int32* int64 int64 int64 int32 int32 int32 int32" + " float64*" * 5
_MATRIX = f"{ANY_ARRAY} int32 int32 int64 int64 int64 float64 float64 float64 uint64*"

WALK_POINTS = {
    (dtype, kernel): Kernel(
        f"walk_points<{ctype}, {kernel.upper()}>", f"{dtype}* int64 float64 int32 float64* float32* {_STRIP}"
    )
    for dtype, ctype in (("float32", "float"), ("float64", "double"))
    for kernel in TUNED_KERNELS
}
MEASURE_TABLE = {
    kernel: Kernel(f"measure_table<{kernel.upper()}>", "float64* int64 float64* int64 int64 float64 float64*")
    for kernel in TUNED_KERNELS
}
WALK_MATRIX = Kernel("walk_matrix", f"{_MATRIX} int64* {_STRIP}")
GATHER_MATRIX = Kernel("gather_matrix", f"{_MATRIX} int64* int64* int64 int64 float64*")
SUM_BY_GROUP = Kernel("sum_by_group", "float64* int64 int64 int64* int64* float64*")
SUM_ROWS = Kernel("sum_rows", "float64* int64 int64 int32 float64*")
WIDEN = Kernel("widen", "float32* int64 float64 float64*")

ALL_KERNELS = (
    WIDEN,
    *WALK_POINTS.values(),
    *MEASURE_TABLE.values(),
    WALK_MATRIX,
    GATHER_MATRIX,
    SUM_BY_GROUP,
    SUM_ROWS,
)
