"""How any call is computed: the strategies, what each costs in seconds, and the choice among them.

1. Each labeling takes the quickest strategy that can give what its indices need. Where some labeling
   takes all pairs, others join that walk if this is quicker than their own strategy.
2. Indices beyond the defaults add the walks of `FURTHER_WALKS`.
3. The CPU takes its compiled loops if they save more than their start (`backends/cpu/start.py`).
4. `backend="auto"` takes the GPU if that does all this sooner than the CPU, counting its start.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..backends.cpu.backend import HOST
from ..backends.cpu.threads import Workers
from ..backends.machines import COMPILED, CPU, GPU, Machine
from ..backends.protocol import Backend
from ..inputs import Data, Partition, Source
from ..inputs.labels.joint import estimate_subclusters
from ..support import Advance
from ..support.forcing import FORCED
from .centroids import Centroids
from .cluster_sums.all_pairs import PairSummary
from .cluster_sums.one_table import MAX_CLUSTERS, means_from_one_table
from .cluster_sums.pruning.pruned_walk import PrunedWalk, least_cost
from .cluster_sums.sorted_columns.means import means_by_column
from .merit_sample import MAX_ROWS
from .needs import Need, Request

# In walks over all pairs. Labelings share all but the last, and that of `merit` is over a sample.
FURTHER_WALKS = {Need.ROWS: 5, Need.VALUES: 2, Need.GRAPH: 5, Need.MERIT: 5, Need.RANKS: 20}
TREE_WALKS = 3
NO_EXTREMES = "it gives only mean distances, and these indices need more"


@dataclass
class Route:
    """One labeling's way to what it needs of the pairs."""

    request: Request
    source: Source
    backend: Backend
    strategy: str = ""  # stays empty if nothing is needed
    verdicts: dict[str, float | str] = field(default_factory=dict)  # seconds, or why it does not apply
    probe: PrunedWalk | None = None
    pruned_pairs: float | None = None  # by that probe
    centroids: Centroids | None = None  # likewise

    @property
    def is_shared(self) -> bool:
        return self.strategy == ALL_PAIRS

    def seconds(self, machine: Machine, strategy: str) -> float:
        known = self.verdicts[strategy] if machine is self.backend.machine else ""
        return STRATEGIES[strategy].seconds(self, machine) if isinstance(known, str) else known

    def run(self, data: Data, advance: Advance) -> PairSummary:
        run = STRATEGIES[self.strategy].run
        assert run, "all pairs are walked once for all labelings"
        return run(self, data, advance)


def pair_seconds(source: Source, machine: Machine) -> float:
    return machine.pair(source.kernel, source.mean_width, source.float32_ok)


def walk_seconds(source: Source, machine: Machine, n: int, pairs: float | None = None) -> float:
    """Of so many `pairs` among n rows. Default: all."""
    twice = n * min(n, machine.diagonal) / 2
    return machine.walk + ((n * n / 2 if pairs is None else pairs) + twice) * pair_seconds(source, machine)


def _why_not_centroids(route: Route) -> str:
    """Strategies are compared only where the centroids leave something to do."""
    if route.source.metric.squared:
        return "they give the mean distances, but these indices need more"
    return "this metric's mean distances do not follow from them"


def _centroid_seconds(route: Route, machine: Machine) -> float:
    partition, source = route.request.partition, route.source
    to_clusters = partition.k * route.request.means.other_means * pair_seconds(source, machine.uncompiled)
    return partition.n * (source.mean_width * machine.value + to_clusters)


def _why_not_columns(route: Route) -> str:
    if not route.source.sums_over_columns:
        return "the distances are no sums over the columns of dense points"
    return NO_EXTREMES if route.request.walk.extremes or route.request.walk.squares else ""


def _column_seconds(route: Route, machine: Machine) -> float:
    source, n, k = route.source, route.request.partition.n, route.request.partition.k
    rows = n if route.request.means.other_means else n / k  # that are measured to each cluster
    seconds = k * machine.lookups(rows, source.mean_width)
    if (gower := source.metric.gower) and gower.gaps.any():  # each pattern of blanks goes the quicker way
        seconds = np.minimum(seconds, gower.pattern_counts * rows * pair_seconds(source, machine)).sum()
    return 2 * machine.walk + n * source.mean_width * machine.sorting + seconds


def _run_columns(route: Route, data: Data, advance: Advance) -> PairSummary:
    request = route.request
    return PairSummary.of(means_by_column(route.backend, data, request.partition, request.means, advance))


def _why_not_one_table(route: Route) -> str:
    partition, walk = route.request.partition, route.request.walk
    if partition.n > route.backend.one_table_rows or partition.k > MAX_CLUSTERS:
        return "it is for a few hundred rows in a few clusters, on the CPU"
    return NO_EXTREMES if walk.extremes or walk.squares else ""


def _table_seconds(route: Route, machine: Machine) -> float:
    return machine.walk / 4 + route.request.partition.n**2 * pair_seconds(route.source, machine.uncompiled)


