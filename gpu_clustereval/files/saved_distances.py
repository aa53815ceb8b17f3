"""Find a column that holds each row's distance to its cluster's centre, as SPSS and SAS save it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..support.arrays import Floats, Integers
from .column_facts import ColumnFacts
from .labelings import FileLabeling
from .numbers import holds_fractions, read_numbers
from .table import FIRST_CELLS, SAMPLED_CELLS, Column, FileTable

MOST_SAMPLED_COLUMNS = 2000
LEAST_ROWS = 20  # among fewer, ranks may agree by chance
WORTH_RANKING = 0.5  # the plain correlation of the squares


def find_saved_distances(
    table: FileTable, facts: Sequence[ColumnFacts], labelings: Collection[FileLabeling], decimal: str | None
) -> dict[Column, float]:
    """How closely each column follows it, on a sample. Only fractions from 0 up can be distances."""
    columns = [each.column for each in facts if each.kind == "numbers" and not each.categories]
    candidates = np.array(
        [not each.vector and holds_fractions(each.head(FIRST_CELLS)) for each in columns], bool
    )
    if not (candidates.any() and labelings) or len(columns) > MOST_SAMPLED_COLUMNS:
        return {}
    rows = slice(None, None, 1 + len(table.row_numbers) // SAMPLED_CELLS)
    sample = replace(table, row_numbers=table.row_numbers[rows])
    try:
        values = read_numbers(
            sample, [replace(each, cells=each.cells[rows]) for each in columns], decimal, True
        )
    except ValueError:  # the cell is named once the features are chosen
        return {}
    candidates &= ~(values < 0).any(axis=0)
    found = _correlate(values.astype(np.float64), [each.codes[rows] for each in labelings], candidates)
    return dict(zip(columns, found.tolist(), strict=True))


def _correlate(values: Floats, labelings: Collection[Integers], candidates: NDArray[np.bool_]) -> Floats:
    """Each candidate's best rank correlation with the distance in the other columns, raw or scaled."""
    found, whole = np.zeros(values.shape[1]), np.isfinite(values).all(axis=1)
    if np.count_nonzero(whole) < LEAST_ROWS or values.shape[1] < 2:
        return found
    values = values[whole] / np.abs(values[whole]).max(initial=np.finfo(float).tiny)
    with np.errstate(all="ignore"):
        own, units = (
            _standardised(np.square(values[:, candidates])),
            np.nan_to_num(1 / values.var(axis=0), posinf=0),
        )
        for labels in labelings:
            codes = np.unique(labels[whole], return_inverse=True)[1]
            sums = np.zeros((codes.max() + 1, values.shape[1]))
            np.add.at(sums, codes, values)
            squares = np.square(values - (sums / np.bincount(codes)[:, None])[codes])
            for terms in (squares, squares * units):
                others = terms.sum(axis=1, keepdims=True) - terms[:, candidates]
                close = (own * _standardised(others)).mean(axis=0) > WORTH_RANKING
                columns = np.flatnonzero(candidates)[close]
                ranked = (_ranks(values[:, columns]) * _ranks(others[:, close])).mean(axis=0)
                found[columns] = np.fmax(found[columns], ranked)
    return found


def _standardised(columns: Floats) -> Floats:
    return (columns - columns.mean(axis=0)) / columns.std(axis=0)


def _ranks(columns: Floats) -> Floats:
    return _standardised(columns.argsort(axis=0).argsort(axis=0).astype(np.float64))
