"""Run each walk once for all labelings, and hand every labeling its statistics."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from operator import or_

import numpy as np

from ..backends.protocol import Backend
from ..inputs.data import Data
from ..inputs.gower import check_shared_columns
from ..inputs.joint import joint_members
from ..inputs.partition import Partition
from ..inputs.source import Source
from ..support.arrays import Floats, Integers
from ..support.progress import Advance, part_of
from .collection import INNER_COST, Statistics, Walked
from .linking import Linker
from .merit_sample import MOST_ROWS
from .neighbours.graph import OnGraph
from .pairs.row_walk import walk_rows
from .pairs.value_walk import walk_values
from .pairs.walk import walk_pairs
from .plan import Need, Request

# Rough costs for the progress bar, in walks of the backend's own.
ROWS_COST = 5
MOMENTS_COST = 2
RANKS_COST = 20
GRAPH_COST = 10
REST_SHARE = 0.02  # for what reports no progress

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
        data.check(None if any(request.count_pairs() for request in reading) else medoids)
    return data


def _prepare_rows(backend: Backend, source: Source, rows: Integers) -> Data:
    if source.metric.gower:
        check_shared_columns(source.metric.gower, source.values, rows)
    return backend.prepare(source, None if len(rows) == source.n_rows else rows, ranked=True)


def _silhouettes(
    backend: Backend, data: Data, partitions: Sequence[Partition], advance: Advance
) -> Iterator[Floats]:
    requests = [Request(partition, Need.SILHOUETTES, None, data.metric) for partition in partitions]
    return (stats.silhouettes for stats in gather(backend, data, requests, advance))


def gather(
    backend: Backend, data: Data, requests: Sequence[Request], advance: Advance, source: Source | None = None
) -> Iterator[Statistics]:
    """What is read off the graph of the rows takes their `source` too."""
    wholes = {
        each.noise_key: each.for_overall_medoid() for each in requests if Need.OVERALL_MEDOID in each.needs
    }
    jobs = [(request, Walked()) for request in (*requests, *wholes.values())]
    pairs, rows, values = (
        [job for job in jobs if job[0].walk],
        [job for job in jobs if job[0].needs & Need.ROWS],
        [job for job in jobs if job[0].needs & Need.VALUES],
    )
    values_cost = MOMENTS_COST * bool(values) + sum(
        RANKS_COST for each in requests if Need.RANKS in each.needs
    )
    own_costs = sum(INNER_COST * len(each.needs & Need.INNER) + each.closed_form_cost for each, _ in jobs)
    linked = [job for job in jobs if job[0].needs & Need.GRAPH]
    merits = [job for job in jobs if Need.MERIT in job[0].needs]
    merit_cost = GRAPH_COST * min(1, MOST_ROWS / source.n_rows) ** 2 if source and merits else 0
    graph_costs = GRAPH_COST * bool(linked) + merit_cost
    total = bool(pairs) + ROWS_COST * bool(rows) + values_cost + own_costs + graph_costs
    rest = REST_SHARE * total or 1
    advance = part_of(advance, 1 / (total + rest))

    if pairs:
        wanted = reduce(or_, (request.walk for request, _ in pairs))
        partitions = [request.partition for request, _ in pairs]
        summaries = walk_pairs(backend, data, partitions, wanted, advance)
        for (_, walked), summary in zip(pairs, summaries, strict=True):
            walked.pairs = summary
    if rows:
        found = walk_rows(backend, data, [request for request, _ in rows], part_of(advance, ROWS_COST))
        for (_, walked), (cluster_pairs, neighbours) in zip(rows, found, strict=True):
            if cluster_pairs is not None:
                walked.cluster_pairs = cluster_pairs
            if neighbours is not None:
                walked.neighbours = neighbours
    if values:
        tallied = walk_values(
            backend, data, [request for request, _ in values], part_of(advance, values_cost)
        )
        for (_, walked), each in zip(values, tallied, strict=True):
            walked.values = each
    if source and (linked or merits):
        linker = Linker(backend, data, requests, partial(_prepare_rows, backend, source))
        if linked:
            graph = linker.whole(
                any(Need.PATHS in each.needs for each in requests), part_of(advance, GRAPH_COST)
            )
            for request, walked in linked:
                walked.on_graph = OnGraph(graph, request.partition)
        partitions = [request.partition for request, _ in merits]
        terms = linker.merits(partitions, partial(_silhouettes, backend, data), part_of(advance, merit_cost))
        for (_, walked), merit in zip(merits, terms, strict=True):
            walked.merit = merit

    overall = {
        key: int(Statistics(backend, data, *job, advance).medoids[0])
        for key, job in zip(wholes, jobs[len(requests) :], strict=True)
    }
    for request, walked in jobs[: len(requests)]:
        if Need.OVERALL_MEDOID in request.needs:
            walked.overall_medoid = overall[request.noise_key]
        yield Statistics(backend, data, request, walked, advance)
        advance(rest / len(requests))
