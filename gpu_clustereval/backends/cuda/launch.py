"""The kernels' signatures, and the one place that launches them.

CuPy checks neither the number nor the types of a raw kernel's arguments, and ignores strides.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import cupy
import numpy as np

from ...inputs import Metric
from ...support import Array
from ...tiling import FusedReductions
from .compiler import compiled

# As in the .cu files.
THREADS = 256
QUAD = 64
GROUP = 128
CHUNK = 1024
RUN = 64
LANES = 32
SUMS, EXTREMES, SQUARES = 1, 2, 4
STORAGES = ("f8", "f4", "f2", "i8", "i4", "i2", "i1", "u8", "u4", "u2", "u1")

ANY_ARRAY = "void*"  # of any dtype and strides, which the kernel is told of
_NULL = np.uint64(0)


@dataclass(frozen=True)
class Kernel:
    name: str
    signature: str  # a dtype for each argument, with * after those of arrays

    def __call__(self, blocks: int, *arguments: Any) -> None:
        passed = tuple(check(each) for check, each in zip(self._checks, arguments, strict=True))
        if blocks:  # CuPy would turn an empty grid into one block
            compiled(self.name)((blocks,), (THREADS,), passed)

    @cached_property
    def _checks(self) -> list[Callable[[Any], Any]]:
        return [
            partial(self._checked_array, kind, None if kind == ANY_ARRAY else np.dtype(kind[:-1]))
            if kind.endswith("*")
            else np.dtype(kind).type
            for kind in self.signature.split()
        ]

    def _checked_array(self, kind: str, dtype: Any, argument: Any) -> Any:
        if argument is None:
            return _NULL
        if not isinstance(argument, cupy.ndarray):
            raise TypeError(f"{self.name} takes a device array for {kind}, not {type(argument)}")
        if dtype is not None and not (argument.dtype == dtype and argument.flags.c_contiguous):
            raise TypeError(
                f"{self.name} takes a contiguous {kind}, not {argument.dtype} with strides {argument.strides}"
            )
        return argument


def blocks_for(count: int, per_block: int = THREADS) -> int:
    return -(-count // per_block)


def flags_of(wanted: FusedReductions) -> int:
    return SUMS * wanted.own_sums + EXTREMES * wanted.extremes + SQUARES * wanted.squares


def storage_of(array: Array) -> int:
    dtype = array.dtype
    return STORAGES.index("u1" if dtype.kind == "b" else f"{dtype.kind}{dtype.itemsize}")


def strides_of(array: Array) -> tuple[int, int]:
    """Between rows and between columns, in bytes."""
    return array.strides[0], array.strides[-1]


def padded_width(width: int, dtype: str) -> int:
    """Kernels load points 16 bytes at a time."""
    per_load = 16 // np.dtype(dtype).itemsize
    return blocks_for(width, per_load) * per_load


def fold_name(metric: Metric) -> str:
    return "sqeuclidean" if metric.is_euclidean else metric.kernel if metric.own_kernel else "extended"


def patch_side(fold: str) -> int:
    """Two folds over the features take twice the registers, which leaves room for a smaller patch."""
    return QUAD if fold in ("minkowski", "jaccard", "gower", "extended") else 2 * QUAD


FOLDS = ("sqeuclidean", "cityblock", "chebyshev", "minkowski", "hamming", "jaccard", "gower", "extended")
VARIANTS = (
    *("euclidean", "cityblock", "chebyshev", "minkowski", "hamming", "jaccard"),
    *("braycurtis", "canberra", "nan_euclidean", "mahalanobis", "haversine"),
)
ROUNDING_FOLDS = ("product", "sqeuclidean", "cityblock", "minkowski")  # the others count, or take a maximum
_C_TYPES = {"float32": "float", "float64": "double"}
_OUTPUTS = "int32* int64* int32* int32 int32 int32 int64 int64 int64 int32" + " float64*" * 5
_MATRIX = f"{ANY_ARRAY} int32 int32 int64 int64 int64 int64 float64 float64 float64 uint64*"

WALK_POINTS = {
    (dtype, fold, carries): Kernel(
        f"walk_points<{ctype}, {fold.upper()}, {patch_side(fold) // QUAD}, {str(carries).lower()}>",
        f"int64 uint32* uint32* {dtype}* {dtype}* int32 float64 float64* int32 int32 "
        f"{dtype}* {dtype} float32* float32* int32* float64* {_OUTPUTS}",
    )
    for dtype, ctype in _C_TYPES.items()
    for fold in ("product", *FOLDS)
    for carries in (False, True)
    if not carries or (dtype == "float32" and fold in ROUNDING_FOLDS)
    if dtype == "float64" or fold not in ("gower", "extended")
}
WALK_SLOTS = {
    (dtype, fold, carries): Kernel(
        f"walk_slots<{_C_TYPES[dtype]}, {fold.upper()}, {str(carries).lower()}>",
        f"int64 uint32* uint32* {dtype}* float32* {dtype}* {dtype} int32 int32 "
        "int64* int32 int64* int64* float64* int64 int32" + " float64*" * 4,
    )
    for dtype, fold, carries in WALK_POINTS
    if fold in ("product", "sqeuclidean")
}
TALLY_SLOTS = Kernel("tally_slots", "int32 int64 int64* int64* float64* int64*" + " float64*" * 4 + " int64*")
PATCH_CENTRES = {
    dtype: Kernel(f"patch_centres<{ctype}>", f"{dtype}* int64 int64* int64 int64* {dtype}*")
    for dtype, ctype in _C_TYPES.items()
}
MEASURE_TABLE = {
    fold: Kernel(
        f"measure_table<{fold.upper()}>",
        "int64 float64* int64 float64* int64 int32 int32 float64 float64* int32 int32 float64*",
    )
    for fold in ("product", *FOLDS)
}
WALK_MATRIX = {
    (dtype, beyond_sums, weighted): Kernel(
        f"walk_matrix<{storage}, {str(beyond_sums).lower()}, {str(weighted).lower()}>",
        f"int64 {_MATRIX} int32 int32"
        + " int32*" * 4
        + " float64* int64"
        + " int32" * 4
        + " int32* int32"
        + " float64*" * 4,
    )
    for dtype, storage in (("float32", "FLOAT32"), ("float64", "FLOAT64"), ("other", "-1"))
    for beyond_sums in (False, True)
    for weighted in (False, True)
}
GATHER_MATRIX = Kernel("gather_matrix", f"{_MATRIX} int64* int64* int64 int64 float64*")
MERGE_LINES = Kernel("merge_lines", "float64* int64 int64* int64* int64 float64* int32 float64*")
SUM_ROWS = Kernel("sum_rows", "float64* int64 int64 int32 float64*")
WIDEN = Kernel("widen", f"{ANY_ARRAY} int32 int64 int64 int64 int64 float64 float64* float64*")
WHITEN = Kernel("whiten", "int64 float64* int64 int64 float64* float64* float64*")

ALL_KERNELS = (
    *WALK_POINTS.values(),
    *WALK_SLOTS.values(),
    TALLY_SLOTS,
    *PATCH_CENTRES.values(),
    *MEASURE_TABLE.values(),
    *WALK_MATRIX.values(),
    GATHER_MATRIX,
    MERGE_LINES,
    SUM_ROWS,
    WIDEN,
    WHITEN,
)
