"""The table for Gower's distance, against PyPI's gower with scikit-learn, and R's cluster."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import sklearn.metrics
from measure import Timed, peak_memory, race
from tables import Settings, header, row, seconds, verdict, versus

import gpu_clustereval as ce

HALF = 10  # of the columns are numbers, and as many are words
BLANKS = 0.05  # of the cells of every column, which gives the most patterns and is the slowest case
silhouette = partial(ce.silhouette_score, metric="gower")


def mixed_table(settings: Settings, n: int, blanks: float) -> tuple[pd.DataFrame, np.ndarray]:
    points, labels = settings.blobs(n, 2 * HALF, 5)
    words = np.array(["one", "two", "three", "four", "five"])[np.digitize(points[:, HALF:], [-6, -2, 2, 6])]
    table = pd.DataFrame(points[:, :HALF]).add_prefix("x").join(pd.DataFrame(words).add_prefix("c"))
    return table.mask(np.random.default_rng(0).random(table.shape) < blanks), labels


def _by_gower_matrix(table: pd.DataFrame, labels: np.ndarray) -> float:
    from gower import gower_matrix

    matrix = gower_matrix(table, cat_features=np.arange(2 * HALF) >= HALF)
    return sklearn.metrics.silhouette_score(matrix, labels, metric="precomputed")


def _by_daisy(table: pd.DataFrame, labels: np.ndarray) -> Timed:
    with tempfile.TemporaryDirectory() as folder:
        table.assign(label=labels).to_csv(path := Path(folder) / "table.csv", index=False)
        command = ["Rscript", Path(__file__).with_name("daisy.R"), path]
        return Timed(*map(float, subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split()))


def mixed(settings: Settings) -> Iterator[str]:
    """The peers run once, since they are slow."""
    full, labels = mixed_table(settings, 10_000, 0)
    cases = {"no blanks": full, "5% blanks": mixed_table(settings, 10_000, BLANKS)[0]}
    timings = race(*(partial(silhouette, table, labels) for table in cases.values()), rounds=settings.rounds)
    yield header(f"Gower's silhouette, {len(labels):,} x {2 * HALF}", "Peer", "Ours", "Ratio", "Target")
    if find_spec("gower"):
        # With blanks it gives NaN, so its time without them stands for both.
        (theirs,) = race(partial(_by_gower_matrix, full, labels), rounds=1)
        np.testing.assert_allclose(timings[0].value, theirs.value, atol=1e-5)
        for name, ours in zip(cases, timings, strict=True):
            ratio = theirs.seconds / ours.seconds
            figures = seconds(theirs), seconds(ours), f"**{ratio:.0f}**", verdict(ratio, at_least=100)
            yield row(f"{name}, against `gower_matrix` and scikit-learn", *figures)
    if shutil.which("Rscript"):
        for (name, table), ours in zip(cases.items(), timings, strict=True):
            yield row(f"{name}, against `daisy` and `silhouette`", *versus(ours, _by_daisy(table, labels), 5))
    if sys.platform != "linux":
        return

    yield ""
    yield header("Gower's silhouette", "Time", "Memory beyond the input", "Target")
    for name, blanks in (("no blanks", 0), ("1% blanks", 0.01)):
        table, labels = mixed_table(settings, 200_000, blanks)
        timed, megabytes = peak_memory(partial(silhouette, table, labels))
        figures = seconds(timed), f"**{megabytes:.0f} MB**", verdict(megabytes, at_most=500)
        yield row(f"{len(labels):,} rows, {name}", *figures)
