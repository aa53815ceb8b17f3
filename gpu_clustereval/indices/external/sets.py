"""Indices that pair clusters with classes. The side with fewer is padded with empty ones."""

from fractions import Fraction

import numpy as np

from ...statistics.contingency.table import Contingency
from .record import ExternalIndex


def _purity(table: Contingency) -> float:
    largest = np.zeros_like(table.column_sums)
    np.maximum.at(largest, table.columns, table.counts)
    return largest.sum().item() / table.n


def _normalized_pivoted_accuracy(table: Contingency) -> float:
    k = max(table.shape)
    return (k * table.matched_rows - table.n) / ((k - 1) * table.n)


def _normalized_clustering_accuracy(table: Contingency) -> Fraction:
    n_classes, n_clusters = table.shape
    value = (table.matched_class_shares - 1) / (n_classes - 1)
    # Only spare clusters can truly take it below 0, but a near tie between pairings could seem to.
    return value if n_clusters > n_classes else max(value, Fraction(0))


def _pair_sets(table: Contingency, chance: Fraction) -> Fraction:
    return max((table.matched_set_shares - chance) / (max(table.shape) - chance), Fraction(0))


def _pair_sets_index(table: Contingency) -> Fraction:
    largest = [np.sort(sums)[-min(table.shape) :] for sums in (table.row_sums, table.column_sums)]
    return _pair_sets(table, Fraction(np.minimum(*largest).sum().item()) / Fraction(table.n))


SET_INDICES = (
    ExternalIndex("purity", _purity, "The share of rows in the commonest class of their cluster."),
    ExternalIndex(
        "clustering_accuracy",
        lambda table: table.matched_rows / table.n,
        "The share of rows that are right when clusters and classes are best paired one to one.",
    ),
    ExternalIndex(
        "normalized_pivoted_accuracy",
        _normalized_pivoted_accuracy,
        "Like clustering_accuracy, but scaled so that the worst possible clustering scores 0.",
    ),
    ExternalIndex(
        "normalized_clustering_accuracy",
        _normalized_clustering_accuracy,
        "Like normalized_pivoted_accuracy, but every class counts equally, whatever its size.",
        bounds=(-1, 1),
        why_undefined="there is only one true class, and it takes at least 2",
    ),
    ExternalIndex(
        "pair_sets_index", _pair_sets_index, "How well paired classes and clusters overlap, beyond chance."
    ),
    ExternalIndex(
        "simplified_pair_sets_index",
        lambda table: _pair_sets(table, Fraction(1)),
        "Like pair_sets_index, but the allowance for chance does not depend on the clusters' sizes.",
    ),
)
