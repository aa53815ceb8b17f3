"""Choose the backend. CuPy is imported only once a GPU is a real option."""

import os

from ..arrays import Array, on_gpu
from ..inputs.metrics import Metric
from .cpu.backend import NumpyBackend
from .protocol import Backend

DEFAULT_VARIABLE = "GPU_CLUSTEREVAL_BACKEND"
BACKEND_NAMES = ("auto", "numpy", "cupy")

# Pairs times features: about a second of a laptop's time, which is what starting CUDA is taken to cost.
WORTH_A_GPU = 5e10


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
    if name == "cupy":
        if not metric.runs_on_gpu:
            raise ValueError(f"The metric {metric.name} runs on the CPU only. Use backend='auto' or 'numpy'.")
        return _start_gpu(values)
    # A matrix on the host is read just once, which takes no longer than sending it.
    repays = not metric.precomputed and pairs * (values.shape[1] + 32) >= WORTH_A_GPU
    if name == "numpy" or not metric.runs_on_gpu or not (on_gpu(values) or repays):
        return cpu
    try:
        return _start_gpu(values)
    except RuntimeError:
        return cpu


def _start_gpu(values: Array) -> Backend:
    try:
        from .cuda.backend import CupyBackend

        return CupyBackend(values)
    except Exception as error:  # a broken install can raise anything, even on import
        raise RuntimeError(
            f"backend='cupy' needs CuPy and a working CUDA GPU, but starting them failed with "
            f"{type(error).__name__}: {error}. Install CuPy and the NVIDIA driver, or use backend='numpy'."
        ) from error
