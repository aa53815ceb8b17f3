"""What the indices need."""

from dataclasses import dataclass, replace
from enum import Flag, auto
from functools import cached_property

import numpy as np

from ..inputs import Metric, Partition
from ..support import Integers
from ..tiling import FusedReductions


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
    FURTHER = ROWS | VALUES | INNER | GRAPH | MERIT


@dataclass(frozen=True)
class Request:
    """The statistics wanted of one partition."""

    partition: Partition
    needs: Need
    medoids: Integers | None  # where they take no search
    metric: Metric

    @cached_property
    def means(self) -> FusedReductions:
        """Which of the per-row sums it takes."""
        silhouettes = Need.SILHOUETTES in self.needs
        searches = Need.MEDOIDS in self.needs and self.medoids is None
        return FusedReductions(
            silhouettes or searches or Need.OWN_SUMS in self.needs, silhouettes, Need.RUNNER_UP in self.needs
        )

    @cached_property
    def walk(self) -> FusedReductions:
        """What does not follow from the centroids under this metric, and so takes a strategy."""
        squares = Need.SQUARES in self.needs and self.metric.name != "euclidean"
        others = FusedReductions(extremes=Need.EXTREMES in self.needs, squares=squares)
        return others if self.metric.squared else others | self.means

    @property
    def takes_pairs(self) -> bool:
        """Whether it may read distances other than those to the medoids."""
        return bool(self.walk or self.needs & (Need.FURTHER | Need.OVERALL_MEDOID))

    @cached_property
    def noise_key(self) -> bytes:
        return self.partition.noise_key()

    def for_overall_medoid(self) -> "Request":
        own = self.partition
        whole = replace(
            own, labels=own.labels[:1], given_codes=np.zeros_like(own.codes), sizes=np.array([own.n])
        )
        return Request(whole, Need.MEDOIDS, None, self.metric)
