"""Notice that one feature decides the distances or the clusters."""

import shlex
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..inputs import Partition, Source
from ..inputs.data import dense_scaling, sparse_scaling
from ..results.text.printing import percent
from ..support import HOST_STEP, IN_COMMAND, Floats, Integers, beside, on_host, xp_of
from ..support.names import join_names

SWAMPING_SHARE = 0.9  # of the variance
# Where clusters lie in a line, one feature has most of the variance too. Inside one, it is like the others.
EVEN_SHARES = 1e-4, 0.75
MIN_ROWS = 256  # in a sample
# The rows outside their cluster's commonest category, as a share of those outside the commonest of all.
MIXED_SHARE = 0.1


def find_swamping(
    source: Source, partition: Partition, names: Sequence[Any], explored: bool = False
) -> tuple[str, ...]:
    """From samples of the members, and of the largest cluster. `names` may be empty."""
    preparations = ("scaled",) if source.sparse else ("scaled", "unit", "centred_unit")
    if source.lazy or source.metric.preparation not in preparations or "w" in source.metric.params:
        return ()
    if source.values.shape[1] < 2 or partition.n < 2:
        return ()
    columns, shares = _shares(source, partition, range(partition.n))
    if (share := shares.max(initial=0)) <= SWAMPING_SHARE:
        return ()
    column = columns[shares.argmax()]
    columns, shares = _shares(source, partition, np.flatnonzero(partition.codes == partition.sizes.argmax()))
    if EVEN_SHARES[0] < shares[columns == column].sum() <= EVEN_SHARES[1]:
        return ()
    name = repr(names[column]) if len(names) else f"column {column}"
    scale = "add --scale" if IN_COMMAND.get() else "pass scale=True" if explored else "score those"
    case = (
        "To give each feature the same weight"
        if explored
        else "If the clustering was made on standardised features"
    )
    return (
        f"The scale of {name} swamps the other features: it has {percent(share)} of the variance. "
        f"{case}, {scale}.",
    )


def find_followed_categories(source: Source, partition: Partition, names: Sequence[Any]) -> tuple[str, ...]:
    """In a table with numbers too, the columns whose categories the clusters hardly mix."""
    gower = source.metric.gower
    if not gower or "w" in source.metric.params or gower.categories.all():
        return ()
    values = source.values if partition.members is None else source.values[partition.members]
    columns = [
        at for at in np.flatnonzero(gower.categories).tolist() if _follows(partition.codes, values[:, at])
    ]
    if not columns:
        return ()
    followed = [names[at] if len(names) else at for at in columns]
    remedy = (
        f"--feature-weights {shlex.quote(f'{followed[0]}=0.1')}"
        if IN_COMMAND.get()
        else f"metric_params={ {'w': {followed[0]: 0.1}} }"
    )
    return (
        f"The clusters follow the categories of {join_names(list(map(repr, followed)), 10)}. Under gower, "
        "a column of categories can split the rows even if it is random. If that hides the groups that you "
        f"want, give it less weight, as with {remedy}.",
    )


def _follows(clusters: Integers, column: Floats) -> bool:
    filled = ~np.isnan(column)
    categories = column[filled].astype(np.int64)
    if not len(categories) or not (outside := len(categories) - np.bincount(categories).max()):
        return False
    cells, counts = np.unique(
        clusters[filled] * (width := categories.max() + 1) + categories, return_counts=True
    )
    commonest = np.maximum.reduceat(counts, np.unique(cells // width, return_index=True)[1])
    return bool(len(categories) - commonest.sum() <= MIXED_SHARE * outside)


def _shares(source: Source, partition: Partition, members: range | Integers) -> tuple[Integers, Floats]:
    """Columns, and their shares of the variance. Those are 0 if the rows are all equal."""
    values, width = source.values, source.mean_width
    rows = partition.rows_of(np.asarray(members[:: 1 + len(members) // max(MIN_ROWS, HOST_STEP // width)]))
    with np.errstate(all="ignore"), beside(values):
        if source.sparse:
            columns, variances, exponents = sparse_scaling.variances(values[rows])
        else:
            block = dense_scaling.Columns(on_host(values[xp_of(values).asarray(rows)]), takes_blanks=True)
            columns, variances, exponents = np.arange(width), block.variances, block.moments.exponents
        variances = np.ldexp(variances, 2 * (exponents - exponents.max(initial=-2000, where=variances > 0)))
        return columns, np.nan_to_num(variances / variances.sum())
