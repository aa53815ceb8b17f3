"""Cut a hierarchical clustering into flat ones."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from ..inputs import borrow
from ..inputs.data.numbers import refuse_unknown
from ..inputs.labels.labelings import list_within_limit
from ..support import Integers, on_host

_EXPECTED = "Z must be a linkage matrix, as from scipy.cluster.hierarchy.linkage"


def cuts(Z: Any, ks: int | Iterable[int]) -> dict[int, Integers]:
    """Cut a hierarchical clustering into one labeling for each number of clusters.

    Each cut undoes the last k - 1 merges. So it has exactly k clusters even where heights tie, unlike SciPy's
    `fcluster`.

    Parameters
    ----------
    Z : array-like of shape (n_rows - 1, 4)
        A linkage matrix, as from `scipy.cluster.hierarchy.linkage`.
    ks : int or iterable of int
        Up to 10,000 numbers of clusters, each from 1 to the number of rows.

    Returns
    -------
    dict of int to ndarray of shape (n_rows,)
        The labels for each k, ready for `compare`. Clusters are numbered from 0, by their first rows.

    Examples
    --------
    >>> from scipy.cluster.hierarchy import linkage
    >>> import gpu_clustereval as ce
    >>> ce.cuts(linkage([[0], [1], [10], [12]], "ward"), [2, 3])
    {2: array([0, 0, 1, 1]), 3: array([0, 0, 1, 2])}
    """
    merged = _read_merges(Z)
    n = len(merged) + 1
    counts = list_within_limit(ks if isinstance(ks, Iterable) else [ks], "ks", "values")
    if not counts:
        raise ValueError("ks is empty. List the numbers of clusters, such as range(2, 11).")
    for k in counts:
        if not (isinstance(k, Integral) and 1 <= int(k) <= n):
            raise ValueError(f"ks must be whole numbers from 1 to {n}, the rows in Z's tree, not {k!r}.")
    return {int(k): _label_rows(merged[: n - k], n) for k in counts}


def _read_merges(Z: Any) -> Integers:
    Z = borrow(Z)
    refuse_unknown(Z, "Z")
    table = np.asarray(on_host(Z))
    if table.ndim != 2 or table.shape[1] != 4 or table.dtype.kind not in "iuf":
        raise ValueError(
            f"{_EXPECTED}: numbers of shape (n - 1, 4), not {table.dtype} of shape {table.shape}."
        )
    merged, n = table[:, :2], len(table) + 1
    formed = n + np.arange(n - 1)[:, None]
    if not (np.array_equal(np.sort(merged, axis=None), np.arange(2 * n - 2)) and (merged < formed).all()):
        raise ValueError(f"{_EXPECTED}, but its first two columns do not merge each row and cluster once.")
    return merged.astype(np.intp)


def _label_rows(merged: Integers, n: int) -> Integers:
    above = np.arange(n + len(merged))
    above[merged] = n + np.arange(len(merged))[:, None]
    while not np.array_equal(higher := above[above], above):  # each turn doubles the steps to the root
        above = higher
    _, first_rows, codes = np.unique(above[:n], return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_rows))[codes]
