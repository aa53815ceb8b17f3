"""Hold BLAS at one thread while our own threads call it, and leave it as it was found.

MKL and OpenBLAS on OpenMP keep a limit for each thread. The others keep one for the process, which
overlapping calls have to share: the first sets it, and the last puts it back.
"""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_holders = 0
_process_limits: dict[Any, int] = {}  # as they were before the first holder
_per_thread: dict[Any, bool] = {}  # for the libraries that have been tried


@cache
def _libraries() -> list[Any]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


def _set_limit(library: Any, threads: int) -> None:
    # From 3.8 on, threadpoolctl ignores all threads but the first that sets OpenBLAS, until that lets go.
    let_go = getattr(library, "clear_controlling_thread", lambda force: None)
    let_go(force=True)
    library.set_num_threads(threads)
    let_go(force=True)


def _limit_is_per_thread(library: Any) -> bool:
    """For one that was just limited. That depends on its build and on threadpoolctl's version."""
    if library not in _per_thread:
        with ThreadPoolExecutor(1) as other:
            _per_thread[library] = other.submit(library.get_num_threads).result() != 1
    return _per_thread[library]


@contextmanager
def serial_blas() -> Iterator[None]:
    global _holders
    thread_limits: dict[Any, int] = {}
    with _lock:
        _holders += 1
        for library in _libraries():
            if (threads := library.get_num_threads() or 1) > 1:
                _set_limit(library, 1)
                (thread_limits if _limit_is_per_thread(library) else _process_limits)[library] = threads
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            while _process_limits and not _holders:
                _set_limit(*_process_limits.popitem())
            for library, threads in thread_limits.items():
                _set_limit(library, threads)


def limit_worker() -> None:
    """For a thread that starts and ends inside `serial_blas`."""
    with _lock:
        for library in _libraries():
            if (library.get_num_threads() or 1) > 1 and library not in _process_limits:
                _set_limit(library, 1)
