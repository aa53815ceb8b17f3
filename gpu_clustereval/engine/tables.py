"""The per-row and per-cluster tables, in the user's own rows, labels and units."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..inputs import TIE, Partition
from ..statistics.collection import Statistics
from ..statistics.needs import Need
from ..support import Integers


def row_table(stats: Statistics, asked: Need) -> dict[str, NDArray[Any]]:
    """A noise row has the silhouette NaN and keeps its own label as its runner-up."""
    partition = stats.partition
    members = slice(None) if partition.members is None else partition.members
    table = {"label": partition.row_labels.copy()}
    if Need.SILHOUETTES in asked:
        table["silhouette"] = row_silhouettes(stats)
    if Need.RUNNER_UP in stats.needs:
        table["runner_up"] = partition.row_labels.copy()
        table["runner_up"][members] = partition.labels[stats.runner_up]
    return table


def row_silhouettes(stats: Statistics) -> NDArray[np.float64]:
    members, computed = stats.partition.members, Need.SILHOUETTES in stats.needs
    if computed and members is None:
        return np.asarray(stats.silhouettes, np.float64)
    widths = np.full(stats.partition.n_rows, np.nan)
    if computed:
        widths[members] = stats.silhouettes
    return widths


def cluster_table(stats: Statistics, asked: Need) -> dict[str, NDArray[Any]]:
    partition, needs = stats.partition, stats.needs
    table = {"label": partition.labels, "size": partition.headcounts}
    if partition.row_weights is not None and not partition.row_weights.counts:
        table["weight"] = np.ldexp(partition.masses, partition.row_weights.exponent)
    if Need.MEDOIDS in needs:
        table["medoid"] = partition.rows_of(stats.medoids)
    if Need.SILHOUETTES in needs:
        table["silhouette"] = stats.cluster_silhouettes
    elif Need.SILHOUETTES in asked:
        table["silhouette"] = np.full(partition.k, np.nan)
    if Need.EXTREMES in needs:
        table["diameter"] = stats.in_user_units(stats.pairs.diameters, 1)
    if Need.RUNNER_UP in needs:
        table["nearest"] = partition.labels[_most_often(stats.runner_up, partition)]
    if Need.SQUARES in needs:
        table["sse"] = stats.total_in_user_units(stats.within_squares, 2)
        table["ssb"] = stats.total_in_user_units(stats.between_squares, 2)
    if Need.MEDOIDS in needs:
        table["energy"] = stats.total_in_user_units(stats.energies, 1)
    return table


def _most_often(others: Integers, partition: Partition) -> Integers:
    """For each cluster, the one that its rows name most often, by weight. The first of a tie wins."""
    k = partition.k
    keys = partition.codes.astype(np.int64) * k + others
    if k * k <= len(keys):
        votes = np.bincount(keys, partition.weights, k * k).reshape(k, k)
        return (votes * (1 + TIE) >= votes.max(axis=1, keepdims=True)).argmax(axis=1)
    keys, places = np.unique(keys, return_inverse=True)
    votes, starts = np.bincount(places, partition.weights), keys.searchsorted(np.arange(k) * k)
    leading = keys[votes * (1 + TIE) >= np.maximum.reduceat(votes, starts)[keys // k]]
    return leading[np.diff(leading // k, prepend=-1) > 0] % k
