"""What is known about an index."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from ...inputs import Metric, Partition
from ...statistics.collection import Statistics
from ...statistics.needs import Need
from ...support import IN_COMMAND, Floats

Number: TypeAlias = float | np.floating[Any] | Floats

# The time to rank all distances in bounded memory grows with the fourth power of the rows.
MAX_RANKED_ROWS = 70_000

IDENTICAL = "0/0: all rows are identical"
COINCIDING = "0/0: every cluster is a single point, and two of them coincide"


@dataclass(frozen=True)
class Index:
    name: str
    formula: Callable[[Statistics], Number]  # in the user's units
    needs: Need
    better: Literal["higher", "lower", "elbow", "neither"]
    summary: str
    origin: str = ""  # the paper that introduced it
    alias_of: str = ""

    # What it claims, under Euclidean distances.
    bounds: tuple[float, float] = (0, math.inf)
    degree: int | None = 0  # it scales with this power of the distances, if with any
    survives_rotation: bool = True
    prefers_true_partition: bool = True  # to a shuffled one
    # For an index that moves with k by itself: which way is better among labelings of equal k.
    at_equal_k: Literal["higher", "lower"] | None = None
    favours_few: bool = False  # it then improves as k falls, where the others do as k grows
    counts_noise: bool = False  # then leaving rows out does not pay

    # Where it is defined.
    takes_weights: bool = False  # or else it refuses sample_weight and counts
    takes_one_cluster: bool = False
    takes_singletons: bool = False  # k = n
    objection: Callable[[Partition], str | None] = lambda partition: None
    why_nan: str = IDENTICAL  # why the formula can give NaN

    def alias(self, name: str, origin: str = "") -> "Index":
        summary = f"Another name for {self.name}."
        return replace(self, name=name, origin=origin, alias_of=self.name, summary=summary)

    @property
    def direction(self) -> str | None:
        """Which way is better, if any."""
        return self.better if self.better in ("higher", "lower") else self.at_equal_k

    @property
    def ranks_freely(self) -> bool:
        """Whether it ranks labelings whatever their k."""
        return self.direction is not None and self.at_equal_k is None

    @property
    def sign(self) -> int:
        """The factor that makes greater better."""
        return -1 if self.direction == "lower" else 1

    @property
    def needs_points(self) -> bool:
        return Need.CENTROIDS in self.needs

    def why_unsuited(self, metric: Metric, weighed_by: str = "") -> str | None:
        if weighed_by and not self.takes_weights:
            return f"{self.name} does not take {weighed_by}. Choose another index, such as the defaults."
        if self.needs_points and metric.name != "euclidean":
            return (
                f"{self.name} measures to centroids, so it takes points under the euclidean metric, "
                f"not {metric.name}. The medoid indices work under any metric."
            )
        if Need.DENSITY in self.needs and metric.precomputed and "p" not in metric.params:
            return (
                f"{self.name} takes the number of features, which distances do not show. "
                f"Give it as {'--p' if IN_COMMAND.get() else 'p in metric_params'}, or pass the points."
            )
        return None

    def why_too_large(self, partition: Partition) -> str | None:
        if self.needs & (Need.RANKS | Need.OVERLAP) and partition.n > MAX_RANKED_ROWS:
            return (
                f"it ranks all distances, which is limited to {MAX_RANKED_ROWS:,} rows, not {partition.n:,}"
            )
        return None

    def why_undefined(self, partition: Partition) -> str | None:
        """The reason, if the clusters' sizes alone rule this index out."""
        if partition.k == 0:
            return "every row is noise"
        if partition.k == 1 and not self.takes_one_cluster:
            return "there is only one cluster, and it takes at least 2"
        if partition.k == partition.headcount and not self.takes_singletons:
            return "every row is a cluster of its own"
        return self.why_too_large(partition) or self.objection(partition)


def needs_clusters_of(rows: int) -> Callable[[Partition], str | None]:
    def objection(partition: Partition) -> str | None:
        smallest = partition.sizes.min()
        return f"it takes {rows} rows in every cluster, and one has {smallest}" if smallest < rows else None

    return objection


def ratio(numerator: Number, denominator: Number) -> Number:
    """x/0 is inf and 0/0 is NaN."""
    return np.float64(numerator) / denominator


def contrast(near: Floats, far: Floats) -> Floats:
    """As in the silhouette: from -1 to 1, and 0 where both are 0."""
    larger = np.maximum(near, far)
    return np.where(larger > 0, (far - near) / larger, 0)


def mean_contrast(stats: Statistics, near: Floats, far: Floats) -> Number:
    """Over the members. A row alone in its cluster scores 0."""
    partition = stats.partition
    return partition.mean(np.where(partition.headcounts[partition.codes] > 1, contrast(near, far), 0))
