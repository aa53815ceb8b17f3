"""Each member's nearest neighbours, by direct differences. Of tied ones, the lowest row comes first."""

from collections.abc import Callable

import numpy as np

from ...backends.bands import Band
from ...support.arrays import HOST_STEP, Array, Floats, Integers, spans
from ..pairs.tiles import Tiles

NEIGHBOURS = 25


class NeighbourReader:
    """Among one labeling's members, and so for any with the same noise rows."""

    def __init__(self, tiles: Tiles, labeling: int):
        layout = tiles.layout
        self.tiles = tiles
        self.kept = np.zeros(layout.n, bool)  # of the cells' members
        self.kept[layout.cells.members_of(labeling)] = True
        self.count = min(NEIGHBOURS, int(self.kept.sum()) - 1)
        self.found = np.zeros((layout.n, self.count), np.min_scalar_type(layout.n))

    def __call__(self, band: Band) -> "_Reading":
        return _Reading(self, band)

    def finish(self) -> Integers:
        """[member][rank], as the labeling's own members."""
        renumbered = (np.cumsum(self.kept) - 1).astype(self.found.dtype)
        return renumbered[self.found[self.kept]]


class _Reading:
    """Gathers the entries that beat a row's last neighbour so far, and now and then keeps the best."""

    def __init__(self, reader: NeighbourReader, band: Band):
        self._reader = reader
        self._band = band
        self._backend = reader.tiles.backend
        self._members = reader.tiles.layout.order[band.span]
        self._tie = reader.tiles.data.metric.tie
        self._margin = 1 + 2 * max(reader.tiles.error_bound, self._tie)
        # Each row's last neighbour, once it has enough: the distance and the member.
        self._limits = np.where(reader.kept[self._members], np.inf, -1)
        self._last = np.full(band.rows, len(reader.kept))
        self._candidates: list[tuple[Integers, Integers, Floats]] = []
        self._unsorted = 0

    def take(self, tile: Array, other: Band) -> None:
        xp, members = self._backend.xp, self._reader.tiles.layout.order[other.span]
        kept = self._reader.kept[members]
        if other is self._band or not kept.all():
            itself = xp.asarray(self._members)[:, None] == xp.asarray(members)
            tile = xp.where(~itself & xp.asarray(kept), tile, np.inf)
        limits, count = xp.asarray(self._limits), self._reader.count
        if other.rows > count and np.isinf(self._limits).any():
            limits = xp.minimum(limits, xp.partition(tile, count - 1, axis=1)[:, count - 1])
        close = tile <= xp.minimum(limits * self._margin, np.finfo(np.float64).max)[:, None]
        found = int(xp.count_nonzero(close))
        if found > 2 * count * len(tile):
            close = close & ~self._lose_ties(tile, members)
        for span in spans(len(tile), len(tile) * HOST_STEP // found) if found else ():
            self._gather(tile[span], close[span], span.start, members)

    def _lose_ties(self, tile: Array, members: Integers) -> Array:
        """The entries that surely do not beat a row's last neighbour, though they may be as close."""
        xp = self._backend.xp
        limits = np.where(self._limits == 0, 0, np.inf) if self._reader.tiles.error_bound else self._limits
        return (tile >= xp.asarray(limits)[:, None]) & (xp.asarray(members) > xp.asarray(self._last)[:, None])

    def _gather(self, tile: Array, close: Array, first_row: int, members: Integers) -> None:
        backend, tiles = self._backend, self._reader.tiles
        flat = backend.xp.flatnonzero(close)
        rows, columns = np.divmod(backend.to_host(flat), len(members))
        if not len(rows):
            return
        distances = backend.to_host(tile[backend.xp.asarray(rows), backend.xp.asarray(columns)])
        rows, partners = rows + first_row, members[columns]
        if tiles.error_bound:
            distances = backend.to_host(backend.paired_distances(tiles.data, self._members[rows], partners))
        self._candidates.append((rows, partners, distances))
        self._unsorted += len(rows)
        if self._unsorted >= self._reader.count * self._band.rows // 2:
            self._keep_best()

    def _keep_best(self) -> tuple[Integers, Integers]:
        rows, partners, distances = map(np.concatenate, zip(*self._candidates, strict=True))
        order = np.argsort(distances)
        order = order[np.argsort(rows[order].astype(np.min_scalar_type(self._band.rows)), kind="stable")]
        rows, partners, distances = rows[order], partners[order], distances[order]
        steps = (rows[1:] != rows[:-1]) | (distances[1:] > distances[:-1] * (1 + self._tie))
        if not steps.all():
            order = np.argsort(np.cumsum(np.append(0, steps)) * len(self._reader.kept) + partners)
            partners, distances = partners[order], distances[order]
        ranks = np.arange(len(rows)) - np.searchsorted(rows, np.arange(self._band.rows))[rows]
        last, best = ranks == self._reader.count - 1, ranks < self._reader.count
        self._limits[rows[last]], self._last[rows[last]] = distances[last], partners[last]
        self._candidates, self._unsorted = [(rows[best], partners[best], distances[best])], 0
        return rows[best], partners[best]

    def finish(self) -> Callable[[], None]:
        if self._candidates:
            rows, partners = self._keep_best()
            count = self._reader.count
            self._reader.found[self._members[rows[::count]]] = partners.reshape(-1, count)
        return lambda: None
