"""Walk only the pairs inside clusters, and those from each row to the clusters that contend for it.

Costs are counted in pairs of the full walk.
"""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from ...backends.protocol import Backend
from ...inputs.data import Data
from ...inputs.joint import JointLabelings
from ...inputs.metrics import TIE
from ...inputs.partition import Partition
from ...pairs.blocks import Block, cut_blocks, gather_blocks
from ...pairs.driver import Reducer
from ...pairs.reducers import Extremes
from ...pairs.row_tally import RowMeans, RowTally
from ...pairs.schedules import Schedule, Wanted, rows_against_clusters
from ...pairs.sums import ClusterSums
from ...support.arrays import Floats, Integers, spans
from ...support.progress import Advance, part_of
from ..centroids import centroids_of
from ..row_means import close_calls
from .bounds import ROW_COST, Contenders, bound_clusters

WORTH_IT = 0.9  # of the full walk's cost
JOINING_COST = 0.1  # of one more labeling in a shared walk, in walks
GATHER_COST = 100  # of a row that is measured against one more cluster
PREPARING_COST = 200  # of a row, before its bounds
ENTRY_COST = 2  # of the bound for a row and a cluster
TILES_IN_A_CALL = 1 / 6  # the calls for a tile take as long as this share of a full one's pairs
CHANCE_RATIO = 3  # of the variance between clusters to that within. Random labels give 1

# Estimated microseconds on the host, for which a GPU waits.
ROW_WAIT = 0.5
CONTENDER_WAIT = 0.15
TILE_WAIT = 1000
CLUSTER_WAIT = 500  # for its moments, and again in each table of bounds that uses them

SAMPLE_ROWS = 512
PROBES = 16  # rows that are measured for a first gap
MOST_CONTENDERS = 2**21  # that are held at once


def plan_pruning(
    backend: Backend, data: Data, partitions: Sequence[Partition], wanted: Wanted
) -> dict[int, "PrunedWalk"]:
    """By number, the labelings that are quicker so than in a full walk, which they could share."""
    if not data.has_product or not wanted.between_clusters or wanted.squares:
        return {}
    full = max(partition.n for partition in partitions) ** 2 / 2
    shared = WORTH_IT * full * (1 + JOINING_COST * (len(partitions) - 1))
    costs = [_least_cost(backend, data, partition, wanted) for partition in partitions]
    walks = {}
    # The dearest first: once a full walk is certain, the others can join it cheaply.
    for at in np.argsort(costs)[::-1].tolist():
        if sum(costs) < shared or costs[at] < JOINING_COST * full:
            walks[at] = PrunedWalk(backend, data.over(partitions[at].members), partitions[at], wanted)
            costs[at] = walks[at].estimate_cost()
    return {at: walk for at, walk in walks.items() if sum(costs) < shared or costs[at] < JOINING_COST * full}


def _least_cost(backend: Backend, data: Data, partition: Partition, wanted: Wanted) -> float:
    """If each row had just one contender, and every tile fed both sides."""
    if not 2 < partition.k <= backend.longest_axis:
        return math.inf
    inside = np.square(partition.sizes, dtype=float).sum() / 2
    between = partition.n * partition.sizes.min() / 2 * wanted.other_means
    tiles = 2 * min(partition.k, partition.n / _most_mixed(backend))
    calls = tiles * _tile_cost(backend, data)
    return float(inside + between + preparing_cost(backend, data, partition) + calls)


def preparing_cost(backend: Backend, data: Data, partition: Partition) -> float:
    work = (PREPARING_COST + ENTRY_COST * partition.k) * (2 if data.narrow else 1)
    return partition.n * (work + ROW_WAIT * backend.idle_pairs(data))


def _moments_cost(backend: Backend, data: Data, partition: Partition) -> float:
    products = float(np.minimum(partition.sizes, data.width) @ partition.sizes)
    tables = math.ceil(partition.n * partition.k / backend.block_size)
    waiting = partition.k * (1 + tables) * CLUSTER_WAIT * backend.idle_pairs(data)
    return (partition.n * GATHER_COST + products) * (2 if data.narrow else 1) + waiting


def _tile_cost(backend: Backend, data: Data) -> float:
    return TILES_IN_A_CALL * backend.tile_side**2 + TILE_WAIT * backend.idle_pairs(data)


