"""Find a column that holds each row's distance to its cluster's centre, as SPSS and SAS save it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...support import Floats, Integers
from ..labels.labelings import FileLabeling
from ..table import SAMPLED_CELLS, Column, FileTable
from .facts import ColumnFacts
from .numbers import read_numbers

MAX_SAMPLED_COLUMNS = 2000
MAX_FITTED_COLUMNS = 60
MIN_ROWS = 20  # among fewer, ranks may agree by chance
MIN_VALUES = 10
ROWS_FOR_A_WEIGHT = 5
WORTH_RANKING = 0.5  # the plain correlation of the squares


def find_saved_distances(
    table: FileTable, facts: Sequence[ColumnFacts], labelings: Collection[FileLabeling], decimal: str | None
) -> dict[Column, float]:
    """How closely each column follows it, on a sample. Distances vary freely, from 0 up."""
    columns = [each.column for each in facts if each.kind == "numbers" and not each.categories]
    candidates = np.array([not each.vector for each in columns], bool)
    if not (candidates.any() and labelings) or len(columns) > MAX_SAMPLED_COLUMNS:
        return {}
    rows = slice(None, None, 1 + len(table.row_numbers) // SAMPLED_CELLS)
    sample = replace(table, row_numbers=table.row_numbers[rows])
    try:
        values = read_numbers(
            sample, [replace(each, cells=each.cells[rows]) for each in columns], decimal, True
        )
    except ValueError:  # the cell is named once the features are chosen
        return {}
    steps = np.diff(np.sort(values, axis=0), axis=0)
    candidates &= ~(values < 0).any(axis=0) & ((steps > 0).sum(axis=0) >= MIN_VALUES)
    found = _correlate(values.astype(np.float64), [each.codes[rows] for each in labelings], candidates)
    return dict(zip(columns, found.tolist(), strict=True))


def _correlate(values: Floats, labelings: Collection[Integers], candidates: NDArray[np.bool_]) -> Floats:
    """Each candidate's best rank correlation with the distance in the other columns, however weighted."""
    found, whole = np.zeros(values.shape[1]), np.isfinite(values).all(axis=1)
    if np.count_nonzero(whole) < MIN_ROWS or values.shape[1] < 2:
        return found
    values = values[whole] / np.abs(values[whole]).max(initial=np.finfo(float).tiny)
    with np.errstate(all="ignore"):
        own = _standardised(np.square(values[:, candidates]))
        units = np.nan_to_num(1 / values.var(axis=0), posinf=0)
        for labels in labelings:
            codes = np.unique(labels[whole], return_inverse=True)[1]
            sums = np.zeros((codes.max() + 1, values.shape[1]))
            np.add.at(sums, codes, values)
            squares = np.square(values - (sums / np.bincount(codes)[:, None])[codes])
            sums_of_others = [
                terms.sum(axis=1, keepdims=True) - terms[:, candidates]
                for terms in (squares, squares * units)
            ]
            if len(values) >= ROWS_FOR_A_WEIGHT * values.shape[1] and values.shape[1] <= MAX_FITTED_COLUMNS:
                sums_of_others.append(_fitted(own, squares, candidates))
            for others in sums_of_others:
                close = (own * _standardised(others)).mean(axis=0) > WORTH_RANKING
                columns = np.flatnonzero(candidates)[close]
                ranked = (_ranks(values[:, columns]) * _ranks(others[:, close])).mean(axis=0)
                found[columns] = np.fmax(found[columns], ranked)
    return found


def _fitted(own: Floats, squares: Floats, candidates: NDArray[np.bool_]) -> Floats:
    """By least squares from all columns but its own, since only some may have been clustered."""
    terms, targets = np.nan_to_num(_standardised(squares)), np.nan_to_num(own)
    inverse = np.linalg.pinv(terms.T @ terms, hermitian=True)
    weights, places = inverse @ (terms.T @ targets), np.flatnonzero(candidates)
    weights -= inverse[:, places] * (weights[places, np.arange(len(places))] / inverse[places, places])
    return terms @ weights


def _standardised(columns: Floats) -> Floats:
    return (columns - columns.mean(axis=0)) / columns.std(axis=0)


def _ranks(columns: Floats) -> Floats:
    return _standardised(columns.argsort(axis=0).argsort(axis=0).astype(np.float64))
