"""Text for the user: warnings that point at the caller's line, counts, and names that are safe to print."""

import inspect
import warnings
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache

IN_COMMAND = ContextVar("IN_COMMAND", default=False)


def option(name: str, value: str | int) -> str:
    """As the user would write it: on the command line, or in Python."""
    return f"--{name} {value}" if IN_COMMAND.get() else f"{name}={value!r}"


class RowsError(ValueError):
    """It takes a template and a list of rows for each {} in that. The command names them by their ids."""

    def naming(self, name: Callable[[int], str]) -> str:
        template, *lists = self.args
        return str(template).format(*(", ".join(map(name, rows)) for rows in lists))

    def __str__(self) -> str:
        return f"{self.naming(str)} Rows count from 0."


def warn(message: str) -> None:
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("gpu_clustereval."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def describe_gpu_failure(error: BaseException) -> str:
    return (
        f"Starting CuPy failed with {type(error).__name__}: {error}. `gpu-clustereval doctor` names the fix."
    )


@cache
def warn_of_unused_gpu(cause: str) -> None:
    """Once for each cause, since a sweep would meet it at every call."""
    warn(f"The GPU cannot be used, so the CPU does the work. {cause}")


def printable(text: str) -> str:
    """Keeps control characters in a file from reaching the terminal."""
    if type(text) is str and text.isprintable():  # a subclass may pass itself off as markup
        return text
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def describe_clustering(n_rows: int, n_noise: int, k: int) -> str:
    noise = f" ({n_noise:,} noise)" if n_noise else ""
    return f"{counted(n_rows, 'row')}{noise}, {counted(k, 'cluster')}"
