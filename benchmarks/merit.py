"""The cost of `merit`, which does not grow with the rows."""

from collections.abc import Iterator
from functools import partial

import sklearn.metrics
from measure import race
from sklearn.cluster import KMeans
from tables import Settings, header, row, seconds, verdict

import gpu_clustereval as ce


def merit(settings: Settings) -> Iterator[str]:
    points, labels = settings.blobs(200_000, 32, 10)
    few = slice(max(150, 15_000 // settings.shrink))
    labelings = {
        k: KMeans(k, n_init=1, random_state=0).fit(points[few]).predict(points) for k in range(5, 15)
    }
    theirs, ours = race(
        partial(sklearn.metrics.silhouette_score, points[few], labels[few]),
        partial(ce.compare, points, labelings, indices="merit"),
        rounds=settings.rounds,
    )
    assert ours.value.best() == 10
    ratio, name = theirs.seconds / ours.seconds, f"ten labelings of {len(points):,} x 32"
    yield header("`merit`", f"scikit-learn's silhouette of {few.stop:,} rows", "Ours", "Ratio", "Target")
    yield row(name, seconds(theirs), seconds(ours), f"**{ratio:.1f}**", verdict(ratio, at_least=1))
