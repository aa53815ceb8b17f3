"""How sparse each cluster is inside and how far from the others, in reaches (Moulavi and others, 2014)."""

import threading
from collections.abc import Callable

import numpy as np

from ...backends.bands import Band
from ...inputs.cells import Cells
from ...inputs.metrics import TIE
from ...inputs.partition import Partition
from ...support.arrays import Array, Floats, Integers
from ...support.progress import Advance, part_of
from ..pairs.tiles import Tiles
from .inner_tables import FAR, InnerTables, Pieces
from .trees import span_clusters


def measure_density(
    tables: InnerTables, partition: Partition, power: int, advance: Advance
) -> tuple[Floats, Floats]:
    """Each cluster's sparseness and separation. All have at least 3 rows."""
    layout = tables.layout
    cores = _core_distances(tables, power, part_of(advance, 0.25))
    edges = span_clusters(tables, cores, part_of(advance, 0.5))
    inner = np.bincount(edges.ends.ravel(), minlength=layout.n) >= 2
    clusters, joins_inner = layout.cell_order[layout.slots[edges.ends[0]]], inner[edges.ends].all(axis=0)
    counted = joins_inner | (np.bincount(clusters, joins_inner, partition.k) == 0)[clusters]
    sparseness = np.zeros(partition.k)
    np.maximum.at(sparseness, clusters[counted], edges.weights[counted])

    inner, cores = inner[layout.places], cores[layout.places]
    tiles = Tiles(tables.backend, tables.data, Cells([partition.keep(inner)]), direct=False)
    return sparseness, _least_reaches(tiles, cores[inner], part_of(advance, 0.25))


def _core_distances(tables: InnerTables, power: int, advance: Advance) -> Floats:
    backend, layout = tables.backend, tables.layout
    xp, largest = backend.xp, np.finfo(np.float64).max

    def sum_terms(rows: Integers, pieces: Pieces) -> tuple[Floats, Floats]:
        """Terms are taken over the least distance, so that no power overflows."""
        least, total = xp.full(len(rows), largest), xp.zeros(len(rows))
        for _, table in pieces:
            table = xp.where((table > 0) & (table < FAR), table, np.inf)
            lower = xp.minimum(least, table.min(axis=1))
            total = total * _raised(lower / least, power) + _raised(lower[:, None] / table, power).sum(axis=1)
            least = lower
        return backend.to_host(least), backend.to_host(total)

    cores = np.empty(layout.n)
    for rows, (least, total) in tables.map(sum_terms, np.arange(layout.n)):
        others = layout.sizes[layout.slots[rows]] - 1
        cores[rows] = np.where(total > 0, least * (others / total) ** (1 / power), 0)  # 0 among equal rows
        advance(len(rows) / layout.n)
    return _level(cores, layout.slots)


def _raised(values: Array, power: int) -> Array:
    """By squaring, which is several times quicker than a power. Overwrites the values."""
    result = None
    while power > 1:
        if power % 2:
            result = values.copy() if result is None else result * values
        values *= values
        power //= 2
    return values if result is None else result * values


def _level(cores: Floats, slots: Integers) -> Floats:
    """Makes tied cores equal, whatever order their terms were summed in."""
    order = np.lexsort((cores, slots))
    ranked = cores[order]
    begins = np.append(True, (np.diff(slots) > 0) | (ranked[1:] > ranked[:-1] * (1 + TIE)))
    cores[order] = ranked[begins][np.cumsum(begins) - 1]
    return cores


def _least_reaches(tiles: Tiles, cores: Floats, advance: Advance) -> Floats:
    """From each cluster to any other."""
    backend, layout, lock = tiles.backend, tiles.layout, threading.Lock()
    xp, cores = backend.xp, cores[layout.order]
    on_device, slots, least = xp.asarray(cores), xp.asarray(layout.slots), np.full(layout.n, np.inf)

    def visit(band: Band, other: Band, tile: Callable[[], Array]) -> None:
        if other.slots == band.slots and not band.mixed:
            return
        reaches = xp.maximum(xp.maximum(tile(), on_device[other.span]), on_device[band.span][:, None])
        if other is band:
            reaches = xp.where(slots[band.span][:, None] == slots[band.span], np.inf, reaches)
        for span, axis in ((band.span, 1), (other.span, 0)):
            found = backend.to_host(reaches.min(axis=axis))
            with lock:
                least[span] = np.minimum(least[span], found)

    tiles.visit_triangle([visit], advance)
    return np.minimum.reduceat(least, layout.starts[:-1])[np.argsort(layout.cell_order)]
