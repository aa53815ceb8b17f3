"""Points that lie on the workers, in shards of consecutive rows."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NoReturn

import numpy as np

from ...inputs import Points, Source
from ...support import EXACT_INTEGERS, Array, Device, Integers, Rows, on_host, spans
from .tasks import Future, Tasks
from .worker import Setting, outline_of, outline_shard, pick_rows

# Sorting by cluster takes a task for each shard and group, so both are limited.
MAX_SHARDS = 200
SHARD_BYTES = 2**26  # while the shards are few enough


class ShardedPoints(Points):
    """On the client it holds just an outline: a few rows that give the same scale as all would."""

    def __init__(
        self, tasks: Tasks, shards: list[Future], starts: Integers, setting: Setting, device: Device
    ):
        super().__init__(setting.outline, setting.metric, device, setting.float32_ok)
        self.setting = setting
        self._tasks = tasks
        self._shards = shards
        self._starts = starts

    def take(self, members: Rows) -> NoReturn:
        raise AssertionError("The rows are on the workers.")

    def distances(self, rows: Integers, columns: Integers) -> Array:
        """For a few rows, such as medoids, which then come to the client."""
        near, *sides = self._near(rows, columns)
        return near.distances(*sides)

    def paired_distances(self, rows: Integers, partners: Integers) -> Array:
        near, *sides = self._near(rows, partners)
        return near.paired_distances(*sides)

    def _near(self, rows: Integers, others: Integers) -> tuple[Points, Integers, Integers]:
        members, places = np.unique(np.concatenate([rows, others]), return_inverse=True)
        near = self.setting.prepare(self.fetch(members), self.device, self.rows_of(members))
        return near, places[: len(rows)], places[len(rows) :]

    def by_shard(self, members: Integers) -> Iterator[tuple[Future, int, Integers, Integers]]:
        """Each shard that has some, its first row, their places in `members`, and their rows in it."""
        rows = self.rows_of(members)
        order = np.argsort(rows, kind="stable")
        bounds = np.searchsorted(rows[order], self._starts).tolist()
        for held, start, first, stop in zip(
            self._shards, self._starts.tolist(), bounds, bounds[1:], strict=False
        ):
            if first < stop:
                yield held, start, order[first:stop], rows[order[first:stop]] - start

    def collect(self, members: Integers, near: str | None = None) -> Future:
        """The stored rows of these members, on one worker."""
        parts = list(self.by_shard(members))
        pieces = [self._tasks.submit(pick_rows, held, rows) for held, _, _, rows in parts]
        places = np.concatenate([places for _, _, places, _ in parts])
        return self._tasks.submit(_assemble, places, *pieces, near=near)

    def fetch(self, members: Integers) -> Array:
        return self.collect(members).result()


def _assemble(places: Integers, *pieces: Array) -> Array:
    rows = np.empty((len(places), pieces[0].shape[1]), pieces[0].dtype)
    rows[places] = np.concatenate(pieces)
    return rows


def shard(
    tasks: Tasks, source: Source, setting: Setting, device: Device, used: Integers | None
) -> ShardedPoints:
    """Checks the used rows on the way."""
    values = source.values
    if not source.lazy:
        count = min(MAX_SHARDS, max(len(tasks.threads), math.ceil(values.nbytes / SHARD_BYTES)))
        parts = spans(len(values), math.ceil(len(values) / count))
        shards, sizes = [], [span.stop - span.start for span in parts]
        for span in parts:
            shards.append(tasks.hold(np.array(on_host(values[span]))))
            shards[-1].exception()  # waits for it to arrive, or copies of all would queue up here
    else:
        # A tall chunk is cut: with a chunk for each column, one shard would hold everything.
        most = math.ceil(len(values) / min(MAX_SHARDS, math.ceil(values.nbytes / SHARD_BYTES)))
        chunks = [span.stop - span.start for size in values.chunks[0] for span in spans(size, 2 * most)]
        sizes = [sum(chunks[span]) for span in spans(len(chunks), math.ceil(len(chunks) / MAX_SHARDS))]
        blocks = values.rechunk((tuple(sizes), -1), method="tasks").to_delayed().ravel().tolist()
        shards = list(map(tasks.track, tasks.client.compute(blocks)))
    starts = np.cumsum([0, *sizes])

    of_shards = [None] * len(shards) if used is None else np.split(used, used.searchsorted(starts[1:-1]))

    def outlined(setting: Setting) -> Setting:
        outlines = [
            tasks.submit(outline_shard, held, start, rows, setting)
            for held, start, rows in zip(shards, starts.tolist(), of_shards, strict=False)
            if rows is None or len(rows)
        ]
        if not outlines:  # all rows are noise
            return replace(setting, outline=np.empty((0, values.shape[1])))
        return replace(setting, outline=outline_of(np.concatenate(tasks.gather(outlines)), setting.metric))

    setting = outlined(setting)
    if values.dtype.kind in "iu" and np.abs(setting.outline.astype(float)).max(initial=0) >= EXACT_INTEGERS:
        outlined(setting)  # whether they would be rounded depends on the range of all
    return ShardedPoints(tasks, shards, starts, setting, device)
