"""The script that proves the GPU path, rehearsed, and what it keeps when a step fails."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from emulation.requirements import require_cupy

BENCHMARKS = Path(__file__).parents[3] / "benchmarks"


@pytest.fixture
def prove(tmp_path, build_folder):
    require_cupy()

    def run(*arguments, **environment):
        command = [sys.executable, BENCHMARKS / "prove.py", "--output", tmp_path / "proof.json", *arguments]
        status = subprocess.run(command, env=os.environ | environment, capture_output=True).returncode
        return status, json.loads((tmp_path / "proof.json").read_text())

    return run


def test_the_checks_pass_a_rehearsal(prove):
    steps = "real", "command", "build", "large", "memcheck", "threshold"
    status, proof = prove("--rehearse", *(f"--only={name}" for name in steps), "--commit", "abc")
    assert (status, proof["passed"], proof["rehearsal"], proof["commit"]) == (0, True, True, "abc"), proof
    assert "emulation" in proof["steps"]["machine"]["findings"][0]["card"]
    assert [finding["right"] for finding in proof["steps"]["large"]["findings"]] == [True, True]
    real = proof["steps"]["real"]["findings"] + proof["steps"]["command"]["findings"]
    assert [finding["right"] for finding in real] == [True] * 5


def test_the_sanitizers_are_aimed_at_all_our_kernels(cupy, monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    import prove

    from gpu_clustereval.backends.cuda.launch import ALL_KERNELS

    aimed = {word.partition("=")[2] for word in prove.sanitizer("racecheck") if "substring" in word}
    assert aimed == {kernel.name.partition("<")[0] for kernel in ALL_KERNELS}


def test_the_calls_of_users_pass_a_rehearsal(cupy, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.syspath_prepend(BENCHMARKS)
    import gpu_calls

    findings = [each for case in gpu_calls.CASES for each in gpu_calls.measure(case, cupy, rehearse=True)]
    assert {each["case"].partition(",")[0] for each in findings} == set(gpu_calls.CALLS)
    for each in findings:
        assert each["right"], each
        assert each.get("baseline_value", each["value"]) == pytest.approx(each["value"], abs=1e-3)


def test_without_a_gpu_it_fails_at_once(prove):
    status, proof = prove(CUDA_VISIBLE_DEVICES="")
    assert (status, proof["passed"], proof["steps"]["targets"]["status"]) == (1, False, "not run")
    assert "no GPU" in proof["steps"]["machine"]["output"]


def test_required_gpu_tests_fail_without_one():
    require_cupy()
    command = [sys.executable, "-m", "pytest", "--require-gpu", "tests/backends/cuda/test_cuda.py"]
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(command, cwd=BENCHMARKS.parent, env=hidden, capture_output=True, text=True)
    assert done.returncode == 1
    assert "finds no GPU" in done.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="it ends whole process groups")
@pytest.mark.parametrize(
    ("code", "seconds", "status", "findings"),
    [
        ("print('{\"a\": 1}'); raise KeyError", 60, "failed with status 1", [{"a": 1}]),
        ("print('{\"a\": 1}'); import time; time.sleep(60)", 2, "ran out of time", [{"a": 1}]),
        ("print('{}\\n=====   at cupy_sum+0x80')", 60, "passed", [{}]),
        (
            "print('{}\\n=====   at sum_rows+0x80')",
            60,
            "failed: the sanitizer found faults in our kernels",
            [{}],
        ),
        ("print('nothing ran')", 60, "failed: it reported nothing", []),
    ],
)
def test_a_failed_step_keeps_its_findings(code, seconds, status, findings, monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    import prove

    step = prove.Runner().run([sys.executable, "-c", code], prove.time.monotonic() + seconds)
    assert (step["status"], step["findings"]) == (status, findings)


@pytest.mark.parametrize(
    "options",
    [
        ["--only", "precomputed"],
        ["--only", "rivals"],
        ["--only", "random labels"],
        ["--sweep", "--only", "x 8,"],
    ],
)
def test_the_speed_table_passes_a_rehearsal(build_folder, options):
    require_cupy()
    pytest.importorskip("torch")
    done = subprocess.run(
        [sys.executable, BENCHMARKS / "gpu.py", "--rehearse", *options], capture_output=True
    )
    assert done.returncode == 0, done.stderr
    assert {json.loads(line)["right"] for line in done.stdout.splitlines()} == {True}
