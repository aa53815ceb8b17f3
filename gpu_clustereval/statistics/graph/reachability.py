"""A minimum spanning tree of all members under mutual reachability, by Boruvka's method.

Most of its edges lead to a row's nearest neighbours, and take no search. Ties may fall either way: the
longest step of a path is the same in every such tree.
"""

from collections.abc import Iterator

import numpy as np

from ...backends.protocol import Backend
from ...inputs.data.protocol import Data
from ...inputs.labels.joint import JointLabelings
from ...support.arrays import Floats, Integers, on_host, xp_of
from ...support.progress import Advance, part_of
from ...tiling.blocks import Block, cut_blocks, gather_blocks
from ...tiling.driver import Tile
from ...tiling.reducers import PerRow
from ...tiling.schedules import rows_against
from .trees import Edges, join_parts


def mutual_reachability_mst(
    backend: Backend,
    data: Data,
    whole: JointLabelings,
    neighbours: Integers,
    distances: Floats,
    cores: Floats,
    advance: Advance,
) -> Edges:
    """A few of the edges may close a circle of equal weights. `whole` has all members in one cluster."""
    rows = np.arange(len(cores))
    parts: Integers = rows
    columns = cut_blocks(whole, backend.tile_side)
    # Each row's known edges: to its neighbours, and last the one that a search has found.
    partners = np.column_stack([neighbours, rows])
    weights = np.column_stack([np.maximum(np.maximum(distances, cores[neighbours]), cores[:, None]), cores])
    floors = distances.max(axis=1)  # no unknown edge outwards is lighter
    ends, lengths, left = [], [], 1.0
    while parts.any():
        weights[parts[partners] == parts[:, None]] = np.inf
        places = weights.argmin(axis=1)
        lightest = weights[rows, places]
        order = np.lexsort((lightest, parts))
        leaders = order[np.diff(parts[order], prepend=-1) > 0]
        stale = floors < lightest[leaders][parts]
        if len(settled := leaders[np.bincount(parts, stale) == 0]):
            ends.append(np.array([settled, partners[settled, places[settled]]]))
            lengths.append(lightest[settled])
            parts = join_parts(parts, ends[-1])
            continue
        # The largest part can wait for the others to reach it.
        searched = np.flatnonzero(stale & (parts != np.bincount(parts).argmax()))
        schedule = rows_against(gather_blocks(whole, searched, backend.tile_side // 2), columns)
        search, left = _LightestOutwards(parts, cores), left / 2
        backend.run(data, schedule, [search], part_of(advance, left))
        members, (found, others) = search.finish()
        floors[members] = weights[members, -1] = np.maximum(found, cores[members])
        partners[members, -1] = others
    advance(left)
    return Edges(np.concatenate(ends, axis=1), np.concatenate(lengths))


class _LightestOutwards(PerRow):
    """Each row's lightest edge to another part, apart from its own core: the weight and the other row."""

    def __init__(self, parts: Integers, cores: Floats):
        super().__init__()
        self._parts = parts
        self._cores = cores

    def close(self) -> None:
        self._parts, self._cores = self._parts[:0], self._cores[:0]

    def find(self, tile: Tile) -> Iterator[tuple[Block, Floats]]:
        rows, columns, xp = tile.rows.members, tile.columns.members, xp_of(tile.values)
        table = xp.maximum(tile.values, xp.asarray(self._cores[columns]))
        ours, theirs = xp.asarray(self._parts[rows]), xp.asarray(self._parts[columns])
        table = xp.where(ours[:, None] == theirs, np.inf, table)
        places = table.argmin(axis=1)
        yield tile.rows, np.array([on_host(table[xp.arange(len(rows)), places]), columns[on_host(places)]])

    def combine(self, old: Floats, new: Floats) -> Floats:
        return np.where(new[0] < old[0], new, old)
