"""Tell a table's distances from the names around them."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from .columns import Choice, kind_of
from .ids import Ids
from .table import Column, Table


def choose_distances(table: Table, others: Sequence[Column], ids: Ids | None) -> tuple[Choice, Ids | None]:
    """The columns in the order of the rows, and the rows' names unless `ids` are known already."""
    choice, n_rows = Choice(), len(table.places)
    for column in others:
        kind = kind_of(table, column)
        (choice.features if kind == "numbers" else choice.left_out.setdefault(kind, [])).append(column)
    if len(choice.features) == n_rows + 1 and choice.features[0] is table.columns[0]:
        choice.left_out["row names"] = [choice.features.pop(0)]  # they are numbers
    if ids is None and table.columns[0] in others and table.columns[0] not in choice.features:
        ids = Ids.of(table, table.columns[0])
    if not table.has_header or len(choice.features) != n_rows:
        return choice, ids

    above = Ids(table.source, "", pa.array([column.name for column in choice.features], pa.large_string()))
    if ids is None:
        return choice, above
    places = above.locate(ids.text)
    if np.array_equal(
        np.sort(places), np.arange(n_rows)
    ):  # R may have spelled the columns' names its own way
        choice.features = [choice.features[place] for place in places]
    return choice, ids
