"""A column of vectors or tensors, such as embeddings, gives a column for each of their places."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .sizes import check_width
from .table import FIRST_CELLS, Cells, Column, FileTable, matching

# As Python, NumPy, JSON and PostgreSQL write them. (1,200) is a negative amount.
_WRITTEN = r"[\[{][\[\s]*[-+]?[\d.][^,\s]*[,\s]\s*[-+\d.n](?s:.*)[\]}]|\([-+]?[\d.][^,\s]*, [-+\d.](?s:.*)\)"


def with_vectors_spread(table: FileTable, as_they_are: Collection[Column]) -> FileTable:
    """Those that a file holds as text. Columns that are no features stay `as_they_are`."""
    columns: list[Column] = []
    for column in table.columns:
        if column in as_they_are or not _holds_written_vectors(column):
            columns.append(column)
        else:
            columns += spread(table.source, column.name, _parse(table, column), may_be_ignored=False)
    return replace(table, columns=columns)


def spread(source: str, name: str, cells: Cells, may_be_ignored: bool) -> list[Column]:
    """Of a nested type. What holds no numbers becomes one column of text, which is left out."""
    values, lengths = unwrap(cells), [1]
    while "list" in str(values.type).partition("<")[0]:
        if len(lengths) == 1:
            lengths = pc.list_value_length(values).fill_null(0).unique().to_pylist()
        values = unwrap(pc.list_flatten(values))
    numeric = Column(name, True, values).typed or pa.types.is_boolean(values.type)
    if not numeric or (len(lengths) > 1 and may_be_ignored):
        return [Column(name, True, pa.repeat(str(cells.type), len(cells)))]
    if len(lengths) > 1:
        raise ValueError(
            f"{source}, column {name!r}: its vectors have {min(lengths)} to {max(lengths)} values. "
            "Correct them, or --ignore the column."
        )
    check_width(source, len(values) // len(cells))
    places = np.asarray(values).reshape(len(cells), -1).T
    return [
        Column(f"{name}[{at}]", True, pa.array(each, from_pandas=True), vector=name)
        for at, each in enumerate(places)
    ]


def unwrap(cells: Cells) -> Cells:
    """What an extension type stores, such as the lists of tensors; or Spark's dense vectors."""
    if isinstance(cells.type, pa.BaseExtensionType):
        cells = pa.chunked_array([chunk.storage for chunk in cells.chunks], cells.type.storage_type)
    fields = [each.name for each in cells.type] if pa.types.is_struct(cells.type) else []
    if fields == ["data", "shape"]:
        return pc.struct_field(cells, "data")
    from_spark = fields == ["type", "size", "indices", "values"]
    if from_spark and pc.all(pc.equal(pc.struct_field(cells, "type"), 1)).as_py():
        return pc.struct_field(cells, "values")
    return cells


def _holds_written_vectors(column: Column) -> bool:
    if column.typed or column.categorical or column.unreadable:
        return False
    head = column.head(FIRST_CELLS)
    if not pc.any(pc.match_substring_regex(head.cells.cast(pa.large_string()), r"^\s*[\[{(]")).as_py():
        return False
    return bool((matching(head.text, _WRITTEN) | head.missing).all())


def _parse(table: FileTable, column: Column) -> Cells:
    text, remedy = column.text, "Save the table as Parquet, or --ignore the column."
    if (cut := np.asarray(pc.match_substring(text, "..."))).any():
        raise ValueError(
            f"{table.source}, {table.unit} {table.row_numbers[int(cut.argmax())]}, column {column.name!r}: "
            f"the vector was cut short with ... when it was written. {remedy}"
        )
    table.refuse(column, column.missing, f"is not a vector. {remedy}")
    for mark in "[]{}(),":
        text = pc.replace_substring(text, mark, " ")
    try:
        return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(text)).cast(pa.large_list(pa.float64()))
    except pa.ArrowInvalid as error:
        problem = str(error).partition(" as a scalar")[0][:200]
        raise ValueError(
            f"{table.source}, column {column.name!r}: {problem} in a vector. {remedy}"
        ) from error
