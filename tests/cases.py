"""Seeded inputs that several test files use."""

import tracemalloc

import numpy as np

from gpu_clustereval.indices.catalogue import DEFAULT_NAMES
from gpu_clustereval.inputs.metrics.catalogue import TUNED_KERNELS

TUNED_METRICS = [*TUNED_KERNELS, "cosine", "correlation"]
TOLERANCES = {"float64": 1e-9, "float32": 1e-5}


def basic_indices(metric):
    """The defaults, with sums of squares under any metric."""
    return [name for name in DEFAULT_NAMES if name != "davies_bouldin" or metric == "euclidean"]


def blobs(sizes, width=3, seed=0, separation=3.0):
    """Shuffled points and labels."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    centres = separation * rng.normal(size=(len(sizes), width))
    return centres[labels] + rng.normal(size=(len(labels), width)), labels


def uneven_case(seed, metric="euclidean"):
    """Singletons, pairs, small and large clusters, and on odd seeds noise. Returns points, labels, params."""
    rng = np.random.default_rng(seed)
    sizes = rng.permutation(
        [1, 2, *rng.integers(1, 12, rng.integers(1, 9)), *rng.integers(15, 90, rng.integers(1, 3))]
    )
    least_width = 4 if metric in ("cosine", "correlation") else 1
    points, labels = blobs(
        sizes, max(least_width, rng.choice([1, 2, 5, 19, 40])), seed, rng.choice([0.3, 3, 30])
    )
    if seed % 2:
        labels[rng.random(len(labels)) < 0.1] = -1
    if metric in ("hamming", "jaccard"):
        points = np.round(points) % (2 + seed % 2)
    return points, labels, {"p": [3, 1.5, 0.7, 12][seed % 4]} if metric == "minkowski" else {}


def rival_labelings(points, seed):
    """Nested, crossing and unrelated labelings of these points, with different noise rows."""
    rng = np.random.default_rng(seed)
    n = len(points)
    along, across = (np.argsort(np.argsort(points[:, axis], kind="stable")) for axis in (0, -1))
    return {
        "halves": along * 2 // n,
        "sixths": np.where(rng.random(n) < 0.1, -1, along * 6 // n),
        "across": np.where(along < n // 5, -1, 2 - across * 3 // n),
        "random": rng.integers(-1, 4 if seed % 2 else n // 3, n),
    }


def peak_megabytes(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()
