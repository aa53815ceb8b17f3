"""What does the work: the backend, its threads or its Dask cluster, and the progress bar."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeAlias

import numpy as np

from ..backends.choice import choose_backend, requested_backend, with_cpu_in_reserve, without_a_choice
from ..backends.cpu.backend import HOST
from ..backends.cpu.start import repays_compiling
from ..backends.machines import COMPILED, Machine
from ..backends.protocol import Backend
from ..inputs import Data, Source
from ..statistics.gathering import prepare
from ..statistics.needs import Request
from ..statistics.plan import Run
from ..statistics.planner import Planner, is_brief, pair_seconds, repays_a_gpu
from ..support import T

Planned: TypeAlias = Callable[[Planner, Data, Run], T]
QUICKER = {
    "numpy": "the CPU is quicker than a GPU with its start, or no GPU works",
    "cupy": "the GPU is quicker, even with its start",
}


@dataclass(frozen=True)
class Runner:
    backend: str = "auto"
    precision: str | None = None
    n_jobs: int | None = None
    progress: bool | None = None
    client: Any = None

    def on_backend(
        self, source: Source, requests: Sequence[Request], pairs: int, work: Callable[[Backend, Data], T]
    ) -> T:
        """For work that has no strategies. It runs on the backend that suits so many pairs."""

        def attempt(name: str) -> T:
            backend = self._start(name, source, lambda machine: pairs * pair_seconds(source, machine))
            # Formulas rely on x/0 and 0/0, whatever the caller has told NumPy.
            with backend.session(), np.errstate(all="ignore"):
                return work(backend, prepare(backend, source, requests))

        return with_cpu_in_reserve(requested_backend(self.backend), attempt)

    def as_planned(self, source: Source, requests: Sequence[Request], work: Planned[T]) -> T:
        attempt = partial(self._plan, source, requests, work)
        return with_cpu_in_reserve(requested_backend(self.backend), attempt)

    def _plan(self, source: Source, requests: Sequence[Request], work: Planned[T], name: str) -> T:
        """Only a probe shows whether pruning beats the start of a GPU or of Numba, so NumPy may hand over."""
        why, is_local = without_a_choice(name, source), self.client is None
        at_best = cache(lambda: Planner(HOST, source, requests, probes=is_local))
        is_open = not (why or is_brief(source, len(requests)))

        def work_or_hand_over(backend: Backend) -> T | Backend:
            data = prepare(backend, source, requests)
            planner = Planner(backend, source, requests, data)
            if is_local and backend.name == "numpy" and planner.has_probed and backend is first:
                better = self._start(name, source, planner.seconds, is_open)
                if better.machine is not backend.machine:
                    return better
            return work(
                planner, data, Run(backend.name, why or QUICKER[backend.name], backend.machine is COMPILED)
            )

        first = self._start(name, source, lambda machine: at_best().seconds(machine), is_open)
        outcome: T | Backend = first
        while isinstance(outcome, Backend):
            with outcome.session(), np.errstate(all="ignore"):
                outcome = work_or_hand_over(outcome)
        return outcome

    def _start(
        self,
        name: str,
        source: Source,
        seconds: Callable[[Machine], float],
        is_open: bool = True,
    ) -> Backend:
        repays = name == "auto" and is_open and repays_a_gpu(source, seconds, self.n_jobs)
        compiled = name != "cupy" and repays_compiling(source, seconds)
        if self.client is None:
            return choose_backend(name, source, repays, self.n_jobs, compiled)
        from ..backends.dask.backend import DaskBackend

        return DaskBackend(self.client, name, source, repays, self.n_jobs, compiled)
