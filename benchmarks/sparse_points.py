"""The table for sparse points: documents of 100 words each, from a vocabulary of 100,000."""

import sys
from collections.abc import Iterator
from functools import partial

import numpy as np
import sklearn.metrics
from measure import peak_memory, race
from scipy.sparse import csr_array
from tables import Settings, header, row, seconds, verdict, versus

import gpu_clustereval as ce

WORDS = 100_000
ENTRIES = 100
TOPICS = 20
ON_TOPIC = 30  # of a row's entries


def documents(n: int) -> tuple[csr_array, np.ndarray]:
    """Each topic favours its own share of the words."""
    rng, share = np.random.default_rng(0), WORDS // TOPICS
    labels = rng.integers(TOPICS, size=n)
    words = np.empty((n, ENTRIES), np.int32)
    for line, topic in zip(words, labels, strict=True):
        line[:ON_TOPIC] = rng.choice(share, ON_TOPIC, replace=False)
        line[ON_TOPIC:] = share + rng.choice(WORDS - share, ENTRIES - ON_TOPIC, replace=False)
        line[:] = np.sort((line + topic * share) % WORDS)
    starts = np.arange(n + 1, dtype=np.int32) * ENTRIES
    return csr_array((rng.exponential(size=words.size), words.ravel(), starts), shape=(n, WORDS)), labels


def sparse(settings: Settings) -> Iterator[str]:
    points, labels = documents(max(20_000 // settings.shrink, 150))
    yield header(f"Sparse, {len(labels):,} x {WORDS:,}", "scikit-learn", "Ours", "Ratio", "Target")
    for metric, target in (("cosine", 20), ("euclidean", None)):
        theirs, ours = race(
            partial(sklearn.metrics.silhouette_score, points, labels, metric=metric),
            partial(ce.silhouette_score, points, labels, metric=metric, backend="numpy"),
            rounds=min(settings.rounds, 3),
        )
        yield row(f"`silhouette_score`, {metric}", *versus(ours, theirs, target))
    if sys.platform != "linux":
        return

    points, labels = documents(max(50_000 // settings.shrink, 150))
    yield ""
    yield header(f"Sparse, {len(labels):,} x {WORDS:,}", "Time", "Memory beyond the input", "Target")
    for name, call in (
        ("`silhouette_score`, cosine", partial(ce.silhouette_score, metric="cosine")),
        ("all 13 defaults, euclidean", ce.evaluate),
    ):
        timed, megabytes = peak_memory(partial(call, points, labels, backend="numpy"))
        yield row(name, seconds(timed), f"**{megabytes:.0f} MB**", verdict(megabytes, at_most=1000))
