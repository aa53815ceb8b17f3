"""Which reader a file takes."""

from pathlib import Path

from ..table import Contents, FileTable
from .anndata import read_anndata
from .arff import is_arff, read_arff
from .arrow import is_json, read_feather, read_json_lines, read_parquet
from .matrices import is_array, read_array, read_npz
from .pair_lists import read_pairs
from .text.decoding import read_text
from .text.delimited import read_text_table
from .text.headers import Hints
from .triangles import read_text_triangle
from .unsupported import refuse_other_format
from .workbooks import read_workbook

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_table(path: Path, hints: Hints) -> FileTable:
    table = read_file(path, hints).table
    if not table.columns:
        raise ValueError(f"{path} holds no table.")
    return table


def read_file(path: Path, hints: Hints) -> Contents:
    suffix = path.suffix.lower()
    if hints.use and suffix not in (".h5ad", ".mat"):
        raise ValueError("--use chooses a matrix of an .h5ad or .mat file.")
    if hints.sheet and suffix not in WORKBOOKS:
        raise ValueError("--sheet chooses a sheet of a workbook.")
    if suffix and path.is_file() and not path.stat().st_size:
        raise ValueError(f"{path} is empty.")
    if hints.transpose and (hints.distances or suffix == ".h5ad"):
        raise ValueError("--transpose is for a table or matrix of points, and not for distances or AnnData.")
    refuse_other_format(path)
    data = _read(path, suffix, hints)
    return (hints.distances and data.matrix is None and read_pairs(data.table, hints)) or data


def _read(path: Path, suffix: str, hints: Hints) -> Contents:
    if suffix in WORKBOOKS:
        return read_workbook(path, hints)
    if suffix in (".parquet", ".pq") or path.is_dir():
        return read_parquet(path, hints)
    if suffix in (".feather", ".arrow", ".ipc"):
        return Contents(read_feather(path, hints))
    if suffix == ".h5ad":
        return read_anndata(path, hints.use)
    if suffix == ".mat":
        from .matlab import read_matlab  # scipy.io is slow to import

        return read_matlab(path, hints)
    if suffix in (".npy", ".npz"):
        matrix = (read_array if is_array(path) else read_npz)(path)
        if matrix.ndim == 1 and not hints.distances:
            raise ValueError(
                f"{path} holds a vector. Add --metric precomputed if it is condensed distances, "
                "or save it with shape (n, 1) if it is one feature."
            )
        return Contents(FileTable(str(path), [], []), matrix, str(path))
    text = read_text(path, hints.encoding)
    if is_json(text):
        return Contents(read_json_lines(text, hints))
    if is_arff(text):
        return Contents(read_arff(text, hints))
    triangle = hints.distances and read_text_triangle(text, hints)
    return triangle or Contents(read_text_table(text, hints))
