"""The table for reading a large CSV file."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measure import race
from tables import Settings, check_agreement, header, row, seconds, verdict

from gpu_clustereval.files.load import Sources, load
from gpu_clustereval.inputs.metrics.catalogue import resolve_metric


def loading(settings: Settings) -> Iterator[str]:
    points, labels = settings.blobs(200_000, 29, 10)
    yield header(
        f"{len(points):,} x 30",
        f"`read_csv` of pandas {pd.__version__}",
        "Ours",
        "Our time over its",
        "Target",
    )
    for name, digits, marks in (
        ("all digits", 20, {}),
        ("three decimals", 3, {}),
        ("semicolons and decimal commas", 3, {"sep": ";", "decimal": ","}),
    ):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "points.csv"
            pd.DataFrame(np.round(points, digits)).add_prefix("x").assign(k=labels).to_csv(
                path, index=False, **marks
            )
            theirs, ours = race(
                partial(pd.read_csv, path, **marks),
                partial(load, Sources(path, ["k"]), resolve_metric(None, None)),
                rounds=2 * settings.rounds,
            )
        check_agreement(ours.value.values, theirs.value.drop(columns="k"))
        share = ours.seconds / theirs.seconds
        yield row(name, seconds(theirs), seconds(ours), f"**{share:.2f}**", verdict(share, at_most=2))
