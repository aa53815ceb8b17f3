"""Read the formats that declare their columns' types: Parquet, Feather and JSON Lines."""

import base64
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...inputs.interop.frames import STORED_INDEX
from ...inputs.labels.order import order_of_texts
from ...support.limits import MAX_ROW_BYTES
from ..columns.vectors import is_vector, spread, unwrap
from ..table import Cells, Column, Contents, FileTable
from .sizes import check_expansion
from .text.decoding import TextFile
from .text.headers import Hints, holds_name

REMEDY = "Save it without dictionaries or compression, or its values as .npy."
_JSON_KEY = re.compile(rb'"[^"\n]{1,200}"\s*:')


def read_parquet(path: Path, hints: Hints) -> Contents:
    """A file, or a folder of parts. Arrow passes over those that begin with _ or a dot."""
    from pyarrow import dataset, parquet

    with _reading(path, "Parquet" if path.is_file() else "a folder of Parquet files"):
        found = dataset.dataset(path, format="parquet").files if path.is_dir() else [str(path)]
        parts = [Path(found[at]) for at in order_of_texts(found, found)]  # part.2 comes before part.10
        if not parts:
            raise ValueError(f"{path} is a folder without Parquet files. Name the file to score.")
        abouts, size = list(map(parquet.read_metadata, parts)), sum(part.stat().st_size for part in parts)
        groups = (about.row_group(at) for about in abouts for at in range(about.num_row_groups))
        chunks = (group.column(at) for group in groups for at in range(group.num_columns))
        declared = sum(max(4 * chunk.num_values, chunk.total_uncompressed_size) for chunk in chunks)
        check_expansion(path, size, declared, REMEDY)
        schema = abouts[0].schema.to_arrow_schema()
        for part, about in zip(parts, abouts, strict=True):  # Arrow would keep the first one's columns
            if set(about.schema.to_arrow_schema().names) != set(schema.names):
                raise ValueError(f"{part} has other columns than {parts[0]}, so they are not one table.")
        # A text that many rows share stays one text, until its size is known.
        form = dataset.ParquetFileFormat(dictionary_columns=schema.names)
        in_folders = {"partitioning": "hive", "partition_base_dir": path.as_posix()} if path.is_dir() else {}
        grid = dataset.dataset([part.as_posix() for part in parts], format=form, **in_folders).to_table()
        # Only the schema that the writer kept says that numbers are categories.
        if written := (abouts[0].metadata or {}).get(b"ARROW:schema"):
            schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(written)))
    # Folders such as cluster=3 have sorted the rows anew.
    return Contents(
        _as_table(str(path), size, grid, schema, hints), in_order=len({part.parent for part in parts}) == 1
    )


def read_feather(path: Path, hints: Hints) -> FileTable:
    """Batch by batch, since the file does not record its size unpacked."""
    batches, size, expanded = [], path.stat().st_size, 0
    with _reading(path, "Feather"), pa.ipc.open_file(path) as file:
        for at in range(file.num_record_batches):
            batches.append(file.get_batch(at))
            expanded += max(batches[-1].nbytes, 4 * batches[-1].num_rows * batches[-1].num_columns)
            check_expansion(path, size, expanded, REMEDY)
        grid = pa.Table.from_batches(batches, file.schema)
        grid.validate(full=True)  # Arrow's loops trust the offsets
    return _as_table(str(path), size, grid, grid.schema, hints)


