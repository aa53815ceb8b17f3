"""One walk over the pairs for all labelings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...backends.protocol import Backend, BetterApart, Data, PairSummary, Wanted
from ...inputs.cells import Cells, Part
from ...inputs.partition import Partition
from ...support.arrays import on_host
from ...support.progress import Advance, part_of


def walk_pairs(
    backend: Backend,
    data: Data,
    partitions: Sequence[Partition],
    wanted: Wanted,
    advance: Advance,
    part: Part | None = None,
) -> list[PairSummary]:
    """Where the backend declines to take them together, the coarse and the fine labelings walk apart."""
    cells = Cells(partitions, part)
    try:
        return backend.walk(data.over(cells.partition.members), cells, wanted, advance)
    except BetterApart:
        pass
    counts = np.diff(cells.firsts)
    order = np.argsort(counts, kind="stable")
    middle = min(len(order) - 1, 1 + int(np.searchsorted(np.cumsum(counts[order]), counts.sum() / 2)))
    summaries: dict[int, PairSummary] = {}
    for half in (order[:middle].tolist(), order[middle:].tolist()):
        found = walk_pairs(
            backend, data, [partitions[at] for at in half], wanted, part_of(advance, 0.5), part
        )
        for at in half:  # on the host, which leaves the device's memory to the next walk
            summary = found.pop(0)
            summaries[at] = replace(summary, means=summary.means.moved(on_host))
    return [summaries[at] for at in range(len(partitions))]
