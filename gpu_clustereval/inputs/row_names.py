"""The names that pandas and scikit-bio give their rows."""

from typing import Any

from .numbers import is_skbio_matrix


def row_names(X: Any, labels: Any) -> Any:
    """The index of X or else of the labels, or None. One that only counts the rows yields to the other."""
    found = [names for names in (_names_of(X), _names_of(labels)) if names is not None]
    return min(found, key=_only_counts, default=None)


def _names_of(data: Any) -> Any:
    if is_skbio_matrix(data):
        return list(data.ids)
    return data.index if hasattr(data, "iloc") else None


def _only_counts(names: Any) -> bool:
    return (getattr(names, "start", None), getattr(names, "step", None)) == (0, 1)
