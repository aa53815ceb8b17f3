"""The statistics of one partition. Those that do not come from the walk are computed when first read."""

import math
from functools import cached_property

import numpy as np

from ..inputs import Data
from ..support import Advance, Array, Floats, Integers, part_of
from ..tiling import RowMeans
from .between_clusters.cluster_pairs import ClusterPairs
from .blocks import ClusterGaps, compare_clusters, sum_by_cluster, sum_over_members
from .centroids import Centroids, centroids_of
from .cluster_sums.all_pairs import PairSummary
from .cluster_sums.row_means import direct_means, settle_runner_up, silhouette_widths
from .distance_ranks.value_walk import Values
from .graph.density import measure_density
from .graph.graph import OnGraph
from .graph.inside import Inside
from .graph.trees import span_clusters
from .medoids import distances_to, find_medoids, nearest_other_medoids
from .merit import MeritTerms
from .needs import Need
from .planner import Planner, Route


class Statistics:
    """All values are in the data's working units, and per-row ones are over the members.

    Sums over members are under the working weights, like the partition's masses.
    """

    # From the walks that labelings share. Only what this one asked for is set.
    cluster_pairs: ClusterPairs
    neighbours: Integers  # [member][rank]
    values: Values
    overall_medoid: int
    on_graph: OnGraph
    merit: MeritTerms

    def __init__(self, planner: Planner, route: Route, data: Data, advance: Advance):
        """`advance` counts in the planner's seconds."""
        self.route, self.partition, self.needs = route, route.request.partition, route.request.needs
        self._backend, self._request = planner.backend, route.request
        self._data = data.over(self.partition.members)
        self._advance = advance
        self._for_means, self._for_pairs, self._for_tree = planner.own_seconds(route, self._backend.machine)

    @cached_property
    def pairs(self) -> PairSummary:
        """Set beforehand for those that share the walk over all pairs."""
        return self.route.run(self._data, part_of(self._advance, self._for_pairs))

    def in_user_units(self, values: Floats | float | np.floating, degree: int) -> Floats:
        """For a value that scales with the `degree`th power of the distances."""
        return np.ldexp(values, degree * self._data.unit_exponent)

    def total_in_user_units(self, values: Floats | float | np.floating, degree: int) -> Floats:
        """For a sum over members, which also scales with their weights."""
        mantissa, exponent = math.frexp(self.partition.mass_to_rows)
        return np.ldexp(np.multiply(values, mantissa), exponent + degree * self._data.unit_exponent)

    def log_in_user_units(self, values: Floats, degree: int) -> Floats:
        """Also where the value itself would overflow."""
        mantissas, exponents = np.frexp(values)
        return np.log(mantissas) + (exponents + degree * self._data.unit_exponent) * math.log(2)

    @cached_property
    def centroids(self) -> Centroids:
        return self.route.centroids or centroids_of(self._backend, self._data, self.partition)

    @cached_property
    def _means(self) -> RowMeans:
        if self._data.metric.squared:
            return self.centroids.row_means(self._request.means, part_of(self._advance, self._for_means))
        return self.pairs.means.moved(self._backend.xp.asarray)

    @cached_property
    def own_means(self) -> Floats:
        """Each cluster's mean distance between two of its rows, or 0 if it has just one."""
        partition, sums = self.partition, self._backend.to_host(self._means.own_sums)
        pairs = partition.sum_by_cluster(partition.others(slice(None)))
        return partition.sum_by_cluster(sums) / np.where(pairs > 0, pairs, 1)

    @cached_property
    def within_squares(self) -> Floats:
        if self._request.walk.squares:
            return self.pairs.squares[0] / (2 * self.partition.masses)
        return self.centroids.within

    @cached_property
    def total_squares(self) -> float:
        if self._request.walk.squares:
            return float(self.pairs.squares[1].sum() / (2 * self.partition.mass))
        return self.centroids.total

    @cached_property
    def between_squares(self) -> Floats:
        partition = self.partition
        if partition.k == 1:
            return np.zeros(1)
        if not self._request.walk.squares:
            return self.centroids.between
        # A row's squared distances to all rows sum to n * |row - mean|^2 + tss.
        about_mean = (self.pairs.squares[1] - partition.masses * self.total_squares) / partition.mass
        return about_mean - self.within_squares

    @cached_property
    def _widths(self) -> Array:
        return silhouette_widths(self._backend, self._means.own_sums, self._means.least, self.partition)

    @cached_property
    def silhouettes(self) -> Floats:
        return self._backend.to_host(self._widths)

    @cached_property
    def mean_silhouette(self) -> float:
        return sum_over_members(self._backend, self.partition, self._widths) / self.partition.mass

    @cached_property
    def cluster_silhouettes(self) -> Floats:
        return sum_by_cluster(self._backend, self.partition, self._widths) / self.partition.masses

    @cached_property
    def runner_up(self) -> Integers:
        return settle_runner_up(self._backend, self._data, self.partition, self._means)

    @cached_property
    def medoids(self) -> Integers:
        if self._request.medoids is not None:
            return self._request.medoids
        return find_medoids(self._backend, self._data, self.partition, self._means)

    @cached_property
    def to_overall_medoid(self) -> Floats:
        backend, references = self._backend, np.array([self.overall_medoid])
        choices = backend.xp.zeros(self.partition.n, np.intp)
        return backend.to_host(distances_to(backend, self._data, references, choices))

    @cached_property
    def _to_own_medoid(self) -> Array:
        return distances_to(self._backend, self._data, self.medoids, self._backend.codes_of(self.partition))

    @cached_property
    def to_own_medoid(self) -> Floats:
        return self._backend.to_host(self._to_own_medoid)

    @cached_property
    def to_other_medoids(self) -> tuple[Floats, Floats]:
        """Each member's distances to the nearest and the next nearest. At k = 2 that is infinite."""
        return nearest_other_medoids(self._backend, self._data, self.partition, self.medoids)

    @cached_property
    def energies(self) -> Floats:
        return sum_by_cluster(self._backend, self.partition, self._to_own_medoid)

    @cached_property
    def _between_medoids(self) -> ClusterGaps:
        backend, data, medoids = self._backend, self._data, self.medoids
        spreads = self.energies / self.partition.masses
        return compare_clusters(
            backend,
            spreads,
            lambda rows, columns: data.distances(medoids[rows], medoids[columns]),
            data.width,
        )

    @property
    def medoid_ratios(self) -> Floats:
        return self._between_medoids.worst_ratios

    @property
    def least_medoid_gap(self) -> float:
        return self._between_medoids.least

    @cached_property
    def medoid_silhouettes(self) -> Floats:
        backend, partition = self._backend, self.partition
        if Need.SILHOUETTES in self.needs:
            return backend.to_host(self._widths[backend.xp.asarray(self.medoids)])
        own_sums, least, _ = map(
            backend.xp.asarray, direct_means(backend, self._data, partition, self.medoids)
        )
        return backend.to_host(silhouette_widths(backend, own_sums, least, partition, self.medoids))

    @cached_property
    def _inside(self) -> Inside:
        return Inside(self._backend, self._data, self.partition)

    @cached_property
    def tree_edges(self) -> Floats:
        """The lengths in every cluster's minimum spanning tree."""
        return span_clusters(self._inside, None, part_of(self._advance, self._for_tree)).weights

    @cached_property
    def density(self) -> tuple[Floats, Floats]:
        """Each cluster's sparseness and separation."""
        return measure_density(self._inside, part_of(self._advance, self._for_tree))
