"""Choose the backend. CuPy is imported only once a GPU is a real option."""

import os
from collections.abc import Callable

from scipy.sparse import issparse

from ..arrays import Array, T, on_gpu
from ..inputs.metrics import Metric
from ..notices import warn
from .cpu.backend import NumpyBackend
from .protocol import Backend, GpuMemoryError

DEFAULT_VARIABLE = "GPU_CLUSTEREVAL_BACKEND"
BACKEND_NAMES = ("auto", "numpy", "cupy")

# Pairs times features: about a second of a laptop's time, which is what starting CUDA is taken to cost.
WORTH_A_GPU = 5e10


def pair_work(width: int) -> int:
    """Roots and sums cost about as much as 32 features."""
    return width + 32


def requested_backend(backend: str) -> str:
    source = "backend"
    if backend == "auto" and os.environ.get(DEFAULT_VARIABLE):
        backend, source = os.environ[DEFAULT_VARIABLE], DEFAULT_VARIABLE
    if backend not in BACKEND_NAMES:
        raise ValueError(f"{source} must be 'auto', 'numpy' or 'cupy', not {backend!r}.")
    return backend


def choose_backend(name: str, values: Array, metric: Metric, pairs: int, n_jobs: int | None) -> Backend:
    """`pairs` is the number of distances that the job will compute."""
    cpu = NumpyBackend(n_jobs, threadable=metric.function is None)
    if issparse(values):
        if name == "cupy":
            raise ValueError("Sparse points run on the CPU only. Use backend='auto' or 'numpy'.")
        return cpu
    if name == "cupy":
        if not metric.runs_on_gpu:
            raise ValueError(f"The metric {metric.name} runs on the CPU only. Use backend='auto' or 'numpy'.")
        return start_gpu(values, cpu)
    # A matrix on the host is read just once, which takes no longer than sending it.
    repays = not metric.precomputed and pairs * pair_work(values.shape[1]) >= WORTH_A_GPU
    if name == "numpy" or not metric.runs_on_gpu or not (on_gpu(values) or repays):
        return cpu
    try:
        return start_gpu(values, cpu)
    except RuntimeError:
        return cpu


def run_on_best(
    name: str, values: Array, metric: Metric, pairs: int, n_jobs: int | None, work: Callable[[Backend], T]
) -> T:
    try:
        return work(choose_backend(name, values, metric, pairs, n_jobs))
    except GpuMemoryError:
        if name != "auto":
            raise
    warn("The GPU ran out of memory, so the CPU takes over.")
    return work(choose_backend("numpy", values, metric, pairs, n_jobs))


def start_gpu(values: Array, cpu: NumpyBackend) -> Backend:
    """Raises a RuntimeError from the cause, if no kernel runs."""
    try:
        from .cuda.backend import CupyBackend

        return CupyBackend(values, cpu)
    except GpuMemoryError:
        raise
    except Exception as error:  # a broken install can raise anything, even on import
        raise RuntimeError(
            f"backend='cupy' needs CuPy and a working CUDA GPU, but starting them failed with "
            f"{type(error).__name__}: {error}. `gpu-clustereval doctor` names the fix."
        ) from error
