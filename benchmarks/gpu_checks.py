"""Checks that only a real GPU can fail. Each prints lines of JSON, and exits with 1 on a wrong value."""

import argparse
import json
import multiprocessing
import platform
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import distributions
from importlib.util import find_spec
from typing import Any
from unittest.mock import patch

import numpy as np
from card import ROOT, add_rehearsal_option, card, report
from scipy.spatial.distance import pdist

import gpu_clustereval as ce
from gpu_clustereval.backends.cuda.diagnosis import describe_card, inspect_setup
from gpu_clustereval.support.forcing import FORCED

Findings = Iterator[dict[str, Any]]
PACKAGES = ("cupy", "cuda-toolkit", "numpy", "nvidia-cuda-nvrtc", "scipy", "torch", "jax")
CHOICES = ("medoid", "nearest", "runner_up")


def compare(name: str, found: ce.Evaluation, wanted: ce.Evaluation, tolerance: float) -> dict[str, Any]:
    errors = [
        abs(value - wanted[index]) / (1 if "silhouette" in index else abs(wanted[index]) or 1)
        for index, value in found.items()
        if index not in found.undefined or index not in wanted.undefined
    ]
    widths = np.delete(found.rows["silhouette"] - wanted.rows["silhouette"], wanted.noise_rows)
    error = float(np.max([*errors, np.abs(widths).max()]))
    ours, theirs = found.rows | found.clusters, wanted.rows | wanted.clusters
    same_choices = all(np.array_equal(ours[column], theirs[column]) for column in CHOICES)
    return {
        "case": name,
        "error": error,
        "same_choices": same_choices,
        "right": error <= tolerance and same_choices,
    }


def machine(cupy: Any, rehearse: bool) -> Findings:
    versions = {each.name: each.version for each in distributions() if (each.name or "").startswith(PACKAGES)}
    yield {
        "card": describe_card(),
        "cuda_driver": inspect_setup().driver,
        "python": platform.python_version(),
    } | versions


def _compile(name: str) -> None:
    from gpu_clustereval.backends.cuda.compiler import compiled

    compiled(name)


def _new_processes(count: int | None) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"))  # CUDA does not survive a fork


def build(cupy: Any, rehearse: bool) -> Findings:
    """Fills CuPy's cache on all cores, so that no later step compiles the kernels one by one."""
    from gpu_clustereval.backends.cuda.launch import ALL_KERNELS

    start, names = time.perf_counter(), [kernel.name for kernel in ALL_KERNELS]
    with _new_processes(None) as pool:
        list((map if rehearse else pool.map)(_compile, names))
    yield {"kernels": len(names), "seconds": time.perf_counter() - start}


def real(cupy: Any, rehearse: bool) -> Findings:
    """Real data has what blobs lack: ties, near copies, and clusters that touch."""
    import real_data  # scikit-learn is slow to import, the more so under a sanitizer

    n, k = (300, 8) if rehearse else (40_000, 30)
    for dtype, tolerance in (("float32", 1e-5), ("float64", 1e-9)):
        for name, (points, labels) in (("patches", real_data.patches(n, k)), ("digits", real_data.digits())):
            job = points[:n].astype(dtype), labels[:n]
            found, wanted = (ce.evaluate(*job, backend=backend) for backend in ("cupy", "numpy"))
            yield compare(f"{len(job[1]):,} {name}, {dtype}", found, wanted, tolerance)


def command(cupy: Any, rehearse: bool) -> Findings:
    """The README's first command."""
    if absent := [name for name in ("chardet", "python_calamine") if not find_spec(name)]:
        yield {"skipped": f"the command needs {', '.join(absent)}"}
        return
    from click.testing import CliRunner

    from gpu_clustereval.cli.main import main

    def scores_on(backend: str) -> list[float]:
        options = ["--labels", "cultivar", "--scale", "--json", "--backend", backend]
        done = CliRunner().invoke(main, ["score", str(ROOT / "examples" / "wine.csv"), *options])
        return list(json.loads(done.stdout)["labelings"]["cultivar"]["scores"].values())

    error = float(np.abs(np.divide(scores_on("cupy"), scores_on("numpy")) - 1).max())
    yield {"case": "the command on wine.csv", "error": error, "right": error <= 1e-9}


def _first_call(n: int, backend: str) -> float:
    points, labels = np.random.default_rng(0).normal(size=(n, 32)), np.arange(n) % 10
    start = time.perf_counter()
    ce.evaluate(points, labels, backend=backend)
    return time.perf_counter() - start


