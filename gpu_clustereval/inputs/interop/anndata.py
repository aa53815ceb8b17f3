"""AnnData, known by its attributes so that anndata is never imported; and the part of X that is scored."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from scipy.sparse import issparse

from ...support import counted, option
from ...support.names import choose_matrix, fits_pattern, join_names, name_paths
from ..data.numbers import as_numbers
from ..data.scaling import check_scalable, standardised
from ..labels.labelings import seldom_repeat
from ..labels.weights import read_weights
from ..metrics.catalogue import Metric
from .dask import computed, is_lazy
from .dlpack import borrow
from .frames import is_frame, like_frame, take


def is_anndata(X: Any) -> bool:
    return all(hasattr(type(X), name) for name in ("obs", "obsm", "layers"))


@dataclass(frozen=True)
class Selection:
    """A matrix of an AnnData, how many of the first columns, and whether they are standardised."""

    use: str | None = None
    dims: int | None = None
    scale: bool = False

    def check(self, X: Any) -> None:
        if self.use is not None and not isinstance(self.use, str):
            raise TypeError(f"use must name a matrix, such as 'X_pca', not be a {type(self.use).__name__}.")
        if self.use is not None and not is_anndata(X):
            raise ValueError(f"use names a matrix of an AnnData, but X is a {type(X).__name__}.")

    def matrix_of(self, X: Any, metric: Metric) -> Any:
        matrix = _matrix(X, self.use) if is_anndata(X) else X
        return matrix if self.dims is None else first_columns(matrix, self.dims, metric)

    def prepared(self, X: Any, metric: Metric, sample_weight: Any = None, counts: Any = None) -> Any:
        """The matrix, standardised if that is asked for. A frame stays one."""
        self.check(X)
        matrix = self.matrix_of(X, metric)
        if not self.scale:
            return matrix
        check_scalable(metric)
        values = matrix if issparse(matrix) else as_numbers(borrow(computed(matrix, None)))
        scaled = standardised(values, metric, read_weights(sample_weight, counts, values.shape[0]))
        return like_frame(matrix, scaled) if is_frame(matrix) else scaled


def first_columns(points: Any, dims: int, metric: Metric) -> Any:
    if not hasattr(points, "shape"):
        points = as_numbers(points)
    check_dims(dims, points.shape[1] if len(points.shape) == 2 else 0, metric)
    if is_frame(points):
        return take(points, slice(None), slice(dims))
    if is_lazy(points) and hasattr(type(points), "iloc"):
        return points.iloc[:, :dims]
    return (points.tocsr() if issparse(points) else points)[:, :dims]


def check_dims(dims: Any, n_columns: int, metric: Metric) -> None:
    if not isinstance(dims, Integral) or isinstance(dims, bool) or int(dims) < 1:
        raise ValueError(f"dims is how many of the first columns to score, such as 30, not {dims!r}.")
    asked = option("dims", int(dims))
    if metric.precomputed:
        raise ValueError(f"{asked} takes the first columns of points, but these are distances. Leave it out.")
    if int(dims) > n_columns:
        raise ValueError(f"{asked} asks for more than the {counted(n_columns, 'column')} of the data.")


def column_of(X: Any, given: Any) -> Any:
    """The column of `obs`, if X is an AnnData and this is a name. Anything else, as it is."""
    if not (is_anndata(X) and isinstance(given, str)):
        return given
    names = _match(X.obs, given)
    if len(names) > 1:
        raise ValueError(
            f"{given!r} fits {len(names)} columns of obs: {join_names(list(map(str, names)))}. "
            "Name one of them, or use compare for several labelings."
        )
    return _column(X.obs, names[0], given)


def columns_of(X: Any, labelings: Any) -> Any:
    """The columns of `obs` by name, if X is an AnnData and these are names or patterns."""
    patterns = [labelings] if isinstance(labelings, str) else labelings
    is_vector = isinstance(patterns, list | tuple) or getattr(patterns, "ndim", None) == 1
    if not (is_anndata(X) and is_vector and all(isinstance(each, str) for each in patterns)):
        return labelings
    return {name: _column(X.obs, name, pattern) for pattern in patterns for name in _match(X.obs, pattern)}


def _matrix(adata: Any, use: str | None) -> Any:
    # AnnData reads a matrix only when it is asked for, and may list X as the layer None.
    paths = [f"{group}/{name}" for group in ("layers", "obsm") for name in getattr(adata, group) if name]
    lacks_x = (use is None or "x" in use.casefold().split()) and adata.X is None
    named = name_paths(paths if lacks_x else ["X", *paths])
    path = use if use in paths else named[choose_matrix("the AnnData", list(named), use)]
    group, _, name = str(path).partition("/")
    matrix = getattr(adata, group)[name] if name else adata.X
    if hasattr(type(matrix), "to_memory"):  # sparse, in a file opened with backed="r"
        return matrix.to_memory()
    return np.asarray(matrix) if hasattr(type(matrix), "read_direct") else matrix


def _match(obs: Any, pattern: str) -> list[Any]:
    names = list(obs.columns)
    found = [pattern] if pattern in names else [name for name in names if fits_pattern(str(name), pattern)]
    if not found:
        known = join_names(list(map(str, names))) or "none"
        raise ValueError(f"obs has no column {pattern!r}. Its columns are: {known}.")
    return found


def _column(obs: Any, name: Any, pattern: str) -> Any:
    column = obs[name]
    if str(name).casefold() != pattern.casefold() and column.dtype.name != "category":
        values = column.dropna().to_numpy()
        if (values.dtype.kind == "f" and (values % 1).any()) or seldom_repeat(values):
            raise ValueError(
                f"{pattern!r} also fits the column {name!r}, which holds fractions or too many values for "
                "labels. Narrow the pattern, or list the names."
            )
    return column
