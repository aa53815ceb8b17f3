"""Walk only the pairs inside clusters, and those from each row to the clusters that contend for it.

Costs are counted in pairs of the full walk, which the planner turns into seconds.
"""

import math
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from ....backends.protocol import Backend
from ....inputs import TIE, Data, JointLabelings, Partition, Source
from ....support import Advance, Array, Integers, on_host, part_of, spans, xp_of
from ....tiling import Extremes, FusedReductions, RowMeans, RowTally
from ...blocks import clusters_of
from ...centroids import centroids_of
from ...needs import Request
from ..row_means import close_calls
from .bounds import Candidates, bound_clusters
from .cluster_groups import ClusterGroups, most_mixed
from .cluster_slots import ClusterSlots
from .meetings import Meetings
from .moments import ROW_COST

Chosen: TypeAlias = tuple[Array, Array]  # some members, and their clusters

GATHER_COST = 100  # of a row that is measured against one more cluster
PREPARING_COST = 200  # of a row, before its bounds
ENTRY_COST = 2  # of the bound for a row and a cluster
COMPILED_COSTS = 100, 0.5  # the same two, with the CPU's loops
COMPILED_SETUP = 400_000  # of the probe and the slots
TILES_IN_A_CALL = 1 / 6  # the calls for a tile take as long as this share of a full one's pairs
CHANCE_RATIO = 3  # of the variance between clusters to that within. Random labels give 1

# Microseconds on the host, for which a GPU waits. The first three are rounded from profiles on an H100.
ROW_WAIT = 0.15
CONTENDER_WAIT = 0.1
TILE_WAIT = 1200  # and as much again with extremes
STACK_WAIT = 1000  # for a block of moments, and again in each table of bounds that uses them
# With slots on the GPU, only the last of those applies. These three are estimates.
SLOTS_WAIT = 5000  # for the whole walk, and as much again with extremes
GPU_COSTS = 200, 8  # of a row and of a bound, whose tables take several passes
PADDING_COST = 2 * 128**2  # of a cluster, whose patches are not full

SAMPLE_ROWS = 512
SAMPLE_BOUNDS = 2**18  # among many clusters the sample shrinks, down to a quarter
PROBES = 16  # rows that are measured for a first gap
# So many contenders are held at once, or so many for each row if that is more.
MAX_CONTENDERS = 2**21
MAX_FOR_A_ROW = 2.5


class Costs:
    """Of a labeling's steps on a backend."""

    def __init__(self, backend: Backend, width: int, float32_ok: bool, partition: Partition):
        self._backend, self._width, self._partition = backend, width, partition
        machine = backend.machine
        self.idle, self.dearness = machine.idle_pairs(width, float32_ok), machine.dearness(width, float32_ok)
        row, entry = COMPILED_COSTS if backend.compiled else (PREPARING_COST, ENTRY_COST)
        row_wait, self.contender_wait, self._tile_wait, padding = ROW_WAIT, CONTENDER_WAIT, TILE_WAIT, 0
        if machine.waits_for_host and backend.takes_slots(width, partition):
            (row, entry), padding = GPU_COSTS, partition.k * PADDING_COST
            row_wait, self.contender_wait, self._tile_wait = 0, 0, SLOTS_WAIT
        for_a_row = (row + entry * partition.k) * self.dearness + row_wait * self.idle
        self.preparing = partition.n * for_a_row + padding
        self.preparing += COMPILED_SETUP * self.dearness if backend.compiled else 0

    def moments(self) -> float:
        partition = self._partition
        products = float(np.minimum(partition.sizes, self._width) @ partition.sizes)
        blocks = math.ceil(partition.n * (partition.k + self._width) / self._backend.block_size)
        waiting = (1 + blocks) * STACK_WAIT * self.idle
        return (partition.n * GATHER_COST + products) * self.dearness + waiting

    def tile(self, wanted: FusedReductions) -> float:
        calls = (
            TILES_IN_A_CALL * self._backend.tile_side**2 * (self.dearness if self._backend.compiled else 1)
        )
        return max(calls, self._tile_wait * (1 + wanted.extremes) * self.idle)


