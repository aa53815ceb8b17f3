"""Turn the user's data into an array of real numbers without changing a value."""

import sys
from collections.abc import Sequence
from numbers import Integral, Number, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...support import EXACT_INTEGERS, Array, on_gpu
from ..interop.frames import cells_of, columns_of_frame, is_frame, is_series, stack_columns

ARRAY_PROTOCOLS = ("__array__", "__array_interface__", "__cuda_array_interface__", "__buffer__")


def as_numbers(data: Any, origin: Any = 0) -> Array:
    """A NumPy or CuPy array of booleans, integers or floats. Arrays are not copied.

    If the data is a part of X, `origin` is the place of its first value.
    """
    sparse = sys.modules.get("scipy.sparse")
    if sparse is not None and sparse.issparse(data):
        raise TypeError(
            "X is a sparse matrix, and this takes dense data. For points, pass X.toarray(). A sparse "
            "distance graph cannot be scored, because its absent entries are not zeros: pass the points "
            "it was built from."
        )
    if is_skbio_matrix(data):
        data = data.data
    elif is_series(data):
        data = cells_of(data)
    refuse_unknown(data, "X")
    if isinstance(data, np.ndarray) and hasattr(data, "mask") and np.ma.is_masked(data):
        return np.where(
            np.ma.getmaskarray(data), np.nan, _as_float64(as_numbers(np.ma.filled(data, 0)), origin)
        )
    try:
        array = data if on_gpu(data) else stack_columns(data) if is_frame(data) else np.asarray(data)
    except ValueError as error:
        raise ValueError(f"X is not a table of numbers: give every row the same length. ({error})") from None
    if array.ndim not in (1, 2):
        raise ValueError(
            f"X must have one or two dimensions, but it is a {type(data).__name__} of shape {array.shape}."
        )
    if array.dtype.kind in "OUS":
        return _from_objects(array if array.dtype == object else np.asarray(data, dtype=object), origin)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"X has dtype {array.dtype}. Convert it to real numbers first.")
    if array.dtype.itemsize > 8:
        return _as_float64(array, origin)
    if array.dtype == np.float64 and array.ndim == 2 and array.size and not hasattr(data, "dtype"):
        _refuse_rounded_integers(data, array, origin)
    return array


def is_skbio_matrix(data: Any) -> bool:
    """Whether it is scikit-bio's DistanceMatrix, whose `data` is square or condensed."""
    return hasattr(type(data), "condensed_form") and hasattr(data, "ids")


def refuse_unknown(data: Any, name: str) -> None:
    """NumPy would index into any other object that has a length, row by row and level after level."""
    one_of_each_type = {type(row): row for row in data} if isinstance(data, list | tuple) else {}
    for item in (data, *one_of_each_type.values()):
        if isinstance(item, Sequence | Number) or any(hasattr(item, each) for each in ARRAY_PROTOCOLS):
            continue
        if item is not data and not hasattr(item, "__len__"):
            continue  # NumPy takes it for one cell
        kind = type(item).__name__
        advice = "an array or a list"
        if kind == "LazyFrame":
            advice = "the result of its collect()"
        elif kind == "AnnData":
            advice = "one of its arrays, such as .obsm['X_pca'], or call evaluate or compare"
        verb = "is" if item is data else "holds"
        raise TypeError(f"{name} {verb} an object of type {kind}, which is not an array. Pass {advice}.")


def _refuse_rounded_integers(table: Any, array: NDArray[np.float64], origin: Any) -> None:
    """NumPy rounds large integers when a list or a DataFrame holds floats beside them."""
    large = np.flatnonzero(np.maximum(array.max(axis=0), -array.min(axis=0)) >= EXACT_INTEGERS)
    if not large.size:
        return
    if is_frame(table):
        columns = columns_of_frame(table)
        cells = np.array([cells_of(columns[at][1]).astype(object) for at in large]).T
    else:
        cells = np.asarray(table, object)[:, large]
    for (row, place), cell in np.ndenumerate(cells):
        if isinstance(cell, Integral) and int(cell) != float(cell):
            raise rounding_error(cell, np.add((row, large[place]), origin))


def refuse_masked(data: Any, name: str) -> None:
    if hasattr(data, "mask") and isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):
        place = describe_place(np.argwhere(np.ma.getmaskarray(data))[0])
        raise ValueError(f"{name} is masked at {place}. Drop the masked rows or fill them in.")


def describe_place(position: Any) -> str:
    return ", ".join(f"{axis} {int(at)}" for axis, at in zip(("row", "column"), position, strict=False))


def _from_objects(cells: NDArray[Any], origin: Any) -> NDArray[np.float64]:
    """Blanks become NaN, which may stand in noise rows."""
    cells, pandas_blank = cells.copy(), getattr(sys.modules.get("pandas"), "NA", None)
    for position, cell in np.ndenumerate(cells):
        if cell is None or cell is pandas_blank:
            cells[position] = np.nan
        elif not isinstance(cell, Real | np.bool_):
            advice = " For categories, use evaluate with metric='gower'." if isinstance(cell, str) else ""
            raise TypeError(
                f"X holds {cell!r} at {describe_place(np.add(position, origin))}, which is not a real "
                f"number. Fill it in, convert it, or leave that row or column out.{advice}"
            )
    return _as_float64(cells, origin)


def _as_float64(exact: NDArray[Any], origin: Any) -> NDArray[np.float64]:
    rounded = exact.astype(np.float64)
    changed = np.argwhere((rounded.astype(exact.dtype) != exact) & ~np.isnan(rounded))
    if len(changed):
        raise rounding_error(exact[tuple(changed[0])], changed[0] + origin)
    return rounded


def rounding_error(value: Any, position: Any) -> ValueError:
    return ValueError(
        f"X holds {value} at {describe_place(position)}, which float64 cannot hold exactly. "
        "Subtract an offset from that column, or convert X to float64 to accept the rounding."
    )


def range_error(largest: float, smallest: float) -> ValueError:
    return ValueError(
        f"X holds both {largest:g} and {smallest:g}, too far apart for float64 arithmetic. "
        "If the large value stands for missing or infinite data, drop its rows."
    )
