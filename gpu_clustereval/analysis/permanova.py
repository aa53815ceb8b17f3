"""Whether groups that were given beforehand differ, by permutations."""

import math
from collections.abc import Callable, Hashable, Mapping
from functools import partial
from itertools import combinations
from numbers import Integral
from typing import Any

import numpy as np

from ..backends.protocol import Backend
from ..engine.problem import Problem
from ..engine.runner import Runner
from ..inputs import Data, Partition, Selection
from ..inputs.seeds import as_seed
from ..results.permanova import Permanova
from ..results.scores import Columns
from ..statistics.needs import Need
from ..statistics.permutations.p_values import Outcome, correct_by_holm, run_tests
from ..statistics.permutations.shuffles import can_shuffle
from ..statistics.permutations.squares import takes_pairs
from ..support import Integers, counted, part_of, progress_bar
from ..support.docstrings import COMMON, with_parameters
from ..support.limits import MAX_PAIRWISE_GROUPS, MAX_PERMUTATIONS
from .factors import read_factor

DEFAULT_PERMUTATIONS = 999


@with_parameters(COMMON)
def permanova(
    X: Any,
    groups: Any,
    *,
    use: str | None = None,
    dims: int | None = None,
    scale: bool = False,
    metric: str | Callable[..., float] | None = None,
    metric_params: Mapping[str, Any] | None = None,
    permutations: int = DEFAULT_PERMUTATIONS,
    strata: Any = None,
    pairwise: bool = False,
    bias_adjust: bool = True,
    random_state: Any = 0,
    noise: Hashable = -1,
    backend: str = "auto",
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Permanova:
    """Test whether given groups differ in location (PERMANOVA), and whether they differ in dispersion.

    The groups must have been fixed beforehand, as treatments or habitats are. Those that a clusterer found in
    the same data always pass.

    Parameters
    ----------
    groups : array-like of shape (n_rows,) or str
        The group of each row. With an AnnData, this may name a column of `obs`.
    permutations : int, default=999
        How often to shuffle the labels, at most 1,000,000. The least p-value is `1 / (1 + permutations)`.
    strata : array-like of shape (n_rows,) or str, default=None
        A label for each row, such as its site or subject, or its column of `obs`. Rows are shuffled only
        inside their stratum, so some stratum must hold two groups.
    pairwise : bool, default=False
        Whether to test each two groups as well, on their own rows. That takes at most 100 groups.
    bias_adjust : bool, default=True
        Whether the test of dispersion multiplies the distances to the centroid of a group of n rows by
        `sqrt(n / (n - 1))`. Without that, a small group passes for a tight one.

    Returns
    -------
    Permanova
        The statistics and p-values of both tests.

    See Also
    --------
    null_test : Test clusters that were found in the data.

    References
    ----------
    - Anderson (2001), *A new method for non-parametric multivariate analysis of variance*. Austral Ecology
      26, 32-46.
    - Anderson (2006), *Distance-based tests for homogeneity of multivariate dispersions*. Biometrics 62,
      245-253.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> test = ce.permanova([[0], [2], [10], [12]], ["dry", "dry", "wet", "wet"])
    >>> test.statistic, round(test.p_value, 1)
    (50.0, 0.3)
    """
    check_permutations(permutations)
    seed = as_seed(random_state)
    runner = Runner(backend, "float64", n_jobs, progress)
    problem = Problem(X, metric, metric_params, runner, Selection(use, dims, scale))
    partition = problem.read(groups, None, noise).partition
    return run_permanova(problem, partition, strata, int(permutations), pairwise, seed, bias_adjust)


def run_permanova(
    problem: Problem,
    partition: Partition,
    strata: Any,
    permutations: int,
    pairwise: bool,
    seed: int,
    bias_adjust: bool = True,
) -> Permanova:
    blocks = (
        np.zeros(partition.n, np.intp)
        if strata is None
        else read_factor(problem, "strata", strata, partition)[1]
    )
    _check_design(partition, blocks, pairwise)
    pairs = list(combinations(range(partition.k), 2)) if pairwise else []

    def test(backend: Backend, data: Data) -> tuple[Outcome, list[Outcome], str]:
        # Spawned streams differ from default_rng(seed), which may well have made the data.
        first, *generators = np.random.default_rng(seed).spawn(1 + len(pairs))
        run = partial(run_tests, backend, data, permutations, bias_adjust)
        with progress_bar(problem.runner.progress, "permutations") as advance:
            share = 0.5 if pairwise else 1
            whole = run(partition, blocks, first, part_of(advance, share))
            of_pairs = [whole] if len(pairs) == 1 else []  # the same test gets the same p-value
            for pair, generator in list(zip(pairs, generators, strict=True))[len(of_pairs) :]:
                kept, step = np.isin(partition.codes, pair), part_of(advance, share / len(pairs))
                of_pairs.append(run(partition.keep(kept), blocks[kept], generator, step))
        return whole, of_pairs, backend.name

    cost = partition.n**2 // 2 if takes_pairs(problem.metric, problem.source.sparse) else partition.n
    whole, of_pairs, backend = problem.on_backend(partition, Need.SQUARES, cost * permutations, test)
    undefined = whole.undefined | {
        " and ".join(map(str, partition.labels[list(pair)])): each.undefined["p_value"]
        for pair, each in zip(pairs, of_pairs, strict=True)
        if math.isnan(each.p_value)
    }
    return Permanova(
        whole.statistic,
        whole.r_squared,
        whole.p_value,
        whole.dispersion_statistic,
        whole.dispersion_p_value,
        undefined,
        Columns(label=partition.labels, size=partition.sizes, dispersion=whole.dispersions),
        _pair_table(partition, pairs, of_pairs) if pairwise else None,
        permutations,
        int(blocks.max()) + 1,
        partition.n_rows - partition.n,
        whole.n_negative,
        backend,
    )


def check_permutations(permutations: Any) -> None:
    if isinstance(permutations, bool) or not isinstance(permutations, Integral) or int(permutations) < 1:
        raise ValueError(f"permutations must be a whole number from 1 up, not {permutations!r}.")
    if int(permutations) > MAX_PERMUTATIONS:
        raise ValueError(
            f"permutations is {permutations:,}, above the limit of {MAX_PERMUTATIONS:,}. Ask for fewer."
        )


def _check_design(partition: Partition, strata: Integers, pairwise: bool) -> None:
    if not 1 < partition.k < partition.n:
        raise ValueError(
            "PERMANOVA needs at least two groups, and a group with at least two rows. "
            f"These labels put {counted(partition.n, 'row')} in {counted(partition.k, 'group')}."
        )
    if not can_shuffle(partition, strata):
        raise ValueError(
            "No stratum holds rows of two groups, so shuffling inside the strata changes nothing. "
            "If whole strata belong to a group, test one row for each stratum, such as its mean."
        )
    if pairwise and partition.k > MAX_PAIRWISE_GROUPS:
        raise ValueError(
            f"Pairwise tests take at most {MAX_PAIRWISE_GROUPS} groups, but there are {partition.k:,}. "
            "Leave them out, or label the rows of the groups that do not matter as noise."
        )


def _pair_table(partition: Partition, pairs: list[tuple[int, int]], tests: list[Outcome]) -> Columns:
    label, other = partition.labels[np.array(pairs).T]
    p_values = np.array([each.p_value for each in tests])
    return Columns(
        label=label,
        other=other,
        statistic=np.array([each.statistic for each in tests]),
        r_squared=np.array([each.r_squared for each in tests]),
        p_value=correct_by_holm(p_values),
        dispersion_p_value=correct_by_holm(np.array([each.dispersion_p_value for each in tests])),
        raw_p_value=p_values,
    )
