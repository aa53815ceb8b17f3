"""Map NumPy's .npy files into memory."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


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
