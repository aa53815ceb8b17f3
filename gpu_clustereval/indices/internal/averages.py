"""Indices made of the mean distances within and between clusters."""

import math

import numpy as np

from ...statistics.collection import Statistics
from ...statistics.pairs.pair_kinds import BETWEEN, WITHIN
from ...statistics.plan import Need
from .record import Index, Number, ratio

EQUIDISTANT = "0/0: all distances are equal"


def _within(stats: Statistics) -> Number:
    """Over the rows that are not alone."""
    sizes = stats.partition.sizes
    return stats.own_means @ sizes / sizes[sizes > 1].sum()


def _mean(stats: Statistics, *kinds: bool) -> float:
    return float(stats.walked.values.moments.mean(*kinds))


def _point_biserial(stats: Statistics) -> Number:
    moments = stats.walked.values.moments
    if not moments.deviation:
        return math.nan
    balance = math.sqrt(moments.count(WITHIN) * moments.count(BETWEEN)) / moments.count(WITHIN, BETWEEN)
    return np.clip((moments.mean(BETWEEN) - moments.mean(WITHIN)) / moments.deviation * balance, -1, 1)


_POINT_BISERIAL = Index(
    "point_biserial",
    _point_biserial,
    Need.MOMENTS,
    "higher",
    "Correlation of distance with being apart",
    "Milligan (1981)",
    bounds=(-1, 1),
    why_nan=EQUIDISTANT,
)

INDICES = (
    Index(
        "average_within",
        lambda stats: stats.in_user_units(_within(stats), 1),
        Need.OWN_SUMS,
        "lower",
        "A row's mean distance inside its cluster",
        degree=1,
        takes_one_cluster=True,
        at_equal_k="lower",
    ),
    Index(
        "average_between",
        lambda stats: stats.in_user_units(_mean(stats, BETWEEN), 1),
        Need.MOMENTS,
        "higher",
        "Mean distance between rows of two clusters",
        degree=1,
        at_equal_k="higher",
        favours_few=True,
    ),
    Index(
        "wb_ratio",
        lambda stats: ratio(_within(stats), _mean(stats, BETWEEN)),
        Need.OWN_SUMS | Need.MOMENTS,
        "lower",
        "average_within over average_between",
        at_equal_k="lower",
    ),
    Index(
        "mrpp_a",
        lambda stats: 1 - ratio(_within(stats), _mean(stats, WITHIN, BETWEEN)),
        Need.OWN_SUMS | Need.MOMENTS,
        "higher",
        "How far average_within is below chance",
        "Mielke, Berry and Johnson (1976)",
        bounds=(-math.inf, 1),
        at_equal_k="higher",
    ),
    Index(
        "mcclain_rao",
        lambda stats: ratio(_mean(stats, WITHIN), _mean(stats, BETWEEN)),
        Need.MOMENTS,
        "lower",
        "Mean distance within over that between",
        "McClain and Rao (1975)",
        at_equal_k="lower",
    ),
    _POINT_BISERIAL,
    _POINT_BISERIAL.alias("pearson_gamma"),
)
