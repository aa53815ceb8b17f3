"""Each cluster's minimum spanning tree, by Boruvka's method: every part takes its lightest edge outwards.

An edge weighs the greatest of its length and its two rows' cores. Ties go by the lesser core, the length,
the lower row and the higher row. That order is strict, so there is just one tree.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array

from ...support.arrays import Array, Floats, Integers
from ...support.progress import Advance, part_of
from .inner_tables import FAR, InnerTables, Pieces

SHED_BITS = 13  # leaves steps of about 1e-12


@dataclass(frozen=True)
class Edges:
    ends: Integers  # [end][edge], as positions
    weights: Floats


def span_clusters(tables: InnerTables, cores: Floats | None, advance: Advance) -> Edges:
    layout, left = tables.layout, 1.0
    search = _Search(tables, cores)
    edges, weights = [np.empty((2, 0), np.intp)], [np.empty(0)]
    parts: Integers = np.arange(layout.n)
    while (growing := _growing(parts, layout.slots)).any():
        rows = search.lightest_edges(parts, growing, part_of(advance, left / 2))
        ends, firsts = np.unique(np.sort([rows, search.partners[rows]], axis=0), axis=1, return_index=True)
        edges.append(ends)
        weights.append(search.keys[0, rows[firsts]])
        parts, left = _join(parts, ends), left / 2
    advance(left)
    return Edges(np.concatenate(edges, axis=1), np.concatenate(weights))


def _growing(parts: Integers, slots: Integers) -> Array:
    """The rows outside their cluster's largest part, which can wait for the others to reach it."""
    sizes = np.bincount(parts)
    ranks = sizes[parts] * len(sizes) + parts
    largest = np.zeros(slots[-1] + 1, ranks.dtype)
    np.maximum.at(largest, slots, ranks)
    return ranks < largest[slots]


def _join(parts: Integers, ends: Integers) -> Integers:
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

    def __init__(self, tables: InnerTables, cores: Floats | None):
        n = tables.layout.n
        self._tables = tables
        self._cores = None if cores is None else tables.backend.xp.asarray(_coarse(cores))
        self._parts: Array = None
        self.partners = np.arange(n)
        self.keys = np.zeros((3, n))  # weight, lesser core, length

    def lightest_edges(self, parts: Integers, growing: Array, advance: Advance) -> Integers:
        """For each growing part, the row where its edge begins."""
        known = parts[self.partners] != parts
        bounds = np.full(parts.max() + 1, np.inf)
        np.minimum.at(bounds, parts[known], self.keys[0, known])
        stale = np.flatnonzero(growing & ~known & (self.keys[0] <= bounds[parts]))
        self._parts = self._tables.backend.xp.asarray(parts)
        for rows, (keys, partners) in self._tables.map(self._search, stale):
            self.keys[:, rows], self.partners[rows] = keys, partners
            advance(len(rows) / len(stale))

        rows = np.flatnonzero(growing & (parts[self.partners] != parts))
        lower, higher = np.sort([rows, self.partners[rows]], axis=0)
        rows = rows[np.lexsort((higher, lower, *self.keys[::-1, rows], parts[rows]))]
        return rows[np.diff(parts[rows], prepend=-1) > 0]

    def _search(self, rows: Integers, pieces: Pieces) -> tuple[Floats, Integers]:
        """Columns come in the order of their rows, so the first of a tie wins."""
        backend = self._tables.backend
        best, partners = np.full((3, len(rows)), np.inf), rows.copy()
        for columns, table in pieces:
            *found, places = map(
                backend.to_host, self._search_piece(backend.xp.asarray(rows), columns, table)
            )
            better, tied = np.zeros(len(rows), bool), found[0] < FAR
            for new, old in zip(found, best, strict=True):
                better |= tied & (new < old)
                tied &= new == old
            best[:, better], partners[better] = np.array(found)[:, better], places[better] + columns.start
        return best, partners

    def _search_piece(self, rows: Array, columns: slice, table: Array) -> tuple[Array, ...]:
        xp, lines = self._tables.backend.xp, self._tables.backend.xp.arange(len(rows))
        table = table if self._cores is None else _coarse(table)
        table = xp.where(self._parts[rows][:, None] == self._parts[columns], np.inf, table)
        if self._cores is None:
            places = table.argmin(axis=1)
            return table[lines, places], xp.zeros(len(rows)), table[lines, places], places
        ours, theirs = self._cores[rows], self._cores[columns]
        reaches = xp.maximum(table, theirs)
        weights = xp.maximum(reaches.min(axis=1), ours)
        cores = xp.where(reaches <= weights[:, None], theirs, np.inf)
        lesser = xp.minimum(cores.min(axis=1), ours)
        # Where the row's own core is the lesser, all of the lightest edges tie on it.
        allowed = xp.where(lesser < ours, lesser, np.finfo(np.float64).max)
        places = xp.where(cores <= allowed[:, None], table, np.inf).argmin(axis=1)
        return weights, lesser, table[lines, places], places
