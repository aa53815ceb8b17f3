"""The ids that pandas, AnnData and scikit-bio give their rows, and the check that inputs agree on them."""

import re
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.sparse import issparse

from ..data.numbers import is_skbio_matrix
from ..interop.anndata import is_anndata
from ..interop.frames import index_of, is_frame, only_counts


def ids_of(data: Any) -> Any:
    """An index or a list, or None. The columns of a dict are checked against each other elsewhere."""
    if isinstance(data, Mapping) and not issparse(data):
        return next((ids for ids in map(index_of, data.values()) if ids is not None), None)
    return list(data.ids) if is_skbio_matrix(data) else index_of(data.obs if is_anndata(data) else data)


def row_names(X: Any, labels: Any) -> Any:
    """The ids of X or else of the labels, or None. An index that only counts the rows yields to the other."""
    found = [names for names in (ids_of(X), ids_of(labels)) if names is not None]
    return min(found, key=only_counts, default=None)


class SameRows:
    """The inputs of one call. They are matched by position, so any two that have ids must have the same."""

    def __init__(self, **inputs: Any) -> None:
        self._seen: list[tuple[str, Any]] = []
        for name, data in inputs.items():
            self.check(name, ids_of(data))

    def check(self, name: str, ids: Any) -> None:
        if ids is not None and not any(
            _agree(other, seen, name, ids) for other, seen in reversed(self._seen)
        ):
            self._seen.append((name, ids))


def check_same_rows(**inputs: Any) -> None:
    SameRows(**inputs)


def check_scored_rows(scored: Any, **inputs: Any) -> None:
    """Against the `row_names` of a result."""
    rows = SameRows()
    rows.check("result.to_frame()", scored)
    for name, data in inputs.items():
        rows.check(name, ids_of(data))


def refuse_shifted_slices(truth: Any, labels: Any) -> None:
    """Two slices of one Series each look like a plain count of the rows."""
    ours, theirs = ids_of(truth), ids_of(labels)
    first, second = _start_of_run(ours), _start_of_run(theirs)
    if first is not None and second is not None and 0 < abs(first - second) < len(ours) == len(theirs):
        raise _other_rows("truth", ours, "labels", theirs, "truth.index")


def check_against_columns(distances: Any, name: str, ids: Any) -> None:
    """A matrix that was read without its first column has its ids only above the columns."""
    if is_frame(distances) and _only_counts(index_of(distances)) and len(ids) == distances.shape[1]:
        above, theirs = distances.columns.map(str), ids.map(str)
        if not above.equals(theirs) and _hold_the_same(above, theirs):
            raise _other_rows("X", above, name, theirs, "X.columns")


def _agree(our_name: str, ours: Any, their_name: str, theirs: Any) -> bool:
    """Whether they are equal. If not, one must only count the rows."""
    if ours is theirs:
        return True
    spelled = f"list({our_name}.ids)" if isinstance(ours, list) else f"{our_name}.index"
    ours, theirs = (
        sys.modules["pandas"].Index(ids) if isinstance(ids, list) else ids for ids in (ours, theirs)
    )
    if ours.equals(theirs):
        return True
    if len(ours) != len(theirs) or not len(ours):
        return False  # a later error gives both lengths
    # AnnData and scikit-bio hold numbers as text.
    if ours.dtype.kind != theirs.dtype.kind and all(str(ids[0]).isdigit() for ids in (ours, theirs)):
        ours, theirs = ours.map(str), theirs.map(str)
        if ours.equals(theirs):
            return True
    if not (_only_counts(ours) or _only_counts(theirs)) or _hold_the_same(ours, theirs):
        raise _other_rows(our_name, ours, their_name, theirs, spelled)
    return False


def _start_of_run(ids: Any) -> int | None:
    """The first id, if they are consecutive numbers, which may be text."""
    if ids is None or not len(ids) or not re.fullmatch("[0-9]{1,18}", str(ids[0])):
        return None
    start = int(str(ids[0]))
    if getattr(ids, "step", None) == 1:
        return start
    if str(ids[-1]) != str(start + len(ids) - 1):
        return None
    found, counted = np.asarray(ids), np.arange(len(ids)) + start
    return (
        start if np.array_equal(found, counted if found.dtype.kind in "iu" else counted.astype(str)) else None
    )


def _only_counts(ids: Any) -> bool:
    return _start_of_run(ids) in (0, 1)


def _hold_the_same(ours: Any, theirs: Any) -> bool:
    return ours.nlevels == theirs.nlevels and bool(ours.isin(theirs).all() and theirs.isin(ours).all())


def _other_rows(our_name: str, ours: Any, their_name: str, theirs: Any, our_ids: str) -> ValueError:
    if _hold_the_same(ours, theirs):
        fault, remedy = "the same rows in another order", f"Pass {their_name}.loc[{our_ids}]"
    else:
        fault, remedy = "different ids", "Correct the ids, or select the same rows of both with .loc"
    spelled = [np.array(list(map(str, ids)), object) for ids in (ours, theirs)]
    known = set(spelled[1])
    lacking = np.array([each not in known for each in spelled[0]])  # such an id shows the cause best
    row = int((lacking if lacking.any() else spelled[0] != spelled[1]).argmax())
    return ValueError(
        f"The indexes of {our_name} and {their_name} hold {fault}: row {row} is {spelled[0][row]!r} in "
        f"{our_name}, and {spelled[1][row]!r} in {their_name}. {remedy}. If the rows do stand in "
        f"one order, pass {their_name}.to_numpy()."
    )
