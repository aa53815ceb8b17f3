"""What the user says of categories, and what a file leaves in doubt about them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...inputs.tables.doubtful_text import find_near_twins
from ..table import Column, FileTable, as_option


def with_declared(
    table: FileTable, categorical: Sequence[str], ordered: Mapping[str, Sequence[str]]
) -> FileTable:
    """Columns that --categorical or --ordered name become what a file could have declared them to be."""
    changed = {
        column: replace(column, categorical=True, ordered=False)
        for name in categorical
        if (column := table.find(name))
    }
    for name, levels in ordered.items():
        for column in table.select([name]):
            listed = pa.array(levels, pa.large_string())
            unlisted = ~(np.asarray(pc.is_in(column.text, listed)) | column.missing)
            table.refuse(
                column, unlisted, f"is not among the categories of --ordered {name}. Add it in its place."
            )
            changed[column] = replace(column, categorical=True, categories=listed, ordered=True)
    return replace(table, columns=[changed.get(column, column) for column in table.columns])


def refuse_near_twins(table: FileTable, column: Column) -> None:
    words = column.distinct.filter(~replace(column, cells=column.distinct).missing)
    if not column.categorical and (twins := find_near_twins(words.to_pylist())):
        table.refuse(
            column,
            np.asarray(pc.equal(column.text, twins[1])),
            f"differs from {twins[0]!r} only in letter case. Spell them alike, or if they are two, add "
            f"{as_option('--categorical', [column])}.",
        )
