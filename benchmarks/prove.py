"""Prove the GPU path on one card: tests, a case past 2**31 entries, races, compute-sanitizer, and speed.

The results go to one JSON file, which is rewritten after each step. Nothing has to be installed
beside the package's dependencies, CuPy, PyTorch and the extra `test`.
"""

import argparse
import hashlib
import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from card import ROOT, add_rehearsal_option

SANITIZERS = ("memcheck", "racecheck", "synccheck", "initcheck")
SPEED_SHARE = 0.45  # of the time, at most; the checks get what is left
SPARE_SECONDS = 5
KEPT_OUTPUT = 20_000  # characters of a step's log

Phase = dict[str, list[str]]


def plan(rehearse: bool) -> list[Phase]:
    """The steps of a phase run together, and so also as rivals for the GPU. Timings run alone."""

    def script(name: str, *arguments: str) -> list[str]:
        return [sys.executable, f"benchmarks/{name}.py", *arguments, *["--rehearse"] * rehearse]

    tests = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-m", "gpu"]
    tests += ["-W", "default"]  # another version's deprecation is reported, and hides no result
    tests += ["-k", "backends_agree"] if rehearse else ["--require-gpu"]
    if importlib.util.find_spec("xdist"):
        tests += ["-n", "4"]
    checks = {"tests": tests, "large": script("gpu_checks", "large"), "races": script("gpu_checks", "races")}
    sanitizer = shutil.which("compute-sanitizer") or "/usr/local/cuda/bin/compute-sanitizer"
    for tool in SANITIZERS:
        # It starts no program without a driver.
        wrapper = (
            []
            if rehearse
            else [sanitizer, "--tool", tool, "--error-exitcode", "1", "--report-api-errors", "no"]
        )
        checks[tool] = [*wrapper, *script("gpu_checks", "small")]
    return [{"machine": script("gpu_checks", "machine")}, {"speed": script("gpu")}, checks]


class Runner:
    def __init__(self) -> None:
        self._children: list[subprocess.Popen[bytes]] = []
        paths = os.pathsep.join([str(ROOT / "src"), *filter(None, [os.environ.get("PYTHONPATH")])])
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
    for path in sorted(path for path in (ROOT / "src").rglob("*") if path.suffix in (".py", ".cu")):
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
    names = [name for phase in plan(False)[1:] for name in phase]
    parser.add_argument("--only", action="append", choices=names, help="just this step; may be repeated")
    add_rehearsal_option(parser)
    arguments = parser.parse_args()

    steps = {name: {"status": "not run"} for name in ["machine", *(arguments.only or names)]}
    proof = {"date": datetime.now(UTC).isoformat(timespec="seconds"), "rehearsal": arguments.rehearse}
    proof |= describe_source(arguments.commit) | {"passed": False, "steps": steps}
    save(proof, arguments.output)
    start, runner = time.monotonic(), Runner()
    for phase in plan(arguments.rehearse):
        share = SPEED_SHARE if "speed" in phase and set(steps) != {"machine", "speed"} else 1
        deadline = start + share * (arguments.seconds - SPARE_SECONDS)
        with ThreadPoolExecutor(len(phase)) as pool:
            running = {
                pool.submit(runner.run, phase[name], deadline): name for name in phase if name in steps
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

    for finding in steps.get("speed", {}).get("findings", []):
        print(finding)
    proof["passed"] = all(step["status"] == "passed" for step in steps.values())
    save(proof, arguments.output)
    sys.exit(0 if proof["passed"] else f"Not every step passed. See {arguments.output}.")


if __name__ == "__main__":
    main()
