"""The table of rows with weights. A pair of two different rows counts by the product of theirs."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from ...inputs.labels.weights import Weights, weigh_others
from ...support import Integers
from .table import Contingency, Pairs

TRUSTED_PAIRS = 1e-3  # a group's pairs, beside the square of its weight from which they are taken
MATCHING_STEPS = 2**40


@dataclass(frozen=True)
class WeightedContingency(Contingency):
    """Its counts and sums are floats, and its pairs are fractions."""

    weights: Weights
    pairs_in_cells: float

    @property
    def n_rows(self) -> int:
        return len(self.weights.values) - self.weights.n_absent

    @cached_property
    def pairs(self) -> Pairs:
        """Each kind is built up from disjoint ones, so that none falls below those it includes."""
        both: Any = Fraction(self.pairs_in_cells)
        truth = both + Fraction(weigh_pairs(self.counts, self.rows))
        labels = both + Fraction(weigh_pairs(self.counts, self.columns))
        apart = weigh_pairs(self.row_sums, np.zeros(len(self.row_sums), np.intp))
        return Pairs(both, truth, labels, truth + max(Fraction(apart), labels - both))

    @property
    def _whole_counts(self) -> Integers:
        return np.ceil(self.counts / self.counts.max() * MATCHING_STEPS).astype(np.int64)

    def _mean_log_ratio(self, above: Integers, below: Integers) -> float:
        return float((self.counts * np.log(above / below)).sum()) / self.n

    def _sum_shares(self, cells: Integers, wholes: Integers) -> Fraction:
        return Fraction((self.counts[cells] / wholes[cells]).sum())


def weigh_pairs(weights: Any, groups: Integers, totals: Any = None) -> float:
    """Of all pairs that share a group. `totals` are the groups' weights."""
    totals = np.bincount(groups, weights) if totals is None else totals
    squared = float(totals @ totals)
    if (twice := squared - float(weights @ weights)) < TRUSTED_PAIRS * squared:
        twice = float(weights @ weigh_others(weights, groups, totals))
    return twice / 2
