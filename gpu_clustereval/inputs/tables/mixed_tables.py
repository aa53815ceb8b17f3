"""Encode a table of numbers, categories, booleans and blanks for Gower's distance."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from itertools import compress, filterfalse
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from ...support import EXACT_INTEGERS, IN_COMMAND, Floats, Integers, on_host
from ...support.names import join_names
from ..data.numbers import refuse_unknown
from ..interop.dask import computed
from ..interop.dlpack import borrow
from ..interop.frames import BLANK, declared_categories, index_of
from ..metrics.gower import Gower, find_patterns
from .descriptors import (
    FEW_LEVELS,
    Categories,
    Numbers,
    columns_of_table,
    distinct_cells,
    is_blank,
    read_cells,
    read_column,
)
from .doubtful_text import SPELLED_BLANKS, find_near_twins, is_quantity

OPTIONS = {"w": "--feature-weights", "asymmetric": "--asymmetric"}


class Encoded(NamedTuple):
    values: Floats  # NaN is a blank
    kind: Literal["numbers", "categories", "booleans"]


def encode_table(table: Any, params: Mapping[str, Any], client: Any = None) -> tuple[Floats, Gower]:
    """Ranges are those of all rows, so that all labelings share one metric."""
    names, columns = _split(computed(table, client))
    weights = _read_weights(params.get("w"), names)
    asymmetric, categorical = (
        _mark(params.get(key, ()), names, key) for key in ("asymmetric", "categorical")
    )
    values, ranges = np.zeros((len(columns[0]), len(names))), np.ones(len(names))
    categories = np.zeros(len(names), bool)
    for at in np.flatnonzero(weights).tolist():
        if len(columns[at]) != len(values):
            raise ValueError(f"The columns {names[0]!r} and {names[at]!r} differ in length.")
        line, kind = _encode(names[at], columns[at], bool(categorical[at]))
        if asymmetric[at]:
            _check_boolean(names[at], line, kind)
        categories[at] = kind != "numbers" or asymmetric[at]
        values[:, at], ranges[at] = (line, 1) if categories[at] else _within_one(line)
    asymmetric &= weights > 0
    gaps = asymmetric | np.isnan(values).any(axis=0)
    counts = np.bincount(find_patterns(values, asymmetric)[1]) if gaps.any() else np.array([len(values)])
    return values, Gower(weights, weights / ranges, categories, asymmetric, gaps, counts)


def _split(table: Any) -> tuple[list[Any], list[Any]]:
    """The names, which are the positions where there are none, and the columns."""
    if issparse(table):
        raise TypeError("gower takes a dense table. Pass X.toarray().")
    if (named := columns_of_table(table)) is None:
        table = borrow(table)
        refuse_unknown(table, "X")
        is_list = isinstance(table, list | tuple)  # NumPy would spell the numbers among words
        cells = np.array(table, object) if is_list else np.asanyarray(on_host(table))
        if cells.ndim != 2:
            raise ValueError(
                f"gower takes a table whose rows have one length, but X has the shape {cells.shape}. "
                "Pass X.reshape(-1, 1) for a single column."
            )
        named = list(enumerate(cells.T))
    if not named:
        raise ValueError("X has no columns.")
    return [name for name, _ in named], [column for _, column in named]


def _encode(name: Any, column: Any, categorical: bool) -> Encoded:
    if declared := declared_categories(column):
        codes, levels, ordered, _ = declared
        if len(levels) and all(isinstance(level, bool | np.bool_) for level in levels):
            return Encoded(np.array([*levels, np.nan])[codes], "booleans")
        return Encoded(_with_blanks(codes), "numbers" if ordered and not categorical else "categories")
    cells = _times_as_numbers(read_cells(name, column))
    found = read_column(name, cells, True)
    if isinstance(found, Numbers):
        numbers = _exact_numbers(cells, found.values.ravel())
        if not categorical:
            return Encoded(numbers, "booleans" if cells.dtype == bool else "numbers")
        codes = np.unique(numbers, return_inverse=True)[1]
        return Encoded(np.where(np.isnan(numbers), np.nan, codes), "categories")
    if isinstance(found, Categories):
        if not categorical:
            _refuse_doubtful(name, found)
        return Encoded(_with_blanks(found.codes), "categories")
    if categorical and (spelled := distinct_cells(cells)):
        distinct, codes = spelled
        blank = np.array([cell is None for cell in distinct], bool)
        return Encoded(np.where(blank[codes], np.nan, codes), "categories")
    remedy = (
        "" if categorical else ", or name it in metric_params={'categorical': [...]} to compare its cells"
    )
    raise ValueError(
        f"The column {name!r} holds {found.reason}, and so is no category. Leave it out{remedy}."
    )


def _refuse_doubtful(name: Any, column: Categories) -> None:
    remedy = "name the column in metric_params={'categorical': [...]}"
    if twins := find_near_twins(column.levels):
        raise ValueError(
            f"The column {name!r} holds both {twins[0]!r} and {twins[1]!r}, which may be one category. "
            f"Spell them alike, or if they are two, {remedy}."
        )
    for blank in sorted(set(SPELLED_BLANKS).intersection(column.levels)):
        raise ValueError(
            f"The column {name!r} holds {blank!r}, which may stand for a blank. Make it None, and read any "
            f"numbers as numbers. If it is a category, {remedy}."
        )
    counts = np.bincount(column.codes[column.codes != BLANK], minlength=len(column.levels))
    quantities = np.array(list(map(is_quantity, column.levels)), bool)
    are_codes = len(counts) <= FEW_LEVELS and all(map(str.isdigit, compress(column.levels, quantities)))
    if (2 * counts[quantities].sum() > counts.sum() or 2 * quantities.sum() > len(counts)) and not are_codes:
        raise ValueError(
            f"The column {name!r} holds text such as {column.levels[int(quantities.argmax())]!r}, which "
            f"looks like a quantity. Convert it to numbers or dates, or if it holds categories, {remedy}."
        )


def _times_as_numbers(cells: NDArray[Any]) -> NDArray[Any]:
    if cells.dtype.kind in "mM":
        return np.where(np.isnat(cells), np.nan, cells.view(np.int64).astype(object))
    first: Any = next(filterfalse(is_blank, cells), None) if cells.dtype == object else None
    is_period = hasattr(first, "ordinal")  # of pandas
    if not (is_period or isinstance(first, date | time | timedelta)) or not (found := distinct_cells(cells)):
        return cells

    def since_first(cell: Any) -> float:
        if isinstance(first, time):
            return (datetime.combine(date.min, cell) - datetime.combine(date.min, first)).total_seconds()
        return float((cell - first).n if is_period else (cell - first).total_seconds())

    try:
        return np.array([np.nan if cell is None else since_first(cell) for cell in found[0]])[found[1]]
    except TypeError:  # such as words among dates
        return cells


def _with_blanks(codes: Integers) -> Floats:
    return np.where(codes == BLANK, np.nan, codes)


def _exact_numbers(cells: NDArray[Any], numbers: NDArray[Any]) -> Floats:
    """Only differences count, so integers beyond float64 are moved."""
    numbers = numbers.astype(np.float64)
    if cells.dtype.kind not in "iuO" or not (np.abs(numbers) >= EXACT_INTEGERS).any():
        return numbers
    finite = np.isfinite(numbers)
    exact = cells[finite].astype(object)
    numbers[finite] = exact - exact.min()
    return numbers


def _within_one(line: Floats) -> tuple[Floats, float]:
    """The numbers over a power of two, which rounds none of them, and their range then."""
    finite = line[np.isfinite(line)]
    if not len(finite) or (low := float(finite.min())) == (high := float(finite.max())):
        return np.where(np.isfinite(line), 0, line), 1
    exponent = math.frexp(high - low)[1] if high - low < math.inf else 1025
    return np.ldexp(line, -exponent), math.ldexp(high, -exponent) - math.ldexp(low, -exponent)


def _check_boolean(name: Any, line: Floats, kind: str) -> None:
    if kind == "categories" or not (np.isin(line, (0, 1)) | np.isnan(line)).all():
        raise ValueError(
            f"{_spelled('asymmetric')} names {name!r}, which must then hold true and false, or 1 and 0."
        )


def _read_weights(given: Any, names: Sequence[Any]) -> Floats:
    """Columns that a mapping does not name have the weight 1."""
    weights = np.ones(len(names), object)
    if isinstance(given, Mapping) or (index_of(given) is not None and given.index.dtype.kind != "i"):
        for found, (_, weight) in zip(_find(given.keys(), names, "w"), given.items(), strict=True):
            weights[found] = weight
    elif given is not None:
        weights = np.array(on_host(borrow(given)), object)
        if weights.shape != (len(names),):
            raise ValueError(
                f"w must hold a weight for each of the {len(names):,} columns, or map names to weights."
            )
    for name, weight in zip(names, weights, strict=True):
        if not (isinstance(weight, Real) and 0 <= float(weight) < math.inf):
            raise ValueError(f"The weight of the column {name!r} must be a number from 0 up, not {weight!r}.")
    if not weights.any():
        raise ValueError("All columns have the weight 0.")
    shares = weights.astype(np.float64) / float(weights.max())
    return shares / shares.sum()


def _mark(given: Any, names: Sequence[Any], key: str) -> NDArray[np.bool_]:
    """The columns that are given by name, by position, or by a truth value for each."""
    listed = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if len(listed) == len(names) and all(isinstance(each, bool | np.bool_) for each in listed):
        return np.array(listed)
    marked = np.zeros(len(names), bool)
    for found in _find(listed, names, key):
        marked[found] = True
    return marked


def _find(wanted: Iterable[Any], names: Sequence[Any], key: str) -> Iterator[list[int]]:
    """The columns that each name or position means."""
    places: dict[str, list[int]] = {}
    for at, name in enumerate(names):
        places.setdefault(str(name), []).append(at)
    for each in wanted:
        if str(each) in places:
            yield places[str(each)]
        elif isinstance(each, Integral) and not isinstance(each, bool) and 0 <= int(each) < len(names):
            yield [int(each)]
        else:
            known = join_names(list(places))
            raise ValueError(f"{_spelled(key)} names {each!r}, but the columns that are scored are: {known}.")


def _spelled(key: str) -> str:
    return OPTIONS[key] if IN_COMMAND.get() else key
