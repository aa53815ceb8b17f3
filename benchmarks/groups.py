"""The tables for given groups and for batches. A peer that is not installed is skipped."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
from measure import race
from scipy.spatial.distance import pdist
from sklearn.datasets import make_blobs
from tables import Settings, header, row, versus

import gpu_clustereval as ce


def permanova(settings: Settings) -> Iterator[str]:
    if not (find_spec("skbio") and find_spec("numba")):
        yield "PERMANOVA is skipped: it is timed against scikit-bio with numba."
        return
    from skbio.stats import distance

    def peer(condensed: np.ndarray, groups: np.ndarray) -> float:
        matrix = distance.DistanceMatrix(condensed)
        return distance.permanova(matrix, groups, seed=0, engine="numba")["test statistic"]

    def ours(X: np.ndarray, groups: np.ndarray, metric: str) -> float:
        return ce.permanova(X, groups, metric=metric).statistic

    rng, n = np.random.default_rng(0), max(5000 // settings.shrink, 150)
    groups, noise = rng.integers(6, size=n), rng.normal(size=(n, 32))
    peer(pdist(noise[:100]), groups[:100])  # compiles
    yield header(f"{n:,} x 32, 6 groups, 999 permutations", "scikit-bio, numba", "Ours", "Ratio", "Target")
    # The peer is not charged for the distances between the points.
    # Where the groups are alike, some permutations come too close to call in float32.
    for name, points in (("groups differ", noise + 0.1 * groups[:, None]), ("groups alike", noise)):
        condensed = pdist(points)
        theirs, from_distances, from_points = race(
            partial(peer, condensed, groups),
            partial(ours, condensed, groups, "precomputed"),
            partial(ours, points, groups, "euclidean"),
            rounds=min(settings.rounds, 3),
        )
        yield row(f"condensed, {name}", *versus(from_distances, theirs, 1.5))
        yield row(f"Euclidean points, {name}", *versus(from_points, theirs, 5))


def batch_mixing(settings: Settings) -> Iterator[str]:
    if not find_spec("scib_metrics"):
        yield "Batch mixing is skipped: it is timed against scib-metrics."
        return
    from scib_metrics import bras, silhouette_batch

    # Cell types are of unequal size, and the peer compiles its code anew for each size.
    sizes = (
        np.array([14_000, 10_000, 7_000, 5_000, 4_000, 3_500, 2_500, 2_000, 1_200, 800]) // settings.shrink
    )
    points, types = make_blobs(sizes, 50, random_state=0)
    rng = np.random.default_rng(0)
    batch = rng.integers(4, size=len(types))
    points = (points + rng.normal(scale=0.3, size=(4, 50))[batch]).astype(np.float32)
    yield header(
        f"{len(types):,} x 50, float32, 10 types, 4 batches", "scib-metrics", "Ours", "Ratio", "Target"
    )
    for name, rounds in (("first call", 1), ("the peer already compiled", min(settings.rounds, 2))):
        theirs, ours = race(
            lambda: [silhouette_batch(points, types, batch), bras(points, types, batch)],
            lambda: list(
                ce.batch_mixing(points, batch, types, indices=["batch_silhouette", "bras"]).values()
            ),
            rounds=rounds,
        )
        yield row(f"`batch_silhouette` and `bras`, {name}", *versus(ours, theirs, 15, "float32"))
