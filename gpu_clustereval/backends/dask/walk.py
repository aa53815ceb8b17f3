"""Cut the triangle of pairs into blocks, walk each pair of blocks on a worker, and merge there."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from distributed import as_completed
from numpy.typing import NDArray

from ...inputs.cells import Cells
from ...pairs.row_tally import RowMeans
from ...support.progress import Advance, part_of
from ..bands import Layout
from ..protocol import BetterApart, PairSummary, Wanted, summarise
from .partials import Block, Common, Findings, merge_clusters, merge_rows, walk_two_blocks
from .placement import Pair, place_pairs
from .shards import ShardedPoints
from .tasks import Future, Tasks

MOST_BLOCKS = 200
BLOCKS_A_THREAD = 4  # times the root of the threads, which gives each about eight tasks
BLOCK_ROWS = 2**17  # while the blocks are few enough: some seconds of a core
UNFINISHED_BUDGET = 2**25  # values for a block


def cut_blocks(cells: Cells, threads: int) -> Layout:
    """A block is a band: whole cells, or a piece of one."""
    n = cells.partition.n
    rows = max(
        math.ceil(n / MOST_BLOCKS), min(BLOCK_ROWS, math.ceil(n / (BLOCKS_A_THREAD * math.sqrt(threads))))
    )
    while len((layout := Layout(cells, rows, rows)).bands) > MOST_BLOCKS:
        rows = math.ceil(rows * 1.2)
    return layout


@dataclass(frozen=True)
class Submitted:
    layout: Layout
    shares: list[tuple[Future, float]]  # each task of the walk, and its share of the work
    of_clusters: Future
    of_rows: list[Future]  # for each block


def walk_blocks(
    tasks: Tasks, data: ShardedPoints, cells: Cells, wanted: Wanted, advance: Advance
) -> tuple[str, list[PairSummary]]:
    """Returns the name of the workers' backend too."""
    walk = submit_walk(tasks, data, cells, wanted)
    found = _await(tasks, walk, advance)
    by_block: list[Findings] = tasks.gather(walk.of_rows)
    means = [_join(walk.layout, by_block, labeling) for labeling in range(len(cells.partitions))]
    del walk, by_block

    extremes, doubtful = found.extremes, found.doubtful()
    if doubtful.any():
        again = submit_walk(tasks, data, cells, Wanted(extremes=True, settled=True), doubtful)
        exact = _await(tasks, again, part_of(advance, 0)).extremes
        extremes.gaps[doubtful], extremes.nearest[doubtful] = exact.gaps[doubtful], exact.nearest[doubtful]
    return found.backend, summarise(cells, means, extremes, found.squares)


def _await(tasks: Tasks, walk: Submitted, advance: Advance) -> Findings:
    shares = {future.key: share for future, share in walk.shares}
    waiting = as_completed([future for future, _ in walk.shares], loop=tasks.client.loop)
    walk.shares.clear()  # so that the workers can drop what is merged
    for done in waiting:
        if done.status == "error":
            done.result()
        advance(shares[done.key])
    return walk.of_clusters.result()


def submit_walk(
    tasks: Tasks, data: ShardedPoints, cells: Cells, wanted: Wanted, only: NDArray[np.bool_] | None = None
) -> Submitted:
    """If `only` marks some clusters, the findings are complete for just those."""
    layout = cut_blocks(cells, max(1, sum(tasks.threads.values())))
    bands = layout.bands
    if (
        cells.several
        and layout.most_open(layout.spanning) * max(band.rows for band in bands) > UNFINISHED_BUDGET
    ):
        raise BetterApart
    marked = np.append(np.ones(len(cells.sizes), bool) if only is None else only, False)  # the last is noise
    needed = [marked[layout.clusters[:, band.slots]].any() for band in bands]
    costs = {
        (first, second): band.rows * other.rows / (2 if other is band else 1)
        for first, band in enumerate(bands)
        for second, other in enumerate(bands[first:], first)
        if other.span.start < layout.end_of_strip(band, wanted.between_clusters)
        and (needed[first] or needed[second])
    }
    placed = place_pairs(costs, tasks.threads)
    homes = {block: worker for pair, worker in placed.items() for block in pair}
    common = tasks.hold(
        Common(data.setting, wanted, cells.firsts, cells.sizes, np.flatnonzero(layout.spanning))
    )
    blocks = []
    for number, band in enumerate(bands):
        members = layout.order[band.span]
        about = number, cells.partition.rows_of(members), layout.clusters[:, layout.slots[band.span]]
        blocks.append(tasks.submit(Block, *about, data.collect(members, homes[number]), near=homes[number]))
    walks = {
        pair: tasks.submit(walk_two_blocks, blocks[pair[0]], blocks[pair[1]], common, near=near)
        for pair, near in placed.items()
    }
    of_clusters = _merge(tasks, merge_clusters, walks, placed)
    of_rows = [
        _merge(
            tasks,
            partial(merge_rows, number),
            {pair: each for pair, each in walks.items() if number in pair},
            placed,
        )
        for number in range(len(bands) * wanted.own_sums)
    ]
    total = sum(costs.values())
    return Submitted(layout, [(walks[pair], costs[pair] / total) for pair in walks], of_clusters, of_rows)


def _merge(
    tasks: Tasks, merge: Callable[..., Findings], walks: dict[Pair, Future], placed: dict[Pair, str | None]
) -> Future:
    """On each worker first, so that little travels."""
    by_worker = defaultdict(list)
    for pair, future in walks.items():
        by_worker[placed[pair]].append(future)
    merged = [tasks.merge(merge, futures, near) for near, futures in by_worker.items()]
    return tasks.submit(merge, tasks.merge(merge, merged), urgent=True)


def _join(layout: Layout, by_block: list[Findings], labeling: int) -> RowMeans:
    if not by_block:
        return RowMeans((), (), (), (), error_bound=0)
    parts = [found.rows[number].means[labeling] for number, found in enumerate(by_block)]
    places = layout.places[layout.cells.members_of(labeling)]
    own_sums, least, second, runner_up = (
        np.concatenate(each)[places] for each in zip(*(part.arrays for part in parts), strict=True)
    )
    return RowMeans(own_sums, least, second, runner_up, max(part.error_bound for part in parts))
