"""Read a bare matrix: NumPy's .npy, mapped into memory, or SciPy's sparse .npz."""

import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ...support.csr import Csr
from .sizes import LimitError, check_expansion

NPZ_ERRORS = ValueError, TypeError, KeyError, AttributeError, EOFError, RuntimeError, BadZipFile, zlib.error
REMEDY = "Drop any empty rows, or save it with save_npz(compressed=False)."


def is_array(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def read_array(path: Path) -> NDArray[Any]:
    try:
        with np.errstate(over="raise"):
            array = np.lib.format.open_memmap(path, mode="r")
    except ArithmeticError as error:
        raise ValueError(
            f"{path} is not a whole .npy file: its shape is past the limit of 2**63 bytes, and far more than "
            "the file holds. Save it again."
        ) from error
    except (ValueError, EOFError) as error:
        raise ValueError(f"{path} is not a whole .npy file of numbers or strings: {error}") from error
    if not array.size or not array.ndim:
        raise ValueError(f"{path} has no rows to score, or no columns: its shape is {array.shape}.")
    return array


def read_npz(path: Path) -> Csr:
    size = path.stat().st_size
    try:
        with ZipFile(path) as archive, path.open("rb") as file:
            check_expansion(path, size, sum(member.file_size for member in archive.infolist()), REMEDY)
            matrix = sparse.load_npz(file)  # which never unpickles
        check_expansion(path, size, 8 * matrix.shape[0], REMEDY)  # only CSR takes room for each row
        return checked_sparse(matrix)
    except LimitError:
        raise
    except (*NPZ_ERRORS, OverflowError) as error:
        raise ValueError(
            f"{path} is not a whole sparse matrix from scipy.sparse.save_npz. "
            "If it holds NumPy arrays, write the one to score to a .npy file with numpy.save."
        ) from error


def checked_sparse(matrix: Any) -> Csr:
    if hasattr(matrix, "check_format"):  # SciPy's loops trust the indices
        matrix.check_format(full_check=True)
    return sparse.csr_array(matrix)
