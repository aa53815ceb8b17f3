"""BLAS runs on one thread inside a call, and is left as it was found."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from hard_inputs import X, y
from threadpoolctl import threadpool_limits

import gpu_clustereval as ce
from gpu_clustereval.backends.cpu import blas
from gpu_clustereval.backends.cpu.threads import Workers


class LimitForEachThread(threading.local):
    """As MKL has."""

    threads = 2

    def get_num_threads(self):
        return self.threads

    def set_num_threads(self, threads):
        self.threads = threads


def limits(*_):
    return {library.get_num_threads() for library in blas._libraries()}


@pytest.fixture(params=["installed", "for each thread"])
def threads(request, monkeypatch):
    """Two other threads, with every library's limit at 2."""
    if request.param != "installed":
        monkeypatch.setattr(blas, "_libraries", Mock(return_value=[LimitForEachThread()]))
    at_two = nullcontext() if limits() == {2} else threadpool_limits(2)
    with at_two, ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        yield SimpleNamespace(first=first, second=second)


@pytest.mark.parametrize("first_ends_first", [False, True])
def test_overlapping_calls_are_limited_and_the_limit_is_lifted(threads, first_ends_first):
    calls = [(pool, ExitStack()) for pool in (threads.first, threads.second)]
    before = [pool.submit(limits).result() for pool, _ in calls]
    for pool, call in calls:
        pool.submit(call.enter_context, Workers(2).session()).result()
    for pool, call in calls if first_ends_first else calls[::-1]:
        assert pool.submit(limits).result() == {1}
        pool.submit(call.close).result()
    assert [pool.submit(limits).result() for pool, _ in calls] == before


@pytest.mark.parametrize("held_by_the_user", [False, True])
def test_workers_are_limited(threads, held_by_the_user):
    def of_workers():
        workers = Workers(2)
        with workers.session():
            return set().union(*workers.map(limits, range(4)))

    with threadpool_limits(2) if held_by_the_user else nullcontext():
        assert threads.first.submit(of_workers).result() == {1}
        assert limits() == {2}


def test_the_users_own_limit_works_in_other_threads_afterwards():
    def with_own_limit():
        with threadpool_limits(3):
            return limits()

    with ThreadPoolExecutor(1) as other:
        before = other.submit(with_own_limit).result()
        ce.evaluate(X, y)
        assert other.submit(with_own_limit).result() == before
