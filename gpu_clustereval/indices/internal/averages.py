"""Indices made of the mean distances within and between clusters."""

import math

import numpy as np

from ...statistics.collection import Statistics
from ...statistics.distance_ranks.pair_kinds import BETWEEN, WITHIN
from ...statistics.needs import Need
from .record import Index, Number, ratio

EQUIDISTANT = "0/0: all distances are equal"


def _within(stats: Statistics) -> Number:
    """Over the rows that are not alone."""
    sizes = stats.partition.sizes
    return stats.own_means @ sizes / sizes[sizes > 1].sum()


def _mean(stats: Statistics, *kinds: bool) -> float:
    return float(stats.values.moments.mean(*kinds))


def _point_biserial(stats: Statistics) -> Number:
    moments = stats.values.moments
    if not moments.deviation:
        return math.nan
    balance = math.sqrt(moments.count(WITHIN) * moments.count(BETWEEN)) / moments.count(WITHIN, BETWEEN)
    return np.clip((moments.mean(BETWEEN) - moments.mean(WITHIN)) / moments.deviation * balance, -1, 1)


_POINT_BISERIAL = Index(
    "point_biserial",
    _point_biserial,
    Need.MOMENTS,
    "higher",
    "The correlation between two rows' distance and their being in different clusters.",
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
        "The mean distance from a row to the other rows of its cluster.",
        degree=1,
        takes_one_cluster=True,
        at_equal_k="lower",
    ),
    Index(
        "average_between",
        lambda stats: stats.in_user_units(_mean(stats, BETWEEN), 1),
        Need.MOMENTS,
        "higher",
        "The mean distance between two rows that are in different clusters.",
        degree=1,
        at_equal_k="higher",
        favours_few=True,
    ),
    Index(
        "wb_ratio",
        lambda stats: ratio(_within(stats), _mean(stats, BETWEEN)),
        Need.OWN_SUMS | Need.MOMENTS,
        "lower",
        "A row's mean distance to its own cluster, divided by the mean distance between clusters.",
        at_equal_k="lower",
    ),
    Index(
        "mrpp_a",
        lambda stats: 1 - ratio(_within(stats), _mean(stats, WITHIN, BETWEEN)),
        Need.OWN_SUMS | Need.MOMENTS,
        "higher",
        "How much closer rows are to their own cluster than they would be under random labels.",
        "Mielke, Berry and Johnson (1976)",
        bounds=(-math.inf, 1),
        at_equal_k="higher",
    ),
    Index(
        "mcclain_rao",
        lambda stats: ratio(_mean(stats, WITHIN), _mean(stats, BETWEEN)),
        Need.MOMENTS,
        "lower",
        "The mean distance between rows of one cluster, divided by that between rows of two.",
        "McClain and Rao (1975)",
        at_equal_k="lower",
    ),
    _POINT_BISERIAL,
    _POINT_BISERIAL.alias("pearson_gamma"),
)
