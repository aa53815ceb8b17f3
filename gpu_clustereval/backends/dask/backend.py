"""The client's side. It does the work of size n or k x d itself, and sends the rest to the workers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ...inputs.cells import Cells
from ...support.arrays import Array, Device, Floats, Integers
from ...support.progress import Advance
from ..cpu.backend import NumpyBackend
from ..protocol import Data, PairSummary, Pass, Passed, Wanted
from .shards import ShardedPoints, shard
from .tasks import Tasks
from .walk import walk_blocks
from .worker import References, Setting, run_pass


class DaskBackend(NumpyBackend):
    def __init__(self, client: Any, setting: Setting):
        super().__init__(n_jobs=1, threadable=False)
        self._tasks = Tasks(client)
        self._setting = setting

    @contextmanager
    def session(self) -> Iterator[None]:
        with super().session(), self._tasks.session():
            yield

    def place(self, values: Array, precomputed: bool, used: Integers | None = None) -> tuple[Array, Device]:
        return shard(self._tasks, values, self._setting, self, used), self

    def across(
        self,
        work: Pass,
        data: Data,
        codes: Integers,
        references: Integers | None,
        *shared: Any,
        advance: Advance | None = None,
    ) -> Passed:
        assert isinstance(data, ShardedPoints)
        tasks = self._tasks
        common, visiting = tasks.hold((data.setting, shared)), None
        if references is not None:
            visiting = tasks.submit(References, data.rows_of(references), data.collect(references))
        parts = list(data.by_shard(np.arange(len(codes))))
        results = [
            tasks.submit(run_pass, work, held, first_row, rows, codes[places], visiting, common)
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

    def distances(self, data: Data, rows: Integers, columns: Integers) -> Floats:
        """For a few rows, such as medoids, which then come to the client."""
        assert isinstance(data, ShardedPoints)
        members, places = np.unique(np.concatenate([rows, columns]), return_inverse=True)
        near = data.setting.prepare(data.fetch(members), self)
        return super().distances(near, places[: len(rows)], places[len(rows) :])

    def walk(self, data: Data, cells: Cells, wanted: Wanted, advance: Advance) -> list[PairSummary]:
        assert isinstance(data, ShardedPoints)
        self.name, summaries = walk_blocks(self._tasks, data, cells, wanted, advance)
        return summaries


def _add_totals(*results: Passed) -> Passed:
    return sum(total for total, _ in results), []


def _of_members(result: Passed) -> list[Array]:
    return result[1]
