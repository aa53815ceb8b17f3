"""What is known about an external index."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from ...inputs.labels.weights import Weights, name_of
from ...statistics.contingency.table import Contingency


@dataclass(frozen=True)
class ExternalIndex:
    name: str
    formula: Callable[[Contingency], float | Fraction]  # in Python's numbers, which refuse to divide by 0
    summary: str
    better: Literal["higher", "lower"] = "higher"
    bounds: tuple[float, float] = (0, 1)
    normalized: bool = True  # then equal partitions score 1, also where the formula gives 0/0
    why_undefined: str = ""  # why the formula can divide by 0 otherwise
    takes_sample_weight: bool = True  # all take counts

    def why_refused(self, weights: Weights | None) -> str:
        if self.takes_sample_weight or weights is None or weights.whole:
            return ""
        return f"it shuffles whole rows to find chance, so it takes {name_of(True)} but not {weights.name}"

    def score(self, table: Contingency) -> float:
        if self.normalized and table.same_partition:
            return 1.0
        try:
            return float(self.formula(table))
        except ZeroDivisionError:
            return math.nan