def is_json(text: TextFile) -> bool:
    return re.match(rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:', text.content) is not None


def read_json_lines(text: TextFile, hints: Hints) -> FileTable:
    from pyarrow import json

    head, size = text.content[:MAX_ROW_BYTES], len(text.content)
    first_line = head.lstrip().partition(b"\n")[0].rstrip()
    if not (first_line.startswith(b"{") and first_line.endswith(b"}")):
        raise ValueError(
            f"{text.source} is JSON, but not JSON Lines. Save it with one object on each line, as pandas' "
            "to_json(orient='records', lines=True) does, or as CSV."
        )
    # Every key becomes a column of all rows, also one that only a single row has.
    cells = len(set(_JSON_KEY.findall(head))) * head.count(b"\n") * size // len(head)
    check_expansion(text.source, size, 8 * cells, "Give all rows the same keys, or save it as sparse .npz.")
    with _reading(text.source, "JSON Lines"):
        grid = json.read_json(pa.BufferReader(text.content), json.ReadOptions(block_size=MAX_ROW_BYTES))
    return _as_table(text.source, size, grid, grid.schema, hints)


@contextmanager
def _reading(source: object, kind: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{source} cannot be read as {kind}: {str(error).splitlines()[0]}") from error


def _as_table(source: str, size: int, grid: Any, written: Any, hints: Hints) -> FileTable:
    """`written` is the schema that the table had before it was stored."""
    check_expansion(source, size, sum(map(_text_bytes, grid.columns)), REMEDY)
    if not grid.num_rows:
        raise ValueError(f"{source} has no rows.")
    from_pandas = grid.schema.pandas_metadata or {}
    index = from_pandas.get("index_columns", [])
    ordered = {each.name: each.type.ordered for each in written if pa.types.is_dictionary(each.type)}
    # Other writers use a dictionary also to save room, and its order is then that of the rows.
    arranged = {each.get("field_name") for each in from_pandas.get("columns", [])}
    columns: list[Column] = []
    for level in index:
        if isinstance(level, dict) and level["name"] and level["name"] not in grid.column_names:
            numbers = np.arange(level["start"], level["stop"], level["step"])  # a range is not stored
            if len(numbers) == grid.num_rows:
                columns.append(Column(str(level["name"]), True, pa.array(numbers), is_index=True))
    for name, cells in _flattened(zip(grid.column_names, grid.columns, strict=True)):
        values = _plain(cells)
        if name in STORED_INDEX:
            columns.insert(0, Column("index", False, values))
        elif name in index:
            columns.append(Column(name, True, values, is_index=True))
        elif pa.types.is_nested(values.type) or "binary" in str(values.type):
            columns += spread(source, name, values, holds_name([name], hints.names))
        elif name in ordered:
            column = Column(name, True, values, categorical=True, ordered=ordered[name])
            columns.append(
                replace(column, categories=_levels(cells)) if name in arranged or column.ordered else column
            )
        else:
            columns.append(Column(name, True, values, as_text="string" in str(cells.type)))
    return FileTable(source, columns, range(1, grid.num_rows + 1), has_nulls=True)


def _flattened(columns: Iterable[tuple[str, Cells]]) -> Iterator[tuple[str, Cells]]:
    """The fields of a record become columns such as meta.score."""
    for name, cells in columns:
        if pa.types.is_struct(cells.type) and not is_vector(cells.type):
            yield from _flattened(
                zip((f"{name}.{each.name}" for each in cells.type), cells.flatten(), strict=True)
            )
        else:
            yield name, cells


def _plain(cells: Cells) -> Cells:
    values = unwrap(cells)
    if pa.types.is_dictionary(values.type):
        chunks = [_plain(chunk.dictionary).take(chunk.indices) for chunk in values.chunks]
        return pa.chunked_array(chunks)
    as_text = pa.types.is_decimal(values.type) or pa.types.is_string_view(values.type)
    return values.cast(pa.large_string()) if as_text else values


def _levels(cells: Cells) -> Cells:
    """Parquet stores categories that are numbers as plain numbers, and so loses any other order."""
    if not pa.types.is_dictionary(cells.type):
        return unwrap(cells).unique().drop_null().sort()
    return _plain(cells.unify_dictionaries().chunk(0).dictionary)


def _text_bytes(cells: Cells) -> int:
    if not (pa.types.is_dictionary(cells.type) and re.search("string|binary", str(cells.type))):
        return 0
    lengths = (pc.binary_length(_plain(chunk.dictionary)).take(chunk.indices) for chunk in cells.chunks)
    return sum(pc.sum(each, min_count=0).as_py() for each in lengths)
