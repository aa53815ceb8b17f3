"""The rows' nearest neighbours and the paths between them. They are found once, and serve every labeling."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...backends.cpu.backend import HOST
from ...backends.protocol import Backend
from ...inputs import Data, JointLabelings, Partition
from ...inputs.data.held import HeldDistances
from ...support import Advance, Floats, Integers, part_of
from ..cluster_sums.row_means import silhouette_widths
from .borders import Borders
from .inside import Inside
from .nearest import find_neighbours
from .paths import Paths
from .thinning import Steps
from .trees import Nearest, span_clusters

LINKS = 10
MAX_HELD = 5000  # rows, whose distances take 100 MB


class GraphOptions(NamedTuple):
    links: int = LINKS  # of each row, to its nearest neighbours
    core: int = 5  # no step of a path is shorter than the way to this neighbour. With 0 there are no paths


class Graph:
    """Over two or more `rows` among the data's members, whatever their labels and weights."""

    def __init__(
        self,
        backend: Backend,
        data: Data,
        rows: Integers,
        options: GraphOptions,
        advance: Advance,
        nearest: Nearest | int = LINKS,
    ):
        """`nearest` are the neighbours, or how many to find."""
        self.rows = rows
        n, data = len(rows), data.among(rows)
        if data.metric.function and n <= MAX_HELD:
            backend, data = HOST, HeldDistances(data, n)
        whole = JointLabelings([Partition(rows[:1], np.zeros(n, np.intp), np.array([n]), rows, None)])
        half = part_of(advance, 0.5 if options.core else 1)
        if isinstance(nearest, int):
            nearest = find_neighbours(backend, data, whole, nearest, half)
        else:
            half(1)
        self.nearest: Nearest = nearest
        neighbours, distances = nearest[0][:, :LINKS], nearest[1][:, :LINKS]
        self.links: Integers = neighbours[:, : options.links]
        self.borders = Borders(self.links, distances[:, : options.links])
        if options.core:
            cores = distances[:, : options.core].max(axis=1)
            inside = Inside(backend, data, whole.partition, direct=False)
            tree = span_clusters(inside, cores, half, (neighbours, distances))
            self.paths = Paths(tree, n)
            self.steps = Steps(neighbours, distances, tree, data.metric.squared)


class OnGraph:
    """A labeling, all of whose members are rows of the graph."""

    def __init__(self, graph: Graph, partition: Partition):
        self._graph = graph
        self.partition = partition
        self._weights = None if partition.row_weights is None else partition.row_weights.working
        self._total = partition.n_rows if self._weights is None else float(self._weights.sum())
        self.shares: Floats = partition.masses / self._total
        self.places = np.searchsorted(graph.rows, partition.rows_of(np.arange(partition.n)))

    def over_rows(self, values: Floats) -> float:
        """The mean of the members' values, where noise counts as 0."""
        return float(self.partition.total(values) / self._total)

    def by_cluster(self, values: Floats) -> Floats:
        return self.partition.sum_by_cluster(values) / self.partition.masses

    @cached_property
    def path_silhouettes(self) -> Floats:
        means = self._graph.paths.means(self.places, self.partition)
        return silhouette_widths(HOST, *means, self.partition)

    @property
    def clusters(self) -> Integers:
        """Of the graph's rows, with -1 for noise."""
        clusters = np.full(len(self._graph.rows), -1, np.min_scalar_type(-self.partition.k - 1))
        clusters[self.places] = self.partition.codes
        return clusters

    @cached_property
    def staying(self) -> Floats:
        """The share of each member's links that lead to its own cluster, by the weights at their ends."""
        links = self._graph.links[self.places]
        weights = None if self._weights is None else self._weights[self._graph.rows][links]
        return np.average(self.clusters[links] == self.partition.codes[:, None], axis=1, weights=weights)

    @property
    def modularity(self) -> float:
        return self.over_rows(self.staying) - float(self.shares @ self.shares)
