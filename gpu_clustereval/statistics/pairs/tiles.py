"""Visit the pairs in float64 tiles, for the statistics that no backend has a fused walk for."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Protocol, TypeAlias

from ...backends.bands import Band, Layout
from ...backends.protocol import Backend, Data
from ...inputs.cells import Cells
from ...support.arrays import Array
from ...support.progress import Advance

# Gets a band, another, and a function that makes their tile. Any thread may call it.
Visitor: TypeAlias = Callable[[Band, Band, Callable[[], Array]], None]


class Reading(Protocol):
    """Of one band's tiles."""

    def take(self, tile: Array, other: Band) -> None: ...

    def finish(self) -> Callable[[], None]:
        """Returns the part that has to be done in the order of the bands."""


class Tiles:
    """Direct ones give a pair the same value each time. Others may be quicker, and err by up to `error_bound`."""

    def __init__(self, backend: Backend, data: Data, cells: Cells, direct: bool):
        self.backend = backend
        self.data = data.over(cells.partition.members)
        self.layout = Layout(cells, backend.tile_side, backend.tile_side)
        self._maker_for, self.error_bound = backend.tiles(self.data, self.layout, direct)

    def visit_triangle(self, visitors: Sequence[Visitor], advance: Advance) -> None:
        """A tile is made once, and only if a visitor asks for it."""
        bands = self.layout.bands

        def visit_strip(first: int) -> None:
            make = self._maker_for(bands[first])
            for other in bands[first:]:
                tile = cache(partial(make, other))
                for visitor in visitors:
                    visitor(bands[first], other, tile)

        strips = self.backend.map(visit_strip, range(len(bands)))
        for share, _ in zip(self.layout.shares(between_clusters=True), strips, strict=True):
            advance(share)

    def read_rows(
        self,
        bands: Sequence[Band],
        others: Sequence[Band],
        readers: Sequence[Callable[[Band], Reading]],
        advance: Advance,
    ) -> None:
        """Each band's own tile comes first. `advance` gets shares of the whole square."""

        def read_strip(band: Band) -> list[Callable[[], None]]:
            make, readings = self._maker_for(band), [reader(band) for reader in readers]
            for other in sorted(others, key=lambda other: other is not band):
                tile = make(other)
                for reading in readings:
                    reading.take(tile, other)
            return [reading.finish() for reading in readings]

        columns = sum(other.rows for other in others)
        for band, endings in zip(bands, self.backend.map(read_strip, bands), strict=True):
            for ending in endings:
                ending()
            advance(band.rows * columns / self.layout.n**2)
