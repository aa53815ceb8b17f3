"""A stand-in for CuPy that does no work, so that a clock sees only the host's share of a call.

An array is a shape and one value. Transfers take the host's side of their time: a copy, and new memory.
"""

import math
import operator
from contextlib import nullcontext
from itertools import zip_longest
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

OPERATORS = "lt le eq ne gt ge add sub mul truediv floordiv mod pow and or lshift rshift"
CARD_BYTES = 80 * 10**9  # an H100
CONTENDERS = 1.5  # of a row, in a table of bounds
MOST_FOUND = 10_000  # in a vector, such as the runs of those contenders
_STAGING = np.ones(2**27, np.uint8)  # as CuPy's pinned buffers, which are used again


class Hollow:
    __array_ufunc__ = __cuda_array_interface__ = None
    device = type("Device", (nullcontext,), {"id": 0})()
    flags = SimpleNamespace(c_contiguous=True, f_contiguous=False)

    def __init__(self, shape: Any, dtype: Any = float, value: Any = 1, contents: Any = None):
        self.shape, self.dtype = shape if isinstance(shape, tuple) else (shape,), np.dtype(dtype)
        self.ndim, self.size = len(self.shape), math.prod(self.shape)
        self.nbytes, self.strides = self.size * self.dtype.itemsize, (0,) * self.ndim
        self.value, self.contents = self.dtype.type(value if value == value else 1), contents

    @property
    def view(self) -> np.ndarray:
        return np.ndarray(self.shape, self.dtype, self.value, strides=self.strides)

    def _like(self, shape: Any) -> "Hollow":
        return Hollow(tuple(shape), self.dtype, self.value)

    def _reduce(self, axis: int | None = None) -> "Hollow":
        return self._like(() if axis is None else self.shape[:axis] + self.shape[axis + 1 :])

    min = max = sum = any = argmin = _reduce

    def get(self, order: str = "C") -> np.ndarray:
        return np.array(self.view if self.contents is None else self.contents, order="C")

    def set(self, host: np.ndarray) -> None:
        _stage(host)

    def astype(self, dtype: Any, copy: bool = True) -> "Hollow":
        return Hollow(self.shape, dtype, self.value)

    def ravel(self) -> "Hollow":
        return self._like((self.size,))

    def reshape(self, *shape: Any) -> "Hollow":
        return self._like(self.view.reshape(*shape).shape)

    def swapaxes(self, first: int, second: int) -> "Hollow":
        return self._like(self.view.swapaxes(first, second).shape)

    def copy(self) -> "Hollow":
        return self

    def sort(self) -> None:
        pass

    def take(self, index: "Hollow", axis: int = 0) -> "Hollow":
        return self[index]

    def __getitem__(self, index: Any) -> "Hollow":
        parts = index if isinstance(index, tuple) else (index,)
        arrays = [at for at, part in enumerate(parts) if isinstance(part, Hollow)]
        if arrays and not self.size:
            return self
        plain = tuple(0 if at in arrays else part for at, part in enumerate(parts))
        shape = list(self.view[plain].shape)
        if arrays:
            shape[arrays[0] : arrays[0]] = parts[arrays[0]].shape
        return self._like(shape)

    def __setitem__(self, index: Any, value: Any) -> None:
        pass

    def __len__(self) -> int:
        return self.shape[0]

    T = property(lambda self: self._like(self.shape[::-1]))


def _stage(host: np.ndarray) -> None:
    _STAGING[: host.nbytes] = np.ascontiguousarray(host).reshape(-1).view(np.uint8)


def _elementwise(function: Any) -> Any:
    def call(*operands: Any) -> Hollow:
        value = np.asarray(function(*(getattr(each, "value", each) for each in operands)))
        sizes = zip_longest(*(getattr(each, "shape", ())[::-1] for each in operands), fillvalue=1)
        return Hollow(tuple(map(max, sizes))[::-1], value.dtype, value)

    return call


for _name in OPERATORS.split():
    _function = getattr(operator, f"__{_name}__")
    setattr(Hollow, f"__{_name}__", _elementwise(_function))
    setattr(Hollow, f"__r{_name}__", _elementwise(_function))
Hollow.__neg__, Hollow.__invert__ = _elementwise(operator.neg), _elementwise(operator.invert)
for _kind in (bool, int, float):
    setattr(Hollow, f"__{_kind.__name__}__", lambda self, kind=_kind: kind(self.value))


def _asarray(array: Any, dtype: Any = None) -> Hollow:
    if not isinstance(array, Hollow):
        array = np.asarray(array, dtype)
        _stage(array)
    return Hollow(array.shape, dtype or array.dtype)


def _flatnonzero(mask: Hollow) -> Hollow:
    count = int(CONTENDERS * mask.shape[1]) if mask.ndim == 2 else min(len(mask), MOST_FOUND)
    return Hollow(count * bool(mask.value), np.int64)


def _searchsorted(array: Hollow, values: Hollow, side: str = "left") -> Hollow:
    """Few values cut the array evenly."""
    places = np.linspace(0, len(array), len(values), dtype=int) if len(values) <= MOST_FOUND else None
    return Hollow(values.shape, np.int64, contents=places)


def hollow_cupy() -> ModuleType:
    cupy: Any = ModuleType("cupy")
    cupy.ndarray, cupy.asarray, cupy.ascontiguousarray = Hollow, _asarray, lambda array: array
    cupy.empty = cupy.ones = Hollow
    cupy.zeros = lambda shape, dtype=float: Hollow(shape, dtype, 0)
    cupy.full = lambda shape, value, dtype=float: Hollow(shape, dtype, value)
    cupy.arange = lambda *ends, dtype=np.int64: Hollow(len(range(*ends)), dtype)
    cupy.argsort = lambda array, kind=None: Hollow(array.shape, np.int64)
    cupy.concatenate = lambda arrays: Hollow(sum(map(len, arrays)), arrays[0].dtype)
    cupy.searchsorted = _searchsorted
    cupy.unique = lambda labels, return_counts: labels.counted
    cupy.flatnonzero = _flatnonzero
    cupy.nonzero = lambda mask: (Hollow(0, np.int64),) * mask.ndim
    for name in ("abs", "sqrt", "minimum", "maximum", "where"):
        setattr(cupy, name, _elementwise(getattr(np, name)))
    cupy.RawModule = lambda **_: SimpleNamespace(get_function=lambda name: lambda *launch: None)
    pool = SimpleNamespace(free_bytes=int, total_bytes=int, get_limit=int)
    cupy.get_default_memory_pool = lambda: pool
    cupy.cuda = SimpleNamespace(
        Device=nullcontext,
        memory=SimpleNamespace(OutOfMemoryError=MemoryError),
        get_current_stream=lambda: SimpleNamespace(synchronize=int),
        runtime=SimpleNamespace(getDevice=int, memGetInfo=lambda: (CARD_BYTES, CARD_BYTES)),
    )
    return cupy
