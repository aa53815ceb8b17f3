"""Whether a clustering scores better than those that the same method finds in data without clusters."""

import math
import textwrap
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..api.evaluation import evaluate
from ..indices.catalogue import CATALOGUE, is_default, listed, select_indices
from ..inputs import Metric, encode_labels, resolve_metric
from ..inputs.data.maps import find_map
from ..inputs.data.shapes import implied_metric
from ..inputs.interop.anndata import Selection, column_of
from ..inputs.interop.frames import names_of
from ..inputs.labels.weights import name_given
from ..inputs.seeds import Draws
from ..inputs.tables.row_names import check_same_rows
from ..results.evaluation import Evaluation
from ..results.text.findings import LEVEL
from ..results.text.printing import WIDTH, text_table
from ..support import Floats, counted, describe_clustering, progress_bar
from ..support.docstrings import FITTING, with_parameters
from .clusterers import as_clusterer, fit_labels, noting
from .null_data import DataTest, look_for_groups
from .null_peaks import ANGULAR, MIN_GROUP
from .null_samples import NEEDS_POINTS, REFERENCES, Sampler, as_given, read_points, sampler_for

DEFAULT_INDICES = ("silhouette_covered", "calinski_harabasz", "davies_bouldin")
N_SAMPLES = 99
MAX_REDRAWS = 100
# Beside those of booleans, the metrics of categories, of counts and of a sphere.
NOT_FOR_GAUSSIANS = ("gower", "hamming", "braycurtis", "jensenshannon", "haversine")


@dataclass(frozen=True, eq=False, repr=False)
class NullTest:
    """The result of `null_test` with a clusterer. It prints as a table with a verdict.

    Attributes
    ----------
    clustered : bool
        Whether `index` has a p-value of at most 0.05. That takes at least 19 samples.
    index : str
        The index that the verdict rests on, which is the first that was asked for.
    observed : dict of str to float
        Each index's score on the data. Here and in the samples, a cluster counts as noise if it has under
        five rows and under a quarter of those of the largest.
    undefined : dict of str to str
        The reason for each NaN in `observed`. Its p-value is NaN too.
    p_values : dict of str to float
        For each index, (1 + samples as good or better) / (1 + samples) against its hardest reference. A
        sample without a score is worse.
    hardest : dict of str to str
        For each index, the reference that gave the largest p-value.
    null_scores : dict of str to ndarray
        For each index, the score of each sample of that reference, or NaN.
    bands : dict of str to tuple of float
        For each index, the 5th and 95th percentile of those samples that have a score.
    table : dict of str to ndarray
        The columns `index`, `observed`, `low`, `high` and `p_value`, ready for a DataFrame.
    labels : ndarray of shape (n_rows,)
        The clustering of the data.
    sizes : ndarray of shape (n_clusters,)
        The size of each of its clusters, in label order and without noise.

    Examples
    --------
    >>> import numpy as np
    >>> import gpu_clustereval as ce
    >>> X = np.random.default_rng(0).normal(size=(100, 2)) + np.repeat([[0, 0], [8, 0]], 50, axis=0)
    >>> test = ce.null_test(X, lambda X: X[:, 0] > X[:, 0].mean(), n_samples=19)
    >>> test.clustered, test.p_values[test.index]
    (True, 0.05)
    """

    observed: dict[str, float]
    undefined: dict[str, str]
    null_scores: dict[str, Floats]
    labels: NDArray[Any]
    sizes: NDArray[Any]
    hardest: dict[str, str]

    @property
    def index(self) -> str:
        return next(iter(self.observed))

    @property
    def clustered(self) -> bool:
        return self.p_values[self.index] <= LEVEL

    @property
    def p_values(self) -> dict[str, float]:
        return {name: _p_value(name, self.observed[name], null) for name, null in self.null_scores.items()}

    @property
    def bands(self) -> dict[str, tuple[float, float]]:
        return {name: _percentiles(null) for name, null in self.null_scores.items()}

    @property
    def table(self) -> dict[str, NDArray[Any]]:
        low, high = np.array(list(self.bands.values())).T
        return {
            "index": np.array(list(self.observed)),
            "observed": np.array(list(self.observed.values())),
            "low": low,
            "high": high,
            "p_value": np.array(list(self.p_values.values())),
        }

    def __repr__(self) -> str:
        n_rows, k, null = len(self.labels), len(self.sizes), self.null_scores[self.index]
        smallest = f", the smallest of size {self.sizes.min():,}" if k > 1 else ""
        rows = [["index", *(title.rjust(10) for title in ("observed", "null 5%", "null 95%")), "p".rjust(8)]]
        for name, *scores, p_value in zip(*self.table.values(), strict=True):
            rows.append([name, *(f"{score:.4g}" for score in scores), f"{p_value:.3g}"])
        lines = [
            describe_clustering(n_rows, n_rows - int(self.sizes.sum()), k) + smallest,
            text_table(rows, remarks=["better", *(str(CATALOGUE[name].direction) for name in self.observed)]),
            textwrap.fill(self._verdict(), WIDTH),
        ]
        if n_tiny := np.count_nonzero(_tiny(self.sizes)):
            lines.append(f"The scores count the rows of {counted(int(n_tiny), 'tiny cluster')} as noise.")
        if unscored := np.isnan(null).sum():
            lines.append(f"{unscored:,} of {len(null):,} samples have no score, and count as worse.")
        return "\n".join(lines)

    def _verdict(self) -> str:
        name, n_samples = self.index, len(self.null_scores[self.index])
        if name in self.undefined:
            return f"No evidence of clusters: {name} is undefined ({self.undefined[name]})."
        if 1 / (1 + n_samples) > LEVEL:
            return f"No verdict: with n_samples={n_samples}, p cannot reach {LEVEL}."
        basis = f"by {name} (p = {self.p_values[name]:.3g}, {n_samples:,} samples)"
        verdict = "More clustered than noise" if self.clustered else "No evidence of clusters"
        return f"{verdict}, {basis}. The hardest reference was {self.hardest[name]!r}."


