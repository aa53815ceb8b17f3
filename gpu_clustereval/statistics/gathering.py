"""Run each shared walk once, and hand every labeling its statistics."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from ..backends.protocol import Backend
from ..inputs import Data, Partition, Source
from ..inputs.labels.joint import joint_members
from ..inputs.metrics.gower import check_shared_columns
from ..support import Advance, Floats, Integers, part_of
from .between_clusters.row_walk import walk_rows
from .cluster_sums.all_pairs import walk_all_pairs
from .collection import Statistics
from .distance_ranks.value_walk import walk_values
from .graph.builder import GraphBuilder
from .graph.graph import OnGraph
from .needs import Need, Request
from .planner import Planner

REST_SHARE = 0.02  # of the progress bar, for what reports no progress
RANKED = Need.RANKS | Need.NEIGHBOURS | Need.DENSITY | Need.GRAPH | Need.MERIT  # their ties count


def prepare(backend: Backend, source: Source, requests: Sequence[Request]) -> Data:
    """The data, checked as far as these requests will read it."""
    reading = [request for request in requests if request.needs]
    known = [each.partition.rows_of(each.medoids) for each in reading if each.medoids is not None]
    medoids = np.unique(np.concatenate(known)) if known and len(known) == len(reading) else None
    ranked = any(each.needs & RANKED for each in requests)
    used = joint_members([request.partition for request in requests])
    data = backend.prepare(source, used, medoids=medoids, ranked=ranked)
    if reading and source.metric.gower:
        check_shared_columns(source.metric.gower, source.values, used)
    if reading:
        data.check(None if medoids is None or any(request.takes_pairs for request in reading) else medoids)
    return data


def _prepare_rows(backend: Backend, source: Source, rows: Integers) -> Data:
    if source.metric.gower:
        check_shared_columns(source.metric.gower, source.values, rows)
    return backend.prepare(source, None if len(rows) == source.n_rows else rows, ranked=True)


def silhouettes_of(
    backend: Backend, source: Source, data: Data, partitions: Sequence[Partition], advance: Advance
) -> Iterator[Floats]:
    if not partitions:
        advance(1)
    requests = [Request(partition, Need.SILHOUETTES, None, source.metric) for partition in partitions]
    return (stats.silhouettes for stats in gather(Planner(backend, source, requests, data), data, advance))


def gather(planner: Planner, data: Data, advance: Advance) -> Iterator[Statistics]:
    """What a labeling does not share is computed when it is first read, so few results are held at once."""
    backend, machine = planner.backend, planner.backend.machine
    seconds = planner.seconds(machine)
    rest = REST_SHARE * seconds or 1
    advance = part_of(advance, 1 / (seconds + rest))

    def during(*needs: Need) -> Advance:
        return part_of(advance, sum(planner.further_seconds(need, machine) for need in needs))

    own = [Statistics(planner, route, data, advance) for route in planner.routes]
    overall = {key: Statistics(planner, route, data, advance) for key, route in planner.overall.items()}
    if sharing := [each for each in (*own, *overall.values()) if each.route.is_shared]:
        found = walk_all_pairs(
            backend, data, _requests(sharing), part_of(advance, planner.shared_seconds(machine))
        )
        for stats, summary in zip(sharing, found, strict=True):
            stats.pairs = summary
        del sharing, found
    if planner.further:
        _walk_further(planner, data, own, during)

    medoids = {key: int(overall.pop(key).medoids[0]) for key in list(overall)}
    while own:
        stats = own.pop(0)
        if Need.OVERALL_MEDOID in stats.needs:
            stats.overall_medoid = medoids[stats.route.request.noise_key]
        yield stats
        advance(rest / len(planner.routes))


def _walk_further(
    planner: Planner, data: Data, own: list[Statistics], during: Callable[..., Advance]
) -> None:
    backend, source = planner.backend, planner.source
    rows, values, linked, merits = (
        [each for each in own if each.needs & need]
        for need in (Need.ROWS, Need.VALUES, Need.GRAPH, Need.MERIT)
    )
    builder = GraphBuilder(backend, data, _requests(own), partial(_prepare_rows, backend, source))
    if linked:
        graph = builder.whole(any(Need.PATHS in each.needs for each in linked), during(Need.GRAPH))
        for stats in linked:
            stats.on_graph = OnGraph(graph, stats.partition)
    if merits:
        known = [
            (lambda each=each: each.silhouettes) if Need.SILHOUETTES in each.needs else None
            for each in merits
        ]
        measure = partial(silhouettes_of, backend, source, data)
        terms = builder.merits([each.partition for each in merits], known, measure, during(Need.MERIT))
        for stats, merit in zip(merits, terms, strict=True):
            stats.merit = merit
    if rows:
        found = walk_rows(backend, data, _requests(rows), builder.neighbours, during(Need.ROWS))
        for stats, (cluster_pairs, neighbours) in zip(rows, found, strict=True):
            if cluster_pairs is not None:
                stats.cluster_pairs = cluster_pairs
            if neighbours is not None:
                stats.neighbours = neighbours
    if values:
        tallied = walk_values(backend, data, _requests(values), during(Need.VALUES, Need.RANKS))
        for stats, each in zip(values, tallied, strict=True):
            stats.values = each


def _requests(sharing: Sequence[Statistics]) -> list[Request]:
    return [each.route.request for each in sharing]
