"""The ids that pandas, AnnData and scikit-bio give their rows, and the check that inputs agree on them."""

import sys
from typing import Any

import numpy as np

from .annotated import is_anndata
from .frames import index_of
from .numbers import is_skbio_matrix


def ids_of(data: Any) -> Any:
    """An index or a list, or None."""
    return list(data.ids) if is_skbio_matrix(data) else index_of(data.obs if is_anndata(data) else data)


def row_names(X: Any, labels: Any) -> Any:
    """The ids of X or else of the labels, or None. An index that only counts the rows yields to the other."""
    found = [names for names in (ids_of(X), ids_of(labels)) if names is not None]
    return min(found, key=lambda names: _range_start(names) == 0, default=None)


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
    first, second = _range_start(ours), _range_start(theirs)
    if first is not None and second is not None and 0 < abs(first - second) < len(ours) == len(theirs):
        raise _other_rows("truth", ours, "labels", theirs, "truth.index")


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


def _range_start(ids: Any) -> int | None:
    return ids.start if getattr(ids, "step", None) == 1 else None


def _only_counts(ids: Any) -> bool:
    """From 0 or 1, in numbers or in text."""
    if str(ids[0]) not in ("0", "1"):
        return False
    counted = np.arange(len(ids)) + int(str(ids[0]))
    return np.array_equal(np.asarray(ids), counted if ids.dtype.kind in "iu" else counted.astype(str))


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
