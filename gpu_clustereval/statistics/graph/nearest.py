"""Each member's nearest neighbours, by direct differences. Of tied ones, the lowest row comes first."""

from typing import Self

import numpy as np

from ...backends.cpu.candidates import Candidates, candidate_search
from ...backends.protocol import Backend
from ...inputs import NOISE, Data, JointLabelings
from ...support import HOST_STEP, Advance, Array, Floats, Integers, on_host, part_of, spans, xp_of
from ...tiling import Reducer, Tile, cut_blocks, gather_blocks, rows_against
from .trees import Nearest

NEIGHBOURS = 25
SPARE = 4  # candidates, for the row itself and for close calls
SEARCHED_ROWS = 512
CLEAR_MARGIN = 1 + 1e-9


class Neighbours(Reducer):
    """Among one labeling's members, and so for any with the same noise rows."""

    keeps_distances = False

    def __init__(self, joint: JointLabelings, labeling: int, count: int = NEIGHBOURS):
        self._labeling = labeling
        self._n = joint.partition.n
        self._count = min(count, joint.partitions[labeling].n - 1)
        self._searches: dict[int, _Search] = {}  # by block
        self._found: list[tuple[Integers, Integers, Floats]] = []  # members, their neighbours, and how far

    def start(self) -> None:
        self._searches, self._found = {}, []

    def update(self, tile: Tile) -> None:
        rows, kept = tile.rows, tile.columns.row_labels[self._labeling] != NOISE
        if rows.key not in self._searches:
            wanted = rows.row_labels[self._labeling] != NOISE
            self._searches[rows.key] = _Search(
                rows.members, wanted, self._count, self._n, tile.data.metric.tie
            )
        self._searches[rows.key].take(tile, kept)

    def close(self) -> None:
        for key, search in list(self._searches.items()):
            rows, partners = search.keep_best()
            if search.seen == self._n:
                found = partners.astype(np.min_scalar_type(self._n)).reshape(-1, self._count)
                kept = search.candidates[0][2].reshape(found.shape) if self.keeps_distances else np.empty(0)
                self._found.append((self._searches.pop(key).members[rows[:: self._count]], found, kept))

    def merge(self, other: Self) -> None:
        self._found += other._found
        for key, theirs in other._searches.items():
            if (ours := self._searches.setdefault(key, theirs)) is not theirs:
                ours.candidates += theirs.candidates
                ours.seen += theirs.seen
        self.close()

    def finish(self) -> Integers:
        """[member][rank], as the labeling's own members."""
        members, found, _ = map(np.concatenate, zip(*self._found, strict=True))
        renumbered = np.zeros(self._n, found.dtype)
        renumbered[np.sort(members)] = np.arange(len(members))
        return renumbered[found[np.argsort(members)]]


class MeasuredNeighbours(Neighbours):
    """Of some rows, among all members."""

    keeps_distances = True

    def measured(self) -> tuple[Integers, Integers, Floats]:
        """Those rows, their neighbours, and how far these are."""
        members, found, distances = map(np.concatenate, zip(*self._found, strict=True))
        return members, found, distances


