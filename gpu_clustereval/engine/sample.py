"""A growing sample of each cluster's rows, and what it says of the mean of their silhouettes."""

import math
from functools import cached_property

import numpy as np

from ..inputs import Partition
from ..support import Floats, Integers
from .sample_costs import counts_for

Z = 1.959964  # standard errors to each side of a 95% interval

# Each look at the interval is a chance to stop on a lucky sample, so the steps are long and few.
MIN_GROWTH = 1.25


class Sample:
    """Every cluster gives the same share of its rows, without replacement.

    Favouring the clusters that seem to vary most would starve those whose odd rows have not shown yet.
    """

    def __init__(self, partition: Partition, random: np.random.Generator):
        self._partition, self._random = partition, random
        self._sizes = partition.masses * (partition.n / partition.mass)
        self.counts: Integers = np.zeros(partition.k, np.intp)
        self.members: Integers = np.empty(0, np.intp)
        self._widths: Floats = np.empty(0)

    @cached_property
    def _queue(self) -> Integers:
        shuffled = self._random.permutation(self._partition.n)
        codes = self._partition.codes[shuffled].astype(np.min_scalar_type(self._partition.k))
        return shuffled[np.argsort(codes, kind="stable")]

    def counts_for(self, share: float) -> Integers:
        return counts_for(share, self._partition.sizes)

    def _unseen(self, counts: Integers) -> Floats:
        return self._sizes - counts

    def next_members(self, counts: Integers) -> Integers:
        """Those that bring the clusters up to these counts."""
        more = counts - self.counts
        shifts = self._partition.starts + self.counts - (np.cumsum(more) - more)
        return self._queue[np.arange(more.sum()) + np.repeat(shifts, more)]

    def add(self, members: Integers, widths: Floats) -> None:
        self.members = np.concatenate([self.members, members])
        self._widths = np.concatenate([self._widths, widths])
        self.counts = np.bincount(self._partition.codes[self.members], minlength=self._partition.k)

    def value(self) -> float:
        return float(self._sizes @ self._means() / self._partition.n)

    def half_width(self, counts: Integers) -> float:
        """For these counts, if the rows go on varying as those so far do.

        A sample that has missed a few badly placed rows is off, and understates the variance too. If such
        rows move the mean by h, they add up to h * leverage to its variance. So, as in Wilson's interval
        for a proportion, the half-width solves h**2 = Z**2 * (variance + h * leverage).
        """
        sizes, n = self._sizes, self._partition.n
        # The unseen share of all rows, for each row that is seen.
        stands_for = self._unseen(counts) / counts / n
        variance = (stands_for * sizes / n) @ self._variances()
        leverage = (stands_for * (1 + np.abs(self._means()))).max()  # a silhouette lies in [-1, 1]
        unseen = Z**2 * leverage / 2
        return float(unseen + math.sqrt(unseen**2 + Z**2 * variance))

    def next_share(self, share: float, tolerance: float) -> float:
        """One that promises to meet the tolerance, with a little to spare."""
        share *= MIN_GROWTH
        while self.half_width(self.counts_for(share)) > 0.95 * tolerance:
            share *= 1.05
        return share

    def _means(self) -> Floats:
        return np.bincount(self._partition.codes[self.members], self._widths) / self.counts

    def _variances(self) -> Floats:
        """A cluster's only row is measured from the overall mean, which errs on the wide side."""
        codes = self._partition.codes[self.members]
        centres = np.where(self.counts > 1, self._means(), self.value())
        return np.bincount(codes, np.square(self._widths - centres[codes])) / np.maximum(self.counts - 1, 1)


class WeightedSample(Sample):
    """Clusters and rows are drawn by weight, with replacement, so that each draw counts alike."""

    @cached_property
    def _ends(self) -> Floats:
        """Cluster c takes up the stretch from c to c + 1."""
        partition = self._partition
        return np.cumsum((partition.weights / partition.masses[partition.codes])[partition.order])

    def counts_for(self, share: float) -> Integers:
        return np.ceil(share * self._sizes).astype(np.intp)

    def _unseen(self, counts: Integers) -> Floats:
        return self._sizes

    def next_members(self, counts: Integers) -> Integers:
        partition, clusters = self._partition, np.repeat(np.arange(len(counts)), counts - self.counts)
        places = self._ends.searchsorted(clusters + self._random.random(len(clusters)))
        firsts = partition.starts[clusters]
        return partition.order[places.clip(firsts, firsts + partition.sizes[clusters] - 1)]
