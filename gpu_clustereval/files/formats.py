"""Which reader a file takes."""

from pathlib import Path

import numpy as np

from .anndata_files import read_anndata
from .arff_files import is_arff, read_arff
from .array_files import read_array
from .decoding import read_text
from .headers import Expected
from .pairs import read_pairs
from .parquet_files import read_parquet
from .sparse_files import read_npz
from .table import Data, Table
from .text_files import read_text_table
from .triangles import read_triangle, text_rows
from .workbooks import read_workbook

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def is_array(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def read_table(path: Path, expected: Expected) -> Table:
    table = read_data(path, expected).table
    if not table.columns:
        raise ValueError(f"{path} holds no table.")
    return table


def read_data(path: Path, expected: Expected) -> Data:
    suffix = path.suffix.lower()
    if expected.use and suffix not in (".h5ad", ".mat"):
        raise ValueError("--use chooses a matrix of an .h5ad or .mat file.")
    if expected.sheet and suffix not in WORKBOOKS:
        raise ValueError("--sheet chooses a sheet of a workbook.")
    if suffix and path.is_file() and not path.stat().st_size:
        raise ValueError(f"{path} is empty.")
    data = _read(path, suffix, expected)
    return (expected.distances and data.matrix is None and read_pairs(data.table, expected)) or data


def _read(path: Path, suffix: str, expected: Expected) -> Data:
    if suffix in WORKBOOKS:
        return read_workbook(path, expected)
    if suffix in (".parquet", ".pq"):
        return Data(read_parquet(path, expected))
    if suffix == ".h5ad":
        return read_anndata(path, expected.use)
    if suffix == ".mat":
        from .matlab_files import read_matlab  # scipy.io is slow to import

        return read_matlab(path, expected)
    if suffix in (".npy", ".npz"):
        matrix = (read_array if is_array(path) else read_npz)(path)
        if matrix.ndim == 1 and not expected.distances:
            raise ValueError(
                f"{path} holds a vector. Add --metric precomputed if it is condensed distances, "
                "or save it with shape (n, 1) if it is one feature."
            )
        return Data(Table(str(path), [], np.empty(0)), matrix, str(path))
    text = read_text(path, expected.encoding)
    if is_arff(text):
        return Data(read_arff(text, expected))
    triangle = expected.distances and read_triangle(text.source, text_rows(text), expected, "line")
    return triangle or Data(read_text_table(text, expected))
