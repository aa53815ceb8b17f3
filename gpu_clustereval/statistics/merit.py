"""The terms of `merit`, on a sample of bounded size. That bounds their cost, and keeps their balance."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from ..inputs import Partition
from ..support import Floats, Integers
from .graph.borders import Borders
from .graph.graph import Graph, GraphOptions, OnGraph
from .graph.thinning import Thinning
from .merit_sample import STRAY_ROWS, MeritSample

CLEAR_GAP = 0.4  # a row's path silhouette counts up to here. Beyond, it would favour merging clear groups
CORE_NEIGHBOUR = 3  # a nearer one than for the path silhouette shows the dips between crowded groups
ROWS_FOR_A_LINK = 15  # on little data, more links would reach beyond even a clear cluster
STRAY_SHARE = 1 / 3  # of the mean size


@dataclass(frozen=True, eq=False)
class MeritTerms:
    """An evaluation's `merit`: the terms of `modularity * (1 + gap) + fit - 0.2 * leak - 0.1 * strays`.

    Each row is linked to its 10 nearest neighbours, or to fewer in under 150 rows. Rows of noise count as 0,
    and so do those of stray clusters.

    Attributes
    ----------
    modularity : float
        The share of the links that stay inside a cluster, less what chance would give.
    gap : float
        How clearly empty space divides the clusters: the mean over the rows of their path silhouette / 0.4,
        kept between -1 and 1.
    silhouette, path_silhouette : float
        How well the rows fit their clusters, in a straight line and along paths through near neighbours.
    fit : float
        The higher of those two.
    leak : float
        How much the borders run through crowds, from 0 up. It is the mean over the clusters of the square
        root of a ratio: the share of its links that leave it, over the share of all rows that lie outside it.
    strays : float
        The share of the clusters that have under 10 rows, and also under a third of the mean size.
    crossing : float
        How many pairs of neighbours the borders separate, as a share of those that random borders separate.
    coverage : float
        The share of the rows that are neither noise nor in a stray cluster.
    sample_rows : int or None
        The size of the sample, which is about 5,000 rows. None if all rows were used.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> import gpu_clustereval as ce
    >>> terms = ce.evaluate(*load_iris(return_X_y=True), indices="merit").merit
    >>> round(terms.modularity, 1), terms.strays
    (0.6, 0.0)
    """

    modularity: float
    gap: float
    silhouette: float
    path_silhouette: float
    leak: float
    strays: float
    coverage: float
    sample_rows: int | None
    _thinning: Callable[[], Thinning] = field(repr=False)  # few labelings are ever asked for theirs
    _borders: tuple[Borders, Integers] | None = field(default=None, repr=False)

    @property
    def fit(self) -> float:
        return max(self.silhouette, self.path_silhouette)

    @cached_property
    def thinning(self) -> Thinning:
        return self._thinning()

    @cached_property
    def crossing(self) -> float:
        return self._borders[0].crossing(self._borders[1]) if self._borders else 1.0


def options_for(sample: MeritSample) -> GraphOptions:
    links = min(max(2, len(sample.rows) // ROWS_FOR_A_LINK), GraphOptions().links)
    return GraphOptions(links, min(links, CORE_NEIGHBOUR))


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
    sample_rows = None if sample.whole else len(sample.rows)
    strays = 1 - part.k / whole.k
    if graph is None or silhouettes is None:
        return MeritTerms(0, 0, 0, 0, 1, strays, 0, sample_rows, partial(Thinning.unknown, whole.k))
    linked = OnGraph(graph, part)
    paths = linked.path_silhouettes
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
        sample_rows=sample_rows,
        _thinning=partial(graph.steps.thinning, part, linked.places, whole.k),
        _borders=(graph.borders, linked.clusters),
    )
