"""The statistics of one partition. Those that do not come from the walk are computed when first read."""

from enum import Flag, auto
from functools import cached_property

import numpy as np

from ..arrays import Floats, Integers
from ..backends.extremes import Extremes
from ..backends.protocol import Backend, Data, PairSummary, Wanted
from ..backends.row_tally import RowMeans
from ..inputs.metrics import Metric
from ..inputs.partition import Partition
from ..inputs.points import Points
from .blocks import compare_clusters
from .centroids import Centroids
from .medoids import cluster_energies, find_medoids
from .row_means import closed_form_means, direct_means, settle_runner_up, silhouette_widths


class Need(Flag):
    NOTHING = 0
    SQUARES = auto()
    CENTROIDS = auto()
    SILHOUETTES = auto()
    RUNNER_UP = auto()
    EXTREMES = auto()
    MEDOIDS = auto()


def plan_means(needs: Need, medoids_given: bool) -> Wanted:
    """Which of the per-row sums these needs take."""
    silhouettes = Need.SILHOUETTES in needs
    own_sums = silhouettes or (Need.MEDOIDS in needs and not medoids_given)
    return Wanted(own_sums, silhouettes, Need.RUNNER_UP in needs)


def plan_walk(needs: Need, metric: Metric, medoids_given: bool) -> Wanted:
    """What has no shortcut under this metric, and so takes a walk over the pairs."""
    means = Wanted() if metric.squared else plan_means(needs, medoids_given)
    squares = Need.SQUARES in needs and metric.name != "euclidean"
    return Wanted(means.own_sums, means.other_means, means.runner_up, Need.EXTREMES in needs, squares)


class Statistics:
    """All values are in the data's working units, and per-row ones are over the members."""

    def __init__(
        self,
        backend: Backend,
        data: Data,
        partition: Partition,
        needs: Need,
        medoids: Integers | None,
        pairs: PairSummary | None,
    ):
        """`pairs` holds at least what `plan_walk` asks for."""
        self.partition = partition
        self.needs = needs
        self._backend = backend
        self._data = data
        self._given_medoids = medoids
        self._walked = pairs
        self._walk_plan = plan_walk(needs, data.metric, medoids is not None)

    def in_user_units(self, values: Floats | float, degree: int) -> Floats:
        """For a value that scales with the `degree`th power of the distances."""
        return np.ldexp(values, degree * self._data.unit_exponent)

    @property
    def _pairs(self) -> PairSummary:
        assert self._walked is not None
        return self._walked

    @cached_property
    def _centroids(self) -> Centroids:
        assert isinstance(self._data, Points)
        return Centroids(self._backend, self._data, self.partition)

    @cached_property
    def _means(self) -> RowMeans:
        if self._data.metric.squared:
            return closed_form_means(self._centroids, plan_means(self.needs, self._given_medoids is not None))
        return self._pairs.means

    @cached_property
    def within_squares(self) -> Floats:
        if self._walk_plan.squares:
            return self._pairs.squares[0] / (2 * self.partition.sizes)
        return self._centroids.within

    @cached_property
    def total_squares(self) -> float:
        if self._walk_plan.squares:
            return float(self._pairs.squares[1].sum() / (2 * self.partition.n))
        return self._centroids.total()

    @cached_property
    def between_squares(self) -> Floats:
        partition = self.partition
        if partition.k == 1:
            return np.zeros(1)
        if not self._walk_plan.squares:
            return self._centroids.between()
        # A row's squared distances to all rows sum to n * |row - mean|^2 + tss.
        about_mean = (self._pairs.squares[1] - partition.sizes * self.total_squares) / partition.n
        return about_mean - self.within_squares

    @cached_property
    def centroid_ratios(self) -> Floats:
        return self._centroids.worst_ratios()

    @cached_property
    def silhouettes(self) -> Floats:
        means, partition = self._means, self.partition
        return silhouette_widths(self._backend, means.own_sums, means.least, partition.codes, partition.sizes)

    @cached_property
    def runner_up(self) -> Integers:
        return settle_runner_up(self._backend, self._data, self.partition, self._means)

    @property
    def extremes(self) -> Extremes:
        return self._pairs.extremes

    @cached_property
    def medoids(self) -> Integers:
        if self._given_medoids is not None:
            return self._given_medoids
        return find_medoids(self._backend, self._data, self.partition, self._means)

    @cached_property
    def energies(self) -> Floats:
        return cluster_energies(self._backend, self._data, self.partition, self.medoids)

    @cached_property
    def _between_medoids(self) -> tuple[Floats, float]:
        backend, data, medoids = self._backend, self._data, self.medoids
        spreads = self.energies / self.partition.sizes
        return compare_clusters(
            backend,
            spreads,
            lambda rows, columns: backend.distances(data, medoids[rows], medoids[columns]),
            data.width,
        )

    @property
    def medoid_ratios(self) -> Floats:
        return self._between_medoids[0]

    @property
    def least_medoid_gap(self) -> float:
        return self._between_medoids[1]

    @cached_property
    def medoid_silhouettes(self) -> Floats:
        if Need.SILHOUETTES in self.needs:
            return self.silhouettes[self.medoids]
        backend, partition = self._backend, self.partition
        own_sums, least, _ = map(
            backend.xp.asarray, direct_means(backend, self._data, partition, self.medoids)
        )
        return silhouette_widths(backend, own_sums, least, np.arange(partition.k), partition.sizes)
