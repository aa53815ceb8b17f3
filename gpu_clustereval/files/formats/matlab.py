"""Read a MATLAB file: one of its matrices, and the vectors that describe its rows."""

import math
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from scipy import io, sparse

from ...support.names import choose_matrix
from ..table import Column, Contents, FileTable
from .matrices import checked_sparse
from .sizes import check_expansion, check_width
from .text.headers import Hints

NOT_MATRICES = ("char", "cell", "struct", "object", "function", "opaque", "unknown")
ERRORS = io.matlab.MatReadError, ValueError, TypeError, IndexError, OSError, zlib.error


def read_matlab(path: Path, hints: Hints) -> Contents:
    listed = [each for each in _call(_list_variables, path) if len(each[1]) == 2 and math.prod(each[1]) > 1]
    shapes = {name: shape for name, shape, kind in listed if kind not in NOT_MATRICES}
    vectors = {
        name: max(shape) for name, shape, kind in listed if 1 in shape and (name in shapes or kind == "cell")
    }
    sizes = {name: 8 * (sum if kind == "sparse" else math.prod)(shape) for name, shape, kind in listed}
    matrices = [name for name in shapes if name not in vectors or name == hints.use] or list(shapes)
    chosen = [] if hints.labels_only else [choose_matrix(path, matrices, hints.use)]
    loaded = list(dict.fromkeys([*chosen, *vectors]))
    check_expansion(path, path.stat().st_size, sum(map(sizes.__getitem__, loaded)), "Save it with -v6.")
    variables = _call(io.loadmat, path, variable_names=loaded, spmatrix=False)
    named = [length for name, length in vectors.items() if name in hints.names]

    def describe(n_rows: int) -> FileTable:
        fitting = [name for name, length in vectors.items() if length == n_rows and name not in chosen]
        return FileTable(
            str(path), [_column(name, variables[name]) for name in fitting], range(1, n_rows + 1)
        )

    if hints.labels_only:
        if not vectors:
            raise ValueError(f"{path} has no vector of labels.")
        return Contents(describe(named[0] if named else max(vectors.values())))
    matrix = variables[chosen[0]]
    if hints.distances and 1 in matrix.shape:  # from pdist
        return Contents(describe(math.isqrt(2 * matrix.size) + 1), matrix.ravel(), chosen[0])
    if hints.transpose or matrix.shape[0] == 1 or (named and matrix.shape[0] != named[0] == matrix.shape[1]):
        matrix = matrix.T  # a point in each column
    if sparse.issparse(matrix):
        return Contents(describe(matrix.shape[0]), checked_sparse(matrix), chosen[0])
    if not any(name.isdigit() for name in hints.names):
        return Contents(describe(len(matrix)), matrix, chosen[0])
    check_width(path, matrix.shape[1])
    columns = [Column(str(number), False, pa.array(cells)) for number, cells in enumerate(matrix.T, 1)]
    return Contents(FileTable(str(path), columns, range(1, len(matrix) + 1), has_header=False))


def _list_variables(file: BinaryIO) -> list[Any]:
    """SciPy fails at an object, such as a string or a table, and takes the store of those for a vector."""
    try:
        listed = io.whosmat(file)
    except TypeError:
        listed = []
        for _, part in io.matlab.varmats_from_mat(file):
            with suppress(TypeError):
                listed += io.whosmat(part)
    return [each for each in listed if each[0] != "__function_workspace__"]


def _call(reader: Any, path: Path, **options: Any) -> Any:
    try:
        with path.open("rb") as file:
            return reader(file, **options)
    except NotImplementedError as error:
        raise ValueError(f"{path} is in MATLAB's format 7.3. Save it with -v7.") from error
    except ERRORS as error:
        raise ValueError(f"{path} cannot be read as a MATLAB file: {error}") from error


def _column(name: str, vector: Any) -> Column:
    values = (vector.toarray() if sparse.issparse(vector) else vector).ravel()
    if values.dtype.kind in "biuf":
        return Column(name, True, pa.array(values.astype(values.dtype.newbyteorder("="))))
    return Column(name, True, pa.array([" ".join(map(str, np.ravel(cell))) for cell in values]))
