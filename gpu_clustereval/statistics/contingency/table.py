"""The sparse contingency table, and the sums over it that several indices share."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...support import Integers
from .matching import heaviest_matching

# A pairing is chosen by shares rounded up to this many steps, which costs an index less than 1e-10.
SHARE_STEPS = 2**35


class Pairs(NamedTuple):
    """How many pairs of rows are together in which labelings. Python integers, so products are exact."""

    both: int
    truth: int  # these two include `both`
    labels: int
    total: int

    @property
    def disputed(self) -> int:
        return self.truth + self.labels - 2 * self.both

    @property
    def agreed(self) -> int:
        return self.total - self.disputed

    @property
    def surplus(self) -> int:
        """`both` less its mean under shuffling, times `total`."""
        return self.both * self.total - self.truth * self.labels


@dataclass(frozen=True)
class Contingency:
    """The nonzero cells. A row is a true class and a column is a cluster. None is empty."""

    rows: Integers
    columns: Integers
    counts: Integers
    row_sums: Integers
    column_sums: Integers

    @cached_property
    def n(self) -> int:
        return self.row_sums.sum().item()

    @property
    def n_rows(self) -> int:
        return self.n

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.row_sums), len(self.column_sums)

    @property
    def same_partition(self) -> bool:
        return len(self.counts) == len(self.row_sums) == len(self.column_sums)

    @cached_property
    def pairs(self) -> Pairs:
        return Pairs(*map(_count_pairs, (self.counts, self.row_sums, self.column_sums, np.array([self.n]))))

    @cached_property
    def mutual_information(self) -> float:
        # Products of two counts fit 64 bits up to 3e9 rows, so their difference is exact.
        chance = self.row_sums[self.rows] * self.column_sums[self.columns]
        return max(self._mean_log_ratio(self.counts * self.n, chance), 0.0)

    @cached_property
    def entropy_within_clusters(self) -> float:
        """Of the truth, given the labels."""
        return self._mean_log_ratio(self.column_sums[self.columns], self.counts)

    @cached_property
    def entropy_within_classes(self) -> float:
        """Of the labels, given the truth."""
        return self._mean_log_ratio(self.row_sums[self.rows], self.counts)

    @property
    def variation(self) -> float:
        return self.entropy_within_clusters + self.entropy_within_classes

    @cached_property
    def matched_cells(self) -> Integers:
        """Those of the one-to-one pairing with the most rows."""
        return heaviest_matching(self.rows, self.columns, self._whole_counts)

    @property
    def matched_rows(self) -> int:
        return self.counts[self.matched_cells].sum().item()

    @property
    def _whole_counts(self) -> Integers:
        return self.counts

    @cached_property
    def matched_class_shares(self) -> Fraction:
        return self._match_shares(self.row_sums[self.rows])

    @cached_property
    def matched_set_shares(self) -> Fraction:
        return self._match_shares(np.maximum(self.row_sums[self.rows], self.column_sums[self.columns]))

    def _mean_log_ratio(self, above: Integers, below: Integers) -> float:
        # The logarithm of a rounded ratio near 1 would lose the digits of a giant cluster's term.
        return float((self.counts * np.log1p((above - below) / below)).sum()) / self.n

    def _match_shares(self, wholes: Integers) -> Fraction:
        """The greatest sum of counts over `wholes` among the pairings."""
        weights = np.ceil(self.counts / wholes * SHARE_STEPS).astype(np.int64)
        return self._sum_shares(heaviest_matching(self.rows, self.columns, weights), wholes)

    def _sum_shares(self, cells: Integers, wholes: Integers) -> Fraction:
        distinct, groups = np.unique(wholes[cells], return_inverse=True)
        parts = np.bincount(groups, self.counts[cells]).astype(np.int64)
        return sum(map(Fraction, parts.tolist(), distinct.tolist()), Fraction(0))


def _count_pairs(sizes: Integers) -> int:
    return int((sizes * (sizes - 1) // 2).sum())
