"""Some rows of X, in the form that the user's clusterer takes."""

from collections.abc import Sequence
from contextlib import suppress
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from ..inputs import borrow
from ..inputs.data.numbers import refuse_unknown
from ..inputs.data.shapes import matrix_rows
from ..inputs.interop.frames import index_of, is_frame, take
from ..support import Integers, on_host


def as_rows(X: Any) -> Any:
    """X on the host, in a form whose rows can be picked."""
    if issparse(X):
        return X.tocsr()
    if is_frame(X) or index_of(X) is not None:
        return X
    X = borrow(X)
    if isinstance(X, list | tuple):
        if all(isinstance(row, Sequence | Number) or hasattr(row, "__array__") for row in X):
            with suppress(ValueError):  # rows of different lengths
                if (table := np.asarray(X)).dtype.kind in "biuf":
                    return table
        return list(X)  # the clusterer's own kind of rows
    refuse_unknown(X, "X")
    return np.asanyarray(on_host(X))


def take_rows(data: Any, rows: Integers, is_matrix: bool) -> Any:
    if isinstance(data, list):
        return [data[row] for row in rows]
    if is_frame(data) or index_of(data) is not None:
        return take(data, rows, rows if is_matrix else None)
    if not is_matrix:
        return data[rows]
    if data.ndim == 1:
        return _take_condensed(data, rows)
    return data[np.ix_(rows, rows)] if isinstance(data, np.ndarray) else data[rows][:, rows]


def _take_condensed(distances: NDArray[Any], rows: Integers) -> NDArray[Any]:
    n_rows, parts = matrix_rows(distances.shape), []
    for place, row in enumerate(rows):
        low, high = np.minimum(row, rows[place + 1 :]), np.maximum(row, rows[place + 1 :])
        parts.append(distances[low * (2 * n_rows - low - 3) // 2 + high - 1])
    return np.concatenate(parts)
