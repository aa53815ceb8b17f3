"""Notice that the scale of one feature decides the distances."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..inputs import Partition, Source
from ..inputs.data import dense_scaling, sparse_scaling
from ..results.text.printing import percent
from ..support import HOST_STEP, IN_COMMAND, Floats, Integers, beside, on_host, xp_of

SWAMPING_SHARE = 0.9  # of the variance
# Where clusters lie in a line, one feature has most of the variance too. Inside one, it is like the others.
EVEN_SHARES = 1e-4, 0.75
MIN_ROWS = 256  # in a sample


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
