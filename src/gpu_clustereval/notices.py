"""Text for the user: warnings that point at the caller's line, and names that are safe to print."""

import inspect
import warnings


def warn(message: str) -> None:
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith(f"{__package__}."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def printable(text: str) -> str:
    """Keeps control characters in a file from reaching the terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
