"""The client's side. It does the work of size n or k x d itself, and sends the rest to the workers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from ...inputs import Data, JointLabelings, Partition, Source
from ...support import Advance, Array, Floats, Integers
from ...tiling import Block, FusedReductions, Reducer, Schedule
from ..cpu.backend import NumpyBackend
from ..cpu.sharing import fit_together, gain_together
from ..cuda.tuning import fused_block_limits
from ..protocol import Pass, ShardResult
from .shards import shard
from .tasks import Tasks
from .walk import group_rows, walk_on_workers
from .worker import References, Setting, gpu_block_size, run_pass


class DaskBackend(NumpyBackend):
    def __init__(
        self, client: Any, name: str, source: Source, repays: bool, n_jobs: int | None, compiled: bool
    ):
        """The workers use their GPUs only if all have one, since tiles are cut to suit."""
        super().__init__(n_jobs=1, threadable=False)
        self._tasks = Tasks(client)
        self._gpu_block_size = 0
        if name == "cupy" or repays:
            shape = replace(source, values=np.empty((0, source.values.shape[1])))
            self._gpu_block_size = min(client.run(gpu_block_size, name, shape).values(), default=0)
        self.name = "cupy" if self._gpu_block_size else "numpy"
        self.compiled = compiled and self.name == "numpy"
        self._setting = Setting(
            source.metric, source.float32_ok, self.name, n_jobs or 1, compiled=self.compiled
        )
        self._group_rows = group_rows(source.n_rows, self._tasks)
        self.tile_side = min(self.tile_side, self._group_rows)

    @contextmanager
    def session(self) -> Iterator[None]:
        with super().session(), self._tasks.session():
            yield

    def prepare(self, source: Source, used: Integers | None, **options: Any) -> Data:
        return shard(self._tasks, source, self._setting, self, used)

    @property
    def one_table_rows(self) -> int:
        return 0  # the rows are not here

    def searches_quickly(self, data: Data, n: int) -> bool:
        return False

    def takes_slots(self, width: int, partition: Partition) -> bool:
        return False

    def block_limits(self, data: Data, joint: JointLabelings) -> tuple[int, int]:
        if not self._gpu_block_size:
            rows, subclusters = super().block_limits(data, joint)
        else:
            rows, subclusters = fused_block_limits(self._gpu_block_size, data.width, joint.mean_size)
        return min(rows, self._group_rows), subclusters

    def shares_walk(
        self, data: Data, joint: JointLabelings, blocks: list[Block], wanted: FusedReductions
    ) -> bool:
        gains = self.name == "cupy" or gain_together(self.machine, data, joint, blocks)
        return gains and fit_together(blocks, wanted, self._group_rows)

    def run(self, data: Any, schedule: Schedule, reducers: Sequence[Reducer], advance: Advance) -> None:
        self.pairs_measured += schedule.n_pairs
        walk_on_workers(self._tasks, data, schedule, reducers, advance)

    def map_shards(
        self,
        work: Pass,
        data: Any,
        codes: Integers,
        references: Integers | None,
        *shared: Any,
        advance: Advance | None = None,
        weights: Floats | None = None,
    ) -> ShardResult:
        tasks = self._tasks
        common, visiting = tasks.hold((data.setting, shared)), None
        if references is not None:
            visiting = tasks.submit(References, data.rows_of(references), data.collect(references))
        parts = list(data.by_shard(np.arange(len(codes))))
        results = [
            tasks.submit(
                run_pass,
                work,
                held,
                first_row,
                rows,
                codes[places],
                None if weights is None else weights[places],
                visiting,
                common,
            )
            for held, first_row, places, rows in parts
        ]
        total = tasks.merge(_add_totals, results)
        own_parts = []
        for future in [tasks.submit(_of_members, result, urgent=True) for result in results]:
            own_parts.append(future.result())
            if advance:
                advance(1 / len(results))
        places = np.argsort(np.concatenate([places for _, _, places, _ in parts]), kind="stable")
        return total.result()[0], [
            part[places] if len(part) else part for part in map(np.concatenate, zip(*own_parts, strict=True))
        ]


def _add_totals(*results: ShardResult) -> ShardResult:
    return reduce(add, (total for total, _ in results)), []


def _of_members(result: ShardResult) -> list[Array]:
    return result[1]
