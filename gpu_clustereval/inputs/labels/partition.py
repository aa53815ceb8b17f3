"""A labeling, encoded as cluster numbers."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...support import Array, Floats, Integers, Rows, on_host
from ..data.numbers import refuse_unknown
from .weights import Weights, weigh_others


@dataclass(frozen=True)
class Partition:
    """Clusters are numbered from 0 in label order, and none is empty.

    `sizes` and `n` count members. Sums and means take `masses` and `mass`, which are those without weights.
    """

    labels: NDArray[Any]  # the user's label of each cluster
    given_codes: Integers | None  # None if the labels lie on a GPU, and are sorted numbers of all rows
    sizes: Integers
    given_labels: Array
    members: Integers | None  # the user's row of each member; None when every row is one
    row_weights: Weights | None = None  # no member's is 0

    @cached_property
    def codes(self) -> Integers:
        """The cluster of each member."""
        if self.given_codes is not None:
            return self.given_codes
        if self.labels[0] == 0 and self.labels[-1] == self.k - 1:
            return self.row_labels.astype(np.intp, copy=False)
        return self.labels.searchsorted(self.row_labels)

    @cached_property
    def row_labels(self) -> NDArray[Any]:
        """The user's label of every row, noise included."""
        return on_host(self.given_labels)

    @property
    def n_rows(self) -> int:
        return len(self.given_labels)

    @property
    def n(self) -> int:
        return self.n_rows if self.given_codes is None else len(self.given_codes)

    @property
    def k(self) -> int:
        return len(self.sizes)

    @property
    def coverage(self) -> float:
        if self.row_weights is None or self.members is None:
            return self.n / self.n_rows
        return self.mass / (self.mass + float(self.row_weights.working[self.noise_rows()].sum()))

    @cached_property
    def weights(self) -> Floats | None:
        """Of the members, in working units."""
        if self.row_weights is None:
            return None
        return self.row_weights.working if self.members is None else self.row_weights.working[self.members]

    @cached_property
    def masses(self) -> NDArray[Any]:
        """Each cluster's sum of weights."""
        return self.sizes if self.weights is None else np.bincount(self.codes, self.weights, self.k)

    @property
    def mass(self) -> float:
        return self.n if self.weights is None else float(self.masses.sum())

    @cached_property
    def headcounts(self) -> Integers:
        """How many rows each cluster stands for. Only counts make that more than its size."""
        if self.row_weights is None or not self.row_weights.counts:
            return self.sizes
        return np.ldexp(self.masses, self.row_weights.exponent).astype(np.int64)

    @property
    def headcount(self) -> int:
        return self.n if self.row_weights is None else int(self.headcounts.sum())

    @property
    def mass_to_rows(self) -> float:
        """The factor that turns a sum under working weights into one under counts, or weights of mean 1."""
        return 1 if self.weights is None else self.headcount / self.mass

    def weights_of(self, members: Rows) -> Floats | None:
        return None if self.weights is None else self.weights[members]

    def others(self, members: Rows) -> NDArray[Any]:
        """For these members, the mass of the other rows of their cluster. It is 0 for a row that is alone."""
        if self.row_weights is None:
            return (self.sizes - 1.0)[self.codes[members]]
        if self.row_weights.counts:
            return (self.masses - math.ldexp(1, -self.row_weights.exponent))[self.codes[members]]
        return self._others[members]

    @cached_property
    def _others(self) -> Floats:
        assert self.weights is not None
        return weigh_others(self.weights, self.codes, self.masses)

    def weighed(self, weights: Weights | None) -> "Partition":
        """Rows of weight 0 cease to be members."""
        if weights is None:
            return self
        weighed = replace(self, row_weights=weights)
        return (
            weighed.keep(weights.values[self.rows_of(np.arange(self.n))] > 0) if weights.n_absent else weighed
        )

    @cached_property
    def order(self) -> Integers:
        """Members sorted by cluster, and by row within one."""
        # NumPy sorts 8- and 16-bit keys by radix.
        return np.argsort(self.codes.astype(np.min_scalar_type(self.k)), kind="stable")

    @cached_property
    def starts(self) -> Integers:
        """Where each cluster begins in `order`."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def codes_with_noise(self) -> Integers:
        """The cluster of every row, with k for noise."""
        if self.members is None:
            return self.codes
        codes = np.full(self.n_rows, self.k)
        codes[self.members] = self.codes
        return codes

    def noise_key(self) -> bytes:
        """Equal for those with the same members."""
        return self.noise_rows().tobytes()

    def noise_rows(self) -> Integers:
        if self.members is None:
            return np.empty(0, np.intp)
        noise = np.ones(self.n_rows, bool)
        noise[self.members] = False
        return np.flatnonzero(noise)

    def members_of(self, cluster: int) -> Integers:
        return self.order[self.starts[cluster] : self.starts[cluster] + self.sizes[cluster]]

    def rows_of(self, members: Integers) -> Integers:
        return members if self.members is None else self.members[members]

    def sum_by_cluster(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.bincount(self.codes, self._times_weights(values), self.k)

    def total(self, values: NDArray[Any]) -> Any:
        """Like all sums and means over the members, it is weighted."""
        return self._times_weights(values).sum()

    def mean(self, values: NDArray[Any]) -> Any:
        return self.total(values) / self.mass

    def _times_weights(self, values: NDArray[Any]) -> NDArray[Any]:
        return values if self.weights is None else values * self.weights

    def keep(self, members: NDArray[np.bool_]) -> "Partition":
        """The same labeling with only the marked members, and without clusters left empty."""
        codes = self.codes[members]
        sizes = np.bincount(codes, minlength=self.k)
        present = sizes > 0
        codes = (np.cumsum(present) - 1)[codes]
        rows = self.rows_of(np.flatnonzero(members))
        return Partition(self.labels[present], codes, sizes[present], self.row_labels, rows, self.row_weights)

    def reordered(self, clusters: Integers) -> "Partition":
        """The same labeling, with its clusters in this order."""
        if (np.diff(clusters) > 0).all():
            return self
        codes = np.argsort(clusters)[self.codes]
        return replace(self, labels=self.labels[clusters], given_codes=codes, sizes=self.sizes[clusters])

    def locate_medoids(self, medoids: Any) -> Integers:
        """Check the user's medoid rows, and return them as members in cluster order."""
        refuse_unknown(medoids, "medoids")
        rows = np.asarray(on_host(medoids))
        if rows.ndim != 1 or (rows.size and rows.dtype.kind not in "iu"):
            raise TypeError(
                f"medoids must be integer row numbers, not {rows.dtype} values of shape {rows.shape}."
            )
        n_rows = self.n_rows
        outside = rows[(rows < 0) | (rows >= n_rows)]
        if outside.size:
            raise ValueError(f"Medoid {outside[0]} is not a row: rows count from 0 to {n_rows - 1}.")
        members = rows = rows.astype(np.intp)
        if self.members is not None:
            noise = rows[~np.isin(rows, self.members)]
            if noise.size:
                absent = self.row_weights is not None and not self.row_weights.values[noise[0]]
                fault = "has the weight 0" if absent else "is a noise row"
                raise ValueError(f"Medoid {noise[0]} {fault}. Give one row of each cluster.")
            members = np.searchsorted(self.members, rows)
        clusters = self.codes[members]
        counts = np.bincount(clusters, minlength=self.k)
        if (counts != 1).any():
            cluster = counts.argmax() if counts.max() > 1 else counts.argmin()
            raise ValueError(
                f"Cluster {self.labels[cluster]} has {counts[cluster]} medoids "
                f"(rows {rows[clusters == cluster].tolist()}). Give exactly one row of each cluster."
            )
        return members[np.argsort(clusters)]
