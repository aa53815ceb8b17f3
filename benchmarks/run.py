"""Time gpu_clustereval against its peers in one run, check that their values agree, and print Markdown."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import sklearn.metrics
from catalogue import catalogue
from cluster import cluster
from columns import by_column
from compiled import compiled, first_call, neighbours
from fewer_pairs import a_million_rows, fewer_pairs
from groups import batch_mixing, permanova
from loading import loading
from many import agreement, many_labelings
from measure import describe_machine, peak_memory, race
from merit import merit
from mixed import mixed
from other_inputs import against_kmedoids, categoricals, other_inputs
from reports import reports
from scaling import estimate, larger_than_memory
from scipy.spatial.distance import pdist, squareform
from sparse_points import sparse
from tables import Settings, check_agreement, header, row, seconds, verdict, versus
from weights import weights

import gpu_clustereval as ce

MEDOID_FOUR = ["energy", "dunn_medoid", "davies_bouldin_medoid", "silhouette_at_medoids"]

# Features, dtype, clusters, metric, and the least acceptable ratio where there is one.
SILHOUETTES = [
    (32, "float64", 10, "euclidean", 5),
    (32, "float32", 10, "euclidean", 12),
    (128, "float32", 10, "euclidean", 8),
    (768, "float32", 10, "euclidean", 4),
    (32, "float64", 2000, "euclidean", 3),
    (384, "float32", 10, "cosine", 50),
    (2, "float64", 10, "euclidean", None),
    (32, "float64", 10, "cityblock", None),
]


def silhouettes(settings: Settings) -> Iterator[str]:
    yield header(
        "`silhouette_score`",
        "scikit-learn",
        "Ours",
        "Ratio",
        "Target",
        "Defaults / silhouette",
    )
    for width, dtype, k, metric, target in SILHOUETTES:
        points, labels = settings.blobs(20_000, width, k, dtype)
        calls = sklearn.metrics.silhouette_score, ce.silhouette_score, ce.evaluate
        theirs, ours, defaults = race(
            *(partial(call, points, labels, metric=metric) for call in calls), rounds=settings.rounds
        )
        check_agreement(defaults.value["silhouette"], theirs.value, dtype)
        more = defaults.seconds / ours.seconds
        name = (
            f"{width} features, {dtype}"
            + f", k = {k:,}" * (k != 10)
            + f", {metric}" * (metric != "euclidean")
        )
        limit = verdict(more, at_most=1.6) if metric == "euclidean" else ""
        yield row(name, *versus(ours, theirs, target, dtype), f"{more:.2f}" + f" ({limit})" * bool(limit))


def condensed(settings: Settings) -> Iterator[str]:
    points, labels = settings.blobs(15_000, 32, 10)
    distances = pdist(points)
    medoids = np.unique(labels, return_index=True)[1]
    theirs, ours, defaults, square, four = race(
        lambda: sklearn.metrics.silhouette_score(squareform(distances), labels, metric="precomputed"),
        lambda: ce.silhouette_score(distances, labels, metric="precomputed"),
        lambda: ce.evaluate(distances, labels, metric="precomputed"),
        lambda: squareform(distances).shape,
        lambda: ce.evaluate(distances, labels, metric="precomputed", medoids=medoids, indices=MEDOID_FOUR),
        rounds=settings.rounds,
    )
    check_agreement(four.value["energy"], np.linalg.norm(points - points[medoids[labels]], axis=1).sum())
    yield header(f"Condensed, n = {len(labels):,}", "Peer", "Ours", "Ratio", "Target")
    yield row("silhouette, against `squareform` and scikit-learn", *versus(ours, theirs, 6))
    defaults.value = defaults.value["silhouette"]
    yield row("all 12 defaults, against the same", *versus(defaults, theirs, None))
    ratio = square.seconds / four.seconds
    name = "the medoid four with medoids given, against `squareform` alone"
    yield row(name, seconds(square), seconds(four), f"**{ratio:.0f}**", verdict(ratio, at_least=10))


def other_sizes(settings: Settings) -> Iterator[str]:
    yield header("Score", "scikit-learn", "Ours", "Ratio", "Target")
    for name, n, width, dtype, k, calls, target in (
        ("calinski_harabasz_score", 1_000_000, 32, "float64", 100, 1, 3),
        ("davies_bouldin_score", 1_000_000, 32, "float64", 100, 1, 3),
        ("calinski_harabasz_score", 200_000, 768, "float32", 1000, 1, 2),
        ("davies_bouldin_score", 200_000, 768, "float32", 1000, 1, 2),
        ("silhouette_score", 50, 32, "float64", 10, 200, 1),
        ("silhouette_score", 150, 32, "float64", 10, 200, 1),
        ("silhouette_score", 300, 32, "float64", 10, 200, 2),
    ):
        points, labels = settings.blobs(n, width, k, dtype)
        calls = max(1, calls // settings.shrink)
        functions = getattr(sklearn.metrics, name), getattr(ce, name)
        repeated = (partial(_repeat, partial(function, points, labels), calls) for function in functions)
        theirs, ours = race(*repeated, rounds=2 * settings.rounds - 1)
        for timed in (theirs, ours):
            timed.seconds /= calls
        shape = f"{len(labels):,} x {width}, {dtype}, k = {labels.max() + 1:,}"
        yield row(f"`{name}`, {shape}", *versus(ours, theirs, target, dtype))


def _repeat(work: Callable[[], float], calls: int) -> float:
    return [work() for _ in range(calls)][-1]


def memory(settings: Settings) -> Iterator[str]:
    if sys.platform != "linux":
        yield "Memory is measured on Linux only."
        return
    yield header("All 13 defaults, 32 features, float32", "Time", "Memory beyond the input", "Target")
    for k in (10, 15_000):
        points, labels = settings.blobs(100_000, 32, k, "float32")
        timed, megabytes = peak_memory(partial(ce.evaluate, points, labels))
        name = f"n = {len(labels):,}, k = {timed.value.n_clusters:,}"
        yield row(name, seconds(timed), f"**{megabytes:.0f} MB**", verdict(megabytes, at_most=300))


def main() -> None:
    parts = {
        part.__name__: part
        for part in (
            silhouettes,
            compiled,
            neighbours,
            first_call,
            fewer_pairs,
            a_million_rows,
            by_column,
            weights,
            mixed,
            permanova,
            batch_mixing,
            condensed,
            against_kmedoids,
            other_sizes,
            other_inputs,
            many_labelings,
            merit,
            agreement,
            categoricals,
            memory,
            sparse,
            catalogue,
            loading,
            reports,
            cluster,
            estimate,
            larger_than_memory,
        )
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append", help="run just this table; may be repeated")
    parser.add_argument("--rounds", type=int, default=5, help="report the best of this many runs")
    parser.add_argument(
        "--shrink", type=int, default=1, help="divide the sizes by this, to try the script out"
    )
    parser.add_argument("--backend", choices=["numpy", "cupy"], default="numpy")
    arguments = parser.parse_args()
    os.environ["GPU_CLUSTEREVAL_BACKEND"] = arguments.backend
    print(f"Backend {arguments.backend}; {describe_machine()}")
    for name in arguments.only or parts:
        print()
        for line in parts[name](Settings(arguments.shrink, arguments.rounds)):
            print(line, flush=True)


if __name__ == "__main__":
    main()
