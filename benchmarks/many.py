"""The tables for many labelings of one data set, and for the agreement between two."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import sklearn.metrics
from measure import race
from sklearn.cluster import KMeans
from tables import Settings, check_agreement, header, row, verdict, versus

import gpu_clustereval as ce

KS = range(2, 21)


def _loop(points: np.ndarray, labelings: dict[int, np.ndarray]) -> list[float]:
    return [sklearn.metrics.silhouette_score(points, labels) for labels in labelings.values()]


def _silhouettes(points: np.ndarray, labelings: dict[int, np.ndarray]) -> list[float]:
    return [result["silhouette"] for result in ce.compare(points, labelings, indices="silhouette").values()]


def many_labelings(settings: Settings) -> Iterator[str]:
    yield header(
        "19 k-means labelings",
        "Subclusters",
        "scikit-learn loop",
        "Ours",
        "Ratio",
        "Target",
        "Over one silhouette",
        "Defaults, over those of one",
    )
    blobs, _ = settings.blobs(20_000, 32, 10)
    noise = np.random.default_rng(0).normal(size=blobs.shape)
    for name, points, target, limits in (
        ("ten blobs", blobs, 40, (2.5, 4)),
        ("noise", noise, 15, (None, None)),
    ):
        labelings = {k: KMeans(k, n_init=1, random_state=0).fit_predict(points) for k in KS}
        theirs, ours, one, defaults, one_defaults = race(
            partial(_loop, points, labelings),
            partial(_silhouettes, points, labelings),
            partial(ce.silhouette_score, points, labelings[10]),
            partial(ce.compare, points, labelings),
            partial(ce.evaluate, points, labelings[10]),
            rounds=settings.rounds,
        )
        check_agreement([result["silhouette"] for result in defaults.value.values()], theirs.value)
        check_agreement(
            [defaults.value[10][name] for name in one_defaults.value], list(one_defaults.value.values())
        )
        subclusters = np.unique(list(labelings.values()), axis=1).shape[1]
        multiples = ours.seconds / one.seconds, defaults.seconds / one_defaults.seconds
        costs = (
            f"{multiple:.2f}" + (f" ({verdict(multiple, at_most=limit)})" if limit else "")
            for multiple, limit in zip(multiples, limits, strict=True)
        )
        yield row(name, f"{subclusters:,}", *versus(ours, theirs, target), *costs)


def agreement(settings: Settings) -> Iterator[str]:
    n, k = 200_000 // settings.shrink, max(2, 2000 // settings.shrink)
    rng = np.random.default_rng(0)
    truth = rng.integers(k, size=n)
    labels = np.where(rng.random(n) < 0.5, truth, rng.integers(k, size=n))
    theirs, ours = race(
        lambda: sklearn.metrics.adjusted_mutual_info_score(truth, labels),
        lambda: ce.agreement(truth, labels, indices="adjusted_mutual_info")["adjusted_mutual_info"],
        rounds=settings.rounds,
    )
    yield header("Adjusted mutual information", "scikit-learn", "Ours", "Ratio", "Target")
    yield row(f"n = {n:,}, {k:,} labels a side", *versus(ours, theirs, 100))
