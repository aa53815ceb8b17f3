"""Each cluster's minimum spanning tree, by Boruvka's method: every part takes its lightest edge outwards.

An edge weighs the greatest of its length and its two rows' cores. Ties go by the lesser core, the length,
the lower row and the higher row. That order is strict, so there is just one tree.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array

from ...support.arrays import Array, Floats, Integers, on_host, xp_of
from ...support.progress import Advance, part_of
from ...tiling.blocks import Block
from ...tiling.driver import Tile
from ...tiling.reducers import PerRow
from .inside import FAR, Inside, inside_values

SHED_BITS = 13  # leaves steps of about 1e-12


@dataclass(frozen=True)
class Edges:
    ends: Integers  # [end][edge]
    weights: Floats


def span_clusters(inside: Inside, cores: Floats | None, advance: Advance) -> Edges:
    partition, left = inside.partition, 1.0
    search = _Search(inside, cores)
    edges, weights = [np.empty((2, 0), np.intp)], [np.empty(0)]
    parts: Integers = np.arange(partition.n)
    while (growing := _growing(parts, partition.codes)).any():
        rows = search.lightest_edges(parts, growing, part_of(advance, left / 2))
        ends, firsts = np.unique(np.sort([rows, search.partners[rows]], axis=0), axis=1, return_index=True)
        edges.append(ends)
        weights.append(search.keys[0, rows[firsts]])
        parts, left = join_parts(parts, ends), left / 2
    advance(left)
    return Edges(np.concatenate(edges, axis=1), np.concatenate(weights))


def _growing(parts: Integers, codes: Integers) -> Array:
    """The rows outside their cluster's largest part, which can wait for the others to reach it."""
    sizes = np.bincount(parts)
    ranks = sizes[parts] * len(sizes) + parts
    largest = np.zeros(codes.max() + 1, ranks.dtype)
    np.maximum.at(largest, codes, ranks)
    return ranks < largest[codes]


def join_parts(parts: Integers, ends: Integers) -> Integers:
    from scipy.sparse.csgraph import connected_components  # slow to import

    count = int(parts.max()) + 1
    links = coo_array((np.ones(ends.shape[1], bool), tuple(parts[ends])), shape=(count, count))
    return connected_components(links, directed=False)[1].astype(np.intp)[parts]


def _coarse(values: Array) -> Array:
    """Rounds off the last bits, so that a core or a length ties with what it equals on paper."""
    spread = values * (2.0**SHED_BITS + 1)
    spread -= spread - values
    return spread


class _Search:
    """Keeps each row's lightest edge outwards. Once that leads inside, it is a lower bound on the next."""

    def __init__(self, inside: Inside, cores: Floats | None):
        n = inside.partition.n
        self._inside = inside
        self._cores = None if cores is None else _coarse(cores)
        self.partners = np.arange(n)
        self.keys = np.zeros((3, n))  # weight, lesser core, length

    def lightest_edges(self, parts: Integers, growing: Array, advance: Advance) -> Integers:
        """For each growing part, the row where its edge begins."""
        known = parts[self.partners] != parts
        bounds = np.full(parts.max() + 1, np.inf)
        np.minimum.at(bounds, parts[known], self.keys[0, known])
        stale = growing & ~known & (self.keys[0] <= bounds[parts])
        if stale.any():
            rows, found = self._inside.reduce(_LightestEdges(parts, self._cores), stale, advance)
            self.keys[:, rows], self.partners[rows] = found[:-1], found[-1]

        rows = np.flatnonzero(growing & (parts[self.partners] != parts))
        lower, higher = np.sort([rows, self.partners[rows]], axis=0)
        rows = rows[np.lexsort((higher, lower, *self.keys[::-1, rows], parts[rows]))]
        return rows[np.diff(parts[rows], prepend=-1) > 0]


class _LightestEdges(PerRow):
    """Each row's lightest edge outwards: its weight, lesser core, length and other row."""

    def __init__(self, parts: Integers, cores: Floats | None):
        super().__init__()
        self._parts = parts
        self._cores = cores

    def close(self) -> None:
        self._parts, self._cores = self._parts[:0], None

    def find(self, tile: Tile) -> Iterator[tuple[Block, Floats]]:
        rows, columns = tile.rows.members, tile.columns.members
        *keys, places = map(on_host, self._search(rows, columns, inside_values(tile)))
        found = np.array([*keys, columns[places]])
        none = ~(found[0] < FAR)
        found[:-1, none], found[-1, none] = np.inf, rows[none]
        yield tile.rows, found

    def combine(self, old: Floats, new: Floats) -> Floats:
        first_difference = (old != new).argmax(axis=0)
        return np.where((new < old)[first_difference, np.arange(old.shape[1])], new, old)

    def _search(self, rows: Integers, columns: Integers, table: Array) -> tuple[Array, ...]:
        """A cluster's columns come in the order of their rows, so the first of a tie wins."""
        xp = xp_of(table)
        lines, table = xp.arange(len(rows)), table if self._cores is None else _coarse(table)
        table = xp.where(
            xp.asarray(self._parts[rows])[:, None] == xp.asarray(self._parts[columns]), np.inf, table
        )
        if self._cores is None:
            places = table.argmin(axis=1)
            return table[lines, places], xp.zeros(len(rows)), table[lines, places], places
        ours, theirs = xp.asarray(self._cores[rows]), xp.asarray(self._cores[columns])
        padded = xp.maximum(table, theirs)
        weights = xp.maximum(padded.min(axis=1), ours)
        cores = xp.where(padded <= weights[:, None], theirs, np.inf)
        lesser = xp.minimum(cores.min(axis=1), ours)
        # Where the row's own core is the lesser, all of the lightest edges tie on it.
        allowed = xp.where(lesser < ours, lesser, np.finfo(np.float64).max)
        places = xp.where(cores <= allowed[:, None], table, np.inf).argmin(axis=1)
        return weights, lesser, table[lines, places], places
