"""Several labelings of the same rows as one partition into subclusters: rows that agree in all of them."""

from collections.abc import Sequence

import numpy as np

from ...support import Integers
from .partition import Partition

NOISE = -1
SAMPLED_ROWS = 4096


class JointLabelings:
    """The clusters of all labelings are numbered in one sequence. Alone, they are the subclusters."""

    def __init__(self, partitions: Sequence[Partition]):
        self.partitions = partitions
        self.several = len(partitions) > 1
        counts = [partition.k for partition in partitions]
        self.firsts: Integers = np.cumsum([0, *counts])  # each labeling's first cluster, and the end
        self.owners: Integers = np.repeat(np.arange(len(counts)), counts)  # each cluster's labeling
        self.sizes: Integers = np.concatenate([partition.sizes for partition in partitions])
        self.masses = np.concatenate([partition.masses for partition in partitions])
        # The subclusters of all rows that some labeling keeps, and their clusters: [labeling][subcluster].
        self.labels: Integers
        self.partition, self.labels = (
            self._refine() if self.several else (partitions[0], np.arange(counts[0])[None])
        )

    @property
    def mean_size(self) -> float:
        """Of the subclusters, or of the clusters if those are more."""
        return self.partition.n / max(self.partition.k, len(self.sizes))

    def _refine(self) -> tuple[Partition, Integers]:
        counts, row_labels = np.diff(self.firsts), self.partitions[0].row_labels
        codes = np.empty((len(counts), len(row_labels)), np.min_scalar_type(counts.max()))
        for line, partition in zip(codes, self.partitions, strict=True):
            line[:] = partition.k  # for noise
            line[slice(None) if partition.members is None else partition.members] = partition.codes
        members = joint_members(self.partitions)
        if members is not None:
            codes = codes[:, members]

        # Sorted by the coarsest labeling first, a cluster's subclusters lie close together.
        keys = codes[np.argsort(-counts, kind="stable")]
        order = np.lexsort(keys)
        keys = keys[:, order]
        begins = np.concatenate([[True], (keys[:, 1:] != keys[:, :-1]).any(axis=0)])
        subclusters = np.empty_like(order)
        subclusters[order] = np.cumsum(begins) - 1
        sizes, codes = np.bincount(subclusters), codes[:, order[begins]]
        labels = np.where(codes == counts[:, None], NOISE, codes + self.firsts[:-1, None]).astype(np.int32)
        weights = self.partitions[0].row_weights
        return Partition(np.arange(len(sizes)), subclusters, sizes, row_labels, members, weights), labels

    def members_of(self, labeling: int) -> slice | Integers:
        """A labeling's members, among those of all."""
        if self.partitions[labeling].n == self.partition.n:
            return slice(None)
        return np.flatnonzero(self.labels[labeling][self.partition.codes] != NOISE)


def estimate_subclusters(partitions: Sequence[Partition]) -> float:
    """By Chao's estimator, from how many of them a sample meets once and twice."""
    n, random = partitions[0].n_rows, np.random.default_rng(0)
    rows = random.choice(n, min(n, SAMPLED_ROWS), replace=False)
    hashes = sum(each.codes_with_noise[rows] * random.integers(2**62) for each in partitions)
    counts = np.unique(hashes, return_counts=True)[1]
    once, twice = (int(np.count_nonzero(counts == times)) for times in (1, 2))
    return len(counts) + min(once**2 / (2 * twice + 2), (n - len(rows)) * once / len(rows))


def joint_members(partitions: Sequence[Partition]) -> Integers | None:
    """The rows that are a member in any of these. None if all are."""
    if len(partitions) == 1:
        return partitions[0].members
    kept = np.zeros(partitions[0].n_rows, bool)
    for partition in partitions:
        if partition.members is None:
            return None
        kept[partition.members] = True
    return None if kept.all() else np.flatnonzero(kept)
