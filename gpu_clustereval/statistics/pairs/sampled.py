"""The exact silhouettes of some members, from the tiles between them and the rest."""

from ...backends.protocol import Backend
from ...inputs.data import Data
from ...inputs.joint import JointLabelings
from ...inputs.partition import Partition
from ...inputs.source import Source
from ...pairs.blocks import cut_blocks, gather_blocks
from ...pairs.schedules import Wanted, rows_against
from ...pairs.sums import ClusterSums
from ...support.arrays import Floats, Integers
from ...support.progress import Advance
from ..needs import Need, Request
from ..planner import Planner
from ..row_means import silhouette_widths
from .pruning import preparing_cost

WANTED = Wanted(own_sums=True, other_means=True)


class SampledWidths:
    def __init__(self, backend: Backend, source: Source, data: Data, partition: Partition, rows: int):
        """At least so many `rows` will be asked for."""
        self._backend, self._data, self._partition = backend, data, partition
        self._joint = JointLabelings([partition])
        idle, self._pruned = backend.machine.idle_pairs(data.width, data.narrow), None
        if rows * partition.n > 2 * preparing_cost(partition, data.narrow, idle):
            request = Request(partition, Need.SILHOUETTES, None, source.metric)
            self._pruned = Planner(backend, source, [request], data).routes[0].probe

    def of(self, members: Integers, advance: Advance) -> Floats:
        backend, joint, partition = self._backend, self._joint, self._partition
        if self._pruned:
            schedule = self._pruned.schedule_for(members, with_own=True, wanted=WANTED)
        else:
            limits = backend.block_limits(self._data, joint)
            schedule = rows_against(
                gather_blocks(joint, members, limits[0]), cut_blocks(joint, *limits), wanted=WANTED
            )
        sums = ClusterSums(joint, WANTED)
        backend.run(self._data, schedule, [sums], advance)
        means = next(sums.finish()).at(members)
        return silhouette_widths(backend, means.own_sums, means.least, partition, members)
