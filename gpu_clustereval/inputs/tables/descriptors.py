"""The columns that describe rows to a reader: numbers and categories, with their names."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from ...support import Array, Integers, on_host
from ..data.numbers import as_numbers
from ..data.sparse_matrices import as_sparse
from ..interop.anndata import Selection, is_anndata
from ..interop.dask import is_lazy
from ..interop.dlpack import borrow
from ..interop.frames import BLANK, cells_of, columns_of_frame, declared_categories, is_frame, is_series
from ..metrics.catalogue import resolve_metric
from .row_names import SameRows, ids_of

FEW_LEVELS = 20  # more than these have to repeat


@dataclass(frozen=True)
class Numbers:
    names: Sequence[str] | None  # None for the columns of a bare matrix
    values: Array  # [row][column]: dense, sparse or on Dask, with NaN for a blank
    scored: bool = True

    @property
    def n_rows(self) -> int:
        return int(self.values.shape[0])


@dataclass(frozen=True)
class Categories:
    name: str
    levels: Sequence[str]
    codes: Integers  # each row's level, or BLANK
    scored: bool = True

    @property
    def n_rows(self) -> int:
        return len(self.codes)


@dataclass(frozen=True)
class Skipped:
    name: str
    reason: str


Descriptor: TypeAlias = Numbers | Categories | Skipped


def read_descriptors(
    table: Any, names: Iterable[Any] | None = None, scored: bool = True
) -> Iterator[Descriptor]:
    """Of a DataFrame, a mapping from names to columns, an AnnData's X, or a matrix."""
    if is_anndata(table):
        names = table.var_names if names is None else names
        table = Selection("X").matrix_of(table, resolve_metric(None, None))
    if is_lazy(table) and hasattr(type(table), "columns"):
        raise TypeError("A Dask DataFrame cannot be profiled. Pass its to_dask_array(lengths=True).")
    if (columns := columns_of_table(table)) is None:
        values = _as_matrix(table)
        yield Numbers(_checked(names, values.shape[1]), values, scored)
        return
    spelled = _checked(names, len(columns)) or [str(name) for name, _ in columns]
    for name, (_, column) in zip(spelled, columns, strict=True):
        yield read_column(name, column, scored)


def read_cells(name: str, column: Any) -> NDArray[Any]:
    if isinstance(column, list | tuple):  # NumPy would spell the numbers and blanks among words
        cells = np.fromiter(column, object, len(column))
    elif is_series(column):
        cells = cells_of(column)
    elif np.ma.isMaskedArray(column):
        cells = np.array(column.tolist(), object)
    else:
        cells = np.asarray(on_host(borrow(column) if hasattr(column, "detach") else column))
    if cells.ndim != 1:
        raise ValueError(
            f"The column {name!r} must hold one value for each row, not the shape {cells.shape}."
        )
    return cells


def distinct_cells(cells: NDArray[Any]) -> tuple[list[Any], Integers] | None:
    """With None for blanks, and each cell's place among them. None if they cannot be told apart."""
    places: dict[Any, int] = {}
    try:
        codes = np.array([places.setdefault(cell, len(places)) for cell in cells.tolist()], np.intp)
    except TypeError:
        return None
    return [None if is_blank(cell) else cell for cell in places], codes


def read_column(name: str, column: Any, scored: bool) -> Descriptor:
    cells, declared = read_cells(name, column), declared_categories(column) is not None
    if cells.dtype.kind in "biuf" and not declared:
        return Numbers([name], cells[:, None], scored)
    if cells.dtype.kind in "mMcV" or not (found := distinct_cells(cells)):
        return Skipped(name, "neither numbers nor categories")
    distinct, codes = found
    if not declared and all(isinstance(cell, Real | Decimal | np.bool_ | None) for cell in distinct):
        return Numbers([name], np.array(distinct, np.float64)[codes, None], scored)
    spelled = [cell.decode(errors="replace") if isinstance(cell, bytes) else cell for cell in distinct]
    return as_categories(name, [None if cell is None else str(cell) for cell in spelled], codes, scored)


def as_categories(name: str, distinct: Sequence[str | None], codes: Integers, scored: bool) -> Descriptor:
    """`codes` point into `distinct`, where None is a blank."""
    levels = sorted({cell for cell in distinct if cell is not None})
    places: dict[str | None, int] = {level: place for place, level in enumerate(levels)}
    codes = np.array([places.get(cell, BLANK) for cell in distinct], np.intp)[codes]
    filled = np.count_nonzero(codes != BLANK)
    if 2 < len(levels) == filled or len(levels) > max(FEW_LEVELS, filled / 2):
        return Skipped(name, "free text or ids")
    return Categories(name, levels, codes, scored)


def columns_of_table(table: Any) -> list[tuple[Any, Any]] | None:
    if issparse(table):  # one of SciPy's formats is a dict
        return None
    if is_frame(table):
        return columns_of_frame(table)
    if is_series(table) and cells_of(table).ndim == 1:
        return [(getattr(table, "name", None) or "value", table)]
    if isinstance(table, Mapping):
        rows = SameRows()
        for name, column in table.items():
            rows.check(f"X[{name!r}]", ids_of(column))
        return list(table.items())
    names = getattr(getattr(table, "dtype", None), "names", None)  # of a structured array
    return None if names is None else [(name, table[name]) for name in names]


def _as_matrix(table: Any) -> Array:
    if issparse(table):
        return as_sparse(table, resolve_metric(None, None))
    values = table if is_lazy(table) else as_numbers(borrow(table))
    if values.ndim != 2:
        raise ValueError(
            f"The table must have a row for each label and a column for each feature, not the shape "
            f"{values.shape}. Distances have no features: pass the table that they came from."
        )
    return values


def _checked(names: Iterable[Any] | None, count: int) -> list[str] | None:
    if names is None:
        return None
    if isinstance(names, str | Mapping):  # a vectorizer's vocabulary_ is not in the order of its columns
        raise TypeError(f"names must list the columns in order, but it is a {type(names).__name__}.")
    listed = list(map(str, names))
    if len(listed) != count:
        raise ValueError(f"The table has {count:,} columns, but there are {len(listed):,} names.")
    return listed


def is_blank(cell: Any) -> bool:
    if cell is None or cell is getattr(sys.modules.get("pandas"), "NA", None):
        return True
    return not cell.strip() if isinstance(cell, str) else bool(cell != cell)
