"""The exact silhouettes of some members, from the tiles between them and the rest."""

from ...backends.protocol import Backend
from ...inputs.data import Data
from ...inputs.joint import JointLabelings
from ...inputs.partition import Partition
from ...pairs.blocks import cut_blocks, gather_blocks
from ...pairs.schedules import Wanted, rows_against
from ...pairs.sums import ClusterSums
from ...support.arrays import Floats, Integers
from ...support.progress import Advance
from ..row_means import silhouette_widths
from .pruning import plan_pruning, preparing_cost

WANTED = Wanted(own_sums=True, other_means=True)


class SampledWidths:
    def __init__(self, backend: Backend, data: Data, partition: Partition, rows: int):
        """At least so many `rows` will be asked for."""
        self._backend, self._data, self._partition = backend, data, partition
        self._joint = JointLabelings([partition])
        repaid = rows * partition.n > 2 * preparing_cost(backend, data, partition)
        self._pruned = plan_pruning(backend, data, [partition], WANTED).get(0) if repaid else None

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
