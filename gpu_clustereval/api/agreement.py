"""From two labelings, to their table, to the indices asked for."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..backends.choice import requested_backend
from ..indices.catalogue import select_external
from ..results.agreement import Agreement
from ..statistics.contingency.counting import count_table


def agreement(
    truth: Any, labels: Any, *, indices: str | Iterable[str] | None = None, backend: str = "auto"
) -> Agreement:
    """Score how well two labelings of the same rows agree, exactly.

    Parameters
    ----------
    truth, labels : n labels each, of any hashable kind, matched by position. -1 is an ordinary label.
    indices : a name, a list of names, or "all". Default: adjusted_rand, normalized_mutual_info,
        adjusted_mutual_info, homogeneity, completeness and fowlkes_mallows.
    backend : "numpy", "cupy" or "auto", which counts integer labels on the GPU if they are there.
        GPU_CLUSTEREVAL_BACKEND takes the place of "auto".

    Returns
    -------
    An Agreement. An index that these labelings do not define is NaN, with its reason in `undefined`.

    Examples
    --------
    >>> result = agreement(["a", "a", "b", "b"], [0, 0, 1, 2])
    >>> round(result["adjusted_rand"], 6), result["homogeneity"]
    (0.571429, 1.0)
    """
    selected = select_external(indices)
    table, counted_on = count_table(truth, labels, requested_backend(backend))
    with np.errstate(under="ignore"):  # far tails vanish, whatever the caller has told NumPy
        scores = {index.name: index.score(table) for index in selected}
    undefined = {index.name: index.why_undefined for index in selected if math.isnan(scores[index.name])}
    return Agreement(scores, undefined, counted_on, table.n, *table.shape)
