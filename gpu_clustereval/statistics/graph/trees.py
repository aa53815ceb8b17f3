"""Each cluster's minimum spanning tree, by Boruvka's method: every part takes its lightest edge outwards.

An edge weighs the greatest of its length and its two rows' cores. Ties go by the lesser core, the length,
the lower row and the higher row. That order is strict, so there is just one tree.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.sparse import coo_array

from ...support import Advance, Array, Floats, Integers, on_host, part_of, xp_of
from ...tiling import Block, PerRow, Tile
from .inside import FAR, Inside, inside_values

SHED_BITS = 13  # leaves steps of about 1e-12
Nearest: TypeAlias = tuple[Integers, Floats]  # [row][rank]: the neighbours, and how far they are


@dataclass(frozen=True)
class Edges:
    ends: Integers  # [end][edge]
    weights: Floats


def span_clusters(
    inside: Inside, cores: Floats | None, advance: Advance, nearest: Nearest | None = None
) -> Edges:
    """Given each row's `nearest`, most edges lead to those and take no search. Ties then fall either way,
    and a few edges may close a circle of equal weights. The longest step of a path stays the same.
    """
    partition, strict = inside.partition, nearest is None
    rows = np.arange(partition.n)
    parts: Integers = rows
    cores = _coarse(cores) if strict and cores is not None else cores
    # Each row's known edges: to its neighbours, and last the one that a search has found.
    partners, weights, ties = rows[:, None].copy(), np.zeros((len(rows), 1)), np.zeros((2, len(rows)))
    floors = np.zeros(len(rows))  # no unknown edge outwards is lighter
    if nearest and cores is not None:
        reached = np.maximum(np.maximum(nearest[1], cores[nearest[0]]), cores[:, None])
        partners = np.c_[nearest[0], partners]
        weights = np.c_[reached, weights]
        floors = nearest[1].max(axis=1)
    edges, left = [Edges(np.empty((2, 0), np.intp), np.empty(0))], 1.0
    while (count := parts.max() + 1) > partition.k:
        weights[parts[partners] == parts[:, None]] = np.inf
        places = weights.argmin(axis=1)
        lightest, others, bounds = weights[rows, places], partners[rows, places], np.full(count, np.inf)
        np.minimum.at(bounds, parts, lightest)
        stale = np.isinf(lightest) & (floors <= bounds[parts]) if strict else floors < bounds[parts]
        sure = np.flatnonzero((lightest == bounds[parts]) & (np.bincount(parts, stale) == 0)[parts])
        if len(sure):
            ends = np.sort([sure, others[sure]], axis=0)
            order = np.lexsort((*ends[::-1], *ties[::-1, sure], parts[sure]) if strict else (parts[sure],))
            leaders = order[np.diff(parts[sure[order]], prepend=-1) > 0]
            leaders = leaders[
                np.unique(ends[0, leaders] * len(rows) + ends[1, leaders], return_index=True)[1]
            ]
            edges.append(Edges(ends[:, leaders], lightest[sure[leaders]]))
            parts = join_parts(parts, edges[-1].ends)
            continue
        left /= 2
        searched, found = inside.reduce(
            _LightestEdges(parts, cores, strict),
            stale & _growing(parts, partition.codes),
            part_of(advance, left),
        )
        floors[searched] = weights[searched, -1] = (
            found[0] if cores is None else np.maximum(found[0], cores[searched])
        )
        ties[:, searched], partners[searched, -1] = found[1:3], found[3]
    advance(left)
    return Edges(np.hstack([each.ends for each in edges]), np.hstack([each.weights for each in edges]))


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


class _LightestEdges(PerRow):
    """Each row's lightest edge outwards: its weight, lesser core, length and other row."""

    def __init__(self, parts: Integers, cores: Floats | None, strict: bool):
        super().__init__()
        self._parts, self._cores, self._strict = parts, cores, strict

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
        lines, cores = xp.arange(len(rows)), self._cores
        if cores is not None:
            table = _coarse(table) if self._strict else xp.maximum(table, xp.asarray(cores[columns]))
        table = xp.where(
            xp.asarray(self._parts[rows])[:, None] == xp.asarray(self._parts[columns]), np.inf, table
        )
        if cores is None or not self._strict:
            places = table.argmin(axis=1)
            return table[lines, places], xp.zeros(len(rows)), table[lines, places], places
        ours, theirs = xp.asarray(cores[rows]), xp.asarray(cores[columns])
        padded = xp.maximum(table, theirs)
        weights = xp.maximum(padded.min(axis=1), ours)
        tied = xp.where(padded <= weights[:, None], theirs, np.inf)
        lesser = xp.minimum(tied.min(axis=1), ours)
        # Where the row's own core is the lesser, all of the lightest edges tie on it.
        allowed = xp.where(lesser < ours, lesser, np.finfo(np.float64).max)
        places = xp.where(tied <= allowed[:, None], table, np.inf).argmin(axis=1)
        return weights, lesser, table[lines, places], places
