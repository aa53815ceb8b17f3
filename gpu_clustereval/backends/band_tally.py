"""Turn the sums from rows to the clusters in each band into every labeling's row means."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..pairs.row_tally import RowMeans, RowTally
from ..support.arrays import Array, Device, Integers, spans
from .bands import Band, Layout

FREE = -1


class BandTally:
    """Tables of sums have a line for each of `clusters`, sorted by labeling, and a column for each position.

    Any thread may `offer`. The other calls come from one thread, in the order of the bands.
    """

    def __init__(
        self, device: Device, layout: Layout, ranked: bool, on_device: tuple[Array, Array] | None = None
    ):
        """`on_device` are the layout's slots and places, if the device has worked them out."""
        self._xp = device.xp
        self._device = device
        self._layout = layout
        self._cells = layout.cells
        self._slots, self._places = on_device or map(device.xp.asarray, (layout.slots, layout.places))
        self._tallies = [RowTally(device, layout.n, ranked) for _ in layout.cells.partitions]
        lines = layout.most_open(layout.spanning) if len(layout.bands) > 1 else 0
        self._holders = np.full(lines, FREE)  # the cluster of each carried line
        self._lines = np.full(len(layout.spanning), FREE)  # and the other way round
        self._carried: Array = None
        self._unfinished = self._xp.zeros((int(layout.cells.unfinished.sum()), layout.n))

    def offer(self, span: slice, sums: Array, clusters: Integers) -> None:
        """Take complete sums."""
        xp, cells = self._xp, self._cells
        if not len(clusters) or span.start >= span.stop:
            return
        if len(self._unfinished) and (kept := cells.unfinished[clusters]).any():
            lines = np.cumsum(cells.unfinished)[clusters[kept]] - 1
            self._unfinished[xp.asarray(lines), span] = self._select(sums, kept)
            sums, clusters = self._select(sums, ~kept), clusters[~kept]
        bounds = np.searchsorted(cells.owners[clusters], np.arange(len(self._tallies) + 1))
        for labeling, (first, stop) in enumerate(pairwise(bounds.tolist())):
            for part in spans(stop, self._device.longest_axis, first):
                some = clusters[part]
                sizes, codes = xp.asarray(cells.sizes[some]), xp.asarray(some - cells.firsts[labeling])
                own = self._find_own(labeling, span, some)
                self._tallies[labeling].offer(span, sums[part], sizes, codes, own)

    def _find_own(self, labeling: int, span: slice, clusters: Integers) -> tuple[Array, Array] | None:
        layout = self._layout
        start, stop = (
            max(span.start, layout.begins[clusters].min()),
            min(span.stop, layout.ends[clusters].max()),
        )
        if start >= stop:
            return None
        line_of = np.full(len(self._lines) + 1, FREE)  # the last is for noise
        line_of[clusters] = np.arange(len(clusters))
        slots = slice(
            int(layout.starts.searchsorted(start, "right")) - 1, int(layout.starts.searchsorted(stop))
        )
        of_slots = self._xp.asarray(line_of[layout.clusters[labeling, slots]])
        lines = of_slots[self._slots[start:stop] - slots.start]
        columns = self._xp.flatnonzero(lines != FREE)
        return lines[columns], columns + int(start - span.start)

    def add_to_columns(self, span: slice, sums: Array, clusters: Integers) -> None:
        """Take the sums from these positions to the rows of the current band."""
        partial = self._layout.spanning[clusters]
        if partial.any():
            self._carry(span, self._select(sums, partial), clusters[partial])
        if not partial.all():
            self.offer(span, self._select(sums, ~partial), clusters[~partial])

    def _select(self, sums: Array, lines: NDArray[np.bool_]) -> Array:
        return sums if lines.all() else sums[self._xp.asarray(np.flatnonzero(lines))]

    def _carry(self, span: slice, sums: Array, clusters: Integers) -> None:
        if self._carried is None:
            self._carried = self._xp.zeros((len(self._holders), self._layout.n))
        new = clusters[self._lines[clusters] == FREE]
        self._lines[new] = np.flatnonzero(self._holders == FREE)[: len(new)]
        self._holders[self._lines[new]] = new
        self._carried[self._xp.asarray(self._lines[clusters]), span] += sums

    def close_rows(self, band: Band, sums: Array, clusters: Integers) -> None:
        """Take the last sums of the current band's rows: those to all that follows it."""
        xp, carried = self._xp, self._holders[self._holders != FREE]
        if carried.size and self._cells.split is None:  # across a split, they were carried for other rows
            joined = np.union1d(carried, clusters)
            total = xp.zeros((len(joined), band.rows))
            total[xp.asarray(joined.searchsorted(clusters))] = sums
            total[xp.asarray(joined.searchsorted(carried))] += self._carried[
                xp.asarray(self._lines[carried]), band.span
            ]
            sums, clusters = total, joined
        self.offer(band.span, sums, clusters)

    def close_clusters(self, band: Band, span: slice) -> None:
        """These positions have had all their sums to the clusters that end in the band."""
        carried = self._holders[self._holders != FREE]
        last = band.span.stop == self._cells.split
        ended = np.sort(carried[(self._layout.ends[carried] <= band.span.stop) | last])
        if ended.size:
            lines = self._xp.asarray(self._lines[ended])
            self.offer(span, self._carried[lines, span], ended)
            self._carried[lines, span] = 0
            self._holders[self._lines[ended]] = FREE

    def finish(self, error_bound: float) -> list[RowMeans]:
        self._carried = None
        cells, found = self._cells, []
        for labeling in range(len(self._tallies)):
            members = cells.members_of(labeling)
            places = self._places[members if isinstance(members, slice) else self._xp.asarray(members)]
            means = self._tallies.pop(0).finish(error_bound, places)
            if len(self._unfinished):
                lines = self._select(self._unfinished, cells.owners[cells.unfinished] == labeling)
                means = replace(means, unfinished=lines[:, places])
            found.append(means)
        return found
