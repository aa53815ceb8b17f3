"""From two labelings to what changed between them."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from ..indices.catalogue import listed, select_external
from ..inputs.labels.overlap import Overlap, join_series
from ..results.match import Match
from ..statistics.contingency.changes import find_changes
from ..statistics.contingency.counting import codes_of, encode_side
from ..statistics.contingency.flows import Flows
from ..support.docstrings import COMMON, with_parameters
from .agreement import refuse_named, score_table


@with_parameters(COMMON)
def match(
    before: Any,
    after: Any,
    *,
    noise: Hashable = -1,
    indices: str | Iterable[str] | None = None,
    sample_weight: Any = None,
    counts: Any = None,
) -> Match:
    """Pair the clusters of two labelings, and say what changed from one to the other.

    Clusters are paired one to one, so that the pairs share as many rows as they can.

    Parameters
    ----------
    before : array-like or Series
        The earlier cluster of each row, as any hashable values.
    after : array-like or Series
        The later one. Two pandas Series are joined by their index, and each may have rows that the other
        lacks. Anything else is matched by position.
    noise : hashable or None, default=-1
        The label of rows that are in no cluster, which is never paired or renamed. None makes every label a
        cluster.
    indices : str or list of str, default=None
        The indices of `agreement` to compute, with `before` as the truth. None takes its defaults.
    sample_weight : array-like or Series, default=None
        A weight for each row of `after`, or a Series that has every id that is on both sides. The pairing,
        the changes and the scores follow the weights, and the printed table shows them in place of sizes.

    Returns
    -------
    Match
        The pairs, splits and merges, and the rows that moved. Its `relabel()` gives `after` the old names.

    See Also
    --------
    plot_flows : Draw where the rows went.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> found = ce.match(["a", "a", "a", "b", "b"], [1, 1, 2, 0, 0])
    >>> found.relabel().tolist()
    ['a', 'a', 'new 1', 'b', 'b']
    """
    names = None if indices is None else listed(indices)
    select_external(names)  # raises before the labels are read
    sides = encode_side(before, "before", noise), encode_side(after, "after", noise)
    overlap = join_series(before, after, sides, sample_weight, counts)
    refuse_named(names, overlap.weights)
    return match_rows(overlap, noise, names)


def match_rows(overlap: Overlap, noise: Hashable, indices: list[str] | None) -> Match:
    """All of `match` after the rows have been joined, which the command does from files."""
    (before, after), weights = overlap.sides, overlap.weights
    codes = codes_of(before)[overlap.rows[0]], codes_of(after)[overlap.rows[1]]
    flows, sizes = Flows(codes, (before.k, after.k), weights), [before.sizes, after.sizes]
    if weights:  # rows of weight 0 are absent
        absent = (side[(weights.values == 0) & (side >= 0)] for side in codes)
        sizes = [
            size - np.bincount(side, minlength=len(size)) for size, side in zip(sizes, absent, strict=True)
        ]
    scores = score_table(flows.table, select_external(indices), flows.weights, "numpy", flows.coverage)
    return Match(scores, noise, overlap, codes, sizes, flows, find_changes(flows, sizes))
