"""B-cubed: each row's precision and recall, with the row itself counted, averaged over the rows."""

from ...statistics.contingency.table import Contingency
from ...support import Integers
from .record import ExternalIndex


def _mean_share(table: Contingency, wholes: Integers) -> float:
    return float((table.counts * (table.counts / wholes)).sum()) / table.n


def _precision(table: Contingency) -> float:
    return _mean_share(table, table.column_sums[table.columns])


def _recall(table: Contingency) -> float:
    return _mean_share(table, table.row_sums[table.rows])


BCUBED_INDICES = (
    ExternalIndex(
        "bcubed_precision", _precision, "The share of a row's cluster that is of its class, on average."
    ),
    ExternalIndex("bcubed_recall", _recall, "The share of a row's class that is in its cluster, on average."),
    ExternalIndex(
        "bcubed_f1",
        lambda table: 2 / (1 / _precision(table) + 1 / _recall(table)),
        "The harmonic mean of bcubed_precision and bcubed_recall.",
    ),
)
