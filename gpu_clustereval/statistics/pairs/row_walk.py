"""One walk along whole rows, for every labeling's pairs of clusters and nearest neighbours."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

from ...backends.bands import Band
from ...backends.protocol import Backend, Data
from ...inputs.cells import Cells
from ...support.arrays import Integers
from ...support.progress import Advance, part_of
from ..neighbours.nearest import NeighbourReader
from ..plan import Need, Request
from .batches import in_batches
from .cluster_pairs import ClusterPairs, PairReader, Table
from .tiles import Tiles

MOST_CLUSTERS = 1024  # whose tables are held at once

Findings = tuple[ClusterPairs | None, Integers | None]


def walk_rows(backend: Backend, data: Data, requests: Sequence[Request], advance: Advance) -> list[Findings]:
    sizes = [request.partition.k * (Need.CLUSTER_PAIRS in request.needs) for request in requests]
    batches = in_batches(sizes, MOST_CLUSTERS)
    known: dict[bytes, Integers] = {}  # neighbours, by noise rows
    findings: list[Findings] = []
    for batch in batches:
        findings += _walk(backend, data, requests[batch], known, part_of(advance, 1 / len(batches)))
    return findings


def _walk(
    backend: Backend, data: Data, requests: Sequence[Request], known: dict[bytes, Integers], advance: Advance
) -> list[Findings]:
    tiles = Tiles(backend, data, Cells([request.partition for request in requests]), direct=False)
    bands, pairs = tiles.layout.bands, {}
    neighbours: dict[bytes, NeighbourReader] = {}
    for labeling, request in enumerate(requests):
        if Need.CLUSTER_PAIRS in request.needs:
            pairs[labeling] = PairReader(tiles, labeling)
        if Need.NEIGHBOURS in request.needs and request.noise_key not in (*known, *neighbours):
            neighbours[request.noise_key] = NeighbourReader(tiles, labeling)

    tables: list[Table] = []
    for reader in pairs.values():
        if len(reader.sizes) > MOST_CLUSTERS:  # it is alone in its batch
            advance = part_of(advance, 1 / (1 + len(neighbours)))
            _read_by_groups(reader, advance)
        else:
            tables.append(Table(reader, *[slice(0, len(reader.sizes))] * 2))
    if tables or neighbours:
        tiles.read_rows(bands, bands, [*tables, *neighbours.values()], advance)
    for table in tables:
        table.reader.note(table, table)

    known.update({key: reader.finish() for key, reader in neighbours.items()})
    return [
        (pairs[labeling].finish() if labeling in pairs else None, known.get(request.noise_key))
        for labeling, request in enumerate(requests)
    ]


def _read_by_groups(reader: PairReader, advance: Advance) -> None:
    """Takes two groups of whole clusters at a time, there and back."""
    groups: list[list[Band]] = [[]]
    for band in reader.tiles.layout.bands:
        group = groups[-1]
        if group and group[-1].closes and band.slots.stop - group[0].slots.start > MOST_CLUSTERS:
            groups.append([])
        groups[-1].append(band)

    def read(bands: list[Band], others: list[Band]) -> Table:
        table = Table(reader, *(slice(side[0].slots.start, side[-1].slots.stop) for side in (bands, others)))
        reader.tiles.read_rows(bands, others, [table], advance)
        return table

    for first, second in combinations_with_replacement(groups, 2):
        there = read(first, second)
        reader.note(there, there if first is second else read(second, first))
