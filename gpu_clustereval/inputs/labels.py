"""Encode labels of any hashable kind, without merging or inventing a cluster."""

import re
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping, Set
from contextlib import suppress
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..support.arrays import Integers, on_host
from .label_order import order_as_listed, order_of_texts
from .numbers import is_skbio_matrix, refuse_masked
from .partition import Partition

SAMPLED_LABELS = 4096
# Stricter than float(), which would read the label "0_0" as 0.
NUMBER = re.compile(r"[+-]?\d{1,30}(\.\d*)?([eE][+-]?\d+)?")
# The distinct labels, the code of each row, and the clusters' sizes where they come free.
Encoded = tuple[NDArray[Any], Integers, Integers | None]


def encode_labels(labels: Any, noise: Hashable, order: Iterable[Any] | None = None) -> Partition:
    """The partition that `labels` describe. Rows labelled `noise` are left out, unless that is None.

    Clusters follow `order`, or else a Categorical's categories, or else are sorted.
    """
    if not isinstance(noise, Hashable):
        raise TypeError(f"noise must be one label or None, not {noise!r}.")
    if (categorical := _as_categorical(labels)) is None:
        row_labels = _as_vector(labels)
        distinct, codes, sizes = _encode_vector(row_labels, noise)
    else:
        distinct, codes, sizes = _encode_categorical(categorical, noise)
        row_labels = distinct[codes]
    partition = Partition(distinct, codes, np.bincount(codes) if sizes is None else sizes, row_labels, None)
    left_out = _find_noise(distinct.tolist(), noise)
    if left_out.any():
        partition = partition.keep(~left_out[codes])
    if order is not None:
        return partition.reordered(order_as_listed(list(partition.labels), order))
    return _with_numbers_in_order(partition) if categorical is None else partition


def _with_numbers_in_order(partition: Partition) -> Partition:
    """Sorted as text, 10 would come before 2."""
    labels = partition.labels.tolist() if partition.labels.dtype.kind in "OSTU" else []
    texts = [text for text in map(_as_text, labels) if text is not None]
    if len(texts) < partition.k:
        return partition
    return partition.reordered(order_of_texts(texts, list(map(_as_number, texts))))


def number_clusters(labels: Any) -> Integers:
    """The cluster of every row, for callers that need no label and know no noise."""
    if (categorical := _as_categorical(labels)) is None:
        return _encode_vector(_as_vector(labels), None)[1]
    return _encode_categorical(categorical, None)[1]


def _find_noise(labels: list[Any], noise: Hashable) -> NDArray[np.bool_]:
    """A number is noise however it is spelled: -1, "-1", "-1.0" or b"-1"."""
    text, number = _as_text(noise), _as_number(noise)
    if noise is None or not any(issubclass(kind, str | bytes) for kind in set(map(type, labels))):
        return np.arange(len(labels)) == (labels.index(number) if number in labels else -1)
    # Only a plain whole number has other spellings: the texts "1.1" and "1.10" may be two clusters.
    verbatim = text is not None and not (isinstance(number, int) and text == str(number))

    def is_noise(label: Any) -> bool:
        if not isinstance(label, str | bytes):
            return bool(label == number)
        return _as_text(label) == text if verbatim else bool(_as_number(label) == number)

    return np.fromiter(map(is_noise, labels), bool, len(labels))


def _as_text(label: Any) -> str | None:
    if isinstance(label, bytes):
        return label.decode(errors="surrogateescape")
    return label if isinstance(label, str) else None


def _as_number(label: Any) -> Any:
    """The number that a text spells. Any other label, as it is."""
    text = (_as_text(label) or "").strip().replace("\N{MINUS SIGN}", "-")
    if not (spelled := NUMBER.fullmatch(text)):
        return label
    return float(text) if spelled.lastindex else int(text)


def check_same_row_order(data: Any, labels: Any) -> None:
    """Rows are matched by position, so pandas objects that were shuffled apart would be mismatched."""
    if not hasattr(labels, "iloc"):
        return
    if is_skbio_matrix(data):
        ours, spelled = sys.modules["pandas"].Index(data.ids), "list(X.ids)"
    elif hasattr(data, "iloc"):
        ours, spelled = data.index, "X.index"
    else:
        return
    theirs = labels.index
    if len(ours) != len(theirs) or ours.equals(theirs):
        return
    if ours.isin(theirs).all() and theirs.isin(ours).all():
        raise ValueError(
            f"The indexes of X and labels hold the same rows in another order. Pass labels.loc[{spelled}] "
            "to match them by index, or labels.to_numpy() to match them by position."
        )


def _as_vector(labels: Any) -> NDArray[Any]:
    labels = on_host(labels)
    refuse_masked(labels, "labels")
    if hasattr(labels, "__array__"):
        vector = np.asarray(labels)
    elif isinstance(labels, str | bytes | Mapping | Set) or not hasattr(labels, "__iter__"):
        raise TypeError(
            f"labels must be a sequence with one label for each row, not a {type(labels).__name__}."
        )
    else:
        vector = _from_sequence(list(labels))
    if vector.ndim == 2 and vector.shape[1] == 1:
        vector = vector[:, 0]
    if vector.ndim != 1 or not vector.size:
        raise ValueError(f"labels must hold one label for each row, but their shape is {vector.shape}.")
    return vector


