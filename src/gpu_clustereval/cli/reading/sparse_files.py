"""Read sparse matrices: SciPy's .npz files, and the groups that AnnData stores them in."""

import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from scipy import sparse

from ...csr import Csr

ANNDATA_FORMATS = {"csr_matrix": sparse.csr_array, "csc_matrix": sparse.csc_array}
NPZ_ERRORS = ValueError, TypeError, KeyError, AttributeError, EOFError, RuntimeError, BadZipFile, zlib.error


def read_npz(path: Path) -> Csr:
    try:
        with path.open("rb") as file:
            return _checked(sparse.load_npz(file))  # which never unpickles
    except NPZ_ERRORS as error:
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
        return _checked(kind(parts, shape=tuple(group.attrs["shape"])))
    except (ValueError, KeyError) as error:
        raise ValueError(f"{name} is not a whole sparse matrix: {error}") from error


def _checked(matrix: Any) -> Csr:
    if hasattr(matrix, "check_format"):  # SciPy's loops trust the indices
        matrix.check_format(full_check=True)
    return sparse.csr_array(matrix)
