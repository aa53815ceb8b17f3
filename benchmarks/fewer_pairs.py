"""The tables for Euclidean scores that skip pairs."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
import sklearn.metrics
from measure import peak_memory, race
from real_data import patches
from sklearn.cluster import KMeans
from tables import Settings, check_agreement, header, row, seconds, verdict, versus

import gpu_clustereval as ce


def over_all_pairs(call: Callable[..., Any], *arguments: Any) -> Any:
    with patch("gpu_clustereval.support.forcing.FORCED.strategy", "all pairs"):
        return call(*arguments)


def _cases(settings: Settings) -> Iterator[tuple[str, np.ndarray, np.ndarray, int | None]]:
    yield "Blobs, 30,000 x 32, k = 10", *settings.blobs(30_000, 32, 10), 14
    yield "Blobs, 40,000 x 32, k = 100", *settings.blobs(40_000, 32, 100), 60
    yield "Blobs, 30,000 x 768, k = 50, float32", *settings.blobs(30_000, 768, 50, "float32"), 20
    yield "Patches, 40,000 x 48, k-means, k = 30", *patches(max(150, 40_000 // settings.shrink), 30), 25
    points, labels = settings.blobs(30_000, 32, 30)
    random = np.random.default_rng(0)
    noise = random.normal(size=points.shape)
    yield "Noise, 30,000 x 32, k-means, k = 30", noise, KMeans(30, random_state=0).fit_predict(noise), None
    yield "Blobs, 30,000 x 32, 30 random labels", points, random.permutation(labels), None


def fewer_pairs(settings: Settings) -> Iterator[str]:
    yield header(
        "Silhouette", "scikit-learn", "Ours", "Ratio", "Target", "All defaults", "Ours over all pairs"
    )
    for name, points, labels, target in _cases(settings):
        calls = sklearn.metrics.silhouette_score, ce.silhouette_score, ce.evaluate
        theirs, ours, defaults, full = race(
            *(partial(call, points, labels) for call in calls),
            partial(over_all_pairs, ce.silhouette_score, points, labels),
            rounds=settings.rounds,
        )
        check_agreement(defaults.value["silhouette"], theirs.value, points.dtype.name)
        both = f"{seconds(defaults)} ({theirs.seconds / defaults.seconds:.1f})"
        yield row(name, *versus(ours, theirs, target, points.dtype.name), both, seconds(full))


def a_million_rows(settings: Settings) -> Iterator[str]:
    if sys.platform != "linux":
        yield "Memory is measured on Linux only."
        return
    points, labels = settings.blobs(1_000_000, 32, 100)
    few = max(150, len(labels) // 20)
    (full,) = race(partial(over_all_pairs, ce.evaluate, points[:few], labels[:few]), rounds=settings.rounds)
    ours, megabytes = peak_memory(partial(ce.evaluate, points, labels))
    projected = full.seconds * (len(labels) / few) ** 2
    yield header(
        "All 13 defaults", "Over all pairs, projected", "Ours", "Ratio", "Target", "Memory beyond the input"
    )
    yield row(
        f"Blobs, {len(labels):,} x 32, k = {ours.value.n_clusters}",
        f"{projected:,.0f} s from n = {few:,}",
        seconds(ours),
        f"**{projected / ours.seconds:.0f}**",
        verdict(projected / ours.seconds, at_least=15),
        f"**{megabytes:.0f} MB**",
    )