def find_neighbours(
    backend: Backend, data: Data, whole: JointLabelings, count: int, advance: Advance
) -> Nearest:
    """Among the members of one labeling. A walk takes the rows for which a quicker search is not sure."""
    n = whole.partition.n
    count, unsure = min(count, n - 1), np.ones(n, bool)
    neighbours, distances = np.empty((n, count), np.min_scalar_type(n)), np.empty((n, count))
    if (more := count + SPARE + count // 16) < n and backend.searches_quickly(data, n):
        search = candidate_search(data, n, more)

        def settle(span: slice) -> int:
            found = search(span)
            neighbours[found.rows], distances[found.rows], unsure[found.rows] = _best_of(
                found, data, count, n
            )
            return len(found.rows)

        for done in backend.map_blocks(settle, n, max(1, backend.block_size // SEARCHED_ROWS)):
            advance(done / n)
        advance = part_of(advance, 0)
    if unsure.any():
        blocks, walk = cut_blocks(whole, backend.tile_side), MeasuredNeighbours(whole, 0, count)
        rows = blocks if unsure.all() else gather_blocks(whole, np.flatnonzero(unsure), backend.tile_side)
        backend.run(data, rows_against(rows, blocks, task_tiles=len(blocks)), [walk], advance)
        members, found, measured = walk.measured()
        neighbours[members], distances[members] = found, measured
    return neighbours, distances


def _best_of(candidates: Candidates, data: Data, count: int, n: int) -> tuple[Integers, Floats, Array]:
    """The nearest of them, their distances, and for each row whether another member could be as near."""
    rows, partners, floors = candidates
    distances: Floats = data.paired_distances(np.repeat(rows, partners.shape[1]), partners.ravel()).reshape(
        len(rows), -1
    )
    distances[partners == rows[:, None]] = np.inf
    order = np.argsort(distances, kind="stable")
    partners, distances = np.take_along_axis(partners, order, 1), np.take_along_axis(distances, order, 1)
    if not (steps := distances[:, 1:] > distances[:, :-1] * (1 + data.metric.tie)).all():
        order = np.argsort(
            np.cumsum(np.insert(steps, 0, False, axis=1), axis=1) * n + partners, kind="stable"
        )
        partners, distances = np.take_along_axis(partners, order, 1), np.take_along_axis(distances, order, 1)
    last = distances[:, count - 1] ** (0.5 if data.metric.squared else 1)
    return partners[:, :count], distances[:, :count], last * CLEAR_MARGIN >= floors


class _Search:
    """Gathers the entries that beat a row's last neighbour so far, and now and then keeps the best."""

    def __init__(self, members: Integers, wanted: Array, count: int, n: int, tie: float):
        self.members = members
        self.seen = 0  # columns
        self.candidates: list[tuple[Integers, Integers, Floats]] = [(members[:0], members[:0], np.empty(0))]
        self._count = count
        self._n = n
        self._tie = tie
        # Each row's last neighbour, once it has enough: the distance and the member.
        self._limits = np.where(wanted, np.inf, -1)
        self._last = np.full(len(members), n)
        self._unsorted = 0

    def take(self, tile: Tile, kept: Array) -> None:
        values, members, count = tile.values, tile.columns.members, self._count
        xp = xp_of(values)
        self.seen += len(members)
        if tile.diagonal or tile.rows.gathered or not kept.all():
            itself = xp.asarray(self.members)[:, None] == xp.asarray(members)
            values = xp.where(~itself & xp.asarray(kept), values, np.inf)
        limits = xp.asarray(self._limits)
        if len(members) > count and np.isinf(self._limits).any():
            limits = xp.minimum(limits, xp.partition(values, count - 1, axis=1)[:, count - 1])
        margin = 1 + 2 * max(tile.error_bound, self._tie)
        close = values <= xp.minimum(limits * margin, np.finfo(np.float64).max)[:, None]
        found = int(xp.count_nonzero(close))
        if found > 2 * count * len(values):  # leave out what surely loses a tie with a row's last neighbour
            sure = np.where(self._limits == 0, 0, np.inf) if tile.error_bound else self._limits
            later = xp.asarray(members) > xp.asarray(self._last)[:, None]
            close = close & ~((values >= xp.asarray(sure)[:, None]) & later)
        for span in spans(len(values), len(values) * HOST_STEP // found) if found else ():
            self._gather(tile, values[span], close[span], span.start)

    def _gather(self, tile: Tile, values: Array, close: Array, first_row: int) -> None:
        xp = xp_of(values)
        rows, columns = np.divmod(on_host(xp.flatnonzero(close)), len(tile.columns))
        if not len(rows):
            return
        distances = on_host(values[xp.asarray(rows), xp.asarray(columns)])
        rows, partners = rows + first_row, tile.columns.members[columns]
        if tile.error_bound:
            distances = on_host(tile.data.paired_distances(self.members[rows], partners))
        self.candidates.append((rows, partners, distances))
        self._unsorted += len(rows)
        if self._unsorted >= self._count * len(self.members) // 2:
            self.keep_best()

    def keep_best(self) -> tuple[Integers, Integers]:
        rows, partners, distances = map(np.concatenate, zip(*self.candidates, strict=True))
        order = np.argsort(distances)
        order = order[np.argsort(rows[order].astype(np.min_scalar_type(len(self.members))), kind="stable")]
        rows, partners, distances = rows[order], partners[order], distances[order]
        steps = (rows[1:] != rows[:-1]) | (distances[1:] > distances[:-1] * (1 + self._tie))
        if not steps.all():
            order = np.argsort(np.cumsum(np.append(0, steps)) * self._n + partners)
            partners, distances = partners[order], distances[order]
        ranks = np.arange(len(rows)) - np.searchsorted(rows, np.arange(len(self.members)))[rows]
        last, best = ranks == self._count - 1, ranks < self._count
        self._limits[rows[last]], self._last[rows[last]] = distances[last], partners[last]
        self.candidates, self._unsorted = [(rows[best], partners[best], distances[best])], 0
        return rows[best], partners[best]
