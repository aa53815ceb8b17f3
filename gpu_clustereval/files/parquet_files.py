"""Read Parquet, with its columns of vectors and tensors."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .headers import Hints, holds_name
from .sizes import check_expansion, check_width
from .table import Cells, Column, FileTable

REMEDY = "Save it without dictionaries or compression, or its values as .npy."


def read_parquet(path: Path, hints: Hints) -> FileTable:
    from pyarrow import parquet

    try:
        about = parquet.read_metadata(path)
        groups = map(about.row_group, range(about.num_row_groups))
        chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
        declared = sum(max(4 * chunk.num_values, chunk.total_uncompressed_size) for chunk in chunks)
        check_expansion(path, path.stat().st_size, declared, REMEDY)
        # A text that many rows share stays one text, until its size is known.
        schema = about.schema.to_arrow_schema()
        grid = parquet.read_table(path, read_dictionary=schema.names)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{path} cannot be read as Parquet: {str(error).splitlines()[0]}") from error
    check_expansion(path, path.stat().st_size, sum(map(_text_bytes, grid.columns)), REMEDY)
    if not grid.num_rows:
        raise ValueError(f"{path} has no rows.")
    from_pandas = grid.schema.pandas_metadata or {}
    index = from_pandas.get("index_columns", [])
    kinds = {each.get("field_name"): each.get("pandas_type") for each in from_pandas.get("columns", [])}
    ordered = {each.name for each in schema if getattr(each.type, "ordered", False)}
    columns: list[Column] = []
    for level in index:
        if isinstance(level, dict) and level["name"] and level["name"] not in grid.column_names:
            numbers = np.arange(level["start"], level["stop"], level["step"])  # a range is not stored
            if len(numbers) == grid.num_rows:
                columns.append(Column(str(level["name"]), True, pa.array(numbers), is_index=True))
    for name, cells in zip(grid.column_names, grid.columns, strict=True):
        if name == "__index_level_0__":  # the unnamed index of pandas
            columns.insert(0, Column("index", False, cells))
        elif name in index:
            columns.append(Column(name, True, cells, is_index=True))
        else:
            found = _flatten(path, name, cells, holds_name([name], hints.names))
            if pa.types.is_dictionary(cells.type) and (name in ordered or kinds.get(name) == "categorical"):
                levels = cells.unify_dictionaries().chunk(0).dictionary
                found = [replace(found[0], categories=levels, ordered=name in ordered)]
            columns += found
    return FileTable(str(path), columns, range(1, grid.num_rows + 1), has_nulls=True)


def _text_bytes(cells: Cells) -> int:
    if not (pa.types.is_dictionary(cells.type) and re.search("string|binary", str(cells.type))):
        return 0
    lengths = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in cells.chunks)
    return sum(pc.sum(each, min_count=0).as_py() for each in lengths)


def _flatten(path: Path, name: str, cells: Cells, may_be_ignored: bool) -> list[Column]:
    """A column of vectors or tensors, such as embeddings, gives a column for each of their places."""
    values, lengths = _unwrap(cells), [1]
    if pa.types.is_dictionary(values.type) or pa.types.is_decimal(values.type):
        values = values.cast(getattr(values.type, "value_type", pa.large_string()))
    if not (pa.types.is_nested(values.type) or "binary" in str(values.type)):
        return [Column(name, True, values)]
    while "list" in str(values.type).partition("<")[0]:
        if len(lengths) == 1:
            lengths = pc.list_value_length(values).fill_null(0).unique().to_pylist()
        values = _unwrap(pc.list_flatten(values))
    numeric = Column(name, True, values).typed or pa.types.is_boolean(values.type)
    if not numeric or (len(lengths) > 1 and may_be_ignored):
        return [Column(name, True, pa.repeat(str(cells.type), len(cells)))]  # left out as text
    if len(lengths) > 1:
        raise ValueError(
            f"{path}, column {name!r}: its vectors have {min(lengths)} to {max(lengths)} values. "
            "Correct them, or --ignore the column."
        )
    check_width(path, len(values) // len(cells))
    places = np.asarray(values).reshape(len(cells), -1).T
    return [Column(f"{name}[{at}]", True, pa.array(each, from_pandas=True)) for at, each in enumerate(places)]


def _unwrap(cells: Cells) -> Cells:
    """The lists in which tensors, and Spark's dense vectors, are stored."""
    if isinstance(cells.type, pa.BaseExtensionType):
        cells = pa.chunked_array([chunk.storage for chunk in cells.chunks], cells.type.storage_type)
    fields = [each.name for each in cells.type] if pa.types.is_struct(cells.type) else []
    if fields == ["data", "shape"]:
        return pc.struct_field(cells, "data")
    from_spark = fields == ["type", "size", "indices", "values"]
    if from_spark and pc.all(pc.equal(pc.struct_field(cells, "type"), 1)).as_py():
        return pc.struct_field(cells, "values")
    return cells
