"""Turn a file that has a column for each point, such as a table of taxa or genes by samples."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array, issparse

from ..columns.facts import ColumnFacts, kind_of
from ..columns.numbers import holds_fractions, look_like_numbers
from ..columns.roles import own_reason
from ..table import Column, Contents, FileTable, list_names
from .sizes import check_width

FEATURE_ID = "(.* )?(gene|entrez|feature|probe|otu|asv|taxon|taxid)( .*)?"


def transposed(data: Contents, ignored: Sequence[Column], notes: list[str]) -> Contents:
    """The header becomes the rows' names, and a first column of names becomes the header."""
    table = data.table
    if data.matrix is not None:
        matrix = data.matrix.T
        return replace(data, matrix=csr_array(matrix) if issparse(matrix) else matrix)
    check_width(table.source, len(table.row_numbers))
    first = table.columns[0]
    has_names = kind_of(table, first) != "numbers" or _numbers_the_rows(table, first)
    rest = [each for each in table.columns[has_names:] if each not in ignored]
    points = [each for each in rest if _holds_a_point(table, each)]
    kept = set(points)
    if not points:
        raise ValueError(f"{table.source} has no columns of numbers to transpose.")

    n_rows, typed = len(table.row_numbers), all(each.typed for each in points)
    lines = [each.cells.cast(pa.float64()) if typed else each.text for each in points]
    cells = pa.concat_arrays([chunk for line in lines for chunk in pa.chunked_array(line).chunks])
    cells = cells.take(np.arange(len(cells)).reshape(len(points), n_rows).T.ravel())
    names = first.text.to_pylist() if has_names else [""] * n_rows
    columns = [
        Column(name or str(at + 1), bool(name), cells[at * len(points) : (at + 1) * len(points)])
        for at, name in enumerate(names)
    ]
    if table.has_header:
        columns.insert(0, Column("header", False, pa.array([each.name for each in points]), is_index=True))
    places = {column: number for number, column in enumerate(table.columns, 1)}
    turned = replace(table, columns=columns, row_numbers=[places[each] for each in points], unit="column")
    if words := [each for each in rest if each not in kept]:
        notes.append(f"Left out before transposing (text): {list_names(words)}")
    return Contents(turned)


def _holds_a_point(table: FileTable, column: Column) -> bool:
    """Also where many cells are notes, so that the error names one and no sample is lost."""
    return (
        kind_of(table, column) in ("numbers", "booleans")
        or look_like_numbers(column.sample.text).mean() > 0.1
    )


def _numbers_the_rows(table: FileTable, column: Column) -> bool:
    facts = ColumnFacts(table, column)
    is_feature_id = facts.named(FEATURE_ID) and not holds_fractions(column)
    return is_feature_id or own_reason(facts) in ("an id", "a row counter")
