"""Name the labelings that the user wants compared."""

from collections.abc import Hashable, Iterable, Mapping, Set
from typing import Any

_FORMS = "Pass a mapping from names to labels, a list of labelings, or a DataFrame with a column for each."


def name_labelings(labelings: Any, n_rows: int) -> dict[Hashable, Any]:
    """Those without a name are numbered from 0."""
    if isinstance(labelings, Mapping):
        named = dict(labelings)
    elif hasattr(labelings, "columns"):
        names = list(labelings.columns)
        named = {name: labelings[name] for name in names}
        if len(named) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise ValueError(f"labelings has more than one column named {twice!r}. Rename them.")
    elif getattr(labelings, "ndim", None) == 2:
        named = dict(enumerate(_along_rows(labelings, n_rows)))
    elif isinstance(labelings, Iterable) and not isinstance(labelings, str | bytes | Set):
        named = dict(enumerate(labelings))
        if named and (isinstance(named[0], str) or not hasattr(named[0], "__iter__") or _is_scalar(named[0])):
            raise TypeError(
                f"labelings holds single labels, such as {named[0]!r}. {_FORMS} For one, use evaluate."
            )
    else:
        raise TypeError(f"labelings is a {type(labelings).__name__}. {_FORMS}")
    if not named:
        raise ValueError(f"labelings is empty. {_FORMS}")
    return named


def _is_scalar(value: Any) -> bool:
    return getattr(value, "ndim", None) == 0


def _along_rows(table: Any, n_rows: int) -> Any:
    shape = tuple(table.shape)
    if shape.count(n_rows) != 1:
        raise ValueError(
            f"labelings has shape {shape} and X describes {n_rows} rows, which does not show "
            f"whether its rows or its columns are the labelings. {_FORMS}"
        )
    return table.T if shape[0] == n_rows else table
