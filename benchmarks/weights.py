"""The table for weights: what they cost beside the same call without."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from measure import race
from scipy import sparse
from scipy.spatial.distance import pdist
from tables import Settings, header, row, seconds, verdict

import gpu_clustereval as ce

TARGET = 1.2


def cases(settings: Settings) -> Iterator[tuple[str, partial]]:
    """Each call has the labels as its last argument."""
    for dtype, k in (("float64", 10), ("float32", 10), ("float32", 200), ("float64", 2000)):
        points, labels = settings.blobs(12_000, 32, k)
        yield f"default indices, {dtype}, k = {k:,}", partial(ce.evaluate, points.astype(dtype), labels)
    points, labels = settings.blobs(12_000, 32, 10)
    shuffled = np.random.default_rng(0).permutation(labels)
    yield "silhouette of all pairs, float32", partial(ce.silhouette_score, points.astype("f4"), shuffled)
    for k in (10, 200):
        points, labels = settings.blobs(7_000, 8, k)
        call = partial(ce.evaluate, pdist(points), labels, metric="precomputed")
        yield f"default indices, condensed, k = {k}", call
    points, labels = settings.blobs(100_000, 32, 10)
    for metric in ("cosine", "cityblock"):
        yield f"silhouette, {metric}", partial(ce.silhouette_score, points, labels, metric=metric)
    for dtype in ("float64", "float32"):
        yield f"davies_bouldin, {dtype}", partial(ce.davies_bouldin_score, points.astype(dtype), labels)
    terms = sparse.random_array((len(labels), 5_000), density=0.006, format="csr", rng=0)
    terms = sparse.hstack([terms, sparse.csr_array(np.eye(10)[labels])], format="csr")
    yield "silhouette, sparse, cosine", partial(ce.silhouette_score, terms, labels, metric="cosine")
    few = max(100, len(labels) // 25)
    yield "default indices, sparse", partial(ce.evaluate, terms[:few], labels[:few])
    labels = np.tile(labels, 10)
    yield "agreement", partial(ce.agreement, np.roll(labels, 1), labels)


def weights(settings: Settings) -> Iterator[str]:
    yield header("Weights", "Rows", "Without", "`sample_weight`", "`counts`", "Target")
    for name, call in cases(settings):
        n, random = len(call.args[-1]), np.random.default_rng(0)
        fractions, counts = random.lognormal(size=n), random.integers(1, 10, n)
        plain, *weighted = race(
            call, partial(call, sample_weight=fractions), partial(call, counts=counts), rounds=settings.rounds
        )
        ratios = [each.seconds / plain.seconds for each in weighted]
        target = verdict(max(ratios), at_most=TARGET)
        yield row(name, f"{n:,}", seconds(plain), *(f"{ratio:.2f}" for ratio in ratios), target)
