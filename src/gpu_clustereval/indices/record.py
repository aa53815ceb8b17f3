"""What is known about an index."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..inputs.metrics import Metric
from ..inputs.partition import Partition
from ..statistics.plan import Need, Statistics


@dataclass(frozen=True)
class Index:
    name: str
    formula: Callable[[Statistics], float | np.floating]
    needs: Need
    better: Literal["higher", "lower", "elbow", "neither"]
    summary: str
    origin: str = ""  # the paper that introduced it
    bounds: tuple[float, float] = (0, math.inf)  # under Euclidean distances
    degree: int = 0  # it scales with this power of the distances
    compares_clusters: bool = True  # then it takes from 2 to n - 1 of them
    zero_over_zero: str = ""  # why the formula can give NaN
    # For an index that moves with k by itself: which way is better among labelings of equal k.
    at_equal_k: Literal["higher", "lower"] | None = None
    counts_noise: bool = False  # then leaving rows out does not pay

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

    def defined_under(self, metric: Metric) -> bool:
        return metric.name == "euclidean" or not self.needs_points

    def default_under(self, metric: Metric) -> bool:
        if Need.SQUARES in self.needs:
            return metric.name in ("euclidean", "precomputed")
        return self.defined_under(metric)

    def why_undefined(self, partition: Partition) -> str | None:
        """The reason, if the number of clusters alone rules this index out."""
        if partition.k == 0:
            return "every row is noise"
        if self.compares_clusters and partition.k == 1:
            return "there is only one cluster, and it takes at least 2"
        if self.compares_clusters and partition.k == partition.n:
            return "every row is a cluster of its own"
        return None


def ratio(numerator: float | np.floating, denominator: float | np.floating) -> np.floating:
    """x/0 is inf and 0/0 is NaN."""
    return np.float64(numerator) / denominator
