"""From two labelings, to their table, to the indices asked for."""

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from ..backends.choice import requested_backend
from ..indices.catalogue import listed, select_external
from ..indices.external.record import ExternalIndex
from ..inputs import Weights, read_weights
from ..inputs.labels.encoding import MissingLabelError
from ..inputs.tables.row_names import check_same_rows, refuse_shifted_slices
from ..results.agreement import Agreement
from ..statistics.contingency.counting import count_table, read_sides, without_noise
from ..statistics.contingency.table import Contingency
from ..support.docstrings import COMMON, with_parameters

ALL_NOISE = "every row is noise on one side or the other"


@with_parameters(COMMON)
def agreement(
    truth: Any,
    labels: Any,
    *,
    noise: Hashable = None,
    indices: str | Iterable[str] | None = None,
    sample_weight: Any = None,
    counts: Any = None,
    backend: str = "auto",
) -> Agreement:
    """Score how well two labelings of the same rows agree, exactly.

    The names of the labels do not matter, only which rows share one.

    Parameters
    ----------
    truth : array-like of shape (n_rows,)
        The true class of each row, or another clustering, as any hashable values. A missing label is an
        error: label such rows -1, and pass `noise=-1`.
    labels : array-like of shape (n_rows,)
        The cluster of each row, matched with `truth` by position. So two Series with ids must have the same
        ones, and two shifted slices of one Series are refused.
    noise : hashable, default=None
        A label such as -1. Rows that have it on either side are left out. With None, -1 is an ordinary label.
    indices : str or list of str, default=None
        The name of an index, a list of names, or "all". None takes adjusted_rand, normalized_mutual_info,
        adjusted_mutual_info, homogeneity, completeness and fowlkes_mallows. Under unequal `sample_weight`,
        adjusted_mutual_info is NaN, and an error if you name it.
    backend : {"auto", "numpy", "cupy"}, default="auto"
        Whether to count the labels on the CPU ("numpy") or on a GPU ("cupy"). "auto" takes the GPU if either
        labeling is an integer or boolean array there, unless the environment variable
        `GPU_CLUSTEREVAL_BACKEND` names a backend. The formulas always run on the CPU.

    Returns
    -------
    Agreement
        A mapping from each index to its score. An index that these labelings do not define is NaN, with its
        reason in `undefined`.

    See Also
    --------
    match : Say which clusters and rows differ.

    References
    ----------
    - For the adjusted Rand index, Hubert and Arabie (1985), *Comparing partitions*. Journal of
      Classification 2, 193-218.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> result = ce.agreement(["a", "a", "b", "b"], [0, 0, 1, 2])
    >>> round(result["adjusted_rand"], 6), result["homogeneity"]
    (0.571429, 1.0)
    """
    names = None if indices is None else listed(indices)
    selected = select_external(names)
    check_same_rows(truth=truth, labels=labels, sample_weight=sample_weight, counts=counts)
    refuse_shifted_slices(truth, labels)
    try:
        sides = read_sides(truth, labels, noise)
    except MissingLabelError as error:
        remedy = " To leave such rows out, label them -1 and pass noise=-1." if noise is None else ""
        raise ValueError(f"{error}{remedy}") from None
    weights = read_weights(sample_weight, counts, len(sides[0]))
    refuse_named(names, weights)
    coverage = 1.0
    if noise is not None:
        sides, weights, coverage = without_noise(sides, weights)
    table, counted_on = (
        count_table(sides, weights, requested_backend(backend)) if coverage else (None, "numpy")
    )
    return score_table(table, selected, weights, counted_on, coverage)


def refuse_named(names: list[str] | None, weights: Weights | None) -> None:
    """An index that cannot take these weights is an error if it was asked for by name."""
    for index in select_external(names) if names not in (None, ["all"]) else ():
        if reason := index.why_refused(weights):
            raise ValueError(f"{index.name} is refused: {reason}.")


def score_table(
    table: Contingency | None,
    selected: Sequence[ExternalIndex],
    weights: Weights | None,
    counted_on: str,
    coverage: float = 1.0,
) -> Agreement:
    """An index that refuses the weights is NaN, and so is any if noise leaves no table."""
    if table is None:
        reasons = dict.fromkeys((index.name for index in selected), ALL_NOISE)
        return Agreement(dict.fromkeys(reasons, math.nan), reasons, counted_on, 0, 0, 0, coverage)
    scores, undefined = {}, {}
    with np.errstate(under="ignore"):  # far tails vanish, whatever the caller has told NumPy
        for index in selected:
            reason = index.why_refused(weights)
            scores[index.name] = math.nan if reason else index.score(table)
            if math.isnan(scores[index.name]):
                undefined[index.name] = reason or index.why_undefined
    return Agreement(scores, undefined, counted_on, table.n_rows, *table.shape, coverage)
