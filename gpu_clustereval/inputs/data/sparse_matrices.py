"""Check a SciPy sparse matrix, and bring it to one form without touching the user's."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, tril, triu

from ...support import Integers, option, warn
from ...support.csr import Csr, for_entries, place_of, with_entries
from ..metrics.catalogue import Metric
from .numbers import describe_place, rounding_error

SPARSE_METRICS = ("euclidean", "sqeuclidean", "cosine", "cityblock")
LOOKS_LIKE_A_GRAPH = (
    "X is sparse and square, like a graph of neighbours. A graph cannot be scored, because its absent "
    "entries are not zeros: pass the points it was built from."
)


def as_sparse(data: Any, metric: Metric) -> Csr:
    """It may share the user's arrays. Duplicate entries are summed, as by `toarray`."""
    if metric.precomputed:
        raise TypeError(
            "X is a sparse matrix, which cannot be scored as distances, because its absent entries are "
            "not zeros. Pass the points it was built from."
        )
    if metric.name not in SPARSE_METRICS:
        raise ValueError(
            f"Sparse points take the metrics {', '.join(SPARSE_METRICS)}, but not {metric.name}. "
            "Choose one of those, or pass X.toarray()."
        )
    if data.ndim != 2:
        raise ValueError(f"A sparse X must have two dimensions, but its shape is {data.shape}.")
    if data.dtype.kind not in "biuf":
        raise TypeError(f"X has dtype {data.dtype}. Convert it to real numbers first.")
    values = csr_array(data)
    if not values.has_canonical_format:
        values = values.copy()
        values.sum_duplicates()
    return with_entries(values, exact_floats(values, values.data)) if values.dtype.itemsize > 8 else values


def without_noise(values: Csr, used: Integers | None) -> Csr:
    """Empties all but the used rows, and checks those. A stored 0 would part the sums of equal rows."""
    kept = values.data != 0
    if used is not None:
        kept &= for_entries(values, np.isin(np.arange(values.shape[0]), used))
    if not kept.all():
        values = with_entries(values, np.where(kept, values.data, 0).astype(values.dtype)).copy()
        values.eliminate_zeros()
    if not (finite := np.isfinite(values.data)).all():
        entry = int(finite.argmin())
        raise ValueError(
            f"X holds {values.data[entry]} at {describe_place(place_of(values, entry))}. "
            "Drop that row or fill the value in."
        )
    return values


def exact_floats(values: Csr, entries: Any) -> Any:
    """A value for each entry, in float64."""
    rounded = entries.astype(np.float64)
    for entry in np.flatnonzero((rounded.astype(entries.dtype) != entries) & ~np.isnan(rounded))[:1]:
        raise rounding_error(values.data[entry], place_of(values, entry))
    return rounded


def question_graph(values: Csr, metric_named: bool) -> None:
    if not _looks_like_graph(values):
        return
    if not metric_named:
        raise ValueError(
            f"{LOOKS_LIKE_A_GRAPH} If it does hold points, pass {option('metric', 'euclidean')}."
        )
    warn(f"{LOOKS_LIKE_A_GRAPH} It is scored as points.")


def _looks_like_graph(values: Csr) -> bool:
    """Square and not negative, with one value on the diagonal.

    Its links are mutual, or all in one triangle, or most rows have the full number. Duplicates lack some.
    """
    if not 2 < values.shape[0] == values.shape[1] or values.data.min(initial=0) < 0:
        return False
    diagonal, counts = values.diagonal(), np.diff(values.indptr)
    if (diagonal != diagonal[0]).any() or np.count_nonzero(values.data) == np.count_nonzero(diagonal):
        return False
    links = values != 0
    one_sided = not (triu(links, 1).nnz and tril(links, -1).nnz)
    return bool(np.median(counts) == counts.max() or one_sided or not (links != links.T).nnz)
