"""Read sparse matrices: SciPy's .npz files, and the groups that AnnData stores them in."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from scipy import sparse

from ..support.csr import Csr
from .sizes import check_expansion

ANNDATA_FORMATS = {"csr_matrix": sparse.csr_array, "csc_matrix": sparse.csc_array}
NPZ_ERRORS = ValueError, TypeError, KeyError, AttributeError, EOFError, RuntimeError, BadZipFile, zlib.error
REMEDY = "Drop any empty rows, or save it with save_npz(compressed=False)."


def read_npz(path: Path) -> Csr:
    size = path.stat().st_size
    with _as_npz(path), ZipFile(path) as archive:
        declared = sum(member.file_size for member in archive.infolist())
    check_expansion(path, size, declared, REMEDY)
    with _as_npz(path), path.open("rb") as file:
        matrix = sparse.load_npz(file)  # which never unpickles
    check_expansion(path, size, 8 * matrix.shape[0], REMEDY)  # only CSR takes room for each row
    with _as_npz(path):
        return checked(matrix)


@contextmanager
def _as_npz(path: Path) -> Iterator[None]:
    try:
        yield
    except (*NPZ_ERRORS, OverflowError) as error:
        raise ValueError(
            f"{path} is not a whole sparse matrix from scipy.sparse.save_npz. "
            "If it holds NumPy arrays, write the one to score to a .npy file with numpy.save."
        ) from error


def read_sparse_group(group: Any, name: str) -> Csr:
    kind = ANNDATA_FORMATS.get(group.attrs.get("encoding-type"))
    if kind is None:
        raise ValueError(f"{name} is neither a dense nor a sparse matrix. --use another, such as X_pca.")
    try:
        parts = tuple(group[part][()] for part in ("data", "indices", "indptr"))
        return checked(kind(parts, shape=tuple(group.attrs["shape"])))
    except (ValueError, TypeError, KeyError, OverflowError) as error:
        raise ValueError(f"{name} is not a whole sparse matrix: {error}") from error


def checked(matrix: Any) -> Csr:
    if hasattr(matrix, "check_format"):  # SciPy's loops trust the indices
        matrix.check_format(full_check=True)
    return sparse.csr_array(matrix)
