"""A NumPy-backed array that is at least as strict as CuPy's: it never mixes with host arrays."""

import inspect
import math
import operator
import re
from contextlib import nullcontext
from functools import cache
from types import MappingProxyType

import cupy as real_cupy
import numpy as np

from gpu_clustereval.backends.cuda.tuning import TUNING

from .kernel_process import KernelFault
from .pool import POOL

METHODS = ("copy", "cumsum", "diagonal", "ravel", "repeat", "reshape", "swapaxes", "take")
REDUCTIONS = ("any", "argmin", "max", "min", "sum")
COMPARISONS = ("lt", "le", "eq", "ne", "gt", "ge")
ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow")


@cache
def real_signature(name):
    """That of the installed CuPy. Compiled methods and ufuncs give theirs in the docstring."""
    function = operator.attrgetter(name)(real_cupy)
    if inspect.isfunction(function):
        return inspect.signature(function)
    parameters = re.search(r"\((.*)\)", function.__doc__.strip().splitlines()[0])[1]
    parameters = re.sub(r"\b(str|tuple|bool|int|Py_ssize_t) ", "", parameters.replace("\\", ""))
    return inspect.signature(eval(f"lambda {parameters}: None"))


def unwrap(value):
    if isinstance(value, DeviceArray):
        return value.stored
    if isinstance(value, np.ndarray | list):
        raise TypeError("a host array was used on the device")
    return tuple(map(unwrap, value)) if isinstance(value, tuple) else value


def wrap(result):
    return tuple(map(wrap, result)) if isinstance(result, tuple) else DeviceArray(np.asanyarray(result))


def checked(name, function):
    """Calls `function` on NumPy arrays, if CuPy's `name` would take these arguments."""

    def call(*arguments, **keywords):
        real_signature(name).bind(*arguments, **keywords)
        return wrap(function(*unwrap(arguments), **{key: unwrap(value) for key, value in keywords.items()}))

    return call


def in_one_block(reduce):
    """CuPy spreads only a whole contiguous array over blocks. Otherwise each result comes from one."""

    def call(array, axis=None, **keywords):
        length = array.size if axis is None else array.shape[axis]
        spread = length == array.size and array.flags.forc and (axis is None or array.ndim == 1)
        if not spread and length > 8 * math.isqrt(TUNING.largest_block):  # 65,536, unless a test shrinks that
            raise KernelFault(f"{reduce.__name__}: one block would reduce {length} values")
        return reduce(array, axis=axis, **keywords)

    return call


def with_scratch(sort):
    """Thrust takes as much memory again, and fails with an error of its own."""

    def call(array, *arguments, **keywords):
        try:
            POOL.note(np.empty_like(array))
        except MemoryError:
            raise MemoryError("std::bad_alloc") from None
        return sort(array, *arguments, **keywords)

    return call


def _convert(array, dtype, **keywords):
    # CuPy's kernels flush subnormal float32 values to zero.
    if array.dtype == np.float32 and dtype != np.float32:
        array = np.where(np.abs(array) < np.finfo(np.float32).tiny, np.float32(0), array)
    return array.astype(dtype, **keywords)


def _in_place(name):
    def call(self, *arguments):
        real_signature(f"ndarray.{name}").bind(self, *arguments)
        assert self.flags.c_contiguous  # CuPy sorts no other
        with_scratch(getattr(np.ndarray, name))(self.stored, *arguments)

    return call


class Device(nullcontext):
    id = 0
    attributes = MappingProxyType({"KernelExecTimeout": 1})


class DeviceArray:
    __array_ufunc__ = None
    __hash__ = None
    device = Device()

    def __init__(self, stored):
        assert stored.dtype.kind in "biuf", stored.dtype
        assert stored.dtype.isnative
        POOL.note(stored)
        self.stored = stored

    def __array__(self, *_, **__):
        raise TypeError("a device array was used on the host without get()")

    def __dlpack__(self, stream):
        return self  # in place of a capsule

    def get(self, order="C"):
        if not self.flags.forc:
            POOL.note(np.empty_like(self.stored))  # CuPy makes it contiguous on the device
        return np.array(self.stored, order=order)

    def set(self, host):
        assert isinstance(host, np.ndarray)
        assert (host.dtype, host.shape) == (self.dtype, self.shape)
        assert self.flags.c_contiguous
        assert host.flags.c_contiguous
        self.stored[...] = host

    def __getitem__(self, index):
        return wrap(self.stored[unwrap(index)])

    def __setitem__(self, index, value):
        self.stored[unwrap(index)] = unwrap(value)

    def __len__(self):
        return len(self.stored)

    def __iter__(self):
        return map(wrap, self.stored)

    sort, partition = (_in_place(name) for name in ("sort", "partition"))
    astype = checked("ndarray.astype", _convert)
    T = property(lambda self: wrap(self.stored.T))


def _operator(function):
    return lambda *operands: wrap(function(*unwrap(operands)))


def _scalar(kind):
    def convert(self):
        assert self.ndim == 0
        return kind(self.stored)

    return convert


for _name in ("shape", "ndim", "size", "nbytes", "dtype", "strides", "flags"):
    setattr(DeviceArray, _name, property(operator.attrgetter(f"stored.{_name}")))
for _name in METHODS:
    setattr(DeviceArray, _name, checked(f"ndarray.{_name}", getattr(np.ndarray, _name)))
for _name in REDUCTIONS:
    setattr(DeviceArray, _name, checked(f"ndarray.{_name}", in_one_block(getattr(np.ndarray, _name))))
for _name in (
    *COMPARISONS,
    *ARITHMETIC,
    *(f"i{_name}" for _name in ARITHMETIC),
    "neg",
    "invert",
    "and",
    "or",
    "lshift",
    "rshift",
):
    setattr(DeviceArray, f"__{_name}__", _operator(getattr(operator, f"__{_name}__")))
for _name in (*ARITHMETIC, "or"):
    setattr(DeviceArray, f"__r{_name}__", _operator(getattr(np.ndarray, f"__r{_name}__")))
for _kind in (bool, int, float):
    setattr(DeviceArray, f"__{_kind.__name__}__", _scalar(_kind))
