"""Prove the GPU path on one card: real data, speed, tests, races and compute-sanitizer.

The results go to one JSON file, which is rewritten after each step. Nothing has to be installed
beside the package's dependencies, CuPy, PyTorch and the extra `test`.
"""

import argparse
import hashlib
import importlib.util
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from card import ROOT, add_rehearsal_option

sys.path.insert(0, str(ROOT))  # a clone needs no install
PACKAGE = Path(importlib.util.find_spec("gpu_clustereval").origin).parent
SANITIZERS = ("memcheck", "racecheck", "synccheck", "initcheck")
SPARE_SECONDS = 5
KEPT_OUTPUT = 20_000  # characters of a step's log


@dataclass(frozen=True)
class Phase:
    """Its steps run together, and so also as rivals for the GPU. Timings run alone."""

    steps: dict[str, list[str]]
    share: float  # of the time that is left, at most


def our_kernels() -> list[str]:
    sources = "".join(path.read_text(encoding="utf-8") for path in sorted(PACKAGE.rglob("*.cu")))
    return re.findall(r"__global__ void __launch_bounds__\(.*?\)\s+(\w+)\(", sources)


def sanitizer(tool: str) -> list[str]:
    """CuPy's and CUB's kernels would take most of the time, and their reports are not ours to mend."""
    program = shutil.which("compute-sanitizer") or "/usr/local/cuda/bin/compute-sanitizer"
    command = [program, "--tool", tool, "--report-api-errors", "no"]
    if tool == "initcheck":  # it has to see what the others write, so its reports are sifted afterwards
        return [*command, "--print-limit", "0", "--show-backtrace", "no"]
    filters = [word for name in our_kernels() for word in ("--kernel-name", f"kernel_substring={name}")]
    return [*command, "--error-exitcode", "1", *filters]


def plan(rehearse: bool) -> list[Phase]:
    """What is worth most comes first."""

    def script(name: str, *arguments: str) -> list[str]:
        return [sys.executable, f"benchmarks/{name}.py", *arguments, *["--rehearse"] * rehearse]

    def checks(*names: str) -> dict[str, list[str]]:
        return {name: script("gpu_checks", name) for name in names}

    tests = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-m", "gpu"]
    tests += ["-W", "default"]  # another version's deprecation is reported, and hides no result
    tests += ["-k", "backends_agree"] if rehearse else ["--require-gpu"]
    if importlib.util.find_spec("xdist"):
        tests += ["-n", "8"]
    # compute-sanitizer starts no program without a driver.
    sanitized = {
        tool: sanitizer(tool) * (not rehearse) + script("gpu_checks", "small") for tool in SANITIZERS
    }
    return [
        Phase(checks("machine"), 1),
        Phase(checks("real", "command", "build"), 0.3),
        Phase({"targets": script("gpu", "--part", "targets")}, 0.4),
        Phase({"tests": tests} | checks("large", "races") | sanitized, 0.75),
        Phase(checks("threshold"), 0.5),
        Phase({"calls": script("gpu_calls")}, 0.8),
        Phase({"shapes": script("gpu", "--part", "shapes")}, 1),
    ]


