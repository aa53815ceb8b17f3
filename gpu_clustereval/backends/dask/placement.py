"""Suggest a worker for each pair of groups, so that each needs few of the groups."""

import math
from typing import TypeAlias

import numpy as np

Pair: TypeAlias = tuple[int, int]


def place_pairs(costs: dict[Pair, float], threads: dict[str, int]) -> dict[Pair, str | None]:
    """Each worker gets a squarish patch of the triangle, with work in proportion to its threads.

    The workers come in turns: one that had to wait for its first task would steal from another's patch.
    """
    if not threads:  # an adaptive cluster starts them once there are tasks
        return dict.fromkeys(costs)
    height = (1 + max(second for _, second in costs)) / math.sqrt(2 * len(threads))

    def along_the_snake(pair: Pair) -> tuple[int, int, int]:
        stripe = int(pair[0] / height)
        return stripe, pair[1] * (-1) ** stripe, pair[0]

    pairs, workers = sorted(costs, key=along_the_snake), sorted(threads)
    work = np.array([costs[pair] for pair in pairs])
    ends = np.cumsum([threads[worker] for worker in workers]) / sum(threads.values())
    places = np.searchsorted(ends, (np.cumsum(work) - work / 2) / work.sum())
    turns = np.arange(len(pairs)) - np.searchsorted(places, places)
    return {pairs[at]: workers[places[at]] for at in np.argsort(turns, kind="stable")}