def _run_one_table(route: Route, data: Data, advance: Advance) -> PairSummary:
    means = means_from_one_table(route.backend, data, route.request.partition, route.request.means)
    advance(1)
    return PairSummary.of(means)


def _why_not_pruned(route: Route) -> str:
    if not route.source.is_euclidean or route.request.walk.squares:
        return "its bounds hold only for Euclidean distances and angles between dense points"
    if not route.request.walk.between_clusters:
        return "only pairs inside clusters are needed"
    if route.request.partition.n <= route.backend.one_table_rows and not FORCED.strategy:
        return "the rows are too few to repay its bounds"
    if not 2 < route.request.partition.k <= route.backend.longest_axis:
        return "there are too few or too many clusters to rule any out"
    return "the clusters are no tighter than chance" if route.pruned_pairs == math.inf else ""


def _pruned_seconds(route: Route, machine: Machine) -> float:
    """The least that it could take, until it has been probed."""
    pairs = route.pruned_pairs or least_cost(route.backend, route.source, route.request)
    return walk_seconds(route.source, machine, route.request.partition.n, pairs)


def _run_pruned(route: Route, data: Data, advance: Advance) -> PairSummary:
    walk, route.probe = route.probe, None
    assert walk
    summary = PairSummary.of(walk.run(advance))
    summary.diameters, summary.least_gap = walk.extremes.finish()[0]
    return summary


def _all_pairs_seconds(route: Route, machine: Machine) -> float:
    partition = route.request.partition
    inside = None if route.request.walk.between_clusters else np.square(partition.sizes).sum() / 2
    sums = partition.n * partition.k if route.request.walk.other_means else 0
    return walk_seconds(route.source, machine, partition.n, inside) + sums * machine.tallying


@dataclass(frozen=True)
class Strategy:
    why_not: Callable[[Route], str]
    seconds: Callable[[Route, Machine], float]
    run: Callable[[Route, Data, Advance], PairSummary] | None = None


CENTROIDS, COLUMNS, PRUNED, ALL_PAIRS = "centroids", "sorted columns", "pruned", "all pairs"
STRATEGIES = {
    # Sums of squared distances follow from the centroids. Where they do, they are always taken from there.
    CENTROIDS: Strategy(_why_not_centroids, _centroid_seconds),
    # A sum of one term for each column follows from each cluster's sorted columns.
    COLUMNS: Strategy(_why_not_columns, _column_seconds, _run_columns),
    # For a few hundred rows, one table is quicker than setting up a walk.
    "one table": Strategy(_why_not_one_table, _table_seconds, _run_one_table),
    # Bounds prove of most clusters that they are not a row's nearest, so it skips them.
    PRUNED: Strategy(_why_not_pruned, _pruned_seconds, _run_pruned),
    # Each pair once, in tiles, for all labelings that take it. This always applies.
    ALL_PAIRS: Strategy(lambda route: "", _all_pairs_seconds),
}


