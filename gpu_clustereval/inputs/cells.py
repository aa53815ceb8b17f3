"""Several labelings of the same rows, as one partition into cells: rows that agree in every labeling."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..support.arrays import Integers
from .partition import Partition

NOISE = -1


@dataclass(frozen=True)
class Part:
    """Says that a walk covers only some of the pairs, and that others will cover the rest."""

    split: int | None  # it takes the pairs of a row before this one with a row from here on; or all
    unfinished: Integers  # the labels of the clusters that have more rows elsewhere


class Cells:
    """The clusters of all labelings are numbered in one sequence. With one labeling they are the cells."""

    def __init__(self, partitions: Sequence[Partition], part: Part | None = None):
        self.partitions = partitions
        self._split_row = None if part is None else part.split
        counts = [partition.k for partition in partitions]
        self.firsts: Integers = np.cumsum([0, *counts])  # each labeling's first cluster, and the end
        self.owners: Integers = np.repeat(np.arange(len(counts)), counts)  # each cluster's labeling
        self.sizes: Integers = np.concatenate([partition.sizes for partition in partitions])
        self.several = len(partitions) > 1
        self.shared = self.several or self._split_row is not None  # whether cells have to be merged
        self.unfinished = np.zeros(len(self.sizes), bool)
        if part is not None:
            self.unfinished = np.isin(np.concatenate([each.labels for each in partitions]), part.unfinished)

        # The cells over all rows that some labeling keeps, and each cell's cluster: [labeling][cell].
        self.partition, self.clusters = self._refine() if self.shared else (partitions[0], self._own())

    @property
    def split(self) -> int | None:
        """How many members lie before the part's split. Their cells come first."""
        members = self.partition.members
        if self._split_row is None or members is None:
            return self._split_row
        return int(np.searchsorted(members, self._split_row))

    def _own(self) -> Integers:
        return np.arange(len(self.sizes))[None]

    def _refine(self) -> tuple[Partition, Integers]:
        counts, row_labels = np.diff(self.firsts), self.partitions[0].row_labels
        codes = np.empty((len(counts), len(row_labels)), np.min_scalar_type(counts.max()))
        for line, partition in zip(codes, self.partitions, strict=True):
            line[:] = partition.k  # for noise
            line[slice(None) if partition.members is None else partition.members] = partition.codes
        members = joint_members(self.partitions)
        if members is not None:
            codes = codes[:, members]

        # Sorted by the coarsest labeling first, a cluster's cells lie close together, and in a tree adjoin.
        keys = codes[np.argsort(-counts, kind="stable")]
        if self._split_row is not None:
            keys = np.vstack(
                [keys, (np.arange(len(row_labels)) if members is None else members) >= self._split_row]
            )
        order = np.lexsort(keys)
        keys = keys[:, order]
        begins = np.concatenate([[True], (keys[:, 1:] != keys[:, :-1]).any(axis=0)])
        cell_of = np.empty_like(order)
        cell_of[order] = np.cumsum(begins) - 1
        sizes, codes = np.bincount(cell_of), codes[:, order[begins]]
        clusters = np.where(codes == counts[:, None], NOISE, codes + self.firsts[:-1, None])
        return Partition(np.arange(len(sizes)), cell_of, sizes, row_labels, members), clusters.astype(
            np.int32
        )

    def clusters_of(self, labeling: int) -> slice:
        return slice(int(self.firsts[labeling]), int(self.firsts[labeling + 1]))

    def members_of(self, labeling: int) -> slice | Integers:
        """A labeling's members, among those of the cells."""
        if self.partitions[labeling].n == self.partition.n:
            return slice(None)
        return np.flatnonzero(self.clusters[labeling][self.partition.codes] != NOISE)


def joint_members(partitions: Sequence[Partition]) -> Integers | None:
    """The rows that are a member in any of these. None if all are."""
    if len(partitions) == 1:
        return partitions[0].members
    kept = np.zeros(len(partitions[0].row_labels), bool)
    for partition in partitions:
        if partition.members is None:
            return None
        kept[partition.members] = True
    return None if kept.all() else np.flatnonzero(kept)


def list_cells(clusters: Integers) -> tuple[Integers, Integers, Integers]:
    """For some columns of `Cells.clusters`: the clusters there, and each pair of a cluster and its cell.

    The pairs come sorted, as places among those clusters and among these columns.
    """
    flat = clusters.ravel()
    order = np.argsort(flat, kind="stable")[np.count_nonzero(flat == NOISE) :]
    ranked = flat[order]
    begins = np.diff(ranked, prepend=NOISE) > 0
    return ranked[begins], np.cumsum(begins) - 1, order % clusters.shape[1]
