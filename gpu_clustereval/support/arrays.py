"""What every layer knows of arrays: their types, where they live, and how to cut them into blocks."""

import mmap
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = Any  # a NumPy or a CuPy array, whichever the device holds
Floats: TypeAlias = NDArray[np.floating[Any]]  # on the host
Integers: TypeAlias = NDArray[np.integer[Any]]  # on the host
Rows: TypeAlias = slice | Integers

T = TypeVar("T")

EXACT_INTEGERS = 2**53  # float64 holds every integer up to here
HOST_STEP = 2**18  # values at a time on the host, where a larger temporary would cost page faults


class Device(Protocol):
    """The place where arrays live and are worked on."""

    xp: Any  # the array namespace
    compiled: bool  # whether it has the CPU's compiled loops
    block_size: int  # how many values to work on at once
    longest_axis: int  # to reduce along at once: CuPy gives each result to just one block of threads

    def to_host(self, array: Array) -> NDArray[Any]:
        """The array in NumPy."""

    def indices(self, numbers: Array) -> Array:
        """The same integers on the device, not to be changed. Asking for them again is free."""

    def map_blocks(self, work: Callable[[slice], T], count: int, width: int) -> Iterator[T]:
        """Results of `work`, in order, for spans that cover `count` rows of `width` values."""

    def widen(self, block: Array, scale: float = 1.0, factors: Array | None = None) -> Array:
        """A new contiguous float64 block on this device, of these values times `scale`.

        Each row is then taken over its first of three `factors`, less the second, times the third.
        """

    def sum_by(self, block: Array, groups: Array, count: int, weights: Array = None) -> Array:
        """The sums of the block's rows, or of a vector's values, by their group and times their weight."""

    def reduce_by(self, table: Array, runs: Any, reductions: Sequence[Any]) -> list[Array]:
        """For each `Reduction`, the table with a column for each cluster of the `Runs`."""

    def place(self, values: Array, precomputed: bool) -> tuple[Array, "Device"]:
        """The user's values where this device will read them from, and the device that is to check them."""

    def measure(self, points: Any, left: Array, right: Array) -> Array:
        """The table of distances between two blocks of prepared points, by float64 direct differences."""

    def gather(self, matrix: Any, rows: Integers, columns: Integers, paired: bool) -> Array:
        """A distance matrix's entries for these members: all combinations, or matching pairs."""

    def row_sums(self, block: Array, squared: bool = False) -> Array:
        """Each row's sum, or sum of squares. Equal rows give equal bits, in whichever block."""


def spans(count: int, step: int, start: int = 0) -> list[slice]:
    """Consecutive slices of at most `step` items, from `start` up to `count`."""
    step = max(1, step)
    return [slice(first, min(first + step, count)) for first in range(start, count, step)]


def numbered(span: slice) -> Integers:
    return np.arange(span.start, span.stop)


def on_gpu(array: object) -> bool:
    # A CuPy array can only exist if its owner has imported CuPy.
    return isinstance(array, getattr(sys.modules.get("cupy"), "ndarray", ()))


def xp_of(array: Array) -> Any:
    return sys.modules["cupy"] if on_gpu(array) else np


def beside(array: Array) -> AbstractContextManager[object]:
    """Makes its GPU the current one, if it has one. Outside a backend's session that may be another."""
    return array.device if on_gpu(array) else nullcontext()


def is_mapped(array: object) -> bool:
    """Whether it is a view of a file, which may be larger than memory."""
    while array is not None and not isinstance(array, mmap.mmap):
        array = array.obj if isinstance(array, memoryview) else getattr(array, "base", None)
    return array is not None


def on_host(array: Any) -> Any:
    if not on_gpu(array):
        return array
    with array.device:
        if array.flags.c_contiguous or array.flags.f_contiguous:
            return array.get(order="A")  # another order would take a copy on the GPU
        # CuPy would first copy all of it there, and the GPU's memory may be what has run out.
        copy = np.empty(array.shape, array.dtype)
        for span in spans(len(array), HOST_STEP * len(array) // array.size):
            copy[span] = array[span].get()
        return copy
