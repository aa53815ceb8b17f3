"""Worker threads that each make single-threaded BLAS calls."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from numbers import Integral
from typing import TypeVar

import numpy as np

from .blas import limit_worker, serial_blas

Item = TypeVar("Item")
Result = TypeVar("Result")

# Until it has freed an array this large, glibc hands each block's memory back to the system, and the page
# faults of the next block take several times as long as its arithmetic.
np.empty(2**21)


class Workers:
    """Threads start with the first job that has more than one part."""

    def __init__(self, n_jobs: int | None):
        if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
            raise ValueError(
                f"n_jobs must be a number of threads, or None or -1 for all cores, not {n_jobs!r}."
            )
        self.n_jobs = -1 if n_jobs is None else int(n_jobs)
        self.stopping = threading.Event()  # long tasks watch this, so that Ctrl-C is quick
        self._pool: ThreadPoolExecutor | None = None
        self._cleanup = ExitStack()

    @contextmanager
    def session(self) -> Iterator[None]:
        with serial_blas(), self._cleanup:
            try:
                yield
            finally:
                self.stopping.set()

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Results in order, so that sums do not depend on the number of threads. Few are held at once."""
        rest = iter(items)
        first = list(islice(rest, 2))
        items = chain(first, rest)
        if len(first) < 2 or self.n_jobs == 1:
            yield from map(work, items)
            return
        pool = self._pool or self._start()
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * self.n_jobs:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def count(self) -> int:
        if self.n_jobs < 0:
            from joblib import cpu_count  # knows of affinity masks and container quotas

            self.n_jobs = max(1, cpu_count() + 1 + self.n_jobs)
        return self.n_jobs

    def _start(self) -> ThreadPoolExecutor:
        self._pool = ThreadPoolExecutor(self.count(), "gpu_clustereval", _start_worker)
        self._cleanup.callback(self._pool.shutdown, cancel_futures=True)
        return self._pool


def _start_worker() -> None:
    np.seterr(all="ignore")
    limit_worker()
