"""Split a schedule into pairs of groups of blocks, run each on a worker, and merge the reducers there."""

import io
import math
import pickle
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from distributed import as_completed

from ...inputs import Points
from ...support import Advance, Array, Integers, on_gpu, on_host
from ...tiling import Block, Reducer, Schedule
from ..protocol import Backend
from .placement import Pair, place_pairs
from .shards import ShardedPoints
from .tasks import Box, Future, Tasks
from .worker import Setting

MAX_GROUPS = 200
GROUPS_A_THREAD = 4  # times the root of the threads, which gives each about eight tasks
GROUP_ROWS = 2**17  # while the groups are few enough: some seconds of a core


def group_rows(n: int, tasks: Tasks) -> int:
    threads = max(1, sum(tasks.threads.values()))
    return max(
        math.ceil(n / MAX_GROUPS), min(GROUP_ROWS, math.ceil(n / (GROUPS_A_THREAD * math.sqrt(threads))))
    )


def walk_on_workers(
    tasks: Tasks, data: ShardedPoints, schedule: Schedule, reducers: Sequence[Reducer], advance: Advance
) -> None:
    walks, merged = submit_walk(tasks, data, schedule, reducers)
    shares = {future.key: share for future, share in walks}
    waiting = as_completed([future for future, _ in walks], loop=tasks.client.loop)
    del walks  # so that the workers can drop what is merged
    for done in waiting:
        if done.status == "error":
            done.result()
        advance(shares[done.key])
    for reducer, found in zip(reducers, pickle.loads(merged.result()), strict=True):
        reducer.merge(found)


def submit_walk(
    tasks: Tasks, data: ShardedPoints, schedule: Schedule, reducers: Sequence[Reducer]
) -> tuple[list[tuple[Future, float]], Future]:
    """Each task with its share of the work, and the merged reducers."""
    rows, columns = _groups(schedule.rows, tasks), _groups(schedule.columns, tasks)
    costs = _costs(schedule, rows, columns)
    placed = place_pairs(costs, tasks.threads)
    groups: dict[tuple[int, int], Future] = {}

    def group_of(blocks: Sequence[Block], some: slice, near: str | None) -> Future:
        if (key := (id(blocks), some.start)) not in groups:
            members = np.concatenate([block.members for block in blocks[some]])
            meets = schedule.meets[some] if blocks is schedule.rows else ()
            about = Box((blocks[some], meets, some.start, data.rows_of(members)))
            groups[key] = tasks.submit(_make_group, about, data.collect(members, near), near=near)
        return groups[key]

    # Only the fused reducers are worth a GPU's while, and the others hold their state on the host.
    setting = data.setting if schedule.wanted else replace(data.setting, backend="numpy")
    common = tasks.hold((setting, replace(schedule, rows=(), columns=(), meets=()), pack(reducers)))
    walks, by_worker = [], defaultdict(list)
    for (first, second), near in placed.items():
        sides = group_of(schedule.rows, rows[first], near), group_of(schedule.columns, columns[second], near)
        by_worker[near].append(tasks.submit(walk_groups, *sides, common, near=near))
        walks.append((by_worker[near][-1], costs[first, second] / schedule.n_pairs))
    # On each worker first, so that little travels.
    merged = [tasks.merge(merge_reducers, futures, near) for near, futures in by_worker.items()]
    return walks, tasks.merge(merge_reducers, merged)


def _groups(blocks: Sequence[Block], tasks: Tasks) -> list[slice]:
    sizes = np.array([len(block) for block in blocks])
    numbers = (np.cumsum(sizes) - sizes) // group_rows(int(sizes.sum()), tasks)
    return [
        slice(*ends)
        for ends in pairwise([*np.flatnonzero(np.diff(numbers, prepend=-1)).tolist(), len(blocks)])
    ]


def _costs(schedule: Schedule, rows: list[slice], columns: list[slice]) -> dict[Pair, float]:
    """The number of pairs between each two groups that meet."""
    starts = np.cumsum([0, *map(len, schedule.columns)])
    bounds = starts[[*(some.start for some in columns), len(schedule.columns)]]
    costs: dict[Pair, float] = {}
    for first, some in enumerate(rows):
        low, high = starts[[(met.start, met.stop) for met in schedule.meets[some]]].T[:, :, None]
        pairs = np.array([len(block) for block in schedule.rows[some]]) @ np.diff(np.clip(bounds, low, high))
        costs |= {(first, int(second)): float(pairs[second]) for second in np.flatnonzero(pairs)}
    return costs


@dataclass(frozen=True)
class Group:
    """Consecutive blocks of a schedule, and their stored rows."""

    blocks: Sequence[Block]
    meets: Sequence[range]  # if they serve as rows
    first: int  # the number of the first block
    row_numbers: Integers  # the user's
    values: Array

    def __sizeof__(self) -> int:
        """Dask weighs that when it moves or spills data."""
        return self.values.nbytes + 16 * len(self.values)


def _make_group(about: Box, values: Array) -> Group:
    blocks, meets, first, row_numbers = about.value
    return Group(blocks, meets, first, row_numbers, values)


class _Places:
    """Where members lie among the rows that a task holds."""

    def __init__(self, members: Integers):
        self._members, self._places = np.unique(members, return_index=True)

    def __getitem__(self, members: Integers) -> Integers:
        return self._places[self._members.searchsorted(members)]


def walk_groups(ours: Group, theirs: Group, common: tuple[Setting, Schedule, bytes]) -> bytes:
    setting, whole, blank = common
    same = [block.key for block in ours.blocks] == [block.key for block in theirs.blocks]
    groups = [ours] if same else [ours, theirs]
    columns = groups[-1].blocks
    clipped = [
        range(max(met.start - theirs.first, 0), min(met.stop - theirs.first, len(columns)))
        for met in ours.meets
    ]
    rows, meets = zip(
        *((block, met) for block, met in zip(ours.blocks, clipped, strict=True) if met), strict=True
    )
    schedule = replace(whole, rows=rows, columns=columns, meets=meets)
    members = np.concatenate([block.members for group in groups for block in group.blocks])
    numbers = np.concatenate([group.row_numbers for group in groups])

    def walk(backend: Backend, points: Points) -> bytes:
        reducers = pickle.loads(blank)
        backend.run(points.over(_Places(members)), schedule, reducers, lambda share: None)
        for reducer in reducers:
            reducer.close()
        return pack(reducers)

    return setting.run(np.concatenate([group.values for group in groups]), numbers, walk)


def merge_reducers(first: bytes, *others: bytes) -> bytes:
    reducers = pickle.loads(first)
    for other in others:
        for reducer, found in zip(reducers, pickle.loads(other), strict=True):
            reducer.merge(found)
    return pack(reducers)


def pack(reducers: Sequence[Reducer]) -> bytes:
    """With their arrays on the host. Merging changes reducers, and Dask may need a task's result again."""

    class Pickler(pickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            return (np.asarray, (on_host(value),)) if on_gpu(value) else NotImplemented

    stream = io.BytesIO()
    Pickler(stream, pickle.HIGHEST_PROTOCOL).dump(list(reducers))
    return stream.getvalue()
