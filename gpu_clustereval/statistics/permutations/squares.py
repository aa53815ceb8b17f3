"""The sums of squares of some groups, and of the same rows under shuffled labels."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from ...backends.protocol import Backend
from ...inputs import Data, JointLabelings, Metric, Partition
from ...support import Advance, Floats, Integers, spans
from ...tiling import Reducer, all_pairs, cut_blocks
from ..centroids import centroids_of
from .reducers import RoughBetween, RowSquares, ShuffledWithin

ROUNDING = 1e-10  # of the total: far more than float64 loses in taking one sum of squares from another
FEW_GROUPS = 16  # a product's cost grows with the groups, and that of direct sums does not
SHUFFLES_A_TASK = 32
PRODUCT_ROWS = 1024
TILES_A_TASK = 1  # a tile is slow here, and short tasks keep all threads busy


class GroupSquares(ABC):
    """All values are in the data's working units."""

    within: float
    between: float
    to_centroid: Floats  # each member's squared distance. Where no points have these distances, it can be < 0

    def __init__(self, backend: Backend, data: Data, partition: Partition):
        self.backend, self.data, self.partition = backend, data.over(partition.members), partition

    @property
    def total(self) -> float:
        return self.within + self.between

    @property
    def _takes_products(self) -> bool:
        """Products with tables of memberships are quick through BLAS, which the CUDA backend does without."""
        return self.backend.xp is np and self.partition.k <= FEW_GROUPS

    def count_within(self, limit: float, shuffles: Integers, advance: Advance) -> int:
        """How many shuffles have a sum of squares within groups of at most `limit`.

        A quick sum decides wherever its bound on rounding allows. The rest are summed in full.
        """
        if (rough := self._rough_between(shuffles, advance)) is None:
            return int(np.count_nonzero(self._within(shuffles, advance) <= limit))
        excess, error = self.total - rough[0] - limit, rough[1] + ROUNDING * self.total
        close = shuffles[np.abs(excess) <= error]
        confirmed = np.count_nonzero(self._within(close, lambda _: None) <= limit) if len(close) else 0
        return int(np.count_nonzero(excess < -error) + confirmed)

    @abstractmethod
    def _rough_between(self, shuffles: Integers, advance: Advance) -> tuple[Floats, float] | None:
        """Each shuffle's sum of squares between groups and a bound on its error, if there is a quick way."""

    @abstractmethod
    def _within(self, shuffles: Integers, advance: Advance) -> Floats:
        """From positive terms alone, so that it keeps its digits however small it is."""


def takes_pairs(metric: Metric, sparse: bool) -> bool:
    return sparse or metric.name != "euclidean"


def measure_squares(backend: Backend, data: Data, partition: Partition, advance: Advance) -> GroupSquares:
    if takes_pairs(data.metric, data.sparse):
        return _FromDistances(backend, data, partition, advance)
    advance(1)
    return _FromPoints(backend, data, partition)


class _FromPoints(GroupSquares):
    def __init__(self, backend: Backend, data: Data, partition: Partition):
        super().__init__(backend, data, partition)
        centroids = centroids_of(backend, self.data, partition)
        self.between, self.within = float(centroids.between.sum()), float(centroids.within.sum())
        self.to_centroid = backend.to_host(centroids.squares)
        self._centre = backend.xp.asarray(
            partition.sizes @ backend.to_host(centroids.means.high) / partition.n
        )

    def _rough_between(self, shuffles: Integers, advance: Advance) -> tuple[Floats, float]:
        backend, n, k, width = self.backend, self.partition.n, self.partition.k, self.data.width
        step = max(backend.block_size // width, 2 * k)

        def of_shuffles(some: slice) -> Floats:
            sums = backend.xp.zeros((some.stop - some.start, k, width))
            for span in spans(n, min(step, PRODUCT_ROWS) if self._takes_products else step):
                block, table = self.data.take(span) - self._centre, shuffles[some, span]
                if self._takes_products:
                    memberships = (table[:, None] == np.arange(k, dtype=table.dtype)[:, None]).astype(float)
                    sums += (memberships.reshape(-1, len(block)) @ block).reshape(sums.shape)
                    continue
                for at, codes in enumerate(table):
                    sums[at] += backend.sum_by(block, codes, k)
            means = backend.to_host(sums) / self.partition.sizes[:, None]
            means -= (self.partition.sizes @ means / n)[:, None]
            return np.vecdot(means, means) @ self.partition.sizes

        between = []
        cost = max(backend.block_size // SHUFFLES_A_TASK, k * width // 8)
        for found in backend.map_blocks(of_shuffles, len(shuffles), cost):
            between.append(found)
            advance(len(found) / len(shuffles))
        return np.concatenate(between), 0

    def _within(self, shuffles: Integers, advance: Advance) -> Floats:
        partitions = (replace(self.partition, given_codes=codes.astype(np.intp)) for codes in shuffles)
        return np.array([centroids_of(self.backend, self.data, each).within.sum() for each in partitions])


class _FromDistances(GroupSquares):
    def __init__(self, backend: Backend, data: Data, partition: Partition, advance: Advance):
        super().__init__(backend, data, partition)
        reducer = RowSquares(partition.codes)
        self._walk(reducer, advance)
        members, sums = reducer.finish()
        to_own, to_all = sums[:, np.argsort(members)]
        n, codes, sizes = partition.n, partition.codes, partition.sizes
        inside = partition.sum_by_cluster(to_own) / 2
        self.within = float((inside / sizes).sum())
        self.between = float(to_all.sum() / (2 * n) - self.within)
        self.to_centroid = (sizes[codes] * to_own - inside[codes]) / np.square(sizes[codes], dtype=float)
        self._to_overall_mean = (to_all - self.total) / n

    def _rough_between(self, shuffles: Integers, advance: Advance) -> tuple[Floats, float] | None:
        if not self._takes_products or (self.backend.compiled and self.partition.k > 2):
            return None
        reducer = RoughBetween(shuffles, self.partition.sizes, self._to_overall_mean)
        self._walk(reducer, advance)
        return reducer.finish()

    def _within(self, shuffles: Integers, advance: Advance) -> Floats:
        reducer = ShuffledWithin(shuffles, self.partition.sizes)
        self._walk(reducer, advance)
        return reducer.finish()

    def _walk(self, reducer: Reducer, advance: Advance) -> None:
        """Blocks are consecutive members, since shuffles leave no order by group."""
        n, own = self.partition.n, self.partition
        whole = Partition(own.labels[:1], np.zeros(n, np.intp), np.array([n]), own.row_labels, own.members)
        blocks = cut_blocks(JointLabelings([whole]), self.backend.tile_side)
        self.backend.run(self.data, all_pairs(blocks, task_tiles=TILES_A_TASK), [reducer], advance)
