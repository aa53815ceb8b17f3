"""A second set of labels beside the groups, such as strata or batches. It has no noise."""

from typing import Any

import numpy as np

from ..engine.problem import Problem
from ..inputs.partition import Partition
from ..support.arrays import Integers


def read_factor(problem: Problem, name: str, labels: Any, partition: Partition) -> Integers:
    """A code for each of the partition's members, from 0 and without gaps."""
    try:
        codes = problem.read(labels, name=name).partition.codes
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{name}: {error}") from None
    return np.unique(codes[partition.rows_of(np.arange(partition.n))], return_inverse=True)[1]
