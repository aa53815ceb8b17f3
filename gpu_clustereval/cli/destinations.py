"""Check where the output is to go, before any work is done."""

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ..files.decoding import STANDARD_INPUT
from ..support.output_files import check_writable
from .rows_file import FORMATS

SUFFIXES = {"--rows": tuple(FORMATS), "--report": (".html", ".htm")}


def check_destinations(outputs: Mapping[str, Path], inputs: Sequence[Path]) -> None:
    """`outputs` are by option."""
    if len({path.resolve() for path in outputs.values()}) < len(outputs):
        raise ValueError(f"{' and '.join(outputs)} name the same file.")
    for option, path in outputs.items():
        if path == STANDARD_INPUT:
            raise ValueError(f"{option} takes the name of a file.")
        if path.is_file() and any(os.path.samestat(path.stat(), status) for status in _statuses(inputs)):
            raise ValueError(f"{option} {path} would overwrite an input. Choose another name.")
        if path.suffix.lower() not in ("", *SUFFIXES[option]) and (path.is_file() or not path.exists()):
            raise ValueError(
                f"{option} does not write {path.suffix} files. It writes: {', '.join(SUFFIXES[option])}."
            )
        check_writable(path)


def _statuses(inputs: Sequence[Path]) -> list[os.stat_result]:
    statuses = []
    for path in inputs:
        with suppress(OSError):  # what cannot be found is not the output
            statuses.append(os.fstat(sys.stdin.fileno()) if path == STANDARD_INPUT else path.stat())
    return statuses
