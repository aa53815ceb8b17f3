"""Indices made of neighbours and spanning trees, which suit clusters of any shape."""

import numpy as np
from numpy.typing import NDArray

from ...inputs import Partition
from ...statistics.collection import Statistics
from ...statistics.graph.nearest import NEIGHBOURS
from ...statistics.needs import Need
from .record import Index, Number, contrast, needs_clusters_of

CONNECTED = 10  # neighbours


def _strangers(stats: Statistics, count: int) -> NDArray[np.intp]:
    """For each rank, how many rows have that neighbour in another cluster."""
    codes, neighbours = stats.partition.codes, stats.neighbours
    return np.array([np.count_nonzero(codes[neighbours[:, rank]] != codes) for rank in range(count)])


def _too_few_rows(partition: Partition) -> str | None:
    return f"it takes {CONNECTED} neighbours of each row" if partition.n <= CONNECTED else None


def _dbcv(stats: Statistics) -> Number:
    return stats.partition.sizes @ contrast(*stats.density) / stats.partition.n_rows


INDICES = (
    Index(
        "connectivity",
        lambda stats: (_strangers(stats, CONNECTED) / np.arange(1, CONNECTED + 1)).sum(),
        Need.NEIGHBOURS,
        "lower",
        "A penalty for each of a row's 10 nearest neighbours that lies in another cluster.",
        "Handl, Knowles and Kell (2005)",
        objection=_too_few_rows,
        at_equal_k="lower",
        favours_few=True,
    ),
    Index(
        "wcnn",
        lambda stats: 1 - _strangers(stats, NEIGHBOURS).mean() / stats.partition.n,
        Need.NEIGHBOURS,
        "higher",
        "The share of a row's 25 nearest neighbours that lie in its own cluster, on average.",
        "Gagolewski, Bartoszuk and Cena (2021)",
        bounds=(0, 1),
        objection=needs_clusters_of(NEIGHBOURS + 1),
        at_equal_k="higher",
        favours_few=True,
    ),
    Index(
        "widest_gap",
        lambda stats: stats.in_user_units(stats.tree_edges.max(), 1),
        Need.TREES,
        "lower",
        "The widest gap that separates one part of a cluster from the rest of it.",
        "Hennig (2013)",
        degree=1,
        takes_one_cluster=True,
        at_equal_k="lower",
    ),
    Index(
        "dbcv",
        _dbcv,
        Need.DENSITY,
        "higher",
        "How much denser the clusters are inside than the space between them, from -1 to 1.",
        "Moulavi et al. (2014)",
        bounds=(-1, 1),
        counts_noise=True,
        objection=needs_clusters_of(3),
    ),
)
