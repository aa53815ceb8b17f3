"""A module to put in place of CuPy. It has only the names that the project may use."""

from contextlib import nullcontext
from types import ModuleType, SimpleNamespace

import numpy as np

from .device_array import DeviceArray, checked, real_signature, unwrap

FUNCTIONS = """
    abs arange argsort ascontiguousarray flatnonzero full isnan maximum minimum nonzero ones sqrt where zeros
"""


def _empty(shape, dtype=float):
    """Full of NaN or large numbers, so that reading before writing shows."""
    array = np.empty(shape, dtype)
    array.reshape(-1).view(np.uint8)[:] = 255
    return array


def _asarray(array, dtype=None):
    if isinstance(array, DeviceArray):
        return array if dtype is None else array.astype(dtype, copy=False)
    assert isinstance(array, np.ndarray)
    too_large_to_copy = isinstance(array, np.memmap) and array.size > 2**31
    return DeviceArray(array if too_large_to_copy else np.array(array, dtype))


def make_stand_in(kernels):
    """`kernels()` gives the KernelProcess that runs the launches."""

    class RawModule:
        def __init__(self, **arguments):
            real_signature("RawModule").bind(**arguments)
            assert arguments["code"] == kernels().source
            self._templates = arguments["name_expressions"] or []

        def get_function(self, name):
            # Any other kernel has a mangled name.
            declaration = f'extern "C" __global__ void __launch_bounds__(THREADS)\n    {name}('
            assert name in self._templates or declaration in kernels().source
            return lambda grid, block, arguments: kernels().launch(name, grid, block, unwrap(arguments))

    module = ModuleType("cupy")
    for name in FUNCTIONS.split():
        setattr(module, name, checked(name, getattr(np, name)))
    module.ndarray, module.RawModule = DeviceArray, RawModule
    module.asarray, module.empty = _asarray, checked("empty", _empty)
    module.cuda = SimpleNamespace(
        Device=nullcontext,
        runtime=SimpleNamespace(getDevice=lambda: 0),
        get_current_stream=lambda: SimpleNamespace(synchronize=lambda: None),
    )
    return module
