"""The two permutation tests of some groups: of their locations, and of their dispersions."""

import math
from dataclasses import dataclass, field

import numpy as np

from ...backends.protocol import Backend
from ...inputs import TIE, Data, Partition
from ...support import Advance, Floats, Integers, part_of
from .shuffles import can_shuffle, draw_shuffles
from .squares import measure_squares

TIED_STATISTICS = math.sqrt(np.finfo(np.float64).eps)  # as in vegan
MEASURING_SHARE = 0.1  # of the progress bar


@dataclass
class Outcome:
    """What is undefined is NaN, with its reason."""

    dispersions: Floats  # each group's mean distance to its centroid, in the user's units
    n_negative: int  # members whose squared distance to their centroid is negative, and counts as 0
    statistic: float = math.nan
    r_squared: float = math.nan
    p_value: float = math.nan
    dispersion_statistic: float = math.nan
    dispersion_p_value: float = math.nan
    undefined: dict[str, str] = field(default_factory=dict)

    def leave_undefined(self, reason: str, *names: str) -> None:
        self.undefined = dict.fromkeys(names, reason) | self.undefined


LOCATION = "statistic", "r_squared", "p_value"
DISPERSION = "dispersion_statistic", "dispersion_p_value"


def run_tests(
    backend: Backend,
    data: Data,
    permutations: int,
    bias_adjust: bool,
    partition: Partition,
    strata: Integers,
    generator: np.random.Generator,
    advance: Advance,
) -> Outcome:
    """`strata` are the members'. Both tests take the same shuffles, if they take the same rows."""
    squares = measure_squares(backend, data, partition, part_of(advance, MEASURING_SHARE))
    spread = _Spread(partition, squares.to_centroid, bias_adjust)
    found = Outcome(np.ldexp(spread.means, data.unit_exponent), spread.n_negative)
    if partition.k == partition.n:
        found.leave_undefined("no group has two rows", *LOCATION, *DISPERSION)
        return found
    if not squares.total:
        found.leave_undefined("all rows are identical", *LOCATION, *DISPERSION)
        return found
    found.statistic = _f_ratio(partition, squares.between, squares.within)
    found.r_squared = min(1.0, squares.between / squares.total)
    if partition.sizes.max() < 3:
        found.leave_undefined("no group has three rows", *DISPERSION)
    elif spread.groups.k < 2:
        found.leave_undefined("only one group has more than one row", *DISPERSION)
    elif not spread.within:
        found.leave_undefined("in each group, all rows are equally far from the centroid", *DISPERSION)
    else:
        found.dispersion_statistic = _f_ratio(spread.groups, spread.between, spread.within)
    if not can_shuffle(spread.groups, strata[spread.tested]):
        found.leave_undefined("no stratum holds two groups", "dispersion_p_value")
    if not can_shuffle(partition, strata):
        found.leave_undefined("no stratum holds two groups", "p_value")
        return found

    limit = squares.total * _share_within(partition, squares.between, squares.within)
    tests_spread, same_rows = "dispersion_p_value" not in found.undefined, spread.tested.all()
    as_large = as_dispersed = 0
    for shuffles in draw_shuffles(partition, strata, permutations, generator):
        share = (1 - MEASURING_SHARE) * len(shuffles) / permutations
        as_large += squares.count_within(limit, shuffles, part_of(advance, share))
        if tests_spread:
            fewer = draw_shuffles(spread.groups, strata[spread.tested], len(shuffles), generator)
            as_dispersed += sum(map(spread.count_as_large, [shuffles] if same_rows else fewer))
    found.p_value = (1 + as_large) / (1 + permutations)
    if tests_spread:
        found.dispersion_p_value = (1 + as_dispersed) / (1 + permutations)
    return found


def _f_ratio(partition: Partition, between: float, within: float) -> float:
    return between / within * (partition.n - partition.k) / (partition.k - 1) if within else math.inf


def _share_within(partition: Partition, between: float, within: float) -> float:
    """The largest share of the total that a shuffle may leave within groups, and still count."""
    share = within / (within + between)
    slack = TIED_STATISTICS * (partition.k - 1) / (partition.n - partition.k) * share
    return share / (1 - max(slack, TIE))  # a large statistic rounds by more than vegan allows for


class _Spread:
    """The analysis of variance of the members' distances to their centroids."""

    def __init__(self, partition: Partition, squares: Floats, bias_adjust: bool):
        codes, sizes = partition.codes, partition.sizes
        typical = (partition.sum_by_cluster(np.abs(squares)) / sizes)[codes]
        self.n_negative = int(np.count_nonzero(squares < -TIE * typical))
        # A group draws its centroid towards its own rows, so a small one looks tight. One row has no spread.
        factors = np.where(sizes > 1, sizes / np.maximum(sizes - 1, 1), np.nan)[codes] if bias_adjust else 1
        distances = np.sqrt(np.maximum(squares, 0) * factors)
        self.means = partition.sum_by_cluster(distances) / sizes
        self.tested = ~np.isnan(distances)
        self.groups, distances = partition.keep(self.tested), distances[self.tested]
        means = self.means[codes[self.tested]]
        self._residuals = distances - means
        self._residuals[np.abs(self._residuals) <= TIE * distances] = 0  # or rounding would be tested
        self.within = float(self._residuals @ self._residuals)
        self.between = float(np.square(means - distances.sum() / max(1, len(distances))).sum())

    def count_as_large(self, shuffles: Integers) -> int:
        """The residuals are shuffled, so that their total is the observed sum within groups."""
        partition = self.groups
        sums = (np.bincount(codes, self._residuals, partition.k) for codes in shuffles)
        between = np.array([each @ (each / partition.sizes) for each in sums])
        limit = _share_within(partition, self.between, self.within)
        return int(np.count_nonzero(1 - between / self.within <= limit))


def correct_by_holm(p_values: Floats) -> Floats:
    """A NaN is no test, and stays."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    corrected = np.full(len(p_values), np.nan)
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)
