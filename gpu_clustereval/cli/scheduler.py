"""The Dask scheduler that --scheduler names."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

CONNECT_SECONDS = 10


def check_address(address: str) -> None:
    """A Client with a malformed one takes 20 seconds to close, and then prints a traceback."""
    try:
        from distributed.comm import get_address_host_port
    except ImportError as error:
        raise ImportError("--scheduler needs Dask: pip install 'dask[array,distributed]'") from error
    try:
        get_address_host_port(address)
    except ValueError as error:
        raise ValueError(f"--scheduler takes an address like tcp://host:8786, not {address!r}.") from error


def connect(address: str | None) -> AbstractContextManager[Any]:
    if address is None:
        return nullcontext()
    from distributed import Client

    return Client(address, set_as_default=False, timeout=CONNECT_SECONDS)
