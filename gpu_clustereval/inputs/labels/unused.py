"""Names for new clusters, in the style of those that are taken."""

import re
from collections.abc import Hashable
from itertools import count, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray


def unused_names(taken: NDArray[Any], noise: Hashable, how_many: int) -> list[Any]:
    """Whole numbers count on from the greatest, also if they are text. Other names go on with "new 1"."""
    labels = taken.tolist()
    if all(isinstance(label, int | float | np.integer) and label % 1 == 0 for label in labels):
        fresh: Any = count(int(max([-1, *labels])) + 1)
    elif all(isinstance(label, str) and re.fullmatch("[0-9]{1,30}", label) for label in labels):
        fresh = map(str, count(max(map(int, labels)) + 1))
    else:
        spelled = {str(label).casefold() for label in labels}
        fresh = (name for number in count(1) if (name := f"new {number}") not in spelled)
    return list(islice((name for name in fresh if name != noise and str(name) != str(noise)), how_many))
