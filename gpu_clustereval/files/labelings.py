"""Turn columns and arrays into labelings."""

import re
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..inputs.labelings import seldom_repeat
from ..inputs.labels import number_clusters
from ..support.arrays import Integers
from .table import MISSING, SPREADSHEET_ERROR, Column, FileTable, as_float, is_number


class _Fraction(str):
    """Compared as text, since 1.1 and 1.10 may be the first and tenth parts of cluster 1."""


@dataclass(frozen=True)
class FileLabeling:
    labels: NDArray[Any]
    noise: Hashable
    order: list[Hashable] | None = None  # of the clusters, if the file has one

    @cached_property
    def codes(self) -> Integers:
        """From 0, with noise as one more group."""
        return number_clusters(self.labels).astype(np.intp)

    @cached_property
    def count(self) -> int:
        return int(self.codes.max()) + 1


def noise_in_all(labelings: Collection[FileLabeling], n_rows: int) -> NDArray[np.bool_]:
    """The rows that no score reads. Labels of another length are left for the error that says so."""
    noise = np.ones(n_rows, bool)
    for each in labelings:
        noise &= each.labels.size == n_rows and each.labels.ravel() == each.noise
    return noise


def read_labeling(table: FileTable, column: Column, noise: str) -> FileLabeling:
    """Whole numbers are compared by value, so 1 and 1.0 are one cluster. Others are text."""
    distinct, codes = column.distinct.to_pylist(), column.codes
    # Among words, "NA" may be a region; among numbers, it is a gap.
    numeric = all(is_number(cell) or cell == noise or cell.casefold() in MISSING for cell in distinct)
    for code, cell in enumerate(distinct):
        gap = not cell or (numeric and cell.casefold() in MISSING) or re.fullmatch(SPREADSHEET_ERROR, cell)
        if gap and not (noise and cell == noise):
            problem = f"is not a label. Drop the row, or label it {noise or -1} for noise."
            table.refuse(column, codes == code, problem)
    values = [_value(cell) if numeric else cell for cell in (*distinct, noise)]
    plain = all(isinstance(value, int) and abs(value) < 2**63 for value in values[:-1])
    labels = np.array(values[:-1], np.int64 if plain else object)[codes]
    order = [_value(cell) if numeric else cell for cell in column.levels] or None
    return FileLabeling(labels, values[-1] if noise else None, order)


def _value(cell: str) -> Hashable:
    if not is_number(cell):
        return cell
    exact = Decimal(cell.replace(",", "."))
    return int(exact) if exact.adjusted() < 30 and exact == exact.to_integral_value() else _Fraction(cell)


def holds_measurements(labeling: FileLabeling) -> bool:
    """Whether its labels are fractions or seldom repeat, which a pattern or a whole file does not mean."""
    labels = labeling.labels
    return (labels.dtype == object and _Fraction in set(map(type, labels))) or seldom_repeat(labels)


def array_labeling(labels: NDArray[Any], noise: str) -> FileLabeling:
    if labels.dtype.kind == "S":
        return FileLabeling(labels, noise.encode() or None)
    if labels.dtype.kind == "U" or not is_number(noise):
        return FileLabeling(labels, noise or None)
    return FileLabeling(labels, int(noise) if noise.lstrip("+-").isdigit() else as_float(noise))
