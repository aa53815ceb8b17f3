"""Timing, and the machine's limits."""

import multiprocessing
import os
import platform
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from joblib import cpu_count
from threadpoolctl import threadpool_info


@dataclass
class Timed:
    seconds: float = float("inf")
    value: Any = None


def race(*contestants: Callable[[], Any], rounds: int) -> list[Timed]:
    """Each one's best time. They take turns, so that a busy spell of the machine slows all alike."""
    results = [Timed() for _ in contestants]
    for _ in range(rounds):
        for contestant, result in zip(contestants, results, strict=True):
            time.sleep(0.15 * (rounds > 1))  # BLAS threads keep spinning for a while after a call
            start = time.perf_counter()
            result.value = contestant()
            result.seconds = min(result.seconds, time.perf_counter() - start)
    return results


def resident_megabytes(field: str) -> float:
    """VmRSS (now) or VmHWM (the peak) of this process. Linux only."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def peak_memory(work: Callable[[], Any]) -> tuple[Timed, float]:
    """One run in a fresh process, and the megabytes that it took beyond its arguments. `work` must pickle."""
    with multiprocessing.get_context("spawn").Pool(1) as fresh_process:
        return fresh_process.apply(_run_and_read_peak, (work,))


def _run_and_read_peak(work: Callable[[], Any]) -> tuple[Timed, float]:
    before = resident_megabytes("VmRSS")
    (timed,) = race(work, rounds=1)
    return timed, resident_megabytes("VmHWM") - before


def describe_machine() -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "scikit-learn", "numba"))
    blas = {
        f"{pool['internal_api']} ({pool.get('architecture')})"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    target = os.environ.get("NUMBA_CPU_NAME", "this processor")
    python = f"Python {platform.python_version()}"
    return ", ".join(
        [f"{cpu_count()} cores", platform.machine(), python, libraries, *blas, f"loops for {target}"]
    )
