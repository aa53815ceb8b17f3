"""The seeds of a job that draws many samples and clusters each."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np

from ..support.limits import MAX_SAMPLES

SEEDS = 2**31  # the most that every library takes


class Draws:
    """Yields, for each sample, a generator to draw it with and a seed to cluster it with."""

    def __init__(self, random_state: Any, n_samples: Any, least: int = 1):
        if not isinstance(n_samples, Integral) or int(n_samples) < least:
            raise ValueError(f"n_samples must be a whole number from {least} up, not {n_samples!r}.")
        if int(n_samples) > MAX_SAMPLES:
            raise ValueError(
                f"n_samples is {n_samples:,}, above the limit of {MAX_SAMPLES:,}. "
                "Each sample is clustered afresh, and 999 already resolve a p-value of 0.001: ask for fewer."
            )
        self.n_samples = int(n_samples)
        self.seed = as_seed(random_state)  # for the fit to the data itself

    def __iter__(self) -> Iterator[tuple[np.random.Generator, int]]:
        # Spawned streams differ from default_rng(seed), which may well have made the data.
        for generator in np.random.default_rng(self.seed).spawn(self.n_samples):
            yield generator, int(generator.integers(SEEDS))


def as_seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(SEEDS))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(SEEDS))
    if not (isinstance(random_state, Integral) and 0 <= int(random_state) < 2**32):
        raise ValueError(
            "random_state must be an integer from 0 to 2**32 - 1, a NumPy generator or None, "
            f"not {random_state!r}."
        )
    return int(random_state)
