"""How sparse each cluster is inside and how far from the others (Moulavi and others, 2014).

Both are in mutual reachability: the greatest of two rows' distance and their core distances.
"""

from collections.abc import Iterator

import numpy as np

from ...inputs import TIE, JointLabelings
from ...support import Advance, Array, Floats, Integers, on_host, part_of, xp_of
from ...tiling import Block, PerRow, Tile, all_pairs, cut_blocks
from .inside import FAR, Inside, inside_values
from .trees import span_clusters


def measure_density(inside: Inside, advance: Advance) -> tuple[Floats, Floats]:
    """Each cluster's sparseness and separation. All have at least 3 rows."""
    backend, partition = inside.backend, inside.partition
    cores = _core_distances(inside, part_of(advance, 0.25))
    edges = span_clusters(inside, cores, part_of(advance, 0.5))
    inner = np.bincount(edges.ends.ravel(), minlength=partition.n) >= 2
    clusters, joins_inner = partition.codes[edges.ends[0]], inner[edges.ends].all(axis=0)
    counted = joins_inner | (np.bincount(clusters, joins_inner, partition.k) == 0)[clusters]
    sparseness, separation = np.zeros(partition.k), np.full(partition.k, np.inf)
    np.maximum.at(sparseness, clusters[counted], edges.weights[counted])

    kept, outwards = partition.keep(inner), _LeastOutwards(cores[inner])
    schedule = all_pairs(cut_blocks(JointLabelings([kept]), backend.tile_side))
    backend.run(inside.data.over(kept.members), schedule, [outwards], part_of(advance, 0.25))
    members, least = outwards.finish()
    np.minimum.at(separation, kept.codes[members], least)
    return sparseness, separation


def _core_distances(inside: Inside, advance: Advance) -> Floats:
    partition, power = inside.partition, inside.data.n_features
    members, (least, total) = inside.reduce(_CoreTerms(power), np.ones(partition.n, bool), advance)
    cores, others = np.empty(partition.n), partition.sizes[partition.codes[members]] - 1
    cores[members] = np.where(total > 0, least * (others / total) ** (1 / power), 0)  # 0 among equal rows
    return _level(cores, partition.codes)


class _CoreTerms(PerRow):
    """Each row's least distance inside its cluster, and the sum of the powers of that over each distance."""

    def __init__(self, power: int):
        super().__init__()
        self._power = power

    def find(self, tile: Tile) -> Iterator[tuple[Block, Floats]]:
        table = inside_values(tile)
        xp = xp_of(table)
        table = xp.where((table > 0) & (table < FAR), table, np.inf)
        least = xp.minimum(table.min(axis=1), np.finfo(np.float64).max)
        yield (
            tile.rows,
            np.array([on_host(least), on_host(_raised(least[:, None] / table, self._power).sum(axis=1))]),
        )

    def combine(self, old: Floats, new: Floats) -> Floats:
        least = np.minimum(old[0], new[0])
        return np.array([least, sum(total * _raised(least / own, self._power) for own, total in (old, new))])


def _raised(values: Array, power: int) -> Array:
    """By squaring, which is several times quicker than a power. Overwrites the values."""
    result = None
    while power > 1:
        if power % 2:
            result = values.copy() if result is None else result * values
        values *= values
        power //= 2
    return values if result is None else result * values


def _level(cores: Floats, codes: Integers) -> Floats:
    """Makes tied cores equal, whatever order their terms were summed in."""
    order = np.lexsort((cores, codes))
    ranked = cores[order]
    begins = np.append(True, (np.diff(codes[order]) > 0) | (ranked[1:] > ranked[:-1] * (1 + TIE)))
    cores[order] = ranked[begins][np.cumsum(begins) - 1]
    return cores


class _LeastOutwards(PerRow):
    """Each row's least mutual reachability to another cluster."""

    def __init__(self, cores: Floats):
        super().__init__()
        self._cores = cores

    def close(self) -> None:
        self._cores = self._cores[:0]

    def find(self, tile: Tile) -> Iterator[tuple[Block, Floats]]:
        rows, columns = tile.rows, tile.columns
        if rows.first_subcluster == columns.first_subcluster and not rows.mixed:
            return
        xp = xp_of(tile.values)
        table = xp.maximum(tile.values, xp.asarray(self._cores[columns.members]))
        table = xp.maximum(table, xp.asarray(self._cores[rows.members])[:, None])
        if tile.diagonal:
            codes = xp.asarray(rows.subclusters)
            table = xp.where(codes[:, None] == codes, np.inf, table)
        yield rows, on_host(table.min(axis=1))
        yield columns, on_host(table.min(axis=0))
