"""Build the graph of the rows once for the labelings that share it: of all rows, and of `merit`'s sample."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TypeAlias

import numpy as np

from ..backends.protocol import Backend
from ..inputs.data import Data
from ..inputs.joint import joint_members
from ..inputs.partition import Partition
from ..support.arrays import Floats, Integers
from ..support.progress import Advance, part_of
from .merit import MeritTerms, counted_part, merit_terms, reach_in
from .merit_sample import MeritSample, draw_sample, with_small_clusters
from .neighbours.graph import Graph, Reach
from .plan import Request

Prepare: TypeAlias = Callable[[Integers], Data]  # the data once more, for these rows
Silhouettes: TypeAlias = Callable[[Sequence[Partition], Advance], Iterator[Floats]]


class Linker:
    """Rows of noise belong to the graph: a gap that a labeling makes by leaving rows out is none."""

    def __init__(self, backend: Backend, data: Data, requests: Sequence[Request], prepare: Prepare):
        self._backend, self._data, self._prepare = backend, data, prepare
        self._used = joint_members([request.partition for request in requests])
        self._n_rows = len(requests[0].partition.row_labels)
        self._weights = requests[0].partition.row_weights

    def whole(self, with_paths: bool, advance: Advance) -> Graph:
        return self._link(np.arange(self._n_rows), Reach() if with_paths else Reach(core=0), advance)

    def merits(
        self, partitions: Sequence[Partition], silhouettes_of: Silhouettes, advance: Advance
    ) -> list[MeritTerms]:
        common = draw_sample(self._n_rows, self._weights)
        sharing: dict[bytes, tuple[MeritSample, list[int]]] = {}
        for place, partition in enumerate(partitions):
            sample = with_small_clusters(common, partition)
            sharing.setdefault(sample.key, (sample, []))[1].append(place)
        found: dict[int, MeritTerms] = {}
        for sample, places in sharing.values():
            alike = [partitions[place] for place in places]
            terms = self._merits(sample, alike, silhouettes_of, part_of(advance, 1 / len(sharing)))
            found.update(zip(places, terms, strict=True))
        return [found[place] for place in range(len(partitions))]

    def _merits(
        self, sample: MeritSample, partitions: list[Partition], silhouettes_of: Silhouettes, advance: Advance
    ) -> Iterator[MeritTerms]:
        parts = [counted_part(partition, sample) for partition in partitions]
        scored = [sample.over_rows(part, partitions[0].row_labels) for part in parts if 1 < part.k < part.n]
        graph = self._link(sample.rows, reach_in(sample), part_of(advance, 0.8)) if scored else None
        of_rows = silhouettes_of([part for part, _ in scored], part_of(advance, 0.2))
        widths = (each[members] for each, (_, members) in zip(of_rows, scored, strict=True))
        for partition, part in zip(partitions, parts, strict=True):
            yield merit_terms(partition, sample, part, graph, next(widths) if 1 < part.k < part.n else None)

    def _link(self, rows: Integers, reach: Reach, advance: Advance) -> Graph:
        everywhere = np.arange(len(rows))
        used = everywhere if self._used is None else np.flatnonzero(np.isin(rows, self._used))
        if len(used) < len(rows):
            with suppress(ValueError):  # a row that is noise in every labeling may hold anything
                data = self._prepare(np.unique(rows))
                return Graph(self._backend, data.over(rows), everywhere, reach, advance)
        return Graph(self._backend, self._data.over(rows), used, reach, advance)
