"""The gap statistic of Tibshirani, Walther and Hastie (2001)."""

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..api.evaluation import evaluate
from ..inputs import Selection, encode_labels
from ..inputs.labels.labelings import list_within_limit
from ..inputs.metrics.catalogue import METRICS
from ..inputs.seeds import Draws
from ..results.text.printing import MAX_LINES, left_unprinted, text_table
from ..support import Floats, Integers, progress_bar
from ..support.docstrings import FITTING, with_parameters
from .clusterers import as_clusterer, fit_labels, is_estimator, parameters_of, pipeline_step
from .null_samples import PrincipalBox, SameCovariance, Sampler, as_given, read_points

NAMES_OF_K = ("n_clusters", "k", "n_components")  # spectral clustering has the first and the last
RULES = ("global", "Tibs2001SEmax")
CLEAR_MARGIN = 2  # standard errors
CHECKED_SHAPES = ("box", "ball")  # a Gaussian splits less cleanly than these
TOP_EXPONENT = 470  # values just under this power of two leave the most room for their squares


@dataclass(frozen=True, eq=False, repr=False)
class GapStatistic:
    """The result of `gap_statistic`. It prints as a table with the pick.

    Attributes
    ----------
    best_k : int
        The least k that meets the rule, or the largest tried if none does. It is 1 if `margin` is under 2.
    rule_met : bool
        False if the gap is still rising at the last k, so that `best_k` is only a lower bound.
    rule : str
        The rule that was given.
    margin : float or None
        By how many standard errors log W, at the k that the gap points to, lies below that of uniform noise
        with the data's covariance. None if that was not checked.
    ks : ndarray of shape (n_ks,)
        The numbers of clusters, ascending. They end early at a k where W is 0 and the gap infinite.
    log_w : ndarray of shape (n_ks,)
        The natural logarithm of W, the sum of squares within the clusters of the data.
    null_log_w : ndarray of shape (n_samples, n_ks)
        The same for each uniform sample.
    null_mean : ndarray of shape (n_ks,)
        The mean of `null_log_w` over the samples.
    gap : ndarray of shape (n_ks,)
        That mean less `log_w`.
    standard_error : ndarray of shape (n_ks,)
        The standard deviation of `null_log_w`, times `sqrt(1 + 1 / n_samples)`.
    table : dict of str to ndarray
        The columns `k`, `log_w`, `null_mean`, `gap` and `standard_error`, ready for a DataFrame.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.cluster import KMeans
    >>> import gpu_clustereval as ce
    >>> X = np.random.default_rng(0).normal(size=(100, 2))  # no clusters
    >>> result = ce.gap_statistic(X, KMeans(), ks=[1, 2, 3], n_samples=10)
    >>> result.best_k, result.rule_met
    (1, True)
    """

    ks: Integers
    log_w: Floats
    null_log_w: Floats
    rule: str = RULES[0]
    margin: float | None = None

    @property
    def null_mean(self) -> Floats:
        return self.null_log_w.mean(axis=0)

    @property
    def gap(self) -> Floats:
        return self.null_mean - self.log_w

    @property
    def standard_error(self) -> Floats:
        return _standard_error(self.null_log_w)

    @property
    def best_k(self) -> int:
        return 1 if self._like_noise else self._k_by_gap

    @property
    def rule_met(self) -> bool:
        return self._like_noise or bool(self._meets_rule.any())

    @property
    def _like_noise(self) -> bool:
        return self.margin is not None and self.margin < CLEAR_MARGIN

    @property
    def _k_by_gap(self) -> int:
        return int(self.ks[self._meets_rule.argmax() if self._meets_rule.any() else -1])

    @property
    def _meets_rule(self) -> NDArray[np.bool_]:
        if self.rule == "global":
            rivals = np.maximum.accumulate((self.gap - CLEAR_MARGIN * self.standard_error)[::-1])[::-1]
        else:
            rivals = self.gap - self.standard_error
        # The last k has no rival, but nothing can beat an infinite gap.
        return self.gap >= np.append(rivals[1:], np.inf)

    @property
    def table(self) -> dict[str, NDArray[Any]]:
        columns = ("log_w", "null_mean", "gap", "standard_error")
        return {"k": self.ks} | {name: getattr(self, name) for name in columns}

    def __repr__(self) -> str:
        best, gap = self.best_k, self.gap
        rows = [["k".rjust(6), *(title.rjust(10) for title in ("log W", "null mean", "gap", "std. error"))]]
        for k, *numbers in zip(*self.table.values(), strict=True):
            rows.append([str(k), *(f"{number:.4f}" for number in numbers)])
        marks = ["", *("<-" if k == best and self.rule_met else "" for k in self.ks)]
        table = text_table(rows[: 1 + MAX_LINES], 0, marks[: 1 + MAX_LINES])
        lines = [f"Gap statistic from {len(self.null_log_w):,} uniform samples"]
        lines.append(table + left_unprinted(len(self.ks), "`table` holds all."))
        if not self.rule_met:
            return "\n".join([*lines, f"The gap is still rising at k = {best}. Try larger ks."])
        if self._like_noise:
            doubt = f"The gap points to k = {self._k_by_gap}, but noise of this covariance splits as well."
            return "\n".join([*lines, doubt, "k = 1: no evidence of clusters."])
        basis = "that no larger k clearly beats" if self.rule == "global" else "on a plateau"
        lines.append(f"k = {best} is the least {basis}{': no clusters' if best == 1 else ''}.")
        if best == self.ks[0] > 1:
            lines.append("No smaller k was tried.")
        peak = gap.argmax()
        if gap[peak] - CLEAR_MARGIN * self.standard_error[peak] > gap[self.ks == best][0]:
            lines.append(f"But the gap is clearly higher at k = {self.ks[peak]}.")
        return "\n".join(lines)


