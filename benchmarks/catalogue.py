"""The tables for the indices that scikit-learn lacks, against genieclust, hdbscan and R's fpc."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from measure import Timed, peak_memory, race
from tables import Settings, header, row, seconds, verdict, versus

import gpu_clustereval as ce

WIDTH, K = 16, 10


def _dunn(settings: Settings) -> str:
    from genieclust.cluster_validity import generalised_dunn_index

    points, labels = settings.blobs(20_000, WIDTH, K)
    theirs, ours = race(
        partial(generalised_dunn_index, points, labels, lowercase_d=1, uppercase_d=1),
        partial(ce.dunn_score, points, labels),
        rounds=settings.rounds,
    )
    return row(f"`dunn_score`, n = {len(labels):,}, against genieclust", *versus(ours, theirs, 10))


def _dbcv(settings: Settings) -> str:
    from hdbscan import validity_index

    points, labels = settings.blobs(10_000, WIDTH, K)
    theirs, ours = race(
        partial(validity_index, points, labels),
        lambda: ce.evaluate(points, labels, indices="dbcv")["dbcv"],
        rounds=settings.rounds,
    )
    # hdbscan's value depends on the order of the rows, so the two are shown and not required to agree.
    name = f"`dbcv` ({ours.value:.3f}), n = {len(labels):,}, against hdbscan ({theirs.value:.3f})"
    ratio = theirs.seconds / ours.seconds
    return row(name, seconds(theirs), seconds(ours), f"**{ratio:.1f}**", verdict(ratio, at_least=5))


def _has_fpc() -> bool:
    probe = ["Rscript", "-e", "quit(status = !nzchar(system.file(package = 'fpc')))"]
    return bool(shutil.which("Rscript")) and subprocess.run(probe, capture_output=True).returncode == 0


def _cluster_stats(table: Path) -> dict[str, float]:
    command = ["Rscript", Path(__file__).with_name("cluster_stats.R"), table]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    return {name: float(value) for name, value in map(str.split, lines)}


def _all_indices(settings: Settings) -> str:
    points, labels = settings.blobs(5_000, WIDTH, K)
    reports = []
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "points.csv"
        np.savetxt(table, np.column_stack([points, labels + 1]), delimiter=",")
        _, ours = race(
            lambda: reports.append(_cluster_stats(table)),
            partial(ce.evaluate, points, labels, indices="all"),
            rounds=settings.rounds,
        )
    # R's own clock leaves out its start and the reading of the file.
    theirs = Timed(min(report.pop("seconds") for report in reports), list(reports[0].values()))
    name = f"all {len(ours.value)} indices, n = {len(labels):,}, against `dist` and fpc's `cluster.stats`"
    ours.value = [ours.value[index] for index in reports[0]]
    return row(name, *versus(ours, theirs, 1))


def _memory(settings: Settings) -> Iterator[str]:
    if sys.platform != "linux":
        yield "Memory is measured on Linux only."
        return
    yield header(f"{WIDTH} features, float64, k = {K}", "Time", "Memory beyond the input", "Target")
    for indices, n, limit in (("dbcv", 50_000, 500), ("all", 20_000, 1000)):
        points, labels = settings.blobs(n, WIDTH, K)
        timed, megabytes = peak_memory(partial(ce.evaluate, points, labels, indices=indices))
        name = f'`indices="{indices}"`, n = {len(labels):,}'
        yield row(name, seconds(timed), f"**{megabytes:.0f} MB**", verdict(megabytes, at_most=limit))


def catalogue(settings: Settings) -> Iterator[str]:
    yield header(f"{WIDTH} features, float64, k = {K}", "Peer", "Ours", "Ratio", "Target")
    for peer, installed, contest in (
        ("genieclust", find_spec("genieclust"), _dunn),
        ("hdbscan", find_spec("hdbscan"), _dbcv),
        ("R with fpc", _has_fpc(), _all_indices),
    ):
        yield contest(settings) if installed else row(f"Skipped: {peer} is not installed", *[""] * 4)
    yield ""
    yield from _memory(settings)
