"""A second set of labels beside the groups, such as strata or batches. It has no noise."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..engine.problem import Problem
from ..inputs import Partition
from ..support import Integers


def read_factor(
    problem: Problem, name: str, labels: Any, partition: Partition
) -> tuple[NDArray[Any], Integers]:
    """The labels that the partition's members have, and each member's place among them."""
    try:
        factor = problem.read(labels, name=name).partition
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{name}: {error}") from None
    present, codes = np.unique(factor.codes[partition.rows_of(np.arange(partition.n))], return_inverse=True)
    return factor.labels[present], codes
