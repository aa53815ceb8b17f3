"""The time and size of a report, beside the scores that it is about."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from measure import race
from sklearn.cluster import KMeans
from tables import Settings, header, row, seconds, verdict

import gpu_clustereval as ce

# Rows, columns, the groups in them, and the most time that the report may take, in that of the scores.
CASES = [(100_000, 50, 8, 1), (5_000, 2_000, 8, None), (20_000, 50, 500, None)]


def reports(settings: Settings) -> Iterator[str]:
    yield header("Five k-means labelings", "Scores", "Report", "Report / scores", "Target", "Size", "Target")
    for n, width, groups, limit in CASES[: None if settings.shrink == 1 else 1]:
        points, planted = settings.blobs(n, width, groups)
        counts = (planted.max() + 1 + step for step in (-4, -2, 0, 2, 4))
        fit = partial(KMeans, n_init=1, max_iter=5, random_state=0)
        labelings = {f"k={k}": fit(k).fit(points[:5000]).predict(points) for k in counts}
        (scores,) = race(partial(ce.compare, points, labelings), rounds=1)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "report.html")
            (report,) = race(partial(scores.value.save_report, path, points), rounds=min(3, settings.rounds))
            megabytes = path.stat().st_size / 1e6
        ratio = report.seconds / scores.seconds
        yield row(
            f"{len(points):,} x {width:,}, {planted.max() + 1} groups",
            seconds(scores),
            seconds(report),
            f"**{ratio:.2f}**",
            verdict(ratio, at_most=limit if settings.shrink == 1 else None),
            f"**{megabytes:.2f} MB**",
            verdict(megabytes, at_most=2),
        )