def _most_mixed(backend: Backend) -> int:
    return max(1, backend.tile_side // 3)


class PrunedWalk:
    """Rows are measured against bundles. A bundle is one cluster, or a block of several small ones."""

    def __init__(self, backend: Backend, data: Data, partition: Partition, wanted: Wanted):
        self._backend, self._data, self._partition, self._wanted = backend, data, partition, wanted
        self._joint = JointLabelings([partition])
        self._most_rows, most_clusters = backend.block_limits(data, self._joint)
        blocks = cut_blocks(
            self._joint, self._most_rows, most_clusters, min(self._most_rows, _most_mixed(backend))
        )
        self._bundles = [list(some) for _, some in groupby(blocks, lambda block: block.first_subcluster)]
        self._members = np.concatenate([block.members for block in blocks])
        self._bundle_of = np.empty(partition.k, np.intp)  # by cluster
        for number, bundle in enumerate(self._bundles):
            self._bundle_of[bundle[0].clusters] = number
        self._sizes = np.bincount(self._bundle_of, partition.sizes)
        self._contenders_a_row = 1.0
        self.centroids = centroids_of(backend, data, partition)
        self.extremes = Extremes(self._joint)

    def estimate_cost(self) -> float:
        """Makes the bounds, and tries them on a sample."""
        partition, centroids, wanted = self._partition, self.centroids, self._wanted
        between = centroids.between.sum() / (partition.k - 1)
        if between <= CHANCE_RATIO * centroids.within.sum() / max(1, partition.n - partition.k):
            return math.inf
        self._bounds = bound_clusters(centroids, with_moments=False)
        sample = self._members[np.linspace(0, partition.n - 1, min(partition.n, SAMPLE_ROWS)).astype(np.intp)]
        if wanted.extremes:
            self._probe_gap(sample)
        found = self._contenders(sample)
        if wanted.other_means and self._moments_pay(sample, found):
            self._bounds = bound_clusters(centroids, with_moments=True)
            found = self._contenders(sample)
        self._contenders_a_row = max(1.0, len(found.rows) / len(sample))
        return self._cost_of(sample, found)

    def _moments_pay(self, sample: Integers, found: Contenders) -> bool:
        """They spare at most all contenders but one for each row, and none that the least gap needs."""
        partition = self._partition
        spare = partition.sizes[found.clusters].sum() * (1 / len(sample) - 1 / len(found.rows)) * partition.n
        if spare <= (cost := _moments_cost(self._backend, self._data, partition)):
            return False
        for_the_gap = self._cost_of(sample, self._contenders(sample, means=False))
        return for_the_gap < WORTH_IT * partition.n**2 / 2 - cost

    def _cost_of(self, sample: Integers, found: Contenders) -> float:
        """Of what is still to do, if all rows are like these."""
        members, bundles = self._meetings(sample, found)
        weight = self._partition.n / len(sample)
        loads = self._loads(members, bundles, weight)
        pairs = (self._sizes[bundles] / np.maximum(loads, 1)).sum()
        rows = np.count_nonzero(loads <= 1) * GATHER_COST + found.examined * (self._data.width + ROW_COST)
        tiles = len(self._bundles) * 2 * _tile_cost(self._backend, self._data)
        inside = np.square(self._sizes).sum() / 2
        whole = len(np.unique(self._couples(members, bundles)[loads > 1]))
        waiting = weight * len(found.rows) * CONTENDER_WAIT + whole * TILE_WAIT
        preparing = preparing_cost(self._backend, self._data, self._partition)
        idle = waiting * self._backend.idle_pairs(self._data)
        return inside + weight * (pairs + rows) + tiles + preparing + idle

    def _probe_gap(self, sample: Integers) -> None:
        """Measures a few rows that lie close to another cluster. The least gap is at most theirs."""
        found = self._bounds.contenders(
            self._backend, self._data.among(sample), self._partition.codes[sample], means=True, gap=0
        )
        closest = np.argsort(found.mean_squares, kind="stable")[:PROBES]
        found = found._replace(rows=found.rows[closest], clusters=found.clusters[closest])
        parts = self._gather(*self._meetings(sample, found, with_own=True))
        schedule = rows_against_clusters(parts, wanted=Wanted(extremes=True))
        self._backend.run(self._data, schedule, [self.extremes], lambda _: None)

    def _contenders(self, members: Integers, means: bool = True) -> Contenders:
        gap = float(self.extremes.gaps[0]) if self._wanted.extremes else 0
        gap = math.sqrt(gap) if self._data.metric.squared else gap
        means &= self._wanted.other_means
        if not (gap or means):  # nothing is closer than equal rows
            return Contenders(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0), 0)
        points, codes = self._data.among(members), self._partition.codes[members]
        return self._bounds.contenders(self._backend, points, codes, means, gap)

    def _meetings(
        self, given: Integers, found: Contenders, with_own: bool = False
    ) -> tuple[Integers, Integers]:
        """Members, and the bundles that they have to meet. The bundles ascend."""
        keys = np.sort(self._bundle_of[found.clusters] * len(given) + found.rows)
        bundles, rows = np.divmod(keys[np.diff(keys, prepend=-1) > 0], len(given))
        kept = with_own | (bundles != self._own_bundles(given[rows]))
        return given[rows[kept]], bundles[kept]

    def _own_bundles(self, members: Integers) -> Integers:
        return self._bundle_of[self._partition.codes[members]]

    def _couples(self, members: Integers, bundles: Integers) -> Integers:
        """A number for each member's own bundle and the one it meets, which is the same both ways."""
        own = self._own_bundles(members)
        return np.minimum(own, bundles) * len(self._bundles) + np.maximum(own, bundles)

    def _loads(self, members: Integers, bundles: Integers, weight: float = 1) -> Floats:
        """What the rows of the two bundles ask of each other, as a share of all pairs between them."""
        couples = np.unique(self._couples(members, bundles), return_inverse=True)[1]
        return np.bincount(couples, weight / self._sizes[self._own_bundles(members)]).astype(float)[couples]

    def run(self, advance: Advance) -> RowMeans:
        """The extremes are then complete too."""
        wanted, n = self._wanted, self._partition.n
        total, error_bound = RowTally(self._backend.xp, n * wanted.own_sums, wanted.runner_up), 0.0
        for span in self._spans(n):
            sums = ClusterSums(self._joint, wanted)
            reducers: list[Reducer] = [sums] * wanted.own_sums + [self.extremes] * wanted.extremes
            if (schedule := self._schedule(span)).rows:
                self._backend.run(
                    self._data, schedule, reducers, part_of(advance, (span.stop - span.start) / n)
                )
            if wanted.own_sums:
                means = next(sums.finish()).moved(self._backend.xp.asarray)
                total.absorb(means)
                error_bound = max(error_bound, means.error_bound)
        if wanted.runner_up:
            self._settle_close_calls(total.finish(error_bound))
        return total.finish(error_bound)

    def _spans(self, rows: int) -> list[slice]:
        return spans(rows, int(MOST_CONTENDERS / self._contenders_a_row))

    def _schedule(self, span: slice) -> Schedule:
        """For a span of the members. The first span takes all pairs inside bundles."""
        members, bundles = self._meetings(self._members[span], self._contenders(self._members[span]))
        own, stops = self._own_bundles(members), np.cumsum(self._sizes)
        in_span = (stops - self._sizes >= span.start) & (stops <= span.stop)
        # Where two bundles ask for more pairs than lie between them, they meet whole and feed both sides.
        whole = (self._loads(members, bundles) > 1) & in_span[own] & in_span[bundles]
        parts = self._gather(members[~whole], bundles[~whole])
        couples = np.unique(self._couples(members[whole], bundles[whole]))
        for partner, bundle in zip(*np.divmod(couples, len(parts)), strict=True):
            parts[bundle][0].extend(self._bundles[partner])
        return rows_against_clusters(parts, inside=span.start == 0, mirrored=True, wanted=self._wanted)

    def schedule_for(self, members: Integers, direct: bool = False, **options: Any) -> Schedule:
        """Just these members, against their own clusters and their contenders."""
        found, codes = self._contenders(members), self._partition.codes
        rows, clusters = (
            np.append(found.rows, np.arange(len(members))),
            np.append(found.clusters, codes[members]),
        )
        meetings = self._meetings(members, found._replace(rows=rows, clusters=clusters), with_own=True)
        return rows_against_clusters(self._gather(*meetings, held=direct), direct=direct, **options)

    def _gather(
        self, members: Integers, bundles: Integers, held: bool = False
    ) -> list[tuple[list[Block], list[Block]]]:
        """For each bundle, the blocks of the members that meet it, and its own. `bundles` ascend.

        A GPU's blocks are too long for tiles whose values are `held`, so those take fewer members.
        """

        def most_rows(bundle: list[Block]) -> int:
            fitting = self._backend.tile_side**2 // max(map(len, bundle)) if held else self._most_rows
            return max(1, min(self._most_rows, fitting))

        chosen = np.split(members, bundles.searchsorted(np.arange(1, len(self._bundles))))
        return [
            (gather_blocks(self._joint, some, most_rows(bundle)) if len(some) else [], bundle)
            for some, bundle in zip(chosen, self._bundles, strict=True)
        ]

    def _settle_close_calls(self, means: RowMeans) -> None:
        """Against their contenders alone, by direct differences. Only true ties stay close calls."""
        backend, close = self._backend, close_calls(self._backend, self._partition, means)
        for some in (close[span] for span in self._spans(len(close))):
            sums = ClusterSums(self._joint, self._wanted)
            backend.run(self._data, self.schedule_for(some, direct=True), [sums], lambda _: None)
            again, rows = next(sums.finish()).at(some).moved(backend.xp.asarray), backend.xp.asarray(some)
            means.runner_up[rows] = again.runner_up
            tied = again.second <= again.least * (1 + 2 * TIE)
            means.second[rows] = backend.xp.where(tied, means.least[rows], np.inf)