class Planner:
    """The routes of these requests on one backend.

    Without the `data`, pruning counts at its best if `probes` will follow, and otherwise not at all.
    """

    def __init__(
        self,
        backend: Backend,
        source: Source,
        requests: Sequence[Request],
        data: Data | None = None,
        probes: bool = True,
    ):
        self.backend, self.source, self._machine = backend, source, backend.machine
        self._probes = probes
        wholes = {each.noise_key: each for each in requests if Need.OVERALL_MEDOID in each.needs}
        self.further = any(each.needs & Need.FURTHER for each in requests)
        self.routes = [self._judge(each) for each in requests]
        self.overall = {key: self._judge(each.for_overall_medoid()) for key, each in wholes.items()}
        self.shared: list[Route] = []
        if walking := [each for each in (*self.routes, *self.overall.values()) if ALL_PAIRS in each.verdicts]:
            self._choose(walking, data)

    def _judge(self, request: Request) -> Route:
        route = Route(request, self.source, self.backend)
        if request.walk:
            route.verdicts = {
                name: each.why_not(route) or each.seconds(route, self._machine)
                for name, each in STRATEGIES.items()
            }
            if not self._probes:
                del route.verdicts[PRUNED]
        elif request.means or request.needs & (Need.SQUARES | Need.CENTROIDS):
            route.strategy, route.verdicts = CENTROIDS, {CENTROIDS: _centroid_seconds(route, self._machine)}
        return route

    def _choose(self, routes: list[Route], data: Data | None) -> None:
        self.shared, alone = routes, [_quickest_alone(route) for route in routes]
        together, joining = self.shared_seconds(self._machine), self._joining(self._machine)
        apart = sum(seconds for seconds, _ in alone)

        def goes_alone(at: int) -> bool:
            seconds, name = alone[at]
            return name == FORCED.strategy if FORCED.strategy else seconds < joining or apart < together

        # The dearest first: once the walk over all pairs is certain, few are worth a probe.
        for at in sorted(range(len(routes)), key=alone.__getitem__, reverse=True):
            if data is not None and alone[at][1] == PRUNED and goes_alone(at):
                self._probe(routes[at], data)
                hoped, alone[at] = alone[at][0], _quickest_alone(routes[at])
                apart += alone[at][0] - hoped
        for at, route in enumerate(routes):
            route.strategy = alone[at][1] if goes_alone(at) else ALL_PAIRS
            route.probe = route.probe if route.strategy == PRUNED else None
        self.shared = [route for route in routes if route.is_shared]

    def _probe(self, route: Route, data: Data) -> None:
        partition = route.request.partition
        walk = PrunedWalk(self.backend, data.over(partition.members), partition, route.request.walk)
        route.probe, route.centroids = walk, walk.centroids
        route.pruned_pairs = walk.estimate_cost(however_loose=bool(FORCED.strategy))
        route.verdicts[PRUNED] = _why_not_pruned(route) or _pruned_seconds(route, self._machine)

    @property
    def has_probed(self) -> bool:
        return any(each.pruned_pairs for each in self.routes)

    def _joining(self, machine: Machine) -> float:
        """What one more labeling adds to the shared walk."""
        n = max(each.request.partition.n for each in self.shared)
        joining = machine.walk / 2 + n**2 / 2 * machine.joining
        if not machine.merging or len(self.shared) == 1:
            return joining
        # The backend splits the labelings before each one adds more than a walk.
        return min(
            joining + n * self._subclusters / 2 * machine.merging, walk_seconds(self.source, machine, n)
        )

    @cached_property
    def _subclusters(self) -> float:
        return estimate_subclusters([each.request.partition for each in self.shared])

    def shared_seconds(self, machine: Machine) -> float:
        if not self.shared:
            return 0
        longest = max(each.seconds(machine, ALL_PAIRS) for each in self.shared)
        return longest + self._joining(machine) * (len(self.shared) - 1)

    def own_seconds(self, route: Route, machine: Machine) -> tuple[float, float, float]:
        """What it does not share: means from the centroids, its own strategy, and each kind of tree."""
        request, source = route.request, self.source
        return (
            _centroid_seconds(route, machine) if source.metric.squared and request.means else 0,
            0 if route.strategy in ("", CENTROIDS, ALL_PAIRS) else route.seconds(machine, route.strategy),
            TREE_WALKS * walk_seconds(source, self._for_further(machine, Need.INNER), source.n_rows)
            if self.further and request.needs & Need.INNER
            else 0,
        )

    def further_seconds(self, need: Need, machine: Machine) -> float:
        """For all the labelings that have this need."""
        count = sum(bool(each.request.needs & need) for each in self.routes)
        rows = min(self.source.n_rows, MAX_ROWS) if need is Need.MERIT else self.source.n_rows
        walks = FURTHER_WALKS[need] * (count if need is Need.RANKS else min(count, 1))
        return walks * walk_seconds(self.source, self._for_further(machine, need), rows)

    def _for_further(self, machine: Machine, need: Need) -> Machine:
        """These walks hold their tiles, and under Euclidean distance only neighbours gain by a loop."""
        return (
            machine.uncompiled
            if self.source.is_euclidean and not need & (Need.GRAPH | Need.MERIT)
            else machine
        )

    def seconds(self, machine: Machine) -> float:
        total = self.shared_seconds(machine)
        for route in (*self.routes, *self.overall.values()):
            means, strategy, tree = self.own_seconds(route, machine)
            total += means + strategy + (tree and tree * len(route.request.needs & Need.INNER))
        return total + sum(self.further_seconds(need, machine) for need in FURTHER_WALKS if self.further)


def _quickest_alone(route: Route) -> tuple[float, str]:
    timed = [(seconds, name) for name, seconds in route.verdicts.items() if not isinstance(seconds, str)]
    allowed = [each for each in timed if each[1] != ALL_PAIRS and FORCED.strategy in ("", each[1])]
    return min(allowed, default=(math.inf, ALL_PAIRS))


def is_brief(source: Source, n_labelings: int) -> bool:
    """Whether even every walk would be over before a GPU has started."""
    walks = n_labelings * sum(FURTHER_WALKS.values()) * 2
    return not FORCED.gpu and walks * walk_seconds(source, CPU, source.n_rows) < GPU.start


def repays_a_gpu(source: Source, seconds: Callable[[Machine], float], n_jobs: int | None) -> bool:
    """Threads queue for the GIL, so the CPU's speed grows only with the root of their number."""
    on_cpu = min(seconds(CPU), COMPILED.start + seconds(COMPILED))
    if FORCED.gpu or on_cpu <= GPU.start:
        return FORCED.gpu and on_cpu > CPU.walk
    sending = source.n_rows * source.mean_width * source.values.dtype.itemsize * GPU.byte
    return GPU.start + sending + seconds(GPU) < on_cpu / math.sqrt(Workers(n_jobs).count())


def share_of_walk(source: Source, partition: Partition) -> float:
    """What the silhouettes cost in closed form on the CPU, in walks over all pairs. Infinite without one."""
    if not source.sums_over_columns:
        return 0 if source.metric.squared else math.inf
    route = Route(Request(partition, Need.SILHOUETTES, None, source.metric), source, HOST)
    return _column_seconds(route, CPU) / _all_pairs_seconds(route, CPU)
