"""Choose the backend. CuPy is imported only once a GPU is a real option."""

import os
from collections.abc import Callable
from contextlib import suppress

from ..inputs import Metric, Partition, Source
from ..support import Array, T, describe_gpu_failure, on_gpu, option, warn, warn_of_unused_gpu
from .cpu.backend import NumpyBackend
from .cuda.diagnosis import gpu_is_there
from .protocol import Backend, GpuMemoryError, GpuUnusableError

DEFAULT_VARIABLE = "GPU_CLUSTEREVAL_BACKEND"
BACKEND_NAMES = ("auto", "numpy", "cupy")


def requested_backend(backend: str) -> str:
    source = "backend"
    if backend == "auto" and os.environ.get(DEFAULT_VARIABLE):
        backend, source = os.environ[DEFAULT_VARIABLE], DEFAULT_VARIABLE
    if backend not in BACKEND_NAMES:
        raise ValueError(f"{source} must be 'auto', 'numpy' or 'cupy', not {backend!r}.")
    return backend


def without_a_choice(name: str, source: Source) -> str:
    """Why the backend is settled beforehand. Empty if the quicker one is to be taken."""
    if name != "auto":
        return f"{name} was asked for, or took over"
    if source.sparse or not source.metric.runs_on_gpu:
        return "only the CPU takes this input"
    if on_gpu(source.values):
        return "the data lies on the GPU"
    return (
        "a matrix is read just once, which takes no longer than sending it"
        if source.metric.precomputed
        else ""
    )


def choose_backend(
    name: str, source: Source, repays: bool, n_jobs: int | None, compiled: bool = False
) -> Backend:
    """`repays` says whether the work is worth starting a GPU."""
    values, metric = source.values, source.metric
    cpu = NumpyBackend(n_jobs, metric.function is None, compiled)
    if source.sparse or not metric.runs_on_gpu:
        if name == "cupy":
            what = "Sparse points run" if source.sparse else f"The metric {metric.name} runs"
            raise ValueError(f"{what} on the CPU only. Use {option('backend', 'auto')} or 'numpy'.")
        return cpu
    return (
        gpu_or_cpu(name, values, cpu) if metric.precomputed else gpu_or_cpu(name, values, cpu, repays, metric)
    )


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


def encode_on_gpu(name: str, labels: Array) -> Partition | None:
    """None for labels that the host has to read, or where the GPU fails. Starting it then says why."""
    whole_numbers = on_gpu(labels) and labels.dtype.kind in "iu" and labels.ndim == 1 and labels.size
    if name != "numpy" and whole_numbers:
        with suppress(Exception):  # a broken install can raise anything
            from .cuda.labels import partition_on_gpu

            return partition_on_gpu(labels)
    return None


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
