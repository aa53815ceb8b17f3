"""Which reader a file takes."""

from pathlib import Path

from .headers import Expected
from .table import Table
from .text_files import read_text_table
from .typed_files import read_parquet, read_workbook

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def is_array(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def is_sparse(path: Path) -> bool:
    return path.suffix.lower() == ".npz"


def is_anndata(path: Path) -> bool:
    return path.suffix.lower() == ".h5ad"


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOKS


def read_table(path: Path, expected: Expected) -> Table:
    if is_workbook(path):
        return read_workbook(path, expected)
    return (
        read_parquet(path) if path.suffix.lower() in (".parquet", ".pq") else read_text_table(path, expected)
    )
