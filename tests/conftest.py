import sys
from functools import cache

import pytest
from emulation.kernel_process import KernelProcess
from emulation.requirements import require_compiler, require_cupy

from gpu_clustereval.backends.choice import DEFAULT_VARIABLE
from gpu_clustereval.backends.cpu import band_walk, matrix_walk
from gpu_clustereval.backends.cpu.backend import NumpyBackend
from gpu_clustereval.statistics import row_means


@pytest.fixture(autouse=True)
def numpy_by_default(monkeypatch):
    monkeypatch.setenv(DEFAULT_VARIABLE, "numpy")


@pytest.fixture(scope="session")
def build_folder(request):
    require_compiler()
    return request.config.cache.mkdir("kernels")


@pytest.fixture(scope="session")
def cupy_or_stand_in(request):
    """CuPy where there is a GPU. Elsewhere, a stand-in that runs the same kernels on the CPU."""
    require_cupy()
    import cupy

    if cupy.is_available():
        yield cupy
        return
    from emulation.stand_in import make_stand_in

    folder = request.getfixturevalue("build_folder")

    @cache
    def kernels():
        from gpu_clustereval.backends.cuda import launch

        return KernelProcess(launch.source(), [kernel.name for kernel in launch.ALL_KERNELS], folder)

    yield make_stand_in(kernels)
    if kernels.cache_info().currsize:
        kernels().close()


@pytest.fixture
def cupy(cupy_or_stand_in, monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", cupy_or_stand_in)
    return cupy_or_stand_in


@pytest.fixture(params=["numpy", "cupy"])
def backend(request, monkeypatch):
    """Runs a test on each backend, by making it the default."""
    if request.param == "cupy":
        request.getfixturevalue("cupy")
    monkeypatch.setenv(DEFAULT_VARIABLE, request.param)
    return request.param


@pytest.fixture
def shrink_tiles(backend, monkeypatch):
    """A function that makes small inputs span many tiles, bands and blocks."""

    def shrink(side):
        monkeypatch.setattr(row_means, "CLUSTERS_AT_ONCE", side // 2)
        if backend == "cupy":
            from gpu_clustereval.backends.cuda import walk
            from gpu_clustereval.backends.cuda.backend import CupyBackend

            monkeypatch.setattr(walk, "TABLE_SIZE", 40 * side)
            monkeypatch.setattr(CupyBackend, "block_size", 100 * side)
        else:
            monkeypatch.setattr(band_walk, "TILE_SIDE", side)
            monkeypatch.setattr(matrix_walk, "TASK_ROWS", side // 2)
            monkeypatch.setattr(matrix_walk, "TILE_SIZE", side * side)
            monkeypatch.setattr(matrix_walk, "SUMS_BUDGET", 400 * side)
            monkeypatch.setattr(NumpyBackend, "block_size", 10 * side)

    return shrink
