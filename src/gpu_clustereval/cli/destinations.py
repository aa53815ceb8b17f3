"""Check where the output is to go, before any work is done."""

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from .reading.decoding import STANDARD_INPUT


def check_destinations(outputs: Mapping[str, Path], inputs: Sequence[Path]) -> None:
    """`outputs` are by option."""
    if len({path.resolve() for path in outputs.values()}) < len(outputs):
        raise ValueError(f"{' and '.join(outputs)} name the same file.")
    for option, path in outputs.items():
        if path == STANDARD_INPUT:
            raise ValueError(f"{option} takes the name of a file.")
        if path.is_file() and any(os.path.samestat(path.stat(), status) for status in _statuses(inputs)):
            raise ValueError(f"{option} {path} would overwrite an input. Choose another name.")
        folder = path.resolve().parent
        if (path.is_file() or not path.exists()) and not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise ValueError(f"{option} {path} cannot be written: its folder is missing or read-only.")


def _statuses(inputs: Sequence[Path]) -> list[os.stat_result]:
    statuses = []
    for path in inputs:
        with suppress(OSError):  # what cannot be found is not the output
            statuses.append(os.fstat(sys.stdin.fileno()) if path == STANDARD_INPUT else path.stat())
    return statuses
