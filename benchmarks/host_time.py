"""The host's share of the GPU's targets: whole calls on the CuPy backend, with all device work left out."""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
from hollow import Hollow, hollow_cupy

import gpu_clustereval as ce
from gpu_clustereval.statistics.cluster_sums.pruning.meetings import Meetings, RowGroupPairs
from gpu_clustereval.support.forcing import FORCED

CASES = [
    ("1,000,000 x 32, k = 100", 1_000_000, 100, (1_000_000, 32), "euclidean"),
    ("1,000,000 x 128, k = 100", 1_000_000, 100, (1_000_000, 128), "euclidean"),
    ("10,000,000 x 128, k = 1,000", 10_000_000, 1000, (10_000_000, 128), "euclidean"),
    ("10,000,000 x 384, cosine", 10_000_000, 100, (10_000_000, 384), "cosine"),
    ("Condensed, n = 100,000", 100_000, 100, (100_000 * 99_999 // 2,), "precomputed"),
]
NEIGHBOURS = 10  # the clusters that a cluster's rows meet
pair_up = Meetings.pair_up


def pair_up_evenly(meetings: Meetings, *arguments: Any) -> RowGroupPairs:
    """Hollow arrays hold no contenders, so their runs are made up."""
    members, k = pair_up(meetings, *arguments).members, len(meetings.sizes)
    met, step = np.divmod(np.arange(k * NEIGHBOURS), NEIGHBOURS)
    counts = np.diff(np.linspace(0, len(members), len(met) + 1).astype(int))
    return RowGroupPairs(members, (met + 1 + step) % k, met, counts)


def host_milliseconds(call: Callable[[], Any]) -> float:
    times: list[float] = []
    while len(times) < 5 or sum(times) < 1:
        start = time.thread_time()
        call()
        times.append(time.thread_time() - start)
    return 1000 * min(times)


@patch.object(Meetings, "pair_up", pair_up_evenly)
@patch.object(FORCED, "strategy", "pruned")
def main() -> None:
    sys.modules["cupy"] = hollow_cupy()
    for name, n, k, shape, metric in CASES:
        labels = Hollow(n, np.int64, contents=np.random.default_rng(0).permutation(n) % k)
        labels.counted = [Hollow(k, np.int64, contents=each) for each in (np.arange(k), np.full(k, n // k))]
        arguments = Hollow(shape, np.float32), labels
        score, widths = (
            host_milliseconds(partial(function, *arguments, metric=metric, backend="cupy"))
            for function in (ce.silhouette_score, ce.silhouette_samples)
        )
        print(f"{name}: {score:.1f} ms, or {widths:.1f} ms with each row's silhouette")


if __name__ == "__main__":
    main()
