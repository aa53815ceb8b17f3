"""One walk over the pairs for all labelings' sums, extremes and squares."""

from collections.abc import Sequence
from functools import reduce
from itertools import compress
from operator import or_

import numpy as np

from ...backends.protocol import Backend
from ...inputs import Data, JointLabelings, Partition
from ...support import Advance, Floats, on_host, part_of
from ...tiling import Extremes, FusedReductions, Reducer, RowMeans, Squares
from ..needs import Request


class PairSummary:
    """What a strategy found for one labeling. Only what was wanted is set."""

    means: RowMeans
    diameters: Floats
    least_gap: float
    squares: Floats  # for each cluster, summed from each of its rows: to its own rows, and to all rows

    @staticmethod
    def of(means: RowMeans) -> "PairSummary":
        summary = PairSummary()
        summary.means = means
        return summary


def walk_all_pairs(
    backend: Backend, data: Data, requests: Sequence[Request], advance: Advance
) -> list[PairSummary]:
    wanted = reduce(or_, (request.walk for request in requests))
    return _walk_in_full(backend, data, [request.partition for request in requests], wanted, advance)


def _walk_in_full(
    backend: Backend, data: Data, partitions: Sequence[Partition], wanted: FusedReductions, advance: Advance
) -> list[PairSummary]:
    if len(partitions) > 1 and not backend.may_share_walk(data, partitions):
        return _walk_apart(backend, data, partitions, wanted, advance)
    joint = JointLabelings(partitions)
    members = data.over(joint.partition.members)
    if (plan := backend.set_up_walk(members, joint, wanted)) is None:
        return _walk_apart(backend, data, partitions, wanted, advance)
    (schedule, sums), extremes, squares = plan, Extremes(joint), Squares(joint)
    # Extremes come last, since they may overwrite a tile.
    reducers: list[Reducer] = list(
        compress([sums, squares, extremes], [wanted.own_sums, wanted.squares, wanted.extremes])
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
    backend: Backend, data: Data, partitions: Sequence[Partition], wanted: FusedReductions, advance: Advance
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
