"""The table for a Dask cluster on this machine."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

from measure import race
from tables import Settings, check_agreement, header, row, seconds, verdict

import gpu_clustereval as ce


def cluster(settings: Settings) -> Iterator[str]:
    if not find_spec("distributed"):
        yield "Skipped: Dask is not installed."
        return
    from distributed import Client, LocalCluster

    yield header(
        "All 13 defaults, k = 10", "Two local threads", "Two workers", "Share of the speed", "Target"
    )
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as workers,
        Client(workers) as client,
    ):
        for dtype in ("float64", "float32"):
            points, labels = settings.blobs(100_000, 32, 10, dtype)
            local, remote = race(
                partial(ce.evaluate, points, labels, n_jobs=2),
                partial(ce.evaluate, points, labels, client=client),
                rounds=settings.rounds,
            )
            check_agreement(list(remote.value.values()), list(local.value.values()), dtype)
            share = round(100 * local.seconds / remote.seconds)
            name = f"{len(points):,} x 32, {dtype}"
            yield row(name, seconds(local), seconds(remote), f"**{share}%**", verdict(share, at_least=75))
