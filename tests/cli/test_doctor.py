"""`gpu-clustereval doctor`, with a working GPU and with each way of not having one."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest
from click.testing import CliRunner

from gpu_clustereval.backends.choice import DEFAULT_VARIABLE
from gpu_clustereval.backends.cuda.diagnosis import Setup, diagnose
from gpu_clustereval.cli import doctor
from gpu_clustereval.cli.main import main
from gpu_clustereval.statistics import collection

WORKSTATION = Setup((13, 0), ("cupy-cuda13x 14.3.0",), in_container=False, visible_devices=None)
NO_CUPY = ModuleNotFoundError("No module named 'cupy'", name="cupy")


class CUDARuntimeError(RuntimeError):
    def __init__(self, status):
        self.status = status


@pytest.mark.parametrize(
    ("changes", "error", "advice"),
    [
        ({"cupy_packages": ()}, NO_CUPY, [".[cuda13]"]),
        ({"cupy_packages": (), "driver": (12, 4)}, NO_CUPY, [".[cuda12]"]),
        ({"cupy_packages": (), "driver": None}, NO_CUPY, ["install driver", "pip install"]),
        ({"driver": None}, CUDARuntimeError(35), ["install driver"]),
        ({"driver": None, "in_container": True}, CUDARuntimeError(35), ["--gpus all"]),
        ({"in_container": True}, CUDARuntimeError(100), ["--gpus all"]),
        ({"driver": (12, 4)}, CUDARuntimeError(35), [".[cuda12]"]),
        ({"driver": (11, 8), "cupy_packages": ()}, NO_CUPY, ["Update it", "pip install"]),
        ({"visible_devices": ""}, CUDARuntimeError(100), ["Unset"]),
        ({}, CUDARuntimeError(100), ["nvidia-smi"]),
        ({}, CUDARuntimeError(803), ["Reboot"]),
        ({}, MemoryError(), ["End a program"]),
        ({}, PermissionError(13, "Permission denied", "/.cupy"), ["CUPY_CACHE_DIR"]),
        ({}, RuntimeError('Failure finding "libnvrtc.so.13"'), ["To add them"]),
        ({}, RuntimeError("nvrtc: error: invalid value for --gpu-architecture (-arch)"), [".[cuda12]"]),
        ({"cupy_packages": ("cupy-cuda12x 14", "cupy-cuda13x 14")}, ImportError(), ["Uninstall them all"]),
        ({}, AttributeError("anything"), ["Reinstall"]),
    ],
)
def test_each_failure_has_its_fix(changes, error, advice):
    problems = diagnose(replace(WORKSTATION, **changes), error)
    assert all(words in problem.fix for words, problem in zip(advice, problems, strict=True))


@pytest.mark.parametrize(
    ("requested", "status", "verdict"), [("", 0, "numpy, because no GPU"), ("cupy", 1, "none,")]
)
def test_with_every_device_hidden(requested, status, verdict):
    command = [sys.executable, "-c", "from gpu_clustereval.cli.main import main; main()", "doctor"]
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": "", DEFAULT_VARIABLE: requested}
    done = subprocess.run(command, env=hidden, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (status, "")
    assert f"Backend: {verdict}" in done.stdout
    assert "Fix:" in done.stdout
    assert "Reinstall" not in done.stdout


def test_with_a_working_gpu(launches, monkeypatch):
    from gpu_clustereval.backends.cuda.launch import ALL_KERNELS

    monkeypatch.delenv(DEFAULT_VARIABLE)
    done = CliRunner().invoke(main, ["doctor"], catch_exceptions=False)
    assert done.exit_code == 0
    assert "Backend: cupy for data on the GPU" in done.output
    assert done.output.count("agree to") == 10
    launched, known = {name for name, blocks in launches if blocks}, {each.name for each in ALL_KERNELS}
    assert {name for name in known if "PRODUCT" in name or "SQEUCLIDEAN" in name} <= launched
    assert {name.partition("<")[0] for name in launched} == {name.partition("<")[0] for name in known}


def test_a_gpu_that_gives_wrong_scores(cupy, monkeypatch):
    right = collection.distances_to

    def wrong_on_the_gpu(backend, *arguments):
        return right(backend, *arguments) * (1.001 if backend.name == "cupy" else 1)

    cases = doctor._cases
    monkeypatch.setattr(doctor, "_cases", lambda labels: list(cases(labels))[-4:])
    monkeypatch.setattr(collection, "distances_to", wrong_on_the_gpu)
    done = CliRunner().invoke(main, ["doctor"], catch_exceptions=False)
    assert (done.exit_code, done.output.count("DIFFER by 1e-03")) == (1, 4)
