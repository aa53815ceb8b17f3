"""Indices that weigh the gaps between clusters against their extent."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...statistics.collection import Statistics
from ...statistics.needs import Need
from .record import COINCIDING, Index, Number, ratio

GRID_ORIGIN = "Bezdek and Pal (1998)"


class Measure(NamedTuple):
    of: Callable[[Statistics], Number]
    needs: Need
    words: str


# The least over pairs of clusters, by number and suffix.
SEPARATIONS = {
    ("1", ""): Measure(lambda stats: stats.pairs.least_gap, Need.EXTREMES, "gap between two clusters"),
    ("2", ""): Measure(
        lambda stats: stats.cluster_pairs.greatest, Need.CLUSTER_PAIRS, "span across two clusters"
    ),
    ("3", ""): Measure(
        lambda stats: stats.cluster_pairs.mean, Need.CLUSTER_PAIRS, "mean distance between clusters"
    ),
    ("4", ""): Measure(lambda stats: stats.centroids.gaps.least, Need.CENTROIDS, "gap between centroids"),
    ("5", ""): Measure(
        lambda stats: stats.centroids.least_joint_spread, Need.CENTROIDS, "mean radius of two clusters"
    ),
    ("6", ""): Measure(lambda stats: stats.cluster_pairs.hausdorff, Need.CLUSTER_PAIRS, "Hausdorff distance"),
    ("5", "_cross"): Measure(
        lambda stats: stats.centroids.least_crossed_spread,
        Need.CENTROIDS,
        "mean distance from two clusters' rows to each other's centroid",
    ),
}
# The greatest over clusters.
DIAMETERS = {
    "1": Measure(lambda stats: stats.pairs.diameters.max(), Need.EXTREMES, "distance"),
    "2": Measure(lambda stats: stats.own_means.max(), Need.OWN_SUMS, "mean distance"),
    "3": Measure(lambda stats: 2 * stats.centroids.spreads.max(), Need.CENTROIDS, "doubled mean radius"),
}


def _generalised_dunn(name: str, separation: Measure, diameter: Measure, origin: str) -> Index:
    # The joint spread does not grow as clusters move apart.
    separates = separation is not SEPARATIONS["5", ""]
    return Index(
        name,
        lambda stats: ratio(separation.of(stats), diameter.of(stats)),
        separation.needs | diameter.needs,
        "higher",
        f"The smallest {separation.words}, divided by the largest {diameter.words} inside a cluster.",
        origin,
        prefers_true_partition=separates,
        takes_weights=separation in (SEPARATIONS["1", ""], SEPARATIONS["4", ""]),
        why_nan=COINCIDING if separates else "0/0: every cluster is a single point",
    )


def _separation_index(stats: Statistics) -> Number:
    count = max(1, stats.partition.n // 10)
    least = np.partition(stats.cluster_pairs.outside, count - 1)[:count]
    return stats.in_user_units(least.mean(), 1)


_DUNN = _generalised_dunn("dunn", SEPARATIONS["1", ""], DIAMETERS["1"], "Dunn (1974)")
_GRID = [
    _generalised_dunn(f"gdi{first}{second}{suffix}", separation, diameter, "" if suffix else GRID_ORIGIN)
    for (first, suffix), separation in SEPARATIONS.items()
    for second, diameter in DIAMETERS.items()
]

INDICES = (
    _DUNN,
    Index(
        "min_separation",
        lambda stats: stats.in_user_units(stats.pairs.least_gap, 1),
        Need.EXTREMES,
        "higher",
        "The least distance between two rows that are in different clusters.",
        degree=1,
        at_equal_k="higher",
        favours_few=True,
        takes_weights=True,
    ),
    Index(
        "max_diameter",
        lambda stats: stats.in_user_units(stats.pairs.diameters.max(), 1),
        Need.EXTREMES,
        "lower",
        "The greatest distance between two rows of the same cluster.",
        degree=1,
        takes_one_cluster=True,
        at_equal_k="lower",
        takes_weights=True,
    ),
    Index(
        "separation_index",
        _separation_index,
        Need.CLUSTER_PAIRS,
        "higher",
        "The mean distance to another cluster, for the tenth of the rows that are closest to one.",
        "Hennig (2013)",
        degree=1,
        at_equal_k="higher",
        favours_few=True,
    ),
    _DUNN.alias("gdi11", GRID_ORIGIN),
    *_GRID[1:],
)
