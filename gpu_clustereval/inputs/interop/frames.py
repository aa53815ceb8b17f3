"""DataFrames and Series of pandas, Polars and Arrow, through narwhals. No other file tells them apart."""

import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...support import EXACT_INTEGERS, Integers

BLANK = -1
STORED_INDEX = ("__index_level_0__", "__null_dask_index__")  # the columns for an index without a name


class Declared(NamedTuple):
    """A column whose type is a categorical."""

    codes: Integers  # each row's level, or BLANK
    levels: NDArray[Any]
    ordered: bool  # whether the order of the levels is a ranking
    arranged: bool  # whether that order was chosen at all


class _Kind(NamedTuple):
    is_frame: bool = False
    is_series: bool = False
    has_index: bool = False


# Callers with only these are spared the import of narwhals.
_KINDS: dict[type, _Kind] = dict.fromkeys([np.ndarray, np.memmap, list, tuple, dict, type(None)], _Kind())


def is_frame(data: Any) -> bool:
    return _kind_of(data).is_frame


def is_series(data: Any) -> bool:
    return _kind_of(data).is_series


def index_of(data: Any) -> Any:
    """None unless it is a DataFrame or Series of pandas, since the others have none."""
    return data.index if _kind_of(data).has_index else None


def only_counts(index: Any) -> bool:
    """Whether it is pandas' default, which numbers the rows from 0."""
    return bool(getattr(index, "step", None) == 1 and index.start == 0)


def names_of(data: Any) -> list[Any]:
    """Of a frame's columns. Empty for anything else."""
    if not is_frame(data):
        return []
    return list(data.column_names if hasattr(type(data), "column_names") else data.columns)


def refuse_stored_index(data: Any) -> None:
    """pandas keeps its index apart, but Arrow and Polars show it as one more column."""
    if not is_frame(data) or index_of(data) is not None:
        return
    written = getattr(data.schema, "pandas_metadata", None) or {}
    stored = [*STORED_INDEX, *written.get("index_columns", [])]
    if found := [name for name in names_of(data) if name in stored]:
        raise ValueError(
            f"The column {found[0]!r} of X is the index that pandas stored, not a feature. Drop it."
        )


def columns_of_frame(frame: Any) -> list[tuple[Any, Any]]:
    """Each name, which may repeat, with a Series of the frame's own library."""
    columns = (column.to_native() for column in _numbered(frame).iter_columns())
    return list(zip(names_of(frame), columns, strict=True))


def take(data: Any, rows: Integers | slice, columns: Integers | slice | None = None) -> Any:
    """By position, from a frame or a Series, as one of the same library."""
    places = rows if columns is None else (rows, columns)
    return data.iloc[places] if index_of(data) is not None else _wrapped(data)[places].to_native()


def like_frame(frame: Any, values: NDArray[Any]) -> Any:
    """These values, in a frame of the same library and with the same names."""
    if (index := index_of(frame)) is not None:
        return type(frame)(values, index=index, columns=frame.columns)
    return _narwhals().from_numpy(values, names_of(frame), backend=_wrapped(frame).implementation).to_native()


def stack_columns(frame: Any) -> NDArray[Any]:
    """[row][column], of the one type that holds them. Beside floats, NumPy may round large integers."""
    if index_of(frame) is not None and all(isinstance(each, np.dtype) for each in set(frame.dtypes)):
        return np.asarray(frame)  # often without a copy
    kinds = set((table := _numbered(frame)).schema.values())
    if index_of(frame) is None and kinds and all(kind.is_float() for kind in kinds):
        return table.to_numpy()  # much quicker for many columns
    lines = []
    for name, column in columns_of_frame(frame):
        lines.append(cells_of(column))
        if lines[-1].dtype.kind in "mM":
            raise TypeError(
                f"The column {name!r} holds times. Convert them to numbers, or use metric='gower'."
            )
        if lines[-1].ndim != 1:
            raise TypeError(f"The column {name!r} holds vectors. Pass their entries as columns.")
    return np.array(lines).T if lines else np.empty((len(frame), 0))


def cells_of(column: Any) -> NDArray[Any]:
    """The values of a Series, with no integer rounded. A blank is NaN, NaT, None or pandas' NA."""
    if isinstance(getattr(column, "dtype", None), np.dtype):
        return np.asarray(column)
    if declared := declared_categories(column):
        cells, blank = declared.levels, declared.codes == BLANK
        return (np.fromiter([*cells, None], object) if blank.any() else cells)[declared.codes]
    series = _wrapped(column)
    if series.dtype.is_decimal():
        series = series.cast(_narwhals().Float64)
    if series.dtype == _narwhals().String and index_of(column) is not None:
        return np.array(series.to_list(), object)  # pandas cannot turn Arrow's string_view into an array
    cells = series.to_numpy()
    if series.dtype.is_integer() and cells.dtype.kind == "f" and (np.abs(cells) >= EXACT_INTEGERS).any():
        return np.array(series.to_list(), object)
    return cells


def declared_categories(column: Any) -> Declared | None:
    """Always by their codes: turned into an array, an Arrow dictionary gives its blanks a level."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(getattr(column, "dtype", None), pandas.CategoricalDtype):
        held = getattr(column, "array", column)  # narwhals takes no bare Categorical, and gives no codes
        return Declared(held.codes, np.asarray(held.categories), bool(held.ordered), True)
    if isinstance(getattr(column, "dtype", None), np.dtype) or not is_series(column):
        return None
    if (series := _wrapped(column)).dtype not in (_narwhals().Categorical, _narwhals().Enum):
        return None
    cells = _whole(series.to_arrow()).combine_chunks()
    filled = np.asarray(cells.dictionary.is_valid())
    places = np.append(np.where(filled, np.cumsum(filled) - 1, BLANK), BLANK)
    codes, ordered = places[np.asarray(cells.indices.cast("int64").fill_null(BLANK))], cells.type.ordered
    return Declared(codes, np.asarray(cells.dictionary.drop_null()), ordered, ordered)


def _kind_of(data: Any) -> _Kind:
    """Once for each type, as narwhals takes a good part of a small job's time to tell."""
    if type(data) not in _KINDS:
        kinds, whole = _narwhals().dependencies, _whole(data)
        has_index = kinds.is_pandas_like_dataframe(whole) or kinds.is_pandas_like_series(whole)
        _KINDS[type(data)] = _Kind(kinds.is_into_dataframe(whole), kinds.is_into_series(whole), has_index)
    return _KINDS[type(data)]


def _narwhals() -> Any:
    import narwhals

    return narwhals


def _whole(data: Any) -> Any:
    """Of Arrow, narwhals takes only tables and chunked arrays."""
    if (arrow := sys.modules.get("pyarrow")) and isinstance(data, arrow.Array | arrow.RecordBatch):
        return arrow.chunked_array([data]) if isinstance(data, arrow.Array) else arrow.table(data)
    return data


def _wrapped(data: Any) -> Any:
    return _narwhals().from_native(_whole(data), allow_series=True)


def _numbered(frame: Any) -> Any:
    """narwhals refuses names that repeat."""
    if len(set(names := names_of(frame))) == len(names):
        return _wrapped(frame)
    numbers = list(map(str, range(len(names))))
    return _wrapped(
        frame.rename_columns(numbers) if index_of(frame) is None else frame.set_axis(numbers, axis=1)
    )