def threshold(cupy: Any, rehearse: bool) -> Findings:
    """A program's first call on each backend. Their difference on the least input gives the GPU's `start`."""
    for n in (40,) if rehearse else (10_000, 20_000, 40_000, 80_000):
        found = {"case": f"{n:,} x 32 on the host", "pairs": n**2 // 2}
        for backend in ("numpy", "cupy"):
            with _new_processes(1) as pool:
                found[backend] = (
                    _first_call(n, backend) if rehearse else pool.submit(_first_call, n, backend).result()
                )
        yield found


def large(cupy: Any, rehearse: bool) -> Findings:
    """A condensed vector past 2**31 entries. Between integers on a line, even float16 holds them exactly."""
    n, random = 200 if rehearse else 66_000, np.random.default_rng(0)
    labels = random.integers(20, size=n)
    line = labels * 90 + random.integers(200, size=n)
    dtype = np.float32 if cupy.cuda.runtime.memGetInfo()[0] > 8 * n**2 else np.float16
    distances, filled = np.empty(n * (n - 1) // 2, dtype), 0
    for row in range(n - 1):
        distances[filled : filled + n - row - 1] = np.abs(line[row + 1 :] - line[row])
        filled += n - row - 1
    wanted = ce.evaluate(line[:, None], labels, backend="numpy")
    name = f"{distances.size:,} entries of {distances.dtype}"
    yield compare(
        f"{name}, streamed",
        ce.evaluate(distances, labels, metric="precomputed", backend="cupy"),
        wanted,
        1e-9,
    )
    on_device = cupy.empty(distances.shape, dtype=dtype)
    on_device.set(distances)
    yield compare(
        f"{name}, on the device",
        ce.evaluate(on_device, labels, metric="precomputed", backend="cupy"),
        wanted,
        1e-9,
    )


def _every_path(n: int) -> Iterator[tuple[str, Any, Any, dict[str, Any], float]]:
    """Two large clusters and many small ones, with twins that send patches to the more exact kernels."""
    random = np.random.default_rng(0)
    labels = random.permutation(np.r_[np.arange(n * 3 // 4) % 2, 2 + np.arange(n // 4) // 9])
    for width, metric in (
        (3, "euclidean"),
        (40, "euclidean"),
        (150, "cosine"),
        (20, "cityblock"),
        (20, "minkowski"),
        (20, "jaccard"),
        (20, "braycurtis"),
        (3, "mahalanobis"),
        (5, "precomputed"),
    ):
        points = random.normal(size=(n, width)) + random.normal(size=(n, width))[labels]
        points[:3] = points[3:6] + 1e-3 * random.random((3, width))
        data = pdist(points) if metric == "precomputed" else points > 0 if metric == "jaccard" else points
        options = {"metric": metric, "metric_params": {"p": 3} if metric == "minkowski" else None}
        for dtype, tolerance in (("float32", 1e-5), ("float64", 1e-9)):
            name = f"{n:,} x {width}, {dtype}, {metric}"
            yield name, data.astype(dtype), [labels], options, tolerance
            if metric == "euclidean":
                yield f"{name}, pruned", data.astype(dtype), [labels], {"strategy": "pruned"}, tolerance
            if width in (40, 5):
                yield f"{name}, shared", data.astype(dtype), [labels % 5 - 1, labels], options, tolerance
    yield f"{n:,} x 5, all indices", points, [labels % 3, labels], {"indices": "all"}, 1e-9


def _first(data: Any, labelings: Any, backend: str, options: dict[str, Any]) -> ce.Evaluation:
    """Among several, the first is merged from the subclusters of the others."""
    options = options.copy()
    with patch.object(FORCED, "strategy", options.pop("strategy", "")):
        return ce.compare(data, labelings, backend=backend, **options)[0]


def races(cupy: Any, rehearse: bool) -> Findings:
    """Without a race, runs differ only in the order of float64 additions."""
    for name, data, labelings, options, tolerance in _every_path(40 if rehearse else 6000):
        on_device = cupy.asarray(data)
        runs = [_first(on_device, labelings, "cupy", options) for _ in range(2 if rehearse else 12)]
        yield compare(name, runs[0], _first(data, labelings, "numpy", options), tolerance)
        repeats = [compare(f"{name}, {len(runs)} runs", run, runs[0], 1e-12) for run in runs[1:]]
        yield max(repeats, key=lambda finding: (not finding["right"], finding["error"]))


def small(cupy: Any, rehearse: bool) -> Findings:
    """For compute-sanitizer. Inside the pool's larger blocks, it would miss an access beyond an array."""
    cupy.cuda.set_allocator(None)
    for name, data, labelings, options, tolerance in _every_path(40 if rehearse else 700):
        found = _first(cupy.asarray(data), labelings, "cupy", options)
        yield compare(name, found, _first(data, labelings, "numpy", options), tolerance)


def main() -> None:
    checks = {
        check.__name__: check for check in (machine, build, real, command, threshold, large, races, small)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    add_rehearsal_option(parser)
    arguments = parser.parse_args()
    with card(arguments.rehearse) as cupy:
        report(checks[arguments.check](cupy, arguments.rehearse))


if __name__ == "__main__":
    main()
