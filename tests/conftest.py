import os
import sys
from contextlib import nullcontext

import pytest
from emulation.requirements import require_compiler, require_cupy

from gpu_clustereval.backends.choice import DEFAULT_VARIABLE
from gpu_clustereval.backends.cpu import matrix_layouts
from gpu_clustereval.backends.cpu.backend import NumpyBackend
from gpu_clustereval.statistics import medoids
from gpu_clustereval.statistics.between_clusters import row_walk
from gpu_clustereval.statistics.centroids import passes
from gpu_clustereval.support.forcing import FORCED
from gpu_clustereval.support.notices import warn_of_unused_gpu

# scikit-learn's idle threads would spin, and take the cores from the other test process.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")


def pytest_addoption(parser):
    parser.addoption("--require-gpu", action="store_true", help="fail rather than emulate or skip the GPU")
    parser.addoption("--seeds", type=int, default=30, help="inputs for each route of the conformance test")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks the tests that run the CuPy backend, for `-m gpu`."""
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if "cupy" in item.fixturenames or parameters.get("backend") == "cupy":
            item.add_marker("gpu")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_unequipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_unequipped((yield))


def _fail_if_unequipped(report):
    """A laptop may lack an optional package. CI installs them all, so there a skip would hide a gap."""
    if os.environ.get("CI") and report.skipped and "could not import" in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"CI must run this test. {report.longrepr[2]}"
    return report


@pytest.fixture(autouse=True)
def numpy_by_default(monkeypatch):
    """Left to itself, whether a job is compiled would depend on the tests before it."""
    monkeypatch.setattr(FORCED, "compiled", False)
    warn_of_unused_gpu.cache_clear()
    monkeypatch.setenv(DEFAULT_VARIABLE, "numpy")


@pytest.fixture
def force(monkeypatch):
    """A function that overrules the planner, with the fields of `Forced`."""

    def overrule(**fields):
        for name, value in fields.items():
            monkeypatch.setattr(FORCED, name, value)

    return overrule


@pytest.fixture
def in_scratch_folder(tmp_path, monkeypatch):
    """For tests of the command."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def build_folder(request):
    require_compiler()
    return request.config.cache.mkdir("kernels")


@pytest.fixture(scope="session")
def cupy_or_stand_in(request):
    """CuPy where there is a GPU. Elsewhere, a stand-in that runs the same kernels on the CPU."""
    if not request.config.getoption("require_gpu"):
        require_cupy()
    import cupy

    if cupy.is_available():
        yield cupy
        return
    if request.config.getoption("require_gpu"):
        pytest.exit("--require-gpu was given, but CuPy finds no GPU", returncode=1)
    from emulation.stand_in import emulated_cupy

    with emulated_cupy(request.getfixturevalue("build_folder")) as stand_in:
        yield stand_in


@pytest.fixture
def cupy(cupy_or_stand_in, monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", cupy_or_stand_in)
    return cupy_or_stand_in


@pytest.fixture
def launches(cupy, monkeypatch):
    """The name and the number of blocks of each launch so far."""
    from gpu_clustereval.backends.cuda.launch import Kernel

    seen, launch = [], Kernel.__call__

    def record(kernel, blocks, *arguments):
        seen.append((kernel.name, blocks))
        launch(kernel, blocks, *arguments)

    monkeypatch.setattr(Kernel, "__call__", record)
    return seen


@pytest.fixture
def tune(cupy, monkeypatch):
    from gpu_clustereval.backends.cuda.tuning import TUNING

    def change(**constants):
        for name, value in constants.items():
            monkeypatch.setattr(TUNING, name, value)

    return change


@pytest.fixture(params=["numpy", "compiled", "cupy"])
def backend(request, monkeypatch):
    """Runs a test on each backend, by making it the default. The CPU comes without and with its loops."""
    if request.param == "compiled":
        monkeypatch.setattr(FORCED, "compiled", True)
        return "numpy"
    if request.param == "cupy":
        request.getfixturevalue("cupy")
    monkeypatch.setenv(DEFAULT_VARIABLE, request.param)
    return request.param


@pytest.fixture
def shrink_tiles(backend, monkeypatch):
    """A function that makes small inputs span many tiles and blocks."""

    def shrink(side):
        for module in (passes, medoids):
            monkeypatch.setattr(module, "CLUSTERS_AT_ONCE", side // 2)
        monkeypatch.setattr(row_walk, "MAX_CLUSTERS", side // 2)
        if backend == "cupy":
            from gpu_clustereval.backends.cuda.tuning import TUNING

            monkeypatch.setattr(TUNING, "largest_block", 60 * side)
            monkeypatch.setattr(TUNING, "task_rows", side // 2)
        else:
            monkeypatch.setattr(NumpyBackend, "tile_side", side)
            monkeypatch.setattr(matrix_layouts, "SUMS_BUDGET", 400 * side)
            monkeypatch.setattr(matrix_layouts, "BLOCK_ROWS", side)
            monkeypatch.setattr(NumpyBackend, "block_size", 10 * side)
            monkeypatch.setattr(NumpyBackend, "max_held_values", side * side)

    return shrink


@pytest.fixture
def progress_steps(monkeypatch):
    """The shares that jobs report to their progress bar."""
    steps = []
    monkeypatch.setattr("gpu_clustereval.engine.job.progress_bar", lambda *_, **__: nullcontext(steps.append))
    return steps
