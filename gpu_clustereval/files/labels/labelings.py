"""Turn columns and arrays into labelings."""

import re
import shlex
from collections.abc import Hashable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...inputs.labels.encoding import number_clusters
from ...inputs.labels.labelings import hold_measurements, seldom_repeat
from ...inputs.tables.doubtful_text import SPELLED_BLANKS
from ...support import Integers
from ..columns.categories import refuse_near_twins
from ..table import MISSING, SPREADSHEET_ERROR, Column, FileTable, as_float, as_option, is_number


class _Fraction(str):
    """Compared as text, since 1.1 and 1.10 may be the first and tenth parts of cluster 1."""


@dataclass(frozen=True)
class FileLabeling:
    labels: NDArray[Any]
    noise: Hashable
    order: list[Hashable] | None = None  # of the clusters, if the file has one
    column: str = ""

    @cached_property
    def codes(self) -> Integers:
        """From 0, with noise as one more group."""
        return number_clusters(self.labels).astype(np.intp)

    @cached_property
    def count(self) -> int:
        return int(self.codes.max()) + 1


def read_labeling(table: FileTable, column: Column, noise: str, has_noise: bool = True) -> FileLabeling:
    """Whole numbers are compared by value, so 1 and 1.0 are one cluster. Others are text.

    Unless it `has_noise`, as true labels and batches do not, that label is a group like any other.
    """
    distinct, codes = column.distinct.to_pylist(), column.codes
    numeric = all(is_number(cell) or cell == noise or cell.casefold() in MISSING for cell in distinct)
    remedy = (
        f"Drop the row, or label it {noise} for noise."
        if noise and has_noise
        else "Drop the row, or fill it in."
    )
    for code, cell in enumerate(distinct):
        if noise and cell == noise:
            continue
        # Among numbers, NA is a gap. Among words it may be a region, and None a treatment.
        is_gap = cell.casefold() in MISSING and (column.typed or not column.categorical)
        if not cell or (is_gap and numeric) or re.fullmatch(SPREADSHEET_ERROR, cell):
            table.refuse(column, codes == code, f"is not a label. {remedy}")
        if is_gap and cell.casefold() != "none":
            leave_out = f"To leave its rows out, add --noise {shlex.quote(cell)}." if has_noise else remedy
            keep = f"If it names a group, add {as_option('--categorical', [column])}."
            table.refuse(column, codes == code, f"may stand for a missing label. {leave_out} {keep}")
    if not numeric:
        refuse_near_twins(table, column)
    values = [_value(cell) if numeric else cell for cell in (*distinct, noise)]
    plain = all(isinstance(value, int) and abs(value) < 2**63 for value in values[:-1])
    labels = np.array(values[:-1], np.int64 if plain else object)[codes]
    order = [_value(cell) if numeric else cell for cell in column.levels] or None
    return FileLabeling(labels, values[-1] if noise else None, order, column.name)


def refuse_measurements(table: FileTable, column: Column, labeling: FileLabeling) -> None:
    if labeling.labels.dtype != object or column.categorical:
        return
    _, firsts, sizes = np.unique(labeling.codes, return_index=True, return_counts=True)
    fractions = np.array([isinstance(label, _Fraction) for label in labeling.labels[firsts]])
    if hold_measurements(sizes, fractions):
        table.refuse(
            column,
            fractions[labeling.codes],
            f"is a fraction, and the column has {len(sizes):,} values, so it looks like measurements. "
            f"If they name groups, add {as_option('--categorical', [column])}.",
        )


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
    for blank in SPELLED_BLANKS if labels.dtype.kind == "U" else ():
        if blank != noise and (labels == blank).any():
            raise ValueError(
                f"The label {blank!r} may be a missing one. Rename it, or add --noise {shlex.quote(blank)}."
            )
    if labels.dtype.kind == "S":
        return FileLabeling(labels, noise.encode() or None)
    if labels.dtype.kind == "U" or not is_number(noise):
        return FileLabeling(labels, noise or None)
    return FileLabeling(labels, int(noise) if noise.lstrip("+-").isdigit() else as_float(noise))
