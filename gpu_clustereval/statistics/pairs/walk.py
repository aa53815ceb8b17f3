"""One walk over the pairs for all labelings' sums, extremes and squares."""

from collections.abc import Sequence

import numpy as np

from ...backends.protocol import Backend
from ...inputs.data import Data
from ...inputs.joint import JointLabelings
from ...inputs.partition import Partition
from ...pairs.driver import Reducer
from ...pairs.reducers import Extremes, Squares
from ...pairs.row_tally import RowMeans
from ...pairs.schedules import Wanted
from ...support.arrays import Floats, on_host
from ...support.progress import Advance, part_of
from ..centroids import Centroids
from .one_table import fits_one_table, means_from_one_table
from .pruning import plan_pruning

FULL_WALK_SHARES = 10  # of the progress bar, beside one for each pruned walk


class PairSummary:
    """What a walk found for one labeling. Only what was wanted is set."""

    centroids: Centroids | None = None  # if the walk took them
    means: RowMeans
    diameters: Floats
    least_gap: float
    squares: Floats  # for each cluster, summed from each of its rows: to its own rows, and to all rows


def walk_pairs(
    backend: Backend, data: Data, partitions: Sequence[Partition], wanted: Wanted, advance: Advance
) -> list[PairSummary]:
    if len(partitions) == 1 and fits_one_table(backend, only := partitions[0], wanted):
        summary = PairSummary()
        summary.means = means_from_one_table(backend, data.over(only.members), only, wanted)
        advance(1)
        return [summary]
    pruned = plan_pruning(backend, data, partitions, wanted)
    rest = [at for at in range(len(partitions)) if at not in pruned]
    summaries, share = {}, 1 / (len(pruned) + FULL_WALK_SHARES * bool(rest))
    while pruned:
        at, walk = pruned.popitem()
        summaries[at] = summary = PairSummary()
        summary.centroids, summary.means = walk.centroids, walk.run(part_of(advance, share))
        summary.diameters, summary.least_gap = walk.extremes.finish()[0]
    if rest:
        others, advance = [partitions[at] for at in rest], part_of(advance, FULL_WALK_SHARES * share)
        summaries |= zip(rest, _walk_in_full(backend, data, others, wanted, advance), strict=True)
    return [summaries[at] for at in range(len(partitions))]


def _walk_in_full(
    backend: Backend, data: Data, partitions: Sequence[Partition], wanted: Wanted, advance: Advance
) -> list[PairSummary]:
    joint = JointLabelings(partitions)
    members = data.over(joint.partition.members)
    if (plan := backend.plan(members, joint, wanted)) is None:
        return _walk_apart(backend, data, partitions, wanted, advance)
    (schedule, sums), extremes, squares = plan, Extremes(joint), Squares(joint)
    # Extremes come last, since they may overwrite a tile.
    reducers: list[Reducer] = (
        [sums] * wanted.own_sums + [squares] * wanted.squares + [extremes] * wanted.extremes
    )
    backend.run(members, schedule, reducers, advance)

    summaries = [PairSummary() for _ in partitions]
    for labeling, means in enumerate(sums.finish() if wanted.own_sums else ()):
        summaries[labeling].means = means.at(joint.members_of(labeling))
    for summary, found in zip(summaries, extremes.finish() if wanted.extremes else (), strict=False):
        summary.diameters, summary.least_gap = found
    for summary, totals in zip(summaries, squares.finish() if wanted.squares else (), strict=False):
        summary.squares = totals
    return summaries


def _walk_apart(
    backend: Backend, data: Data, partitions: Sequence[Partition], wanted: Wanted, advance: Advance
) -> list[PairSummary]:
    """The coarse labelings, and then the fine ones."""
    counts = np.array([partition.k for partition in partitions])
    order = np.argsort(counts, kind="stable")
    middle = min(len(order) - 1, 1 + int(np.searchsorted(np.cumsum(counts[order]), counts.sum() / 2)))
    summaries: dict[int, PairSummary] = {}
    for half in (order[:middle].tolist(), order[middle:].tolist()):
        found = _walk_in_full(backend, data, [partitions[at] for at in half], wanted, part_of(advance, 0.5))
        for summary in found if wanted.own_sums else ():
            summary.means = summary.means.moved(on_host)  # leaves the device's memory to the next walk
        summaries |= zip(half, found, strict=True)
    return [summaries[at] for at in range(len(partitions))]
