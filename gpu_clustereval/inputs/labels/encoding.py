"""Encode labels of any hashable kind, without merging or inventing a cluster."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Set
from contextlib import suppress
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...support import IN_COMMAND, Integers, on_host
from ..data.numbers import refuse_masked
from ..interop.frames import Declared, cells_of, declared_categories, is_series
from ..tables.doubtful_text import SPELLED_BLANKS
from .labelings import hold_measurements
from .order import order_as_listed, order_of_texts
from .partition import Partition

SAMPLED_LABELS = 4096
# Stricter than float(), which would read the label "0_0" as 0.
NUMBER = re.compile(r"[+-]?\d{1,30}(\.\d*)?([eE][+-]?\d+)?")
# The distinct labels, the code of each row, and the clusters' sizes where they come free.
Encoded = tuple[NDArray[Any], Integers, Integers | None]


class MissingLabelError(ValueError):
    """Callers that can leave rows out say how."""


def encode_labels(
    labels: Any, noise: Hashable, order: Iterable[Any] | None = None, *, from_user: bool = False
) -> Partition:
    """The partition that `labels` describe. Rows labelled `noise` are left out, unless that is None.

    Clusters follow `order`, or else a Categorical's categories, or else are sorted. Labels that come
    straight `from_user` must look like groups, unless their type says that they are.
    """
    _check_noise(noise)
    if (declared := declared_categories(labels)) is None or not len(labels):
        row_labels = _as_vector(labels)
        distinct, codes, sizes = _encode_vector(row_labels, noise)
        if from_user:
            _refuse_non_groups(distinct, codes, noise)
    else:
        distinct, codes, sizes = _encode_declared(declared, noise)
        row_labels = distinct[codes]
    partition = Partition(distinct, codes, np.bincount(codes) if sizes is None else sizes, row_labels, None)
    partition = without_noise(partition, noise)
    if order is not None:
        return partition.reordered(order_as_listed(list(partition.labels), order))
    return partition if declared and declared.arranged else _with_numbers_in_order(partition)


def without_noise(partition: Partition, noise: Hashable) -> Partition:
    _check_noise(noise)
    left_out = _find_noise(partition.labels.tolist(), noise)
    return partition.keep(~left_out[partition.codes]) if left_out.any() else partition


def _check_noise(noise: Hashable) -> None:
    if not isinstance(noise, Hashable):
        raise TypeError(f"noise must be one label or None, not {noise!r}.")


def _with_numbers_in_order(partition: Partition) -> Partition:
    """Sorted as text, 10 would come before 2."""
    labels = partition.labels.tolist() if partition.labels.dtype.kind in "OSTU" else []
    texts = [text for text in map(_as_text, labels) if text is not None]
    if len(texts) < partition.k:
        return partition
    return partition.reordered(order_of_texts(texts, list(map(_as_number, texts))))


def number_clusters(labels: Any, *, from_user: bool = False) -> Integers:
    """The cluster of every row, for callers that need no label and know no noise."""
    if (declared := declared_categories(labels)) and len(labels):
        return _encode_declared(declared, None)[1]
    distinct, codes, _ = _encode_vector(_as_vector(labels), None)
    if from_user:
        _refuse_non_groups(distinct, codes, None)
    return codes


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


def _as_vector(labels: Any) -> NDArray[Any]:
    labels = on_host(labels)
    refuse_masked(labels, "labels")
    if is_series(labels):
        vector = cells_of(labels)
    elif hasattr(labels, "__array__"):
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


def _encode_declared(declared: Declared, noise: Hashable) -> Encoded:
    """Clusters keep the order of the categories, if that was chosen."""
    used, codes, sizes = _encode_integers(declared.codes)
    if used[0] < 0:
        raise _missing_label(np.nan, int(codes.argmin()), noise)
    distinct = declared.levels[used]
    if distinct.dtype == object:
        names = distinct.tolist()
        clusters = list(compress(names, ~_find_noise(names, noise)))
        _refuse_twins(clusters, lambda label: int(np.argmax(codes == names.index(label))))
    if declared.arranged:
        return distinct, codes, sizes
    distinct, places = np.unique(distinct, return_inverse=True)
    return distinct, places[codes], None


def _encode_vector(labels: NDArray[Any], noise: Hashable) -> Encoded:
    if labels.dtype.kind in "OT":
        return *_encode_objects(labels, noise), None
    if labels.dtype.kind in "iu":
        return _encode_integers(labels)
    missing = np.flatnonzero(labels != labels)
    if missing.size:
        raise _missing_label(labels[missing[0]], missing[0], noise)
    return *_encode_sortable(labels), None


def _refuse_non_groups(distinct: NDArray[Any], codes: Integers, noise: Hashable) -> None:
    """Measurements, and blanks that have become text."""
    labels = distinct.tolist() if distinct.dtype.kind in "fOTU" else []
    if any(issubclass(kind, float | np.floating) for kind in set(map(type, labels))):
        fractions = np.array([isinstance(each, float | np.floating) and each % 1 > 0 for each in labels])
        if hold_measurements(np.bincount(codes), fractions):
            raise ValueError(
                f"The labels take {len(labels):,} values in {len(codes):,} rows, with fractions such as "
                f"{labels[fractions.argmax()]:g}, so they look like measurements or probabilities. Pass a "
                "group for each row. If they do name groups, pass a pandas Categorical."
            )
    if IN_COMMAND.get():  # it has asked about blanks already, in the file's own terms
        return
    for blank in sorted(set(SPELLED_BLANKS).intersection(labels) - {noise}):
        raise MissingLabelError(
            f"The label {blank!r} at row {np.argmax(codes == labels.index(blank))} may stand for a missing "
            f"one. If it names a group, pass a pandas Categorical. {_remedy(noise)}"
        )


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
    _refuse_missing(first_rows, noise)
    left_out = _find_noise(distinct, noise)
    clusters = list(compress(distinct, ~left_out))
    _refuse_twins(clusters, first_rows.__getitem__)
    with suppress(TypeError):  # labels without an order keep that of their first rows
        clusters = sorted(clusters)
    distinct = [*compress(distinct, left_out), *clusters]
    code_of = {label: code for code, label in enumerate(distinct)}
    codes = np.fromiter(map(code_of.__getitem__, items), dtype=np.intp, count=len(items))
    return np.fromiter(distinct, dtype=object, count=len(distinct)), codes


def _refuse_missing(first_rows: dict[Any, int], noise: Hashable) -> None:
    for label, row in first_rows.items():
        # NaN and NaT differ from themselves; pandas' NA answers with NA.
        equal = label == label
        if label is None or not (isinstance(equal, bool | np.bool_) and equal):
            raise _missing_label(label, row, noise)


def _refuse_twins(labels: list[Any], first_row: Callable[[Any], int]) -> None:
    spelled: dict[str, Any] = {}
    for label in labels:
        twin = spelled.setdefault(str(label), label)
        if isinstance(twin, str) != isinstance(label, str):
            raise TypeError(
                f"The labels {twin!r} (row {first_row(twin)}) and {label!r} (row {first_row(label)}) "
                "differ only in type, so they may or may not be one cluster. Convert all labels to one type."
            )


def _missing_label(label: Any, row: int, noise: Hashable) -> MissingLabelError:
    return MissingLabelError(f"The label at row {row} is missing ({label}). {_remedy(noise)}")


def _remedy(noise: Hashable) -> str:
    """Without a noise label, -1 would make one more group of such rows."""
    return (
        "Drop that row, or give it a label."
        if noise is None
        else f"Drop that row, or label it {noise!r} for noise."
    )