@with_parameters(FITTING)
def null_test(
    X: Any,
    clusterer: Any = None,
    *,
    indices: str | Iterable[str] | None = None,
    reference: str | Sequence[str] | None = None,
    n_samples: int | None = None,
    random_state: Any = 0,
    use: str | None = None,
    dims: int | None = None,
    scale: bool = False,
    metric: str | Callable[..., float] | None = None,
    metric_params: Mapping[str, Any] | None = None,
    noise: Hashable = -1,
    sample_weight: Any = None,
    counts: Any = None,
    backend: str = "auto",
    precision: str | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> NullTest | DataTest:
    """Test whether the data has groups, or whether its clusters score better than those of noise.

    Without a clusterer, at most 500 rows are tested for a second peak in their density. With one, samples of
    noise are clustered in the same way as `X`, and scored. Either way `X` has to beat each reference, since
    noise of one shape splits more cleanly than that of another.

    Parameters
    ----------
    X : array-like, sparse matrix, DataFrame or AnnData
        Points of shape (n_rows, n_features). With a clusterer they must be dense.
    clusterer : estimator or callable, default=None
        An estimator or pipeline in scikit-learn's style, or a function from `X` to labels. Each fit runs a
        copy of it on a copy of the data, after `use`, `dims` and `scale`. Without one, `noise`, `backend`,
        `precision`, `n_jobs` and `progress` have no effect.
    indices : str or list of str, default=None
        With a clusterer, the name of an index, a list of names, or "all". The verdict rests on the first.
        None takes silhouette_covered, calinski_harabasz and davies_bouldin, as far as they suit the metric.
    reference : str or list of str, default=None
        The shapes of noise. None takes all five with a clusterer, and "unimodal", "box" and "ball" without.

        - "unimodal": features with one peak each. They keep their range, skew, tails and rounding, and
          roughly their rank correlations.
        - "unimodal_axes": the same along the principal axes.
        - "gaussian": Gaussian, with the mean and covariance of the data.
        - "box", "ball": uniform in a box along the principal axes or in an ellipsoid, with that mean and
          covariance.
    n_samples : int, default=None
        How many samples of each reference to draw, at most 100,000. The least p-value is
        `1 / (1 + n_samples)`, so a verdict takes 19. None means 99 with a clusterer. Without one it means 39,
        or 19 for more than 50 features.
    metric : str or callable, default=None
        None means Euclidean. Without a clusterer, it may also be sqeuclidean, seuclidean, nan_euclidean,
        cosine, correlation, cityblock or chebyshev, without parameters, or gower, which tests only whether
        the columns are related. With a clusterer, it may be any of `evaluate` but precomputed, gower,
        hamming, braycurtis, jensenshannon, haversine and those of booleans.
    sample_weight : array-like of shape (n_rows,), default=None
        Without a clusterer only, a weight for each row. Rows are drawn in proportion to it.
    counts : array-like of shape (n_rows,), default=None
        In its place, how many equal rows each row stands for.

    Returns
    -------
    DataTest or NullTest
        The first without a clusterer, and the second with one. Both have `clustered`, and print a verdict.

    Raises
    ------
    ValueError
        If the data cannot be tested. Without a clusterer, that includes fewer than 20 usable rows, and
        features whose names show a UMAP or t-SNE map.

    See Also
    --------
    gap_statistic : Choose the number of clusters, which may be 1.
    stability : Check which clusters come back.

    Examples
    --------
    >>> import numpy as np
    >>> import gpu_clustereval as ce
    >>> cloud = np.random.default_rng(0).normal(size=(100, 2))
    >>> ce.null_test(cloud).clustered
    False
    >>> ce.null_test(cloud + np.repeat([[0, 0], [8, 0]], 50, axis=0)).clustered
    True
    """
    shapes = None if reference is None else _listed_shapes(reference)
    sample_weight, counts = column_of(X, sample_weight), column_of(X, counts)
    check_same_rows(X=X, sample_weight=sample_weight, counts=counts)
    resolved = resolve_metric(implied_metric(X, metric) if clusterer is None else metric, metric_params)
    X = Selection(use, dims, scale).prepared(X, resolved, sample_weight, counts)
    if clusterer is None:
        if indices is not None:
            raise ValueError("indices score a clustering. Pass a clusterer, or leave them out.")
        found = look_for_groups(
            X,
            resolved,
            find_map([use]) or find_map(names_of(X)),
            metric_named=metric is not None,
            sample_weight=sample_weight,
            counts=counts,
            references=shapes,
            n_samples=n_samples,
            random_state=random_state,
        )
        if not found.tested:
            raise ValueError(f"X cannot be tested for groups. {found.reason}")
        return found
    if weights := name_given(sample_weight, counts):
        raise ValueError(f"Samples of noise have no {weights} for a clusterer. Leave one of the two out.")

    clusterer, shapes = as_clusterer(clusterer), shapes or list(REFERENCES)
    draws = Draws(random_state, N_SAMPLES if n_samples is None else n_samples)
    _check_metric(resolved)
    names = _directed_indices(indices, resolved)
    values = read_points(X, clusterer, metric_named=metric is not None)
    score_all = partial(
        evaluate,
        metric=metric,
        metric_params=metric_params,
        indices=names,
        noise=noise,
        backend=backend,
        precision=precision,
        n_jobs=n_jobs,
        progress=False,
    )
    score_all(values, np.zeros(len(values), int))  # one cluster costs little, and brings up any bad argument
    score = partial(_without_tiny_clusters, score_all, noise)

    null: dict[str, dict[str, Floats]]  # by index, then by shape
    null = {name: {shape: np.empty(draws.n_samples) for shape in shapes} for name in names}
    share = 1 / (1 + len(shapes) * draws.n_samples)
    with progress_bar(progress, "null test") as advance:
        labels = fit_labels(clusterer, as_given(X, values), seed=draws.seed)
        observed = score(values, labels)
        advance(share)
        for shape in shapes:
            source = sampler_for(shape, X, values)
            for number, (generator, seed) in enumerate(draws):
                sample = _draw_for(resolved, source, generator)
                with noting(f"on a sample of the reference {shape!r}, not on X itself"):
                    scores = score(sample, fit_labels(clusterer, source.like_data(sample), seed=seed))
                _check_comparable(observed, scores)
                for name in names:
                    null[name][shape][number] = scores[name]
                advance(share)
    hardest = {name: _hardest(name, observed[name], null[name]) for name in names}
    null_scores = {name: null[name][shape] for name, shape in hardest.items()}
    scored = {name: observed[name] for name in names}
    return NullTest(scored, observed.undefined, null_scores, labels, observed.clusters["size"], hardest)


def _listed_shapes(reference: Any) -> list[str]:
    shapes = list(reference) if isinstance(reference, list | tuple | set) else [reference]
    if not (shapes and all(isinstance(shape, str) and shape in REFERENCES for shape in shapes)):
        raise ValueError(f"reference must be one or more of {list(REFERENCES)}, not {reference!r}.")
    return [shape for shape in REFERENCES if shape in shapes]


def _draw_for(metric: Metric, source: Sampler, generator: np.random.Generator) -> Floats:
    """Rounded noise can hold rows without a direction, which have no angle. Those are drawn again."""
    sample = source.draw(generator)
    for _ in range(MAX_REDRAWS if metric.name.endswith(ANGULAR) else 0):
        flat = (sample == (0 if metric.name.endswith("cosine") else sample[:, :1])).all(axis=1)
        if not flat.any():
            break
        sample[flat] = source.draw(generator)[flat]
    return sample


def _tiny(sizes: NDArray[Any]) -> NDArray[np.bool_]:
    return sizes < min(MIN_GROUP, sizes.max(initial=0) / 4)


def _without_tiny_clusters(
    score: Callable[..., Evaluation], noise: Hashable, points: Any, labels: NDArray[Any]
) -> Evaluation:
    """Their rows count as noise, since any index rewards the cutting off of an outlier."""
    whole, partition = score(points, labels), encode_labels(labels, noise)
    tiny = _tiny(partition.sizes)
    if not tiny.any():
        return whole
    kept = partition.keep(~tiny[partition.codes])
    rest = score(points, kept.codes_with_noise, noise=kept.k)
    undefined = {name: f"{why}, once tiny clusters are left out" for name, why in rest.undefined.items()}
    undefined |= {name: "a cluster is tiny" for name in rest if CATALOGUE[name].at_equal_k}
    return replace(whole, scores=rest.scores | dict.fromkeys(undefined, math.nan), undefined=undefined)


def _hardest(name: str, observed: float, null: dict[str, Floats]) -> str:
    """The reference with the most samples as good as the data, or else with the best sample."""
    best = {shape: np.fmax.reduce(CATALOGUE[name].sign * null[shape], initial=-math.inf) for shape in null}
    return max(null, key=lambda shape: (_count_as_good(name, observed, null[shape]), best[shape]))


def _check_metric(metric: Metric) -> None:
    if metric.precomputed:
        raise ValueError(f"null_test cannot take metric='precomputed'. {NEEDS_POINTS}")
    if metric.preparation == "boolean" or metric.name.endswith(NOT_FOR_GAUSSIANS):
        raise ValueError(
            f"The metric {metric.name} is not meant for Gaussian or uniform samples, so any data would "
            "stand out from them. `stability` works on data of any kind."
        )


def _directed_indices(names: str | Iterable[str] | None, metric: Metric) -> list[str]:
    if names is None:
        return [name for name in DEFAULT_INDICES if is_default(name, metric)]
    names = listed(names)
    chosen = select_indices(names, metric)
    if names == ["all"]:
        return list(dict.fromkeys([DEFAULT_INDICES[0], *(each.name for each in chosen if each.ranks_freely)]))
    for index in chosen:
        if not index.direction:
            raise ValueError(
                f"{index.name} is not better when higher or when lower, so it has no one-sided p-value. "
                f"Choose an index such as {DEFAULT_INDICES[0]}."
            )
    return [index.name for index in chosen]


def _check_comparable(observed: Evaluation, sample: Evaluation) -> None:
    if sample.n_clusters == observed.n_clusters and sample.coverage == observed.coverage == 1:
        return
    for name in observed:
        if CATALOGUE[name].at_equal_k:
            raise ValueError(
                f"{name} compares only clusterings of equal k without noise, which this clusterer does not "
                f"always give. Choose an index such as {DEFAULT_INDICES[0]}."
            )


def _count_as_good(name: str, observed: float, null: Floats) -> int:
    sign = CATALOGUE[name].sign
    return int(np.count_nonzero(sign * null >= sign * observed))


def _p_value(name: str, observed: float, null: Floats) -> float:
    return math.nan if math.isnan(observed) else (1 + _count_as_good(name, observed, null)) / (1 + len(null))


def _percentiles(null: Floats) -> tuple[float, float]:
    scores = null[~np.isnan(null)]
    if not scores.size:
        return math.nan, math.nan
    # Interpolating would turn an infinite score into NaN.
    low, high = np.quantile(scores, [LEVEL, 1 - LEVEL], method="inverted_cdf")
    return float(low), float(high)
