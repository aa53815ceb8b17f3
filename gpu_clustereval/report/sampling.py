"""The distances between an evaluation's clusters, from as many rows as a page can afford."""

import bisect
import math
from typing import Any, NamedTuple

import numpy as np

from ..inputs import encode_labels
from ..results.evaluation import Evaluation
from ..statistics.between_clusters.cluster_distances import ClusterDistances, measure_clusters
from ..support import Integers
from .drawing import largest_clusters
from .measuring import SEED, measuring


class SampledDistances(NamedTuple):
    clusters: Integers  # the largest, ascending
    distances: ClusterDistances
    quota: int | None  # the most rows that a cluster gave, unless each gave all


def sample_distances(X: Any, evaluation: Evaluation) -> SampledDistances:
    with measuring(X, evaluation) as (measurer, partition):
        shown, generator = largest_clusters(partition.sizes)[0], np.random.default_rng(SEED)
        sizes = partition.sizes[shown]
        quota = _quota(sizes, math.isqrt(measurer.affordable_pairs))
        counts = np.minimum(sizes, quota)
        members = [
            generator.choice(partition.members_of(cluster), count, replace=False)
            for cluster, count in zip(shown, counts, strict=True)
        ]
        rows = partition.rows_of(np.concatenate(members))
        order = np.argsort(rows)
        sample = encode_labels(np.repeat(np.arange(len(shown)), counts)[order], None)
        distances = measure_clusters(measurer.backend, measurer.among(rows[order]), sample, lambda _: None)
    return SampledDistances(shown, distances, quota if quota < sizes.max() else None)


def _quota(sizes: Integers, most_rows: int) -> int:
    """The most rows that a cluster may give. The mean inside it takes two."""
    quotas = range(1, sizes.max() + 1)
    return max(2, bisect.bisect_right(quotas, most_rows, key=lambda quota: np.minimum(sizes, quota).sum()))
