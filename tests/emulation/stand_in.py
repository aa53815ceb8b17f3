"""A module to put in place of CuPy. It has only the names that the project may use."""

from contextlib import contextmanager
from functools import partial
from types import ModuleType, SimpleNamespace

import cupy as real_cupy
import numpy as np

from .device_array import Device, DeviceArray, checked, real_signature, unwrap, with_scratch
from .kernel_process import KernelProcess
from .pool import CARD_BYTES, POOL

FUNCTIONS = """
    abs arange ascontiguousarray cos count_nonzero diff flatnonzero full maximum minimum nonzero ones
    searchsorted sqrt where zeros
"""
# CuPy's argsort is always stable.
SORTS = {"argsort": partial(np.argsort, kind="stable"), "partition": np.partition, "unique": np.unique}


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


def _from_dlpack(array):
    assert array.__dlpack_device__()[0] == 2
    return array.__dlpack__(stream=1)


def make_stand_in(kernels):
    """`kernels(source, name)` gives the KernelProcess that runs a launch."""

    class RawModule:
        def __init__(self, **arguments):
            real_signature("RawModule").bind(**arguments)
            self._code, self._templates = arguments["code"], arguments["name_expressions"] or []

        def get_function(self, name):
            # Any other kernel has a mangled name.
            declaration = f'extern "C" __global__ void __launch_bounds__(THREADS)\n    {name}('
            assert name in self._templates or declaration in self._code
            process = kernels(self._code, name)
            return lambda grid, block, arguments: process.launch(name, grid, block, unwrap(arguments))

    module = ModuleType("cupy")
    for name in FUNCTIONS.split():
        setattr(module, name, checked(name, getattr(np, name)))
    for name, sort in SORTS.items():
        setattr(module, name, checked(name, with_scratch(sort)))
    module.ndarray, module.RawModule = DeviceArray, RawModule
    module.asarray, module.empty, module.from_dlpack = _asarray, checked("empty", _empty), _from_dlpack
    module.concatenate = lambda arrays: checked("concatenate", np.concatenate)(tuple(arrays))
    module.is_available = lambda: False
    module.get_default_memory_pool = lambda: POOL
    module.cuda = SimpleNamespace(
        Device=Device,
        set_allocator=lambda allocator: None,
        memory=SimpleNamespace(OutOfMemoryError=real_cupy.cuda.memory.OutOfMemoryError),
        runtime=SimpleNamespace(
            getDevice=lambda: 0,
            getDeviceProperties=lambda number: {"name": b"no GPU, but an emulation", "major": 0, "minor": 0},
            memGetInfo=lambda: (CARD_BYTES - POOL.total_bytes(), CARD_BYTES),
        ),
        get_current_stream=lambda: SimpleNamespace(synchronize=lambda: None),
    )
    return module


@contextmanager
def emulated_cupy(folder):
    """A stand-in whose kernels are built in `folder`. One build serves all that have the default tuning."""
    processes = {}

    def kernels(code, name):
        from gpu_clustereval.backends.cuda import launch, tuning

        default = tuning.Tuning()
        usual = all(getattr(tuning.TUNING, key) == getattr(default, key) for key in tuning.COMPILED_IN)
        names = tuple(kernel.name for kernel in launch.ALL_KERNELS) if usual else (name,)
        if (code, names) not in processes:
            processes[code, names] = KernelProcess(code, names, folder)
        return processes[code, names]

    try:
        yield make_stand_in(kernels)
    finally:
        for process in processes.values():
            process.close()
