"""The terms of `merit`, on a sample of bounded size. That bounds their cost, and keeps their balance."""

from dataclasses import dataclass

import numpy as np

from ..inputs.partition import Partition
from ..support.arrays import Floats
from .merit_sample import MeritSample
from .neighbours.graph import LINKS, Graph, OnGraph

CLEAR_GAP = 0.3  # a row's path silhouette counts up to here. Beyond, it would favour merging clear groups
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
    coverage : the share of the rows that count.
    cluster_paths : each cluster's path silhouette in label order, or 0 for a stray one.
    sample_rows : the size of the sample, or None if all rows were used.
    """

    modularity: float
    gap: float
    silhouette: float
    path_silhouette: float
    leak: float
    coverage: float
    cluster_paths: Floats
    sample_rows: int | None


def counted_part(partition: Partition, sample: MeritSample) -> Partition:
    """Its places in the sample, less stray clusters. Its labels are the numbers of the partition's clusters.

    A stray cluster is too small to have near neighbours of its own, and much smaller than the others.
    """
    part = sample.over_places(partition)
    least = min(LINKS, STRAY_SHARE * part.n / max(1, part.k))
    return part.keep(part.sizes[part.codes] >= least)


def merit_terms(
    whole: Partition, sample: MeritSample, part: Partition, graph: Graph | None, silhouettes: Floats | None
) -> MeritTerms:
    """`part` is the `counted_part` of `whole`. Without two clusters there, it is as good as chance."""
    sample_rows, cluster_paths = None if sample.whole else len(sample.rows), np.zeros(whole.k)
    if graph is None or silhouettes is None:
        return MeritTerms(0, 0, 0, 0, 1, 0, cluster_paths, sample_rows)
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
        coverage=part.coverage,
        cluster_paths=cluster_paths,
        sample_rows=sample_rows,
    )
