"""How much the GPU can hold, and how data gets there."""

import math
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

import cupy
import numpy as np

from ...support import Array, on_gpu, option, spans
from ..protocol import GpuMemoryError
from .tuning import TUNING

# Shares of the free memory. Up to about a dozen blocks of float64 values exist at once.
BLOCK_SHARE = 1 / 48
ROOM_BLOCKS = 2  # for sorted distances; sorting takes as much again
UPLOAD_SHARE = 1 / 4  # for the points as the user stores them
SORTED_SHARE = 1 / 3  # for their copy in the walk's order
SUMS_SHARE = 1 / 4  # for a matrix's table of rows by subclusters
MERGED_SHARE = 1 / 16  # for the sums to the clusters of many labelings, which take copies as they are used

IDLE_SHARE = 0.01  # of the card, that the pool may keep for the next call
SMALLEST_BLOCK = 2**12
LARGEST_TABLE = 2**30  # values; CuPy's own kernels are not all safe past 2**31
UPLOAD_STEP = 2**23  # values; a piece that is not contiguous is first copied on the host
OUT_OF_MEMORY = 2  # the status in both the runtime and the driver
# Sorts raise a plain MemoryError or RuntimeError: from Linux, from Windows, and for a failed launch.
THRUST_MESSAGES = ("std::bad_alloc", "bad allocation", "cudaErrorMemoryAllocation")

_interrupted: set[int] = set()  # devices where an exception may have kept some of our arrays from release


def free_bytes() -> int:
    """On the current device, counting what CuPy's pool holds idle and any limit on that pool."""
    pool = cupy.get_default_memory_pool()
    free = cupy.cuda.runtime.memGetInfo()[0] + pool.free_bytes()
    return int(min(free, pool.get_limit() - pool.used_bytes()) if pool.get_limit() else free)


def choose_block_size() -> int:
    return min(TUNING.largest_block, max(SMALLEST_BLOCK, int(free_bytes() * BLOCK_SHARE / 8)))


def upload(values: Array) -> Array:
    """A contiguous copy of a host array. asarray would stage it through pinned memory of the same size."""
    if on_gpu(values):
        return values
    dtype = values.dtype.newbyteorder("=")
    copy = cupy.empty(values.shape, dtype=dtype)
    for span in spans(len(values), UPLOAD_STEP // math.prod(values.shape[1:])):
        copy[span].set(np.ascontiguousarray(values[span], dtype=dtype))
    return copy


@contextmanager
def _releasing_the_pool(number: int) -> Iterator[None]:
    """PyTorch or JAX cannot reach what the pool keeps. A program that filled it has a use for it."""
    pool, modest = cupy.get_default_memory_pool(), cupy.cuda.runtime.memGetInfo()[1] * IDLE_SHARE
    ours = pool.total_bytes() <= modest or number in _interrupted
    try:
        yield
        _interrupted.discard(number)
    except BaseException as error:
        if ours and pool.total_bytes() > modest:
            traceback.clear_frames(error.__traceback__)
            _interrupted.add(number)
        raise
    finally:
        if ours and pool.total_bytes() > modest:
            pool.free_all_blocks()


@contextmanager
def using_device(number: int) -> Iterator[None]:
    """Makes the device current, and gives running out of its memory one name."""
    try:
        with cupy.cuda.Device(number), _releasing_the_pool(number):
            yield
    except (MemoryError, RuntimeError) as error:
        if not _ran_out(error):
            raise
        raise GpuMemoryError(
            f"The GPU ran out of memory ({error}). Free some, or use {option('backend', 'numpy')}."
        ) from error


def _ran_out(error: Exception) -> bool:
    """The pool, the runtime, the driver and Thrust each say so in their own way."""
    return (
        isinstance(error, cupy.cuda.memory.OutOfMemoryError)
        or getattr(error, "status", 0) == OUT_OF_MEMORY
        or any(text in str(error) for text in THRUST_MESSAGES)
    )
