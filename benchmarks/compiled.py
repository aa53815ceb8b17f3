"""The tables for the compiled loops: the work that no pruning or closed form spares."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import sklearn.metrics
from measure import Timed, race
from sklearn.neighbors import NearestNeighbors
from tables import Settings, header, row, seconds, verdict, versus

import gpu_clustereval as ce


def _silhouettes(settings: Settings) -> Iterator[tuple[str, np.ndarray, np.ndarray, str, float]]:
    rng = np.random.default_rng(0)

    def overlapping(n: int, width: int, k: int, spread: float) -> tuple[np.ndarray, np.ndarray]:
        labels = rng.integers(k, size=max(150, n // settings.shrink))
        return rng.normal(size=(len(labels), width)) + spread * rng.normal(size=(k, width))[labels], labels

    points, labels = settings.blobs(30_000, 32, 10)
    yield "30,000 x 32, random labels", points, rng.permutation(labels), "euclidean", 18
    yield "40,000 x 2, k = 4", *settings.blobs(40_000, 2, 4), "euclidean", 40
    yield "30,000 x 10, three groups that overlap", *overlapping(30_000, 10, 3, 0.5), "euclidean", 30
    yield "30,000 x 32, k = 10", points, labels, "euclidean", 45
    yield "40,000 x 32, k = 100", *settings.blobs(40_000, 32, 100), "euclidean", 100
    yield "3,000 x 784, k = 10, overlapping", *overlapping(3000, 784, 10, 0.05), "euclidean", 2
    yield "1,500 x 16, with Numba loaded", *settings.blobs(1500, 16, 10), "euclidean", 5
    points, labels = settings.blobs(12_000, 32, 10)
    for metric, target in (("braycurtis", 30), ("chebyshev", 30), ("canberra", 10)):
        yield f"12,000 x 32, {metric}", np.abs(points), labels, metric, target


def compiled(settings: Settings) -> Iterator[str]:
    rounds = max(2, settings.rounds)  # the first may load a loop
    yield header("`silhouette_score`", "scikit-learn", "Ours", "Ratio", "Target")
    for name, points, labels, metric, target in _silhouettes(settings):
        calls = sklearn.metrics.silhouette_score, ce.silhouette_score
        theirs, ours = race(*(partial(call, points, labels, metric=metric) for call in calls), rounds=rounds)
        yield row(name, *versus(ours, theirs, target))
    points, labels = settings.blobs(12_000, 32, 10)
    theirs, ours = race(
        partial(sklearn.metrics.silhouette_score, points, labels, metric="cityblock"),
        lambda: ce.evaluate(points, labels, metric="cityblock")["silhouette"],
        rounds=rounds,
    )
    yield row("12,000 x 32, cityblock, against all our defaults", *versus(ours, theirs, 25))


def neighbours(settings: Settings) -> Iterator[str]:
    """The peer only finds the neighbours, and we also score them."""

    def modularity(points: np.ndarray, labels: np.ndarray) -> Any:
        return ce.evaluate(points, labels, indices="modularity")

    def mixing(points: np.ndarray, labels: np.ndarray) -> Any:
        return ce.batch_mixing(points, np.arange(len(labels)) % 3, labels)

    def search(points: np.ndarray, count: int) -> Any:
        return NearestNeighbors(n_neighbors=count, n_jobs=-1).fit(points).kneighbors()

    yield header("30,000 rows", "`NearestNeighbors`", "Ours", "Ratio", "Target")
    cases: list[tuple[str, Callable[..., Any], str, int, int, float]] = [
        ("modularity", modularity, "blobs", 30, 10, 2.5),
        ("modularity", modularity, "noise", 30, 10, 2.5),
        ("batch_mixing", mixing, "blobs", 30, 90, 2),
        ("batch_mixing", mixing, "noise", 30, 90, 2),
        ("modularity", modularity, "blobs", 2, 10, 0.8),
    ]
    for name, call, kind, width, count, target in cases:
        points, labels = settings.blobs(30_000, width, 10)
        if kind == "noise":
            points = np.random.default_rng(0).normal(size=points.shape)
        theirs, ours = race(
            partial(search, points, count), partial(call, points, labels), rounds=max(2, settings.rounds)
        )
        ratio = theirs.seconds / ours.seconds
        timings = seconds(theirs), seconds(ours), f"**{ratio:.1f}**", verdict(ratio, at_least=target)
        yield row(f"`{name}`, {kind}, {width} features, {count} neighbours", *timings)


FIRST_CALL = """
import sys, time, numpy as np, gpu_clustereval as ce
rng, n = np.random.default_rng(0), int(sys.argv[1])
points, labels = rng.normal(size=(n, 32)), rng.integers(10, size=(2, n))
start = time.perf_counter()
ce.compare(points, labels, backend="numpy")
print(time.perf_counter() - start, "numba" in sys.modules)
"""


def first_call(settings: Settings) -> Iterator[str]:
    yield header(
        "The default `compare` of two labelings, in a new process", "Numba", "Cold cache", "Warm cache"
    )
    for n in (1999, 10_000, 30_000):
        with tempfile.TemporaryDirectory() as cache:
            command = [sys.executable, "-c", FIRST_CALL, str(n // settings.shrink)]
            run = partial(
                subprocess.check_output, command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, text=True
            )
            runs = [run().split() for _ in range(1 + settings.rounds)]
        cold, *warm = (Timed(float(each[0])) for each in runs)
        loaded = "loaded" if runs[0][1] == "True" else "not loaded"
        yield row(
            f"{int(command[-1]):,} x 32",
            loaded,
            seconds(cold),
            seconds(min(warm, key=lambda each: each.seconds)),
        )