class Runner:
    def __init__(self) -> None:
        self._children: list[subprocess.Popen[bytes]] = []
        paths = os.pathsep.join([str(PACKAGE.parent), *filter(None, [os.environ.get("PYTHONPATH")])])
        # The scores must hold whatever CUPY_TF32 says.
        self._environment = os.environ | {"PYTHONPATH": paths, "PYTHONUNBUFFERED": "1", "CUPY_TF32": "1"}

    def run(self, command: list[str], deadline: float) -> dict[str, Any]:
        start = time.monotonic()
        with tempfile.TemporaryFile() as log:
            status = self._wait_for(command, log, deadline - start)
            log.seek(0)
            lines = log.read().decode(errors="replace").splitlines()
        findings, rest = [], []
        for line in lines:
            try:
                findings.append(dict(json.loads(line)))
            except (ValueError, TypeError):
                rest.append(line)
        if status == "passed" and not findings and "pytest" not in command:
            status = "failed: it reported nothing"  # compute-sanitizer can exit with 0 without having run it
        blamed = re.compile(rf"^=+ +at .*\b({'|'.join(our_kernels())})\b")
        if status == "passed" and (faults := list(filter(blamed.match, rest))):
            status, rest = "failed: the sanitizer found faults in our kernels", rest + faults[:50]
        output = "\n".join(rest)[-KEPT_OUTPUT:]
        return {
            "status": status,
            "seconds": round(time.monotonic() - start, 1),
            "findings": findings,
            "output": output,
        }

    def _wait_for(self, command: list[str], log: Any, seconds: float) -> str:
        try:
            child = subprocess.Popen(
                command, cwd=ROOT, env=self._environment, stdout=log, stderr=log, process_group=0
            )
        except FileNotFoundError:
            return f"failed: {Path(command[0]).name} is not installed"
        self._children.append(child)
        try:
            return f"failed with status {child.returncode}" if child.wait(seconds) else "passed"
        except subprocess.TimeoutExpired:
            _end(child)
            return "ran out of time"

    def end_all(self) -> None:
        for child in self._children:
            if child.poll() is None:
                _end(child)


def _end(child: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, subprocess.TimeoutExpired):
        os.killpg(child.pid, signal.SIGINT)  # pytest then reports the failures so far
        child.wait(SPARE_SECONDS - 2)
    with suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()


def describe_source(commit: str | None) -> dict[str, Any]:
    """The digest identifies the code also where it was copied without its history."""
    digest = hashlib.sha256()
    for path in sorted(path for path in PACKAGE.rglob("*") if path.suffix in (".py", ".cu")):
        digest.update(path.read_bytes())
    if commit is None:
        with suppress(OSError, subprocess.CalledProcessError):
            command = ["git", "describe", "--always", "--dirty", "--abbrev=40"]
            commit = subprocess.run(
                command, cwd=ROOT, capture_output=True, text=True, check=True
            ).stdout.strip()
    return {"commit": commit, "source_sha256": digest.hexdigest()}


def save(proof: dict[str, Any], path: Path) -> None:
    draft = path.with_name(f"{path.name}.part")
    draft.write_text(json.dumps(proof, indent=1), encoding="utf-8")
    draft.replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("gpu-proof.json"))
    parser.add_argument("--seconds", type=float, default=480, help="end within this time")
    parser.add_argument("--commit", help="to record, where there is no git history to ask")
    names = [name for phase in plan(False)[1:] for name in phase.steps]
    parser.add_argument("--only", action="append", choices=names, help="just this step; may be repeated")
    add_rehearsal_option(parser)
    arguments = parser.parse_args()

    steps = {name: {"status": "not run"} for name in ["machine", *(arguments.only or names)]}
    proof = {"date": datetime.now(UTC).isoformat(timespec="seconds"), "rehearsal": arguments.rehearse}
    proof |= describe_source(arguments.commit) | {"passed": False, "steps": steps}
    save(proof, arguments.output)
    end, runner = time.monotonic() + arguments.seconds - SPARE_SECONDS, Runner()
    phases = [phase for phase in plan(arguments.rehearse) if phase.steps.keys() & steps]
    for phase in phases:
        deadline = end - (end - time.monotonic()) * (0 if phase is phases[-1] else 1 - phase.share)
        with ThreadPoolExecutor(len(phase.steps)) as pool:
            running = {
                pool.submit(runner.run, command, deadline): name
                for name, command in phase.steps.items()
                if name in steps
            }
            try:
                for done in as_completed(running):
                    steps[running[done]] = step = done.result()
                    save(proof, arguments.output)
                    print(f"{running[done]}: {step['status']} ({step['seconds']} s)", flush=True)
            finally:
                runner.end_all()
        if steps["machine"]["status"] != "passed":
            sys.exit(steps["machine"]["output"] or 1)

    for finding in steps.get("targets", {}).get("findings", []):
        print(finding)
    proof["passed"] = all(step["status"] == "passed" for step in steps.values())
    save(proof, arguments.output)
    sys.exit(0 if proof["passed"] else f"Not every step passed. See {arguments.output}.")


if __name__ == "__main__":
    main()
