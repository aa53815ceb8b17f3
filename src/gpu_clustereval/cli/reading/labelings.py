"""Turn columns and arrays into labelings."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...arrays import Integers
from .table import MISSING, Column, Table, is_number


@dataclass(frozen=True)
class Labeling:
    labels: NDArray[Any]
    noise: Hashable

    def of_rows(self, rows: Integers) -> "Labeling":
        return replace(self, labels=self.labels[rows])


def read_labeling(table: Table, column: Column, noise: str) -> Labeling:
    """Numeric labels are compared by value, so 1 and 1.0 are one cluster. Others are text."""
    encoded = column.text.dictionary_encode()
    encoded = encoded.combine_chunks() if hasattr(encoded, "chunks") else encoded
    distinct, codes = encoded.dictionary.to_pylist(), np.asarray(encoded.indices)
    # Among words, "NA" may be a region; among numbers, it is a gap.
    numeric = all(is_number(cell) or cell == noise or cell.casefold() in MISSING for cell in distinct)
    for code, cell in enumerate(distinct):
        if (not cell or (numeric and cell.casefold() in MISSING)) and not (noise and cell == noise):
            problem = f"is not a label. Drop the row, or label it {noise or -1} for noise."
            raise table.cell_error(column, int((codes == code).argmax()), problem)
    values = [_value(cell) if numeric else cell for cell in (*distinct, noise)]
    plain = all(isinstance(value, int) and abs(value) < 2**63 for value in values[:-1])
    return Labeling(
        np.array(values[:-1], np.int64 if plain else object)[codes], values[-1] if noise else None
    )


def _value(cell: str) -> Hashable:
    if not is_number(cell):
        return cell
    exact = Decimal(cell.replace(",", "."))
    return int(exact) if exact.adjusted() < 30 and exact == exact.to_integral_value() else exact


def measures(labeling: Labeling) -> bool:
    """Whether its labels are fractions, which a pattern or a whole file is not taken to mean."""
    return labeling.labels.dtype == object and any(isinstance(label, Decimal) for label in labeling.labels)


def array_labeling(labels: NDArray[Any], noise: str) -> Labeling:
    if labels.dtype.kind == "S":
        return Labeling(labels, noise.encode() or None)
    if labels.dtype.kind == "U" or not is_number(noise):
        return Labeling(labels, noise or None)
    return Labeling(labels, int(noise) if noise.lstrip("+-").isdigit() else float(noise.replace(",", ".")))
