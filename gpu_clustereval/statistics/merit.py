"""The terms of `merit`, on a sample of bounded size. That bounds their cost, and keeps their balance."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..inputs.partition import Partition
from ..support.arrays import Floats, Integers
from .merit_sample import MeritSample
from .neighbours.borders import Borders
from .neighbours.graph import Graph, OnGraph, Reach

CLEAR_GAP = 0.4  # a row's path silhouette counts up to here. Beyond, it would favour merging clear groups
CORE_NEIGHBOUR = 3  # a nearer one than for the path silhouette shows the dips between crowded groups
ROWS_FOR_A_LINK = 15  # on little data, more links would reach beyond even a clear cluster
STRAY_ROWS = 10
STRAY_SHARE = 1 / 3  # of the mean size


@dataclass(frozen=True, eq=False)
class MeritTerms:
    """What `merit` is made of. Rows of noise count as 0, and so do those of stray clusters.

    Attributes
    ----------
    modularity : how many more links between near neighbours stay inside clusters than by chance.
    gap : how clearly gaps divide the clusters, from -1 to 1.
    silhouette, path_silhouette : how well rows fit their clusters, in a straight line and along paths.
    leak : how many of a cluster's links leave it, from 0 up.
    strays : the share of the clusters that are stray.
    coverage : the share of the rows that count.
    cluster_paths : each cluster's path silhouette in label order, or 0 for a stray one.
    sample_rows : the size of the sample, or None if all rows were used.
    """

    modularity: float
    gap: float
    silhouette: float
    path_silhouette: float
    leak: float
    strays: float
    coverage: float
    cluster_paths: Floats
    sample_rows: int | None
    _borders: tuple[Borders, Integers] | None = field(default=None, repr=False)

    @property
    def fit(self) -> float:
        return max(self.silhouette, self.path_silhouette)

    @property
    def along_a_line(self) -> bool:
        """Whether each row's neighbours lie on a line, where chance alone leaves gaps."""
        return self._borders is not None and self._borders[0].along_a_line

    @cached_property
    def crossing(self) -> float:
        """How many links the clusters' borders cut, for each one that random borders do."""
        return self._borders[0].crossing(self._borders[1]) if self._borders else 1.0


def reach_in(sample: MeritSample) -> Reach:
    links = min(max(2, len(sample.rows) // ROWS_FOR_A_LINK), Reach().links)
    return Reach(links, min(links, CORE_NEIGHBOUR))


def counted_part(partition: Partition, sample: MeritSample) -> Partition:
    """Its places in the sample, less stray clusters. Its labels are the numbers of the partition's clusters.

    A stray cluster is too small to have near neighbours of its own, and much smaller than the others.
    """
    part = sample.over_places(partition)
    least = min(STRAY_ROWS, STRAY_SHARE * part.n / max(1, part.k))
    return part.keep(part.sizes[part.codes] >= least)


def merit_terms(
    whole: Partition, sample: MeritSample, part: Partition, graph: Graph | None, silhouettes: Floats | None
) -> MeritTerms:
    """`part` is the `counted_part` of `whole`. Without two clusters there, it is as good as chance."""
    sample_rows, cluster_paths = None if sample.whole else len(sample.rows), np.zeros(whole.k)
    strays = 1 - part.k / whole.k
    if graph is None or silhouettes is None:
        return MeritTerms(0, 0, 0, 0, 1, strays, 0, cluster_paths, sample_rows)
    linked = OnGraph(graph, part)
    paths = linked.path_silhouettes
    cluster_paths[part.labels] = linked.by_cluster(paths)
    return MeritTerms(
        modularity=linked.modularity,
        gap=linked.over_rows(np.clip(paths / CLEAR_GAP, -1, 1)),
        silhouette=linked.over_rows(silhouettes),
        path_silhouette=linked.over_rows(paths),
        leak=float(
            np.sqrt(linked.by_cluster(1 - linked.staying) / np.maximum(1 - linked.shares, 1e-16)).mean()
        ),
        strays=strays,
        coverage=part.coverage,
        cluster_paths=cluster_paths,
        sample_rows=sample_rows,
        _borders=(graph.borders, linked.clusters),
    )
