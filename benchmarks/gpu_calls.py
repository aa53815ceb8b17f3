"""Time the calls that users make: from data on the GPU and on the host, on the CPU, and in PyTorch."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import real_data
import torch
import torch_peer
from card import add_rehearsal_option, card, report
from torch_peer import seconds_of

import gpu_clustereval as ce

Arrays = tuple[np.ndarray, np.ndarray]


def blobs(n: int, k: int, spread: float = 10) -> Arrays:
    random = np.random.default_rng(0)
    labels = random.permutation(n) % k
    return (random.uniform(-spread, spread, (k, 32))[labels] + random.normal(size=(n, 32))).astype(
        "f4"
    ), labels


def table(n: int, k: int) -> Arrays:
    """Six columns of numbers with some blanks, and six of categories."""
    points, labels = blobs(n, k, 2)
    points = np.column_stack([points[:, :6], np.round(points[:, 6:12])])
    points[:, :6][np.random.default_rng(0).random((n, 6)) < 0.02] = np.nan
    return points, labels


def labelings(n: int, k: int) -> Arrays:
    truth, noise = np.random.default_rng(0).integers(k, size=(2, n))
    return truth, np.where(np.arange(n) % 5, truth, noise)


DATA: dict[str, Callable[[int, int], Arrays]] = {
    "blobs": blobs,
    "overlapping blobs": partial(blobs, spread=0.5),
    "patches of photographs": partial(real_data.patches, dtype="float32"),
    "a mixed table": table,
    "labelings": labelings,
}


def _scores(function: Callable[..., Any], **options: Any) -> Callable[..., list[float]]:
    return lambda *data, backend: list(function(*data, backend=backend, **options).values())


def _compare(points: Any, labels: Any, backend: str) -> list[float]:
    found = ce.compare(points, [labels // merged for merged in (1, 2, 3)], backend=backend)
    return [score for result in found.values() for score in result.values()]


def _mixing(points: Any, labels: Any, backend: str) -> list[float]:
    return list(ce.batch_mixing(points, np.arange(len(labels)) % 3, labels, backend=backend).values())


def _permanova(points: Any, labels: Any, backend: str) -> list[float]:
    found = ce.permanova(points, labels, backend=backend)
    return [found.statistic, found.p_value, found.dispersion_statistic]


CALLS: dict[str, Callable[..., list[float]]] = {
    "silhouette": lambda *data, backend: [ce.silhouette_score(*data, backend=backend)],
    "evaluate": _scores(ce.evaluate),
    "compare": _compare,
    "gower": _scores(ce.evaluate, metric="gower", metric_params={"categorical": list(range(6, 12))}),
    "neighbours": _scores(ce.evaluate, indices="connectivity"),
    "batch_mixing": _mixing,
    "permanova": _permanova,
    "agreement": _scores(ce.agreement),
}
BASELINES: dict[str, Callable[..., Callable[[], float]]] = {
    "silhouette": lambda *data: torch_peer.Baseline(*data).silhouette,
    "neighbours": lambda *data: partial(torch_peer.connectivity, *data),
}


@dataclass(frozen=True)
class Case:
    data: str
    n: int
    k: int
    calls: tuple[str, ...]


CASES = [
    Case("blobs", 1_000_000, 100, ("silhouette", "evaluate")),
    Case("patches of photographs", 200_000, 30, ("silhouette", "evaluate")),
    Case("overlapping blobs", 200_000, 4, ("silhouette", "evaluate")),
    Case("blobs", 100_000, 20, ("compare", "neighbours", "batch_mixing")),
    Case("a mixed table", 50_000, 10, ("gower",)),
    Case("overlapping blobs", 20_000, 4, ("permanova",)),
    Case("labelings", 10_000_000, 100, ("agreement",)),
]


def _timed(work: Callable[[], Any], rehearse: bool) -> tuple[Any, float]:
    """The first run compiles the kernels or the CPU's loops."""
    values: list[Any] = []
    times = [seconds_of(lambda: values.append(work())) for _ in range(1 if rehearse else 2)]
    return values[0], min(times)


def measure(case: Case, cupy: Any, rehearse: bool) -> Iterator[dict[str, Any]]:
    few = 96 if "batch_mixing" in case.calls else 32  # iLISI takes 90 neighbours
    on_host = DATA[case.data](*((few, 4) if rehearse else (case.n, case.k)))
    on_card, alone = tuple(map(cupy.asarray, on_host)), 0.0
    for name in case.calls:
        found: dict[str, Any] = {"case": f"{name}, {case.data}, n = {case.n:,}, k = {case.k}"}
        wanted, found["cpu_seconds"] = _timed(partial(CALLS[name], *on_host, backend="numpy"), rehearse)
        errors = []
        for key, data in (("seconds", on_card), ("from_host_seconds", on_host)):
            values, found[key] = _timed(partial(CALLS[name], *data, backend="cupy"), rehearse)
            errors.append(np.abs(np.subtract(values, wanted)) / np.maximum(np.abs(wanted), 1))
        if name in BASELINES:
            points, labels = (torch.as_tensor(each, device="cpu" if rehearse else "cuda") for each in on_host)
            baseline = BASELINES[name](points, labels.long())
            found["baseline_value"], found["baseline_seconds"] = _timed(baseline, rehearse)
            del baseline
            torch.cuda.empty_cache()
        if name == "silhouette":
            alone = found["seconds"]
        elif alone:
            found["times_silhouette"] = found["seconds"] / alone
        error = float(np.max(errors))
        yield found | {"value": wanted[0], "error": error, "right": error <= 1e-5}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_rehearsal_option(parser)
    rehearse = parser.parse_args().rehearse
    with card(rehearse) as cupy:
        report(found for case in CASES for found in measure(case, cupy, rehearse))


if __name__ == "__main__":
    main()
