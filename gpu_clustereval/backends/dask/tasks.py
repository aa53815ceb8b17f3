"""Hand tasks to Dask. All can be run again from the graph, so a worker may die at any time."""

import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias
from weakref import WeakSet

from dask.utils import funcname
from distributed import Client

from ...support import spans

Future: TypeAlias = Any

FAN_IN = 8  # of a merge


class Tasks:
    def __init__(self, client: Client):
        self.client = client
        self.threads: dict[str, int] = client.nthreads()  # by worker
        self._futures: WeakSet[Future] = WeakSet()

    @contextmanager
    def session(self) -> Iterator[None]:
        with warnings.catch_warnings():
            # Dask suggests scattering, but what is scattered dies with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            try:
                yield
            finally:
                for future in list(self._futures):  # a traceback would keep them, and their work, alive
                    future.release()

    def submit(
        self, work: Callable[..., Any], *arguments: Any, near: str | None = None, urgent: bool = False
    ) -> Future:
        """`near` is the worker that should take it, unless that is gone or others are idle."""
        place = {"workers": [near], "allow_other_workers": True} if near else {}
        key = f"{funcname(work).strip('_')}-{uuid.uuid4().hex}"
        return self.track(self.client.submit(work, *arguments, key=key, priority=int(urgent), **place))

    def track(self, future: Future) -> Future:
        self._futures.add(future)
        return future

    def hold(self, value: Any) -> Future:
        """For what many tasks take: it travels once to each worker."""
        return self.submit(_unbox, Box(value))

    def gather(self, futures: Sequence[Future]) -> list[Any]:
        """In turn, so that the first error is raised. After Ctrl-C, Dask's own logs one for each future."""
        return [future.result() for future in futures]

    def merge(self, merge: Callable[..., Any], parts: Sequence[Future], near: str | None = None) -> Future:
        """In a tree. Dask runs the oldest task first, so all parts would pile up unless this is urgent."""
        while len(parts) > 1:
            parts = [
                self.submit(merge, *parts[span], near=near, urgent=True) for span in spans(len(parts), FAN_IN)
            ]
        return parts[0]


class Box:
    """Dask would search a plain tuple or list for tasks."""

    def __init__(self, value: Any):
        self.value = value


def _unbox(box: Box) -> Any:
    return box.value