@with_parameters(FITTING)
def gap_statistic(
    X: Any,
    clusterer: Any,
    ks: Iterable[int] = range(1, 11),
    *,
    parameter: str | None = None,
    rule: str = "global",
    n_samples: int = 50,
    random_state: Any = 0,
    use: str | None = None,
    dims: int | None = None,
    scale: bool = False,
    noise: Hashable = -1,
    backend: str = "auto",
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> GapStatistic:
    """Choose the number of clusters, which may be 1, by the gap statistic.

    W, the sum of squares within clusters, is compared with that of uniform samples from a box along the
    data's principal axes, which are clustered in the same way.

    Parameters
    ----------
    X : array-like, DataFrame or AnnData
        Dense points of shape (n_rows, n_features).
    clusterer : estimator or callable
        An estimator or pipeline in scikit-learn's style, or a function from `X` and k to labels. Each fit
        runs a copy of it on a copy of the data, after `use`, `dims` and `scale`. It must find k clusters in
        `X`.
    ks : iterable of int, default=range(1, 11)
        At least two numbers of clusters to try, in any order. k = 1 takes no fit.
    parameter : str, default=None
        The name of the clusterer's parameter that sets k. None takes `n_clusters`, `k` or `n_components`, in
        a pipeline the last step's, or else a function's second parameter.
    rule : {"global", "Tibs2001SEmax"}, default="global"
        How to pick k. "global" takes the least k whose gap no larger k beats by two standard errors, but 1 if
        `ks` includes 1 and uniform noise with the data's covariance splits as well. "Tibs2001SEmax" is the
        rule of the paper, under its name in R's `maxSE`: the least k that the next does not beat by one
        standard error.
    n_samples : int, default=50
        How many samples to cluster at each k, from 2 to 100,000.
    noise : hashable or None, default=-1
        A label that is refused, since W has to cover every row. None makes every label a cluster.

    Returns
    -------
    GapStatistic
        The pick as `best_k`, and the gap at each k.

    See Also
    --------
    null_test : Test for groups, also with a clusterer that takes no k.

    References
    ----------
    - Tibshirani, Walther and Hastie (2001), *Estimating the number of clusters in a data set via the gap
      statistic*.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.datasets import make_blobs
    >>> import gpu_clustereval as ce
    >>> X, _ = make_blobs(90, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    >>> ce.gap_statistic(X, KMeans(), ks=range(1, 5), n_samples=10).best_k
    3
    """
    clusterer, draws = as_clusterer(clusterer), Draws(random_state, n_samples, least=2)
    if rule not in RULES:
        raise ValueError(f"rule must be {' or '.join(map(repr, RULES))}, not {rule!r}.")
    X = Selection(use, dims, scale).prepared(X, METRICS["euclidean"])
    values = read_points(X, clusterer)
    ks = _sorted_ks(ks, len(values))
    name = parameter or _parameter_for_k(clusterer)
    together = np.zeros(len(values), int)
    score = partial(evaluate, indices="sse", backend=backend, n_jobs=n_jobs, progress=False)
    score(values, together, noise=noise)  # brings up any bad argument before the first fit
    n_checked = len(CHECKED_SHAPES) * draws.n_samples if rule == "global" and ks[0] == 1 else 0
    share = 1 / ((1 + draws.n_samples) * len(ks) + n_checked)

    def measure(points: NDArray[Any], as_input: Any, k: int, seed: int) -> float:
        labels = together
        if k > 1:
            labels = fit_labels(clusterer, as_input, {name: k}, seed)
            _check_clusters(labels, k, noise, is_data=points is values)
        advance(share)
        return _log_within_squares(points, labels, score)

    def measure_samples(reference: Sampler, ks: list[int]) -> Floats:
        logs = np.empty((draws.n_samples, len(ks)))
        for number, (generator, seed) in enumerate(draws):
            sample = reference.draw(generator)
            logs[number] = [measure(sample, reference.like_data(sample), k, seed) for k in ks]
        if not np.isfinite(logs).all():
            raise ValueError(
                f"X varies only in the last digits of {values.dtype}, too coarsely for uniform samples."
            )
        return logs

    with progress_bar(progress, "gap statistic") as advance:
        log_w = []
        for k in ks:
            log_w.append(measure(values, as_given(X, values), k, draws.seed))
            if log_w[-1] == -math.inf:  # each cluster is one point, so no more can be found
                break
        ks = ks[: len(log_w)]
        null_log_w = measure_samples(PrincipalBox(X, values), ks)
        result = GapStatistic(np.array(ks), np.array(log_w), null_log_w, rule)
        k = result.best_k
        if not n_checked or k == 1:
            return result
        # The box of the ranges is too thick wherever the sample's axes are slightly off those of stretched
        # noise, which then seems to have clusters. Samples of the same covariance have no such bias.
        rivals = [measure_samples(SameCovariance(X, values, shape), [k]) for shape in CHECKED_SHAPES]
    with np.errstate(divide="ignore", invalid="ignore"):
        margins = [(logs.mean(axis=0) - log_w[ks.index(k)]) / _standard_error(logs) for logs in rivals]
    return replace(result, margin=float(np.min(margins)))


def _standard_error(logs: Floats) -> Floats:
    return math.sqrt(1 + 1 / len(logs)) * logs.std(axis=0, ddof=1)


def _sorted_ks(ks: Any, n_rows: int) -> list[int]:
    if not isinstance(ks, Iterable):
        raise TypeError(f"ks must list the numbers of clusters, such as range(1, 11), not {ks!r}.")
    ks = list_within_limit(ks, "ks", "values")
    for k in ks:
        if not (isinstance(k, Integral) and 1 <= int(k) < n_rows):
            raise ValueError(f"ks must be whole numbers from 1 to {n_rows - 1} for {n_rows} rows, not {k!r}.")
    if len(set(ks)) < 2:
        raise ValueError(f"ks must hold at least two numbers of clusters to compare, not {ks}.")
    return sorted(set(map(int, ks)))


def _parameter_for_k(clusterer: Any) -> str:
    prefix, final = pipeline_step(clusterer, -1)
    parameters = parameters_of(final)
    for name in NAMES_OF_K:
        if name in parameters:
            return prefix + name
    if parameters and not is_estimator(final):
        return next(iter(parameters))
    raise ValueError(
        f"The clusterer has no parameter {', '.join(NAMES_OF_K[:-1])} or {NAMES_OF_K[-1]}. Name the one that "
        "sets the number of clusters with parameter=. For a method that has none, see null_test."
    )


def _check_clusters(labels: NDArray[Any], k: int, noise: Hashable, is_data: bool) -> None:
    partition, where = encode_labels(labels, noise), "X" if is_data else "a uniform sample"
    if partition.coverage < 1:
        raise ValueError(
            f"At k = {k}, the clusterer labelled rows of {where} as noise, and dropping rows shrinks W. "
            f"Pass noise=None if {noise!r} is an ordinary cluster, or see null_test."
        )
    # A mixture leaves a component empty now and then. On a sample, that is the method's result at k.
    if partition.k > k or (partition.k < k and is_data):
        raise ValueError(
            f"Asked for {k} clusters in {where}, the clusterer returned {partition.k}. "
            f"Check that `parameter` names the one that sets k, or leave {k} out of ks."
        )


def _log_within_squares(points: NDArray[Any], labels: NDArray[Any], score: Callable[..., Any]) -> float:
    """W itself may be beyond float64, so it is taken of scaled points."""
    wide = points[:, (points != points[0]).any(axis=0)].astype(np.float64)
    if not wide.size:
        return -math.inf
    shift = TOP_EXPONENT - math.frexp(np.abs(wide).max())[1]
    scaled = score(np.ldexp(wide, shift), labels, metric="euclidean", noise=None)["sse"]
    mantissa, exponent = math.frexp(scaled)
    return math.log(mantissa) + (exponent - 2 * shift) * math.log(2) if scaled else -math.inf
