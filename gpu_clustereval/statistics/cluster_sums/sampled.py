"""The exact silhouettes of some members, from the tiles between them and the rest."""

from ...backends.protocol import Backend
from ...inputs import Data, JointLabelings, Partition, Source
from ...support import Advance, Floats, Integers
from ...tiling import ClusterSums, FusedReductions, RowMeans, cut_blocks, gather_blocks, rows_against
from ..needs import Need, Request
from ..planner import Planner
from .pruning.pruned_walk import Costs
from .row_means import silhouette_widths

WANTED = FusedReductions(own_sums=True, other_means=True)


class SampledWidths:
    def __init__(self, backend: Backend, source: Source, data: Data, partition: Partition, rows: int):
        """At least so many `rows` will be asked for."""
        self._backend, self._data, self._partition = backend, data, partition
        self._joint = JointLabelings([partition])
        self._pruned = None
        if rows * partition.n > 2 * Costs(backend, data.width, data.float32_ok, partition).preparing:
            request = Request(partition, Need.SILHOUETTES, None, source.metric)
            self._pruned = Planner(backend, source, [request], data).routes[0].probe

    def of(self, members: Integers, advance: Advance) -> Floats:
        means = (
            self._pruned.means_of(members, advance) if self._pruned else self._against_all(members, advance)
        )
        widths = silhouette_widths(self._backend, means.own_sums, means.least, self._partition, members)
        return self._backend.to_host(widths)

    def _against_all(self, members: Integers, advance: Advance) -> RowMeans:
        joint, limits = self._joint, self._backend.block_limits(self._data, self._joint)
        schedule = rows_against(
            gather_blocks(joint, members, limits[0]), cut_blocks(joint, *limits), wanted=WANTED
        )
        sums = ClusterSums(joint, WANTED)
        self._backend.run(self._data, schedule, [sums], advance)
        return next(sums.finish()).at(members)
