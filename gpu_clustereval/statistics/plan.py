"""What the indices need, and which walks over the pairs that takes."""

from dataclasses import dataclass, replace
from enum import Flag, auto
from functools import cached_property

import numpy as np

from ..inputs.metrics import Metric
from ..inputs.partition import Partition
from ..pairs.schedules import Wanted
from ..support.arrays import Integers
from .merit_sample import MOST_ROWS


class Need(Flag):
    NOTHING = 0
    SQUARES = auto()
    CENTROIDS = auto()
    SILHOUETTES = auto()
    RUNNER_UP = auto()
    OWN_SUMS = auto()
    EXTREMES = auto()
    MEDOIDS = auto()
    OVERALL_MEDOID = auto()
    CLUSTER_PAIRS = auto()
    NEIGHBOURS = auto()
    MOMENTS = auto()
    OVERLAP = auto()
    RANKS = auto()
    TREES = auto()
    DENSITY = auto()
    LINKS = auto()
    PATHS = auto()
    MERIT = auto()

    # By the walk that serves them.
    ROWS = CLUSTER_PAIRS | NEIGHBOURS
    VALUES = MOMENTS | OVERLAP | RANKS
    INNER = TREES | DENSITY
    GRAPH = LINKS | PATHS


@dataclass(frozen=True)
class Request:
    """The statistics wanted of one partition."""

    partition: Partition
    needs: Need
    medoids: Integers | None  # where they take no search
    metric: Metric
    column_cost: float = 0  # in walks, of the sums by column. 0 unless they take the place of the walk's

    @property
    def means(self) -> Wanted:
        """Which of the per-row sums it takes."""
        silhouettes, searches = (
            Need.SILHOUETTES in self.needs,
            Need.MEDOIDS in self.needs and self.medoids is None,
        )
        return Wanted(
            silhouettes or searches or Need.OWN_SUMS in self.needs, silhouettes, Need.RUNNER_UP in self.needs
        )

    @cached_property
    def walk(self) -> Wanted:
        """What has no shortcut under this metric, and so takes the backend's own walk."""
        squares = Need.SQUARES in self.needs and self.metric.name != "euclidean"
        others = Wanted(extremes=Need.EXTREMES in self.needs, squares=squares)
        return others if self.metric.squared or self.column_cost else others | self.means

    @property
    def closed_form_cost(self) -> float:
        """Of measuring every row against every cluster, in walks."""
        taken = self.metric.squared and self.means.other_means
        return 2 * self.partition.k / self.partition.n if taken else self.column_cost

    @cached_property
    def noise_key(self) -> bytes:
        """Equal for those with the same members."""
        return self.partition.noise_rows().tobytes()

    def count_pairs(self) -> int:
        """About how many distances it takes in a walk."""
        overall = Need.OVERALL_MEDOID in self.needs and not (self.metric.squared or self.column_cost)
        everywhere = Need.ROWS | Need.VALUES | Need.DENSITY | Need.GRAPH
        if self.walk.between_clusters or overall or self.needs & everywhere:
            return self.partition.n**2 // 2 + 1
        inside = self.walk or Need.TREES in self.needs
        by_column = int(self.column_cost * self.partition.n**2 / 2)
        sampled = min(self.partition.headcount, MOST_ROWS) ** 2 * (Need.MERIT in self.needs)
        return sampled + by_column + (int(np.square(self.partition.sizes).sum()) // 2 + 1 if inside else 0)

    def for_overall_medoid(self) -> "Request":
        own = self.partition
        whole = replace(own, labels=own.labels[:1], codes=np.zeros_like(own.codes), sizes=np.array([own.n]))
        return Request(whole, Need.MEDOIDS, None, self.metric, self.column_cost / own.k)