def _from_sequence(labels: list[Any]) -> NDArray[Any]:
    kinds = set(map(type, labels))
    if len(kinds) == 1 and issubclass(kinds.pop(), int | float | np.generic):
        vector = np.asarray(labels)
        # Integers on both sides of 2**63 come back as rounded floats.
        if vector.dtype.kind != "f" or not isinstance(labels[0], int):
            return vector
    return np.fromiter(labels, dtype=object, count=len(labels))


def _as_categorical(labels: Any) -> Any:
    """The pandas Categorical that holds the labels, if one does."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(getattr(labels, "dtype", None), pandas.CategoricalDtype) and len(labels):
        return getattr(labels, "array", labels)
    return None


def _encode_categorical(categorical: Any, noise: Hashable) -> Encoded:
    """Clusters keep the order of the categories."""
    used, codes, sizes = _encode_integers(categorical.codes)
    if used[0] < 0:
        raise _missing_label(np.nan, int(codes.argmin()))
    distinct = np.asarray(categorical.categories[used])
    if categorical.categories.dtype == object:
        names = distinct.tolist()
        clusters = list(compress(names, ~_find_noise(names, noise)))
        _refuse_twins(clusters, lambda label: int(np.argmax(codes == names.index(label))))
    return distinct, codes, sizes


def _encode_vector(labels: NDArray[Any], noise: Hashable) -> Encoded:
    if labels.dtype.kind in "OT":
        return *_encode_objects(labels, noise), None
    if labels.dtype.kind in "iu":
        return _encode_integers(labels)
    missing = np.flatnonzero(labels != labels)
    if missing.size:
        raise _missing_label(labels[missing[0]], missing[0])
    return *_encode_sortable(labels), None


def _encode_sortable(labels: NDArray[Any]) -> tuple[NDArray[Any], Integers]:
    """A search takes a fraction of the memory of a sort, but is slow among very many labels."""
    sample = labels[:: 1 + len(labels) // SAMPLED_LABELS]
    if 2 * len(np.unique(sample)) > len(sample):
        return np.unique(labels, return_inverse=True)
    distinct = np.unique(labels)
    return distinct, np.searchsorted(distinct, labels)


def _encode_integers(labels: NDArray[Any]) -> Encoded:
    """Labels from 0 to k - 1 are their own codes."""
    low, high = int(labels.min()), int(labels.max())
    if high - low > 4 * len(labels) or high > np.iinfo(np.intp).max:
        return *_encode_sortable(labels), None
    offsets = np.subtract(labels, low, dtype=np.intp) if low else np.ascontiguousarray(labels, np.intp)
    sizes = np.bincount(offsets)
    codes = offsets if sizes.all() else (np.cumsum(sizes > 0) - 1)[offsets]
    return (np.flatnonzero(sizes) + low).astype(labels.dtype), codes, sizes[sizes > 0]


def _encode_objects(labels: NDArray[Any], noise: Hashable) -> tuple[NDArray[Any], Integers]:
    items = labels.tolist()
    first_rows: dict[Any, int] = {}
    for row, label in enumerate(items):
        try:
            first_rows.setdefault(label, row)
        except TypeError:
            raise TypeError(
                f"The label {label!r} at row {row} is not hashable. Use numbers, strings or tuples."
            ) from None
    distinct = list(first_rows)
    _refuse_missing(first_rows)
    left_out = _find_noise(distinct, noise)
    clusters = list(compress(distinct, ~left_out))
    _refuse_twins(clusters, first_rows.__getitem__)
    with suppress(TypeError):  # labels without an order keep that of their first rows
        clusters = sorted(clusters)
    distinct = [*compress(distinct, left_out), *clusters]
    code_of = {label: code for code, label in enumerate(distinct)}
    codes = np.fromiter(map(code_of.__getitem__, items), dtype=np.intp, count=len(items))
    return np.fromiter(distinct, dtype=object, count=len(distinct)), codes


def _refuse_missing(first_rows: dict[Any, int]) -> None:
    for label, row in first_rows.items():
        # NaN and NaT differ from themselves; pandas' NA answers with NA.
        equal = label == label
        if label is None or not (isinstance(equal, bool | np.bool_) and equal):
            raise _missing_label(label, row)


def _refuse_twins(labels: list[Any], first_row: Callable[[Any], int]) -> None:
    spelled: dict[str, Any] = {}
    for label in labels:
        twin = spelled.setdefault(str(label), label)
        if isinstance(twin, str) != isinstance(label, str):
            raise TypeError(
                f"The labels {twin!r} (row {first_row(twin)}) and {label!r} (row {first_row(label)}) "
                "differ only in type, so they may or may not be one cluster. Convert all labels to one type."
            )


def _missing_label(label: Any, row: int) -> ValueError:
    return ValueError(
        f"The label at row {row} is missing ({label}). Drop that row, or label it -1 for noise."
    )
