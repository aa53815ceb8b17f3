"""The options of `score` that say what to compute, and where it goes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    metric: str | None
    power: float | None
    indices: Sequence[str]
    medoids: Sequence[str]
    estimate: bool
    tolerance: float | None
    scale: bool
    backend: str
    precision: str | None
    jobs: int | None
    scheduler: str | None
    progress: bool | None
    as_json: bool
    rows: Path | None
    report: Path | None
