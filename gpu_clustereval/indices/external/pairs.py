"""Indices that count pairs of rows. They work in integers, and round only at the end."""

import math
from fractions import Fraction

from ...statistics.contingency.table import Contingency
from .record import ExternalIndex

_NO_PAIRS = "a labeling puts every row in a cluster of its own"


def _over_root(above: int, below: int) -> float:
    """Squared first, so that a ratio of at most 1 stays so."""
    return math.copysign(math.sqrt(above**2 / below), above)


def _adjusted_rand(table: Contingency) -> float:
    pairs = table.pairs
    return 2 * pairs.surplus / (2 * pairs.surplus + pairs.disputed * pairs.total)


def _fowlkes_mallows(table: Contingency) -> float:
    # If one side has no pair, one of precision and recall is 0, and the other cannot exceed 1.
    pairs = table.pairs
    return _over_root(pairs.both, pairs.truth * pairs.labels) if pairs.both else 0


def _adjusted_fowlkes_mallows(table: Contingency) -> float:
    # The divisor's root is moved up, to where it is added rather than subtracted.
    pairs = table.pairs
    product = pairs.truth * pairs.labels
    return min(pairs.surplus / (pairs.total**2 - product) * (1 + _over_root(pairs.total, product)), 1)


def _kulczynski(table: Contingency) -> Fraction:
    pairs = table.pairs
    return (Fraction(pairs.both, pairs.labels) + Fraction(pairs.both, pairs.truth)) / 2


def _hubert_gamma(table: Contingency) -> float:
    _, truth, labels, total = table.pairs
    return _over_root(table.pairs.surplus, truth * (total - truth) * labels * (total - labels))


def _share(kept: int, lost: int) -> float:
    return kept / (kept + lost)


PAIR_INDICES = (
    ExternalIndex(
        "rand",
        lambda table: table.pairs.agreed / table.pairs.total,
        "The share of all pairs of rows that both labelings keep together or both keep apart.",
    ),
    ExternalIndex(
        "adjusted_rand",
        _adjusted_rand,
        "Agreement on which rows belong together, scaled so that chance is 0 and a match is 1.",
        bounds=(-0.5, 1),
    ),
    ExternalIndex(
        "fowlkes_mallows", _fowlkes_mallows, "The geometric mean of pair_precision and pair_recall."
    ),
    ExternalIndex(
        "adjusted_fowlkes_mallows",
        _adjusted_fowlkes_mallows,
        "The fowlkes_mallows index, scaled so that chance is 0 and a match is 1.",
        bounds=(-math.inf, 1),
        why_undefined=f"0/0: {_NO_PAIRS}",
    ),
    ExternalIndex(
        "jaccard",
        lambda table: _share(table.pairs.both, table.pairs.disputed),
        "Of the pairs of rows that are together in either labeling, the share that are together in both.",
    ),
    ExternalIndex(
        "pair_precision",
        lambda table: table.pairs.both / table.pairs.labels,
        "Of the pairs of rows that are in one cluster, the share that are also in one class.",
        why_undefined="0/0: every row is a cluster of its own",
    ),
    ExternalIndex(
        "pair_recall",
        lambda table: table.pairs.both / table.pairs.truth,
        "Of the pairs of rows that are in one class, the share that are also in one cluster.",
        why_undefined="0/0: every row is a true class of its own",
    ),
    ExternalIndex(
        "czekanowski_dice",
        lambda table: _share(2 * table.pairs.both, table.pairs.disputed),
        "The harmonic mean of pair_precision and pair_recall, known as the pairwise F1 score.",
    ),
    ExternalIndex(
        "kulczynski",
        _kulczynski,
        "The mean of pair precision and pair recall.",
        why_undefined=f"0/0: {_NO_PAIRS}",
    ),
    ExternalIndex(
        "hubert_gamma",
        _hubert_gamma,
        "The correlation between two rows' being in one cluster and their being in one class.",
        bounds=(-1, 1),
        why_undefined=f"0/0: {_NO_PAIRS}, or all rows in one",
    ),
    ExternalIndex(
        "rogers_tanimoto",
        lambda table: _share(table.pairs.agreed, 2 * table.pairs.disputed),
        "Like rand, but pairs on which the labelings disagree count twice.",
    ),
    ExternalIndex(
        "russell_rao",
        lambda table: table.pairs.both / table.pairs.total,
        "The share of all pairs of rows that are together in both labelings.",
        normalized=False,
        why_undefined="0/0: one row makes no pair",
    ),
    ExternalIndex(
        "sokal_sneath1",
        lambda table: _share(table.pairs.both, 2 * table.pairs.disputed),
        "Like jaccard, but pairs on which the labelings disagree count twice.",
    ),
    ExternalIndex(
        "sokal_sneath2",
        lambda table: _share(2 * table.pairs.agreed, table.pairs.disputed),
        "Like rand, but pairs on which the labelings agree count twice.",
    ),
)
