"""What a backend supplies, beyond being a device."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeAlias

from ..inputs import Data, JointLabelings, Partition, Source
from ..support import Advance, Array, Device, Floats, Integers
from ..tiling import (
    Block,
    ClusterSums,
    Extremes,
    FusedReductions,
    Reducer,
    RowMeans,
    Schedule,
    Slots,
    all_pairs,
    cut_blocks,
    inside_clusters,
)
from .machines import CPU, GPU, Machine

# A pass over members. It takes a backend, data, the members' clusters, the references and what is shared.
# It returns a total that adds up over any split of the members, and arrays with a value for each.
# One that sums over members also takes their weights, as the keyword `weights`.
ShardResult: TypeAlias = tuple[Any, list[Array]]
Pass: TypeAlias = Callable[..., ShardResult]
WalkSetup: TypeAlias = tuple[Schedule, ClusterSums]


def as_keyword(weights: Floats | None) -> dict[str, Floats]:
    return {} if weights is None else {"weights": weights}


class GpuMemoryError(MemoryError):
    """The GPU's memory ran out, and not the host's."""


class GpuUnusableError(RuntimeError):
    """No kernel runs, or none that would suit this job."""


class Backend(Device, ABC):
    name: str
    tile_side: int  # of a tile whose values are held
    max_held_values: int  # the values that a statistic may hold through a walk
    compiled = False
    pairs_measured = 0.0  # by its walks so far

    @property
    def machine(self) -> Machine:
        return GPU if self.name == "cupy" else CPU

    @property
    def one_table_rows(self) -> int:
        """Up to so many rows are measured on the host all at once, with no walk."""
        return 0

    @abstractmethod
    def session(self) -> AbstractContextManager[object]:
        """Holds the threads or the device for the length of one evaluation."""

    def prepare(self, source: Source, used: Integers | None, **options: Any) -> Data:
        return source.prepare(self, used, **options)

    @abstractmethod
    def run(self, data: Data, schedule: Schedule, reducers: Sequence[Reducer], advance: Advance) -> None:
        """Makes the schedule's tiles, and feeds them to the reducers."""

    def block_limits(self, data: Data, joint: JointLabelings) -> tuple[int, int]:
        """The most rows and the most subclusters in a block, for a schedule that has `wanted`."""
        return self.tile_side, self.tile_side

    def set_up_walk(self, data: Data, joint: JointLabelings, wanted: FusedReductions) -> WalkSetup | None:
        """How to visit all pairs that `wanted` takes. None if several labelings are better off apart."""
        blocks = cut_blocks(joint, *self.block_limits(data, joint))
        if joint.several and not self.shares_walk(data, joint, blocks, wanted):
            return None
        arrange = all_pairs if wanted.between_clusters else inside_clusters
        return arrange(blocks, wanted=wanted), ClusterSums(joint, wanted)

    def may_share_walk(self, data: Data, partitions: Sequence[Partition]) -> bool:
        """A first judgement of several labelings, before the time is spent to sort their subclusters."""
        return True

    @abstractmethod
    def shares_walk(
        self, data: Data, joint: JointLabelings, blocks: list[Block], wanted: FusedReductions
    ) -> bool:
        """Whether the sums of these labelings fit together, and are quicker so."""

    def codes_of(self, partition: Partition) -> Array:
        """The members' clusters, where this backend's passes read them. Asking again is free."""
        return partition.codes

    @abstractmethod
    def least_by(self, values: Array, groups: Array, count: int) -> Array:
        """Each group's least value. No value is negative."""

    def takes_slots(self, width: int, partition: Partition) -> bool:
        """Whether it has `sum_slots` and `tally_slots` for Euclidean points."""
        return False

    def sum_slots(
        self,
        data: Data,
        partition: Partition,
        slots: Slots,
        wanted: FusedReductions,
        extremes: Extremes,
        advance: Advance,
        direct: bool,
    ) -> tuple[Array, float]:
        """The slots' sums, and the `error_bound` of the means."""
        raise NotImplementedError

    def tally_slots(self, partition: Partition, slots: Slots, sums: Array, found: RowMeans) -> None:
        """Enters those sums into blank means."""
        raise NotImplementedError

    def searches_quickly(self, data: Data, n: int) -> bool:
        """Whether the CPU's `candidate_search` serves for the neighbours among these `n` members."""
        return False

    def map_shards(
        self,
        work: Pass,
        data: Data,
        codes: Array,
        references: Integers | None,
        *shared: Any,
        advance: Advance | None = None,
        weights: Floats | None = None,
    ) -> ShardResult:
        """Runs a pass where the rows lie. `references` are the members to which all others are measured.

        A pass that runs in this process gets `advance`, if there is one, as its last argument.
        """
        return work(
            self, data, codes, references, *shared, *([advance] if advance else []), **as_keyword(weights)
        )

    @abstractmethod
    def product(self, left: Array, right: Array) -> Array:
        """left @ right.T, in float64. Two stacks of blocks give a stack of tables."""

    @abstractmethod
    def squared_distances(self, left: Array, right: Array) -> Array:
        """Between two float64 blocks, with an error near 1e-16 of the rows' squared lengths."""
