"""Time the silhouette on a GPU against PyTorch, or sweep the tuning constants. Prints lines of JSON."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
import torch_peer
from card import add_rehearsal_option, card, report
from torch_peer import seconds_of

import gpu_clustereval as ce
from gpu_clustereval.backends.cuda.tuning import COMPILED_IN, TUNING

CHECKED_ROWS = 64
BASELINE_ERROR = 1e-3  # its float32 products are neither shifted nor guarded


@dataclass(frozen=True)
class Case:
    n: int
    width: int
    dtype: str = "float32"
    k: int = 100
    metric: str = "euclidean"
    shuffled: bool = False  # random labels, under which no pair can be skipped
    rivals: str = ""  # 18 more labelings: "merged" from these clusters, or "unrelated"
    # Targets for an H100.
    times_baseline: float | None = None
    most_seconds: float | None = None
    share_of_copy: float | None = None

    def __str__(self) -> str:
        return (
            f"{self.n:,} x {self.width}, {self.dtype}, k = {self.k:,}, {self.metric}"
            + ", random labels" * self.shuffled
            + f", {self.rivals} rivals" * bool(self.rivals)
        )


TABLE = [
    Case(1_000_000, 32, times_baseline=4),
    Case(1_000_000, 128, most_seconds=0.5),
    Case(10_000_000, 128, k=1000, most_seconds=5),
    Case(1_000_000, 128, shuffled=True, times_baseline=2, most_seconds=6),
    Case(300_000, 768, times_baseline=1.5),
    Case(10_000_000, 384, metric="cosine", most_seconds=1),
    Case(100_000, 32, metric="precomputed", share_of_copy=0.5),
]
SHAPES = [
    Case(400_000, 2),
    Case(400_000, 8),
    Case(300_000, 32),
    Case(300_000, 32, k=15_000),
    Case(200_000, 128),
    Case(100_000, 768),
    Case(200_000, 2, "float64"),
    Case(200_000, 32, "float64"),
    Case(50_000, 768, "float64"),
    Case(50_000, 32, metric="precomputed"),
]
SHARED = [Case(300_000, 32, rivals="merged"), Case(50_000, 32, k=10, rivals="unrelated")]
NEIGHBOURS = {
    "stage_loads": [2],
    "resident_blocks": [1],
    "product_from": [8, 64],
    "block_rows": [2**16, 2**18],
    "stripe_patches": [32, 512],
    "task_rows": [32, 128, 256],
    "largest_block": [2**24, 2**27],
    "launch_seconds": [0.02, 0.2],
}


class Trial:
    """One case's data on the device."""

    def __init__(self, case: Case, cupy: Any, rehearse: bool):
        self.case, self.cupy, self.rehearse = case, cupy, rehearse
        self.device = "cpu" if rehearse else "cuda"
        n, k = (CHECKED_ROWS, 5) if rehearse else (case.n, case.k)
        self.points, self.labels = torch_peer.blobs(n, case.width, k, case.dtype, self.device)
        if case.shuffled:
            self.labels = self.labels[torch.randperm(n, device=self.device)]
        self.data = torch_peer.condensed(self.points) if case.metric == "precomputed" else self.points
        self.exact = (
            torch_peer.exact_widths(self.points, self.labels, CHECKED_ROWS, case.metric).cpu().numpy()
        )
        torch.cuda.empty_cache()

    def time_ours(self) -> dict[str, Any]:
        """The whole call, from arrays on the device. The run that checks it also compiles the kernels."""
        data = self.cupy.asarray(self.data.numpy()) if self.rehearse else self.data
        call = partial(ce.silhouette_samples, data, self.labels, metric=self.case.metric, backend="cupy")
        widths = call()
        error = float(np.abs(widths[:CHECKED_ROWS] - self.exact).max())
        times = [seconds_of(call)]
        while not self.rehearse and len(times) < 9 and sum(times) < 2:
            times.append(seconds_of(call))
        right = error <= (1e-5 if self.case.dtype == "float32" else 1e-9)
        return {"seconds": min(times), "silhouette": float(widths.mean()), "error": error, "right": right}

    def time_shared(self) -> dict[str, Any]:
        data = self.cupy.asarray(self.data.numpy()) if self.rehearse else self.data
        labels, random = self.labels.cpu().numpy(), np.random.default_rng(0)
        merged = self.case.rivals == "merged"
        ks = range(2, 4 if self.rehearse else 20)
        labelings = [labels, *(labels % k if merged else random.integers(k, size=len(labels)) for k in ks)]
        options = {"indices": "silhouette", "backend": "cupy"}

        def together() -> list[float]:
            return [result["silhouette"] for result in ce.compare(data, labelings, **options).values()]

        def in_a_loop() -> list[float]:
            return [ce.evaluate(data, each, **options)["silhouette"] for each in labelings]

        error = float(np.abs(np.subtract(together(), in_a_loop())).max())
        return {
            "shared_seconds": seconds_of(together),
            "loop_seconds": seconds_of(in_a_loop),
            "shared_error": error,
        }

    def compare(self) -> dict[str, Any]:
        case, found, met = self.case, self.time_ours(), []
        if case.rivals:
            found |= self.time_shared()
            found["right"] &= found["shared_error"] <= 1e-5
            met.append(found["shared_seconds"] <= found["loop_seconds"])
        if case.times_baseline:
            baseline, values = torch_peer.Baseline(self.points, self.labels), []
            seconds = seconds_of(lambda: values.append(baseline.silhouette()))
            found["baseline"] = {"seconds": seconds, "chunk": baseline.chunk, "silhouette": values[0]}
            found["times_baseline"] = seconds / found["seconds"]
            found["right"] &= abs(values[0] - found["silhouette"]) <= BASELINE_ERROR
            met.append(found["times_baseline"] >= case.times_baseline)
        if case.most_seconds:
            met.append(found["seconds"] < case.most_seconds)
        if case.share_of_copy:
            found["copy_bandwidth"] = torch_peer.copy_bandwidth(self.device, min(2**28, len(self.data)))
            found["share_of_copy"] = self.data.nbytes / found["seconds"] / found["copy_bandwidth"]
            met.append(found["share_of_copy"] >= case.share_of_copy)
        return found | ({"meets_target": all(met)} if met else {})

    def sweep(self) -> Iterator[dict[str, Any]]:
        """Of the full walk, whose time is the kernels'."""
        with patch("gpu_clustereval.support.forcing.FORCED.strategy", "all pairs"):
            yield from self._vary_constants()

    def _vary_constants(self) -> Iterator[dict[str, Any]]:
        usual = self.time_ours()
        yield {"tuning": "default"} | usual
        for name, values in NEIGHBOURS.items():
            if self.rehearse and name in COMPILED_IN:  # the emulation would build all kernels again
                continue
            default = getattr(TUNING, name)
            for value in values:
                setattr(TUNING, name, value)
                try:
                    found = self.time_ours()
                finally:
                    setattr(TUNING, name, default)
                yield {"tuning": f"{name}={value}", "speedup": usual["seconds"] / found["seconds"]} | found


def measure(case: Case, cupy: Any, arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    torch.cuda.empty_cache()
    try:
        trial = Trial(case, cupy, arguments.rehearse)
        yield from trial.sweep() if arguments.sweep else [trial.compare()]
    except torch.cuda.OutOfMemoryError:
        yield {"skipped": "the data or the baseline does not fit this card"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sweep", action="store_true", help="vary each constant of tuning.py by itself")
    parser.add_argument("--only", default="", metavar="TEXT", help="just the cases with this in their name")
    parser.add_argument(
        "--part", choices=["targets", "shapes"], help="just the cases with or without a target"
    )
    add_rehearsal_option(parser)
    arguments = parser.parse_args()
    parts = {
        "targets": TABLE,
        "shapes": SHAPES + SHARED,
        None: SHAPES if arguments.sweep else TABLE + SHAPES + SHARED,
    }
    cases = [case for case in parts[arguments.part] if arguments.only in str(case)]
    with card(arguments.rehearse) as cupy:
        report({"case": str(case)} | found for case in cases for found in measure(case, cupy, arguments))


if __name__ == "__main__":
    main()
