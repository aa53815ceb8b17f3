"""Choose the backend. CuPy is imported only once a GPU is a real option."""

import os
from collections.abc import Callable

from ..inputs.metrics import Metric
from ..inputs.source import Source
from ..support.arrays import Array, T, on_gpu
from ..support.notices import describe_gpu_failure, option, warn, warn_of_unused_gpu
from .cpu.backend import NumpyBackend
from .cuda.diagnosis import gpu_is_there
from .protocol import Backend, GpuMemoryError, GpuUnusableError

DEFAULT_VARIABLE = "GPU_CLUSTEREVAL_BACKEND"
BACKEND_NAMES = ("auto", "numpy", "cupy")

# Pairs times features. At this work, 16 cores took the half second that starting an H100 takes.
WORTH_A_GPU = 2e10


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


def choose_backend(name: str, source: Source, pairs: int, n_jobs: int | None) -> Backend:
    """`pairs` is the number of distances that the job will compute."""
    values, metric = source.values, source.metric
    cpu = NumpyBackend(n_jobs, threadable=metric.function is None)
    if source.sparse or not metric.runs_on_gpu:
        if name == "cupy":
            what = "Sparse points run" if source.sparse else f"The metric {metric.name} runs"
            raise ValueError(f"{what} on the CPU only. Use {option('backend', 'auto')} or 'numpy'.")
        return cpu
    if metric.precomputed:  # on the host it is read just once, which takes no longer than sending it
        return gpu_or_cpu(name, values, cpu)
    return gpu_or_cpu(name, values, cpu, repays_a_gpu(source, pairs), metric)


def repays_a_gpu(source: Source, pairs: int) -> bool:
    return pairs * pair_work(source.values.shape[1]) >= WORTH_A_GPU


def gpu_or_cpu(
    name: str, values: Array, cpu: NumpyBackend, repays: bool = False, metric: Metric | None = None
) -> Backend:
    """`metric` is given for points."""
    if name == "numpy" or not (name == "cupy" or on_gpu(values) or repays):
        return cpu
    try:
        return start_gpu(values, cpu, metric)
    except GpuUnusableError as error:
        if name == "cupy":
            raise RuntimeError(
                f"{option('backend', 'cupy')} needs CuPy and a working CUDA GPU. {error}"
            ) from error.__cause__
        if error.__cause__ is None or gpu_is_there(error.__cause__):
            warn_of_unused_gpu(str(error))
        return cpu


def with_cpu_in_reserve(name: str, work: Callable[[str], T]) -> T:
    """`work` takes the name of a backend."""
    try:
        return work(name)
    except GpuMemoryError:
        if name != "auto":
            raise
    warn("The GPU ran out of memory, so the CPU takes over.")
    return work("numpy")


def start_gpu(values: Array, cpu: NumpyBackend, metric: Metric | None = None) -> Backend:
    try:
        from .cuda.backend import CupyBackend

        return CupyBackend(values, cpu, metric)
    except (GpuMemoryError, GpuUnusableError):
        raise
    except Exception as error:  # a broken install can raise anything, even on import
        raise GpuUnusableError(describe_gpu_failure(error)) from error
