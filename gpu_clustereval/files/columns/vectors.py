"""A column of vectors or tensors, such as embeddings, gives a column for each of their places."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..formats.sizes import check_expansion, check_width
from ..table import FIRST_CELLS, Cells, Column, FileTable, matching

_TENSOR, _SPARK = ["data", "shape"], ["type", "size", "indices", "values"]
# As Python, NumPy, JSON, PostgreSQL, R and Spark write them. (1,200) is a negative amount.
_TWO_NUMBERS = r"[\[\s]*(np\.\w+\()?[-+]?[\d.][^,\s]*[,\s]+[-+\d.n](?s:.*)"
_WRITTEN = rf"[\[{{]{_TWO_NUMBERS}[\]}}]|[a-z_.]+ ?\({_TWO_NUMBERS}\)|\([-+]?[\d.][^,\s]*, [-+\d.](?s:.*)\)"
_WRAPPING = r"[A-Za-z_][\w.]* ?\(|\b(dtype|device|shape|grad_fn)=.*"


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
    if _fields(values.type) == _SPARK:
        values = _filled_in(source, values)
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
    """What an extension type stores, such as the lists of tensors."""
    if isinstance(cells.type, pa.BaseExtensionType):
        cells = pa.chunked_array([chunk.storage for chunk in cells.chunks], cells.type.storage_type)
    return pc.struct_field(cells, "data") if _fields(cells.type) == _TENSOR else cells


def is_vector(kind: Any) -> bool:
    """Of the types that are records."""
    return _fields(kind) in (_TENSOR, _SPARK)


def _fields(kind: Any) -> list[str]:
    return [each.name for each in kind] if pa.types.is_struct(kind) else []


def _filled_in(source: str, cells: Cells) -> Cells:
    """Spark stores each row of a column as a dense or as a sparse vector, whichever is shorter."""
    kinds, sizes, indices, values = (pc.struct_field(cells, name) for name in _SPARK)
    if not (is_sparse := np.asarray(pc.equal(kinds, 0).fill_null(False))).any():
        return values
    width, lengths = pc.max(sizes).as_py(), np.asarray(pc.list_value_length(values).fill_null(0))
    if (lengths[~is_sparse] != width).any():
        return values  # for the error about their lengths
    check_expansion(source, cells.nbytes, 8 * width * len(cells), "Save it with scipy.sparse.save_npz.")
    rows, table = np.repeat(np.arange(len(cells)), lengths), np.zeros((len(cells), width))
    places = np.arange(len(rows)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    places[is_sparse[rows]] = np.asarray(pc.list_flatten(indices.filter(is_sparse)))
    table[rows, places] = np.asarray(pc.list_flatten(values))
    return pa.FixedSizeListArray.from_arrays(table.ravel(), width)


def _holds_written_vectors(column: Column) -> bool:
    if column.typed or column.categorical or column.unreadable:
        return False
    head = column.head(FIRST_CELLS)
    if not pc.any(
        pc.match_substring_regex(head.cells.cast(pa.large_string()), r"^\s*([A-Za-z_.]+ ?\(|[\[{(])")
    ).as_py():
        return False
    return bool((matching(head.text, _WRITTEN) | head.missing).all())


def _parse(table: FileTable, column: Column) -> Cells:
    text, remedy = column.text, "Save the table as Parquet, or --ignore the column."
    if (cut := np.asarray(pc.match_substring(text, "..."))).any():
        raise ValueError(
            f"{table.place(int(cut.argmax()))}, column {column.name!r}: "
            f"the vector was cut short with ... when it was written. {remedy}"
        )
    table.refuse(column, column.missing, f"is not a vector. {remedy}")
    if pc.any(pc.match_substring(text, "(")).as_py():
        text = pc.replace_substring_regex(text, _WRAPPING, " ")
    for mark in "[]{}(),":
        text = pc.replace_substring(text, mark, " ")
    try:
        return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(text)).cast(pa.large_list(pa.float64()))
    except pa.ArrowInvalid as error:
        problem = str(error).partition(" as a scalar")[0][:200]
        raise ValueError(
            f"{table.source}, column {column.name!r}: {problem} in a vector. {remedy}"
        ) from error