def least_cost(backend: Backend, source: Source, request: Request) -> float:
    """If each row had just one contender, and every tile fed both sides."""
    partition, wanted = request.partition, request.walk
    costs = Costs(backend, source.values.shape[1], source.float32_ok, partition)
    inside = np.square(partition.sizes, dtype=float).sum() / 2
    between = partition.n * partition.sizes.min() / 2 * wanted.other_means
    tiles = 2 * min(partition.k, partition.n / most_mixed(backend))
    if backend.takes_slots(source.values.shape[1], partition):
        tiles = 1
    return float(inside + between + costs.preparing + tiles * costs.tile(wanted))


class PrunedWalk:
    def __init__(self, backend: Backend, data: Data, partition: Partition, wanted: FusedReductions):
        self._backend, self._data, self._partition, self._wanted = backend, data, partition, wanted
        self._joint = JointLabelings([partition])
        self._contenders_a_row, self._costs = 1.0, Costs(backend, data.width, data.float32_ok, partition)
        self.centroids = centroids_of(backend, data, partition)
        self.extremes = Extremes(self._joint)

    def estimate_cost(self, however_loose: bool = False) -> float:
        """Makes the bounds, and tries them on a sample."""
        partition, centroids, wanted = self._partition, self.centroids, self._wanted
        between = centroids.between.sum() / (partition.k - 1)
        within = centroids.within.sum() / max(1, partition.n - partition.k)
        if between <= CHANCE_RATIO * within and not however_loose:
            return math.inf
        backend, data = self._backend, self._data
        self._groups: Meetings = (
            ClusterSlots(backend, data, partition)
            if backend.takes_slots(data.width, partition)
            else ClusterGroups(backend, data, self._joint)
        )
        self._bounds = bound_clusters(centroids, with_moments=False)
        count = min(partition.n, SAMPLE_ROWS, max(SAMPLE_ROWS // 4, SAMPLE_BOUNDS // partition.k))
        places = np.linspace(0, partition.n - 1, count).astype(np.intp)
        index = xp_of(self._groups.members).asarray(places)
        sample = on_host(self._groups.members[index]), on_host(self._groups.codes[index])
        if wanted.extremes:
            self._probe_gap(sample)
        found = self._contenders(sample)
        if wanted.other_means and self._moments_pay(sample, found):
            self._bounds = bound_clusters(centroids, with_moments=True)
            found = self._contenders(sample)
        self._contenders_a_row = max(1.0, len(found.rows) / len(places))
        return self._cost_of(sample, found)

    def _moments_pay(self, sample: Chosen, found: Candidates) -> bool:
        """They spare at most all contenders but one for each row, and none that the least gap needs."""
        partition = self._partition
        spare = (
            partition.sizes[found.clusters].sum() * (1 / len(sample[0]) - 1 / len(found.rows)) * partition.n
        )
        if spare <= (cost := self._costs.moments()):
            return False
        for_the_gap = self._cost_of(sample, self._contenders(sample, means=False))
        return for_the_gap < partition.n**2 / 2 - cost

    def _cost_of(self, sample: Chosen, found: Candidates) -> float:
        """Of what is still to do, if all rows are like these."""
        backend, data, sizes = self._backend, self._data, self._groups.sizes
        meetings = self._groups.pair_up(*sample, found.rows, found.clusters)
        meetings = meetings.only(meetings.own != meetings.met)
        weight = self._partition.n / len(sample[0])
        loads = self._groups.loads(meetings) * weight
        # Two groups that meet whole save up to half of the pairs, but only if they lie in one span.
        savings = (1 - 1 / np.clip(loads, 1, 2)) / len(self._spans(self._partition.n))
        pairs = meetings.counts @ (sizes[meetings.met] * (1 - savings))
        gathered = (loads <= 1) | isinstance(self._groups, ClusterSlots)
        rows = meetings.counts[gathered].sum() * GATHER_COST + found.examined * (data.width + ROW_COST)
        rows *= self._costs.dearness if backend.compiled else 1
        waiting = len(found.rows) * self._costs.contender_wait * self._costs.idle
        calls = self._groups.count_calls(meetings, loads) * self._costs.tile(self._wanted)
        inside = np.square(sizes).sum() / 2
        return inside + weight * (pairs + rows + waiting) + calls + self._costs.preparing

    def _probe_gap(self, sample: Chosen) -> None:
        """Measures a few rows that lie close to another cluster. The least gap is at most theirs."""
        found = self._bounds.contenders(
            self._backend, self._data.among(sample[0]), sample[1], means=True, gap=0
        )
        closest = np.argsort(found.mean_squares, kind="stable")[:PROBES]
        meetings = self._groups.pair_up(*sample, found.rows[closest], found.clusters[closest])
        self._groups.meet(meetings, None, FusedReductions(extremes=True), self.extremes, lambda _: None)

    def _contenders(self, chosen: Chosen, means: bool = True) -> Candidates:
        gap = float(self.extremes.gaps[0]) if self._wanted.extremes else 0
        gap = math.sqrt(gap) if self._data.metric.squared else gap
        means &= self._wanted.other_means
        if not (gap or means):  # nothing is closer than equal rows
            xp = xp_of(chosen[0])
            return Candidates(xp.empty(0, np.intp), xp.empty(0, np.intp), xp.empty(0), 0)
        return self._bounds.contenders(self._backend, self._data.among(chosen[0]), chosen[1], means, gap)

    def run(self, advance: Advance) -> RowMeans:
        """The extremes are then complete too."""
        wanted, groups, n = self._wanted, self._groups, self._partition.n
        total, error_bound = RowTally(self._backend.xp, n * wanted.own_sums, wanted.runner_up), 0.0
        for span in self._spans(n):
            chosen = groups.members[span], groups.codes[span]
            meetings = groups.pair_up(*chosen, *self._contenders(chosen)[:2])
            step = part_of(advance, len(chosen[0]) / n)
            if means := groups.meet(meetings, span, wanted, self.extremes, step):
                total.absorb(means)
                error_bound = max(error_bound, means.error_bound)
        if wanted.runner_up:
            self._settle_close_calls(total.finish(error_bound))
        return total.finish(error_bound)

    def _spans(self, rows: int) -> list[slice]:
        most = max(MAX_CONTENDERS, MAX_FOR_A_ROW * self._partition.n)
        return spans(rows, int(most / self._contenders_a_row))

    def means_of(
        self, members: Integers, advance: Advance, with_own: bool = True, direct: bool = False
    ) -> RowMeans:
        """Of just these members, against their contenders and if asked their own clusters."""
        chosen = members, clusters_of(self._backend, self._partition, members)
        rows, clusters = self._contenders(chosen)[:2]
        if with_own:
            rows, clusters = np.append(rows, np.arange(len(members))), np.append(clusters, chosen[1])
        pairs, wanted = self._groups.pair_up(*chosen, rows, clusters), replace(self._wanted, extremes=False)
        means = self._groups.meet(pairs, None, wanted, self.extremes, advance, direct)
        assert means
        return means.at(members)

    def _settle_close_calls(self, means: RowMeans) -> None:
        """Against their contenders alone, by direct differences. Only true ties stay close calls."""
        backend, close = self._backend, close_calls(self._backend, self._partition, means)
        for some in (close[span] for span in self._spans(len(close))):
            again, rows = (
                self.means_of(some, lambda _: None, with_own=False, direct=True),
                backend.xp.asarray(some),
            )
            means.runner_up[rows] = again.runner_up
            tied = again.second <= again.least * (1 + 2 * TIE)
            means.second[rows] = backend.xp.where(tied, means.least[rows], np.inf)
