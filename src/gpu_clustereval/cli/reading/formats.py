"""Which reader a file takes."""

from pathlib import Path

import numpy as np

from .anndata_files import read_anndata
from .headers import Expected
from .sparse_files import read_npz
from .table import Data, Table
from .text_files import read_text_table
from .typed_files import read_array, read_parquet, read_workbook

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def is_array(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def is_sparse(path: Path) -> bool:
    return path.suffix.lower() == ".npz"


def is_anndata(path: Path) -> bool:
    return path.suffix.lower() == ".h5ad"


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOKS


def read_data(path: Path, expected: Expected) -> Data:
    if expected.use and not is_anndata(path):
        raise ValueError("--use chooses a matrix of an .h5ad file.")
    if expected.sheet and not is_workbook(path):
        raise ValueError("--sheet chooses a sheet of a workbook.")
    if is_anndata(path):
        name, matrix, table = read_anndata(path, expected.use)
        return Data(table, matrix, name)
    if not (is_array(path) or is_sparse(path)):
        return Data(read_table(path, expected))
    matrix = (read_npz if is_sparse(path) else read_array)(path)
    if matrix.ndim == 1 and not expected.distances:
        raise ValueError(
            f"{path} holds a vector. Add --metric precomputed if it is condensed distances, "
            "or save it with shape (n, 1) if it is one feature."
        )
    return Data(Table(str(path), [], np.empty(0)), matrix, str(path))


def read_table(path: Path, expected: Expected) -> Table:
    if is_workbook(path):
        return read_workbook(path, expected)
    return (
        read_parquet(path) if path.suffix.lower() in (".parquet", ".pq") else read_text_table(path, expected)
    )
