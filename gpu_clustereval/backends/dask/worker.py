"""The workers' side: the same statistics as on one machine, on a part of the rows."""

import threading
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...inputs import Metric, Source
from ...inputs.data.points import UNIT_SAMPLE, Points
from ...support import Array, Device, Floats, Integers, T, on_host
from ..choice import choose_backend, gpu_or_cpu
from ..cpu.backend import NumpyBackend
from ..protocol import Backend, Pass, ShardResult, as_keyword

# A task sizes its tables by the GPU's free memory, so a worker's threads take turns.
_GPU_TURN = threading.Lock()


@dataclass(frozen=True)
class References:
    rows: Integers  # the user's
    values: Array

    def __sizeof__(self) -> int:
        return self.rows.nbytes + self.values.nbytes


@dataclass(frozen=True)
class Setting:
    metric: Metric
    float32_ok: bool
    backend: str  # numpy or cupy
    n_jobs: int  # for each task
    outline: Array = None
    compiled: bool = False

    def prepare(self, values: Array, device: Device, rows: Integers | None = None) -> Points:
        """`rows` are the user's numbers for these values."""
        return Points(values, self.metric, device, self.float32_ok, self.outline, row_numbers=rows)

    def run(self, values: Array, rows: Integers, work: Callable[[Backend, Points], T]) -> T:
        backend = gpu_or_cpu(
            self.backend, values, NumpyBackend(self.n_jobs, self.metric.function is None, self.compiled)
        )
        turn = _GPU_TURN if backend.name == "cupy" else nullcontext()
        with turn, backend.session(), np.errstate(all="ignore"):
            return work(backend, self.prepare(*backend.place(values, precomputed=False), rows))


def gpu_block_size(name: str, source: Source) -> int:
    """0 if this worker would use its CPU."""
    backend = choose_backend(name, source, True, 1)
    return backend.block_size if backend.name == "cupy" else 0


def outline_of(values: Array, metric: Metric) -> Array:
    """A few rows from which Points takes the same scale and origin as from all."""
    if metric.preparation not in ("scaled", "shifted"):
        return values[:UNIT_SAMPLE].copy()
    outline = [np.fmin.reduce(values), np.fmax.reduce(values)]
    if values.dtype.kind == "f":
        sizes = np.abs(values)
        outline.append(
            np.full_like(values[0], sizes.min(where=sizes > 0, initial=np.nan_to_num(sizes).max()))
        )
    return np.array(outline)


def outline_shard(values: Array, first_row: int, used: Integers | None, setting: Setting) -> Array:
    rows = first_row + np.arange(len(values)) if used is None else used
    values = values if used is None else values[used - first_row]
    with np.errstate(all="ignore"):
        setting.prepare(values, NumpyBackend(1, threadable=False), rows)  # raises for a bad value
    return outline_of(values, setting.metric)


def pick_rows(values: Array, rows: Integers) -> Array:
    return values[rows]


def run_pass(
    work: Pass,
    values: Array,
    first_row: int,
    rows: Integers,
    codes: Integers,
    weights: Floats | None,
    references: References | None,
    common: tuple[Setting, Any],
) -> ShardResult:
    setting, shared = common
    values, rows, places = values[rows], first_row + rows, None
    if references is not None:
        # A reference that lies here is itself: under some metrics a copy would be at a distance from it.
        own = np.minimum(np.searchsorted(rows, references.rows), len(rows) - 1)
        places = np.where(rows[own] == references.rows, own, len(rows) + np.arange(len(own)))
        values, rows = np.concatenate([values, references.values]), np.concatenate([rows, references.rows])

    def on_backend(backend: Backend, points: Points) -> ShardResult:
        total, of_members = work(backend, points, codes, places, *shared, **as_keyword(weights))
        return on_host(total), list(map(on_host, of_members))

    return setting.run(values, rows, on_backend)
