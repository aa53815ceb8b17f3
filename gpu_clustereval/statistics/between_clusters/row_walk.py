"""One walk along whole rows, for every labeling's pairs of clusters and nearest neighbours."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from ...backends.protocol import Backend
from ...inputs import Data, JointLabelings
from ...support import Advance, Integers, part_of
from ...tiling import Block, Reducer, cut_blocks, rows_against
from ..batches import in_batches
from ..graph.nearest import NEIGHBOURS, Neighbours, find_neighbours
from ..needs import Need, Request
from .cluster_pairs import ClusterPairs, RowTable

MAX_CLUSTERS = 1024  # whose tables are held at once

Findings = tuple[ClusterPairs | None, Integers | None]


def walk_rows(
    backend: Backend, data: Data, requests: Sequence[Request], known: dict[bytes, Integers], advance: Advance
) -> list[Findings]:
    """`known` has neighbours by noise rows, and gains those that are found."""
    for request in requests:
        partition, key = request.partition, request.noise_key
        members = data.over(partition.members)
        if (
            Need.NEIGHBOURS in request.needs
            and key not in known
            and backend.searches_quickly(members, partition.n)
        ):
            known[key] = find_neighbours(
                backend, members, JointLabelings([partition]), NEIGHBOURS, lambda _: None
            )[0]
    sizes = [request.partition.k * (Need.CLUSTER_PAIRS in request.needs) for request in requests]
    batches = in_batches(sizes, MAX_CLUSTERS)
    findings: list[Findings] = []
    for batch in batches:
        findings += _walk(backend, data, requests[batch], known, part_of(advance, 1 / len(batches)))
    return findings


def _walk(
    backend: Backend, data: Data, requests: Sequence[Request], known: dict[bytes, Integers], advance: Advance
) -> list[Findings]:
    joint = JointLabelings([request.partition for request in requests])
    blocks, n = cut_blocks(joint, backend.tile_side), joint.partition.n
    pairs: dict[int, ClusterPairs] = {}
    neighbours: dict[bytes, Neighbours] = {}
    for labeling, request in enumerate(requests):
        if Need.CLUSTER_PAIRS in request.needs:
            pairs[labeling] = ClusterPairs(np.full(n, np.inf))
        if Need.NEIGHBOURS in request.needs and request.noise_key not in (*known, *neighbours):
            neighbours[request.noise_key] = Neighbours(joint, labeling)
    in_groups = bool(pairs) and joint.partitions[min(pairs)].k > MAX_CLUSTERS  # it is then alone in its batch

    def run(rows: list[Block], columns: list[Block], reducers: list[Reducer]) -> None:
        schedule = rows_against(rows, columns, task_tiles=len(columns))
        share = schedule.n_pairs / n**2 / (2 if in_groups and neighbours else 1)
        backend.run(data.over(joint.partition.members), schedule, reducers, part_of(advance, share))

    for first, second in combinations_with_replacement(_groups(blocks), 2) if in_groups else ():
        there, back = RowTable(min(pairs), first, second), RowTable(min(pairs), second, first)
        run(first, second, [there])
        if first is not second:
            run(second, first, [back])
        pairs[min(pairs)].note(there, there if first is second else back, joint.sizes)
    tables = {} if in_groups else {labeling: RowTable(labeling, blocks, blocks) for labeling in pairs}
    if tables or neighbours:
        run(blocks, blocks, [*tables.values(), *neighbours.values()])
    elif not in_groups:
        advance(1)
    for labeling, table in tables.items():
        pairs[labeling].note(table, table, joint.sizes)

    for labeling, found in pairs.items():
        found.outside = found.outside[joint.members_of(labeling)]
    known.update({key: each.finish() for key, each in neighbours.items()})
    return [(pairs.get(labeling), known.get(request.noise_key)) for labeling, request in enumerate(requests)]


def _groups(blocks: list[Block]) -> list[list[Block]]:
    """Of whole clusters, about MAX_CLUSTERS in each."""
    groups, count = [blocks[:1]], len(blocks[0].sizes)
    for block in blocks[1:]:
        if block.first_subcluster != groups[-1][-1].first_subcluster:
            count += len(block.sizes)
            if count > MAX_CLUSTERS:
                groups.append([])
                count = len(block.sizes)
        groups[-1].append(block)
    return groups
