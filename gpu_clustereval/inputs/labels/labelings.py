"""Name the labelings that the user wants compared."""

from collections.abc import Hashable, Iterable, Mapping, Set
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...support import Integers
from ...support.limits import MAX_LABELINGS
from ..interop.frames import columns_of_frame, is_frame, names_of

FEW_CLUSTERS = 20
_FORMS = "Pass a mapping from names to labels, a list of labelings, or a DataFrame with a column for each."


def list_within_limit(items: Iterable[Any], name: str, noun: str) -> list[Any]:
    """Reads no further than the limit, since a range or a generator may have no end in sight."""
    listed = list(islice(items, MAX_LABELINGS + 1))
    if len(listed) > MAX_LABELINGS:
        raise ValueError(
            f"{name} has more than {MAX_LABELINGS:,} {noun}, the limit for one call. "
            "Try fewer, in larger steps, and then look closer around the best."
        )
    return listed


def name_labelings(labelings: Any, n_rows: int) -> dict[Hashable, Any]:
    """Those without a name are numbered from 0."""
    within_limit = partial(list_within_limit, name="labelings", noun="entries")
    if isinstance(labelings, Mapping):
        named = dict(within_limit(labelings.items()))
    elif is_frame(labelings):
        names, named = within_limit(names_of(labelings)), dict(columns_of_frame(labelings))
        if len(named) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise ValueError(f"labelings has more than one column named {twice!r}. Rename them.")
    elif getattr(labelings, "ndim", None) == 2:
        named = dict(enumerate(within_limit(_along_rows(labelings, n_rows))))
    elif isinstance(labelings, Iterable) and not isinstance(labelings, str | bytes | Set):
        rest = iter(labelings)
        first = list(islice(rest, 1))
        if first and _is_single(first[0]):
            raise TypeError(
                f"labelings holds single labels, such as {first[0]!r}. {_FORMS} For one, use evaluate."
            )
        named = dict(enumerate(within_limit(chain(first, rest))))
    else:
        raise TypeError(f"labelings is a {type(labelings).__name__}. {_FORMS}")
    if not named:
        raise ValueError(f"labelings is empty. {_FORMS}")
    return named


def seldom_repeat(labels: NDArray[Any]) -> bool:
    """Whether supposed labels are more like ids or amounts."""
    n, count = len(labels), len(set(labels) if labels.dtype == object else np.unique(labels))
    if count <= FEW_CLUSTERS:
        return count == n
    # Rounded amounts repeat, but they run higher than any numbering of clusters.
    return 2 * count > n or (labels.dtype.kind in "iuf" and bool(labels.max() > 10 * n))


def hold_measurements(sizes: Integers, fractions: NDArray[np.bool_]) -> bool:
    """From each label's number of rows, and whether it is a fraction. Doses of 0.5 and 1.5 are groups."""
    return bool(
        np.count_nonzero(sizes[fractions] == 1) > 1 or np.count_nonzero(fractions) ** 2 > 4 * sizes.sum()
    )


def _is_single(label: Any) -> bool:
    return isinstance(label, str) or not hasattr(label, "__iter__") or getattr(label, "ndim", None) == 0


def _along_rows(table: Any, n_rows: int) -> Any:
    shape = tuple(table.shape)
    if shape.count(n_rows) != 1:
        raise ValueError(
            f"labelings has shape {shape} and X describes {n_rows} rows, which does not show "
            f"whether its rows or its columns are the labelings. {_FORMS}"
        )
    if isinstance(table, np.ndarray) and table.dtype.kind == "f" and shape[0] == n_rows and shape[1] > 1:
        first = table[:1000]
        if first.min() >= 0 and np.allclose(first.sum(axis=1), 1, atol=0.02):
            raise ValueError(
                "The rows of labelings add up to 1, so they look like measurements or probabilities. "
                "For a row's likeliest cluster, take argmax(axis=1) and use evaluate."
            )
    return table.T if shape[0] == n_rows else table
