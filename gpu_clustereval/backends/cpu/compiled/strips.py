"""How a loop gets its distances: four rows at a time, against a strip of columns that stays in the cache."""

import threading
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

ROWS = 4
CACHE_LINE = 64  # bytes

_of_thread = threading.local()


class Reader(NamedTuple):
    """The compiled functions for one kind of source. A loop calls them by these names."""

    STRIP: int  # the most columns in one
    load: Any  # (source, start, count) takes up a strip
    # (source, top, start, count, lines) fills a line for each row from `top`, repeating the last.
    # It returns whether all distances are valid. Others are infinite or NaN.
    read: Any


def scratch(name: str, shape: tuple[int, ...], dtype: str = "float64") -> NDArray[Any]:
    """This thread's array of that name. It is aligned, since a vector across two cache lines is slow."""
    held = vars(_of_thread).get(name)
    if held is None or (held.shape, held.dtype) != (shape, dtype):
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        room = np.zeros(size + CACHE_LINE, np.uint8)
        held = room[-room.ctypes.data % CACHE_LINE :][:size].view(dtype).reshape(shape)
        vars(_of_thread)[name] = held
    return held
