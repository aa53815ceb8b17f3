"""Refuse a file that is past a limit, before its contents take up memory."""

from ...support.limits import EXPANSION_ALLOWANCE, MAX_COLUMNS, MAX_EXPANSION


class LimitError(ValueError):
    """The file is too large, as opposed to damaged."""


def check_expansion(source: object, stored: int, expanded: int, remedy: str) -> None:
    if expanded > max(EXPANSION_ALLOWANCE, MAX_EXPANSION * stored):
        raise LimitError(
            f"{source} expands past the limit of {MAX_EXPANSION} times its size, or "
            f"{EXPANSION_ALLOWANCE // 10**6} MB for a small file. {remedy}"
        )


def check_width(source: object, n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise LimitError(
            f"{source} has {n_columns:,} columns, and the limit for a table is {MAX_COLUMNS:,}. "
            "Save the values as .npy."
        )
