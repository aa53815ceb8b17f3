"""The GPU that the scripts run on, or its emulation for a rehearsal."""

import argparse
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]


def add_rehearsal_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--rehearse", action="store_true", help="tiny sizes, with the kernels on the CPU; times mean nothing"
    )


@contextmanager
def card(rehearse: bool) -> Iterator[Any]:
    """Gives the CuPy module, or the tests' stand-in for it."""
    if not rehearse:
        import cupy

        if not cupy.is_available():
            sys.exit("CuPy finds no GPU. `gpu-clustereval doctor` says why; --rehearse runs without one.")
        yield cupy
        return
    sys.path.insert(0, str(ROOT / "tests"))
    from emulation.stand_in import emulated_cupy

    builds = ROOT / ".pytest_cache" / "d" / "kernels"  # shared with the tests
    builds.mkdir(parents=True, exist_ok=True)
    with emulated_cupy(builds) as stand_in:
        sys.modules["cupy"] = stand_in
        yield stand_in


def report(findings: Iterable[dict[str, Any]]) -> None:
    """Prints each as JSON at once, so that it survives a later failure. Exits with 1 if any was wrong."""
    all_right = True
    for finding in findings:
        print(json.dumps(finding), flush=True)
        all_right &= finding.get("right", True)
    if not all_right:
        sys.exit("Some values are wrong.")
