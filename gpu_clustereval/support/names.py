"""Find a matrix or a column by the name or pattern that the user typed."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from .notices import IN_COMMAND


def plain_name(name: str) -> str:
    """Whatever its case and spacing, and without the mark of a header that is a comment."""
    return " ".join((name.lstrip("#% ") or name).casefold().split())


def fits_pattern(name: str, pattern: str) -> bool:
    """As in a shell, but in any case."""
    return fnmatchcase(name.casefold(), pattern.strip().casefold())


def join_names(names: Sequence[str], most: int = 40) -> str:
    return ", ".join(names if len(names) <= most else [*names[: most - 5], "...", *names[-5:]])


def name_paths(paths: Sequence[str]) -> dict[str, str]:
    """Each path by its last part, unless that is shared, as by layers/counts and obsm/counts."""
    names = [path.rpartition("/")[2] for path in paths]
    return {path if names.count(name) > 1 else name: path for path, name in zip(paths, names, strict=True)}


def choose_matrix(source: object, names: Sequence[str], use: str | None) -> str:
    if not names:
        raise ValueError(f"{source} holds no matrix of numbers.")
    found = [name for name in names if use in (None, name)]
    found = found or [name for name in names if plain_name(name) == plain_name(use or "")]
    if len(found) != 1:
        keyword = "--use" if IN_COMMAND.get() else "the keyword `use`"
        raise ValueError(f"Choose the matrix of {source} with {keyword}. It has: {', '.join(names)}.")
    return found[0]
