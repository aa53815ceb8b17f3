"""The table for the metrics that add up a term for each column."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import sklearn.metrics
from measure import race
from tables import Settings, header, row, versus

import gpu_clustereval as ce


def by_column(settings: Settings) -> Iterator[str]:
    yield header("`silhouette_score`", "Peer", "Ours", "Ratio", "Target")
    try:
        from manhattan_silhouette import silhouette_score_manhattan
    except (ImportError, NameError, TypeError):  # it imports on Python 3.14 only
        yield row("cityblock: skipped without manhattan-silhouette", "", "", "", "")
    else:
        for width, k, target in ((16, 10, 1), (100, 30, 1.5), (16, 1000, None)):
            points, labels = settings.blobs(40_000, width, k)
            theirs, ours = race(
                partial(silhouette_score_manhattan, points, labels),
                partial(ce.silhouette_score, points, labels, metric="cityblock"),
                rounds=max(2, settings.rounds),  # the peer compiles in its first
            )
            name = f"cityblock, {len(labels):,} x {width}, k = {k:,}, against manhattan-silhouette"
            yield row(name, *versus(ours, theirs, target))
    points, labels = settings.blobs(15_000, 20, 10)
    calls = sklearn.metrics.silhouette_score, ce.silhouette_score
    codes = np.round(points / 3)
    theirs, ours = race(
        *(partial(call, codes, labels, metric="hamming") for call in calls), rounds=settings.rounds
    )
    yield row(f"hamming, {len(labels):,} x 20, k = 10, against scikit-learn", *versus(ours, theirs, 50))
