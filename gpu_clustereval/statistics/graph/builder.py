"""Build the graph of the rows once for the labelings that share it: of all rows, and of `merit`'s sample."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TypeAlias

import numpy as np

from ...backends.protocol import Backend
from ...inputs import Data, Partition
from ...inputs.labels.joint import joint_members
from ...support import Advance, Floats, Integers, part_of
from ..merit import MeritTerms, counted_part, merit_terms, options_for
from ..merit_sample import MeritSample, draw_sample, with_small_clusters
from ..needs import Need, Request
from .graph import LINKS, Graph, GraphOptions
from .nearest import NEIGHBOURS
from .trees import Nearest

Prepare: TypeAlias = Callable[[Integers], Data]  # the data once more, for these rows
Silhouettes: TypeAlias = Callable[[Sequence[Partition], Advance], Iterator[Floats]]
Known: TypeAlias = Callable[[], Floats] | None


class GraphBuilder:
    """Rows of noise belong to the graph: a gap that a labeling makes by leaving rows out is none."""

    def __init__(self, backend: Backend, data: Data, requests: Sequence[Request], prepare: Prepare):
        self._backend, self._data, self._prepare = backend, data, prepare
        self._used = joint_members([request.partition for request in requests])
        self._n_rows = requests[0].partition.n_rows
        self._weights = requests[0].partition.row_weights
        self._count = NEIGHBOURS if any(Need.NEIGHBOURS in each.needs for each in requests) else LINKS
        self._nearest: Nearest | None = None  # among all rows

    @property
    def neighbours(self) -> dict[bytes, Integers]:
        """Those that a graph has found already, by the `noise_key` that they suit."""
        return {b"": self._nearest[0]} if self._nearest and len(self._nearest[0]) == self._n_rows else {}

    def whole(self, with_paths: bool, advance: Advance) -> Graph:
        return self._link(
            np.arange(self._n_rows), GraphOptions() if with_paths else GraphOptions(core=0), advance
        )

    def merits(
        self,
        partitions: Sequence[Partition],
        known: Sequence[Known],
        silhouettes_of: Silhouettes,
        advance: Advance,
    ) -> list[MeritTerms]:
        """`known` gives the silhouettes of those that take them anyway."""
        common = draw_sample(self._n_rows, self._weights)
        sharing: dict[bytes, tuple[MeritSample, list[int]]] = {}
        for place, partition in enumerate(partitions):
            sample = with_small_clusters(common, partition)
            sharing.setdefault(sample.key, (sample, []))[1].append(place)
        found: dict[int, MeritTerms] = {}
        for sample, places in sharing.values():
            alike = [(partitions[place], known[place]) for place in places]
            terms = self._merits(sample, alike, silhouettes_of, part_of(advance, 1 / len(sharing)))
            found.update(zip(places, terms, strict=True))
        return [found[place] for place in range(len(partitions))]

    def _merits(
        self,
        sample: MeritSample,
        alike: list[tuple[Partition, Known]],
        silhouettes_of: Silhouettes,
        advance: Advance,
    ) -> Iterator[MeritTerms]:
        parts = [counted_part(partition, sample) for partition, _ in alike]
        known: dict[int, Callable[[], Floats]] = {}
        members, anew = {}, []
        for at, ((partition, silhouettes), part) in enumerate(zip(alike, parts, strict=True)):
            if 1 < part.k < part.n:
                of_rows, members[at] = sample.over_rows(part, partition.row_labels)
                if silhouettes and sample.whole and of_rows.n == partition.n:
                    known[at] = silhouettes
                else:
                    anew.append(of_rows)
        graph = self._link(sample.rows, options_for(sample), part_of(advance, 0.8)) if members else None
        measured = silhouettes_of(anew, part_of(advance, 0.2))
        for at, ((partition, _), part) in enumerate(zip(alike, parts, strict=True)):
            widths = None
            if at in members:
                widths = (known[at]() if at in known else next(measured))[members[at]]
            yield merit_terms(partition, sample, part, graph, widths)

    def _link(self, rows: Integers, options: GraphOptions, advance: Advance) -> Graph:
        everywhere = np.arange(len(rows))
        used = everywhere if self._used is None else np.flatnonzero(np.isin(rows, self._used))
        is_whole = np.array_equal(rows, np.arange(self._n_rows))
        nearest, graph = (self._nearest or self._count) if is_whole else LINKS, None
        left_noise_out = isinstance(nearest, tuple) and len(nearest[0]) < len(rows)  # in an earlier search
        if len(used) < len(rows) and not left_noise_out:
            with suppress(ValueError):  # a row that is noise in every labeling may hold anything
                data = self._prepare(np.unique(rows))
                graph = Graph(self._backend, data.over(rows), everywhere, options, advance, nearest)
        graph = graph or Graph(self._backend, self._data.over(rows), used, options, advance, nearest)
        self._nearest = graph.nearest if is_whole else self._nearest
        return graph
