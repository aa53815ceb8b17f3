"""The tables for estimates, and for files that are larger than the memory allowed."""

import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import sklearn.metrics
from joblib import cpu_count
from measure import race
from scipy.spatial.distance import cdist
from tables import Settings, check_agreement, header, row, seconds, verdict

import gpu_clustereval as ce

CAP = 10**9  # bytes of private memory
MAX_THREADS = 4  # each has a stack and BLAS buffers, which count towards the cap though hardly touched
CAPPED_COMMAND = (
    f"import resource; resource.setrlimit(resource.RLIMIT_DATA, ({CAP}, {CAP}));"
    "from gpu_clustereval.cli.main import main; main()"
)


def estimate(settings: Settings) -> Iterator[str]:
    seeds = max(5, 200 // settings.shrink)
    points, labels = Settings(1, 1).blobs(12_000, 8, 10)
    tiny, misplaced = labels.copy(), labels.copy()
    tiny[:5] = 10
    misplaced[:24] = (labels[:24] + 1) % 10
    yield header(f"Estimates, n = {len(labels):,}, {seeds} seeds", "Rows", "Mean error", "Covered", "Target")
    for name, labeling in (
        ("ten blobs", labels),
        ("with a five-row cluster", tiny),
        ("with 1 row in 500 misplaced", misplaced),
    ):
        exact = ce.silhouette_score(points, labeling)
        found = [ce.estimate_silhouette(points, labeling, random_state=seed) for seed in range(seeds)]
        covered = 100 * np.mean([each.low <= exact <= each.high for each in found])
        rows, value = np.mean([(each.n_rows, each.value) for each in found], axis=0)
        target = verdict(covered, at_least=92)
        yield row(name, f"{rows:,.0f}", f"{value - exact:+.5f}", f"**{covered:.1f}%**", target)

    yield ""
    yield header("Ten blobs, 32 features", "Exact, projected", "Estimate", "Rows", "Ratio", "Target")
    for dtype in ("float64", "float32"):
        points, labels = settings.blobs(2_000_000, 32, 10, dtype)
        few = len(labels) // 40
        (exact,) = race(partial(ce.silhouette_score, points[:few], labels[:few]), rounds=1)
        (ours,) = race(partial(ce.estimate_silhouette, points, labels), rounds=1)
        projected = exact.seconds * (len(labels) / few) ** 2
        ratio = projected / ours.seconds
        yield row(
            f"n = {len(labels):,}, {dtype}",
            f"{projected:,.0f} s from n = {few:,}",
            seconds(ours),
            f"{ours.value.n_rows:,}",
            f"**{ratio:.0f}**",
            verdict(ratio, at_least=100),
        )


def larger_than_memory(settings: Settings) -> Iterator[str]:
    if sys.platform != "linux":
        yield "Memory is capped on Linux only."
        return
    if shutil.disk_usage(tempfile.gettempdir()).free < 10e9 / settings.shrink:
        yield f"The files take 9 GB, which {tempfile.gettempdir()} lacks. Set TMPDIR."
        return
    yield header(f"The command, with {CAP / 1e9:g} GB of private memory", "File", "Time", "Relative error")
    for case in (_condensed_file, _point_file):
        with tempfile.TemporaryDirectory() as folder:
            yield from case(settings, Path(folder))


def _condensed_file(settings: Settings, folder: Path) -> Iterator[str]:
    points, labels = settings.blobs(66_000, 4, 10)
    n = len(labels)
    rows = (cdist(points[i : i + 1], points[i + 1 :]) for i in range(n - 1))
    _save(folder, (n * (n - 1) // 2,), rows, labels)
    expected = ce.evaluate(points, labels, indices=["silhouette", "dunn", "calinski_harabasz"]).scores
    yield _check(
        f"condensed, n = {n:,}: silhouette, Dunn and Calinski-Harabasz", folder, "precomputed", expected
    )


def _point_file(settings: Settings, folder: Path) -> Iterator[str]:
    """The file repeats one block of rows, so its scores follow from those of the block."""
    block, labels = Settings(1, 1).blobs(1999, 256, 10, "float32")
    repeats = math.ceil(4e9 / block.nbytes / settings.shrink)
    n, k = len(block) * repeats, 10
    _save(folder, (n, block.shape[1]), (block for _ in range(repeats)), np.tile(labels, repeats))
    name, block = f"{n:,} points of {block.shape[1]} features", block.astype(np.float64)

    ratio = sklearn.metrics.calinski_harabasz_score(block, labels) * (n - k) / (len(block) - k)
    expected = {
        "calinski_harabasz": ratio,
        "davies_bouldin": sklearn.metrics.davies_bouldin_score(block, labels),
        "tss": repeats * np.square(block - block.mean(axis=0)).sum(),
    }
    yield _check(f"{name}: centroid indices", folder, "euclidean", expected)

    inside = np.eye(k)[labels]
    means = repeats * (sklearn.metrics.pairwise.cosine_distances(block) @ inside)
    means /= repeats * inside.sum(axis=0) - inside
    own, other = means[inside == 1], np.where(inside, np.inf, means).min(axis=1)
    expected = {"silhouette": np.mean((other - own) / np.maximum(own, other))}
    yield _check(f"{name}: cosine silhouette", folder, "cosine", expected)


def _save(folder: Path, shape: tuple[int, ...], pieces: Iterator[np.ndarray], labels: np.ndarray) -> None:
    np.save(folder / "labels.npy", labels)
    with open(folder / "data.npy", "wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})
        file.writelines(piece.astype("<f4") for piece in pieces)


def _check(name: str, folder: Path, metric: str, expected: dict[str, float]) -> str:
    (timed,) = race(partial(_score_capped, folder, metric, list(expected)), rounds=1)
    found, wanted = np.array([(timed.value[index], value) for index, value in expected.items()]).T
    check_agreement(found, wanted, "float32")
    size = (folder / "data.npy").stat().st_size
    return row(name, f"{size / 1e9:.2g} GB", seconds(timed), f"**{np.abs(found / wanted - 1).max():.0e}**")


def _score_capped(folder: Path, metric: str, indices: list[str]) -> dict[str, float]:
    options = [
        "--labels",
        folder / "labels.npy",
        "--metric",
        metric,
        "--indices",
        ",".join(indices),
        "--json",
    ]
    options += ["--backend", "numpy", "--jobs", str(min(cpu_count(), MAX_THREADS))]
    done = subprocess.run(
        [sys.executable, "-c", CAPPED_COMMAND, "score", folder / "data.npy", *options],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(f"The command failed under the cap: {done.stderr}")
    (only,) = json.loads(done.stdout)["labelings"].values()
    return only["scores"]
