"""The tables for given groups and for batches. A peer that is not installed is skipped."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
from measure import race
from scipy.spatial.distance import pdist, squareform
from tables import Settings, header, row, versus

import gpu_clustereval as ce


def permanova(settings: Settings) -> Iterator[str]:
    if not (find_spec("skbio") and find_spec("numba")):
        yield "PERMANOVA is skipped: it is timed against scikit-bio with numba."
        return
    from skbio.stats import distance

    def peer(matrix: object, groups: np.ndarray) -> float:
        return distance.permanova(matrix, groups, seed=0, engine="numba")["test statistic"]

    def ours(X: np.ndarray, groups: np.ndarray, metric: str) -> float:
        return ce.permanova(X, groups, metric=metric).statistic

    rng, n = np.random.default_rng(0), max(5000 // settings.shrink, 150)
    groups, noise = rng.integers(6, size=n), rng.normal(size=(n, 32))
    yield header(f"{n:,} x 32, 6 groups, 999 permutations", "scikit-bio, numba", "Ours", "Ratio", "Target")
    # Where the groups are alike, some permutations come too close to call in float32.
    for name, points in (("groups differ", noise + 0.1 * groups[:, None]), ("groups alike", noise)):
        condensed = pdist(points)
        matrix = distance.DistanceMatrix(squareform(condensed))  # the peer is quickest on a square one
        theirs, from_distances, from_points = race(
            partial(peer, matrix, groups),
            partial(ours, condensed, groups, "precomputed"),
            partial(ours, points, groups, "euclidean"),
            rounds=min(settings.rounds, 3),
        )
        yield row(f"condensed, {name}", *versus(from_distances, theirs, 1))
        yield row(f"Euclidean points, {name}", *versus(from_points, theirs, 5))


def batch_mixing(settings: Settings) -> Iterator[str]:
    if not find_spec("scib_metrics"):
        yield "Batch mixing is skipped: it is timed against scib-metrics."
        return
    from scib_metrics import bras, silhouette_batch

    points, types = settings.blobs(50_000, 50, 10, "float32")
    rng = np.random.default_rng(0)
    batch = rng.integers(4, size=len(types))
    points += rng.normal(scale=0.3, size=(4, 50)).astype(np.float32)[batch]
    theirs, ours = race(
        lambda: [silhouette_batch(points, types, batch), bras(points, types, batch)],
        lambda: list(ce.batch_mixing(points, batch, types, indices=["batch_silhouette", "bras"]).values()),
        rounds=min(settings.rounds, 2),  # the peer compiles in the first
    )
    yield header(
        f"{len(types):,} x 50, float32, 10 types, 4 batches", "scib-metrics", "Ours", "Ratio", "Target"
    )
    yield row("`batch_silhouette` and `bras`", *versus(ours, theirs, 15, "float32"))
