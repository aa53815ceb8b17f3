"""Which backend runs, and what importing the package loads."""

import os
import subprocess
import sys
import warnings
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from hard_inputs import X, y

import gpu_clustereval as ce
from gpu_clustereval.backends import choice


def run_python(code, **environment):
    clean = {name: value for name, value in os.environ.items() if name != choice.DEFAULT_VARIABLE}
    done = subprocess.run(
        [sys.executable, "-c", code], env=clean | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_importing_and_scoring_load_nothing_heavy():
    code = """
import sys, gpu_clustereval as ce
ce.evaluate([[0], [1], [5], [6]], [0, 0, 1, 1])
heavy = "click narwhals pandas cupy sklearn jinja2 matplotlib tabulate pyarrow".split()
print([name for name in heavy if name in sys.modules])
"""
    assert run_python(code) == "[]"


@pytest.mark.parametrize("failure", ["ModuleNotFoundError('no cupy')", "PermissionError('no home')", None])
def test_without_a_working_gpu_auto_runs_on_the_cpu(failure, tmp_path):
    """With no planted failure, this meets the installed CuPy, if any, with every device hidden."""
    if failure:
        (tmp_path / "cupy.py").write_text(f"raise {failure}")
    code = """
import gpu_clustereval as ce
from gpu_clustereval.support.forcing import FORCED
FORCED.gpu = True
job = [[0], [1], [5], [6]], [0, 0, 1, 1]
print(ce.evaluate(*job).backend)
try:
    ce.evaluate(*job, backend="cupy")
except RuntimeError as error:
    print(error)
"""
    backend, message = run_python(code, PYTHONPATH=str(tmp_path), CUDA_VISIBLE_DEVICES="").split("\n", 1)
    assert backend == "numpy"
    assert "needs CuPy and a working CUDA GPU" in message
    assert (failure or "Error").split("(")[0] in message


def no_device():
    error = RuntimeError("cudaErrorNoDevice")
    error.status = 100
    return error


@pytest.mark.parametrize(
    ("driver", "error", "said"),
    [
        ((13, 0), OSError("libnvrtc.so.13 is missing"), 1),
        (None, OSError("libnvrtc.so.13 is missing"), 0),
        ((13, 0), ModuleNotFoundError("no cupy", name="cupy"), 0),
        ((13, 0), no_device(), 0),
    ],
)
def test_a_gpu_that_is_there_but_broken_is_named_once(driver, error, said, monkeypatch, recwarn, force):
    broken = SimpleNamespace(CupyBackend=Mock(side_effect=error))
    monkeypatch.setitem(sys.modules, "gpu_clustereval.backends.cuda.backend", broken)
    monkeypatch.setattr("gpu_clustereval.backends.cuda.diagnosis._driver", lambda: driver)
    force(gpu=True)
    monkeypatch.delenv(choice.DEFAULT_VARIABLE)
    warnings.simplefilter("always")
    assert [ce.evaluate(X, y).backend for _ in range(2)] == ["numpy"] * 2
    assert ["OSError: libnvrtc" in str(each.message) for each in recwarn] == [True] * said


def test_the_environment_sets_only_the_default(monkeypatch):
    monkeypatch.setenv(choice.DEFAULT_VARIABLE, "tpu")
    assert ce.evaluate(X, y, backend="numpy").backend == "numpy"
    with pytest.raises(ValueError, match=choice.DEFAULT_VARIABLE):
        ce.evaluate(X, y)


def test_auto_takes_the_gpu_for_its_own_data_and_for_large_jobs(cupy, monkeypatch, force):
    monkeypatch.delenv(choice.DEFAULT_VARIABLE)
    assert ce.evaluate(X, y).backend == "numpy"
    assert ce.evaluate(cupy.asarray(X), y).backend == "cupy"
    assert ce.evaluate(cupy.asarray(X), y, backend="numpy").backend == "numpy"
    force(gpu=True)
    assert ce.evaluate(X, y).backend == "cupy"
    assert ce.evaluate(X, y, indices="sse").backend == "numpy"


def test_a_cpu_only_metric(cupy, monkeypatch):
    monkeypatch.delenv(choice.DEFAULT_VARIABLE)
    assert ce.evaluate(cupy.asarray(X), y, metric="russellrao").backend == "numpy"
    with pytest.raises(ValueError, match="CPU only"):
        ce.evaluate(X, y, metric="russellrao", backend="cupy")
