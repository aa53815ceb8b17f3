"""Indices made of the rank order of all distances."""

import math
from collections.abc import Callable

from ...statistics.collection import Statistics
from ...statistics.distance_ranks.concordance import Concordance
from ...statistics.distance_ranks.pair_kinds import BETWEEN, WITHIN
from ...statistics.needs import Need
from .averages import EQUIDISTANT
from .record import Index, Number, ratio


def _c_index(stats: Statistics) -> Number:
    # The within distances fall as far short of the greatest sum as the between ones exceed the least.
    excess = stats.values.excess
    return ratio(excess[WITHIN], excess[WITHIN] + excess[BETWEEN])


def _of_counts(formula: Callable[[Concordance], Number]) -> Callable[[Statistics], Number]:
    return lambda stats: formula(stats.values.concordance)


def gamma(counts: Concordance) -> Number:
    return ratio(float(counts.surplus), float(counts.concordant + counts.discordant))


def g_plus(counts: Concordance) -> Number:
    return counts.discordant / counts.combinations


def tau(counts: Concordance) -> Number:
    return counts.surplus / math.sqrt(counts.n_within * counts.n_between * counts.combinations)


def anosim_r(counts: Concordance) -> Number:
    return counts.surplus / (counts.n_within * counts.n_between)


INDICES = (
    Index(
        "c_index",
        _c_index,
        Need.OVERLAP,
        "lower",
        "How far the distances within clusters are from being the smallest of all, from 0 to 1.",
        "Hubert and Levin (1976)",
        bounds=(0, 1),
        why_nan=EQUIDISTANT,
        at_equal_k="lower",
    ),
    Index(
        "gamma",
        _of_counts(gamma),
        Need.RANKS,
        "higher",
        "How much more often a distance within a cluster is below one between clusters than above it.",
        "Baker and Hubert (1975)",
        bounds=(-1, 1),
        why_nan=EQUIDISTANT,
        at_equal_k="higher",
    ),
    Index(
        "g_plus",
        _of_counts(g_plus),
        Need.RANKS,
        "lower",
        "How often a distance within a cluster is greater than a distance between clusters.",
        "Rohlf (1974)",
        bounds=(0, 1),
        at_equal_k="lower",
    ),
    Index(
        "tau",
        _of_counts(tau),
        Need.RANKS,
        "higher",
        "The rank correlation between two rows' distance and their being in different clusters.",
        "Rohlf (1974)",
        bounds=(-1, 1),
    ),
    Index(
        "anosim_r",
        _of_counts(anosim_r),
        Need.RANKS,
        "higher",
        "How much higher the distances between clusters rank than those within them, from -1 to 1.",
        "Clarke (1993)",
        bounds=(-1, 1),
        at_equal_k="higher",
    ),
)
