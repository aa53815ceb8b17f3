"""An index as a scorer for scikit-learn's searches."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from ..api.agreement import agreement
from ..engine.job import Job
from ..engine.problem import Problem
from ..engine.runner import Runner
from ..indices.catalogue import select_indices
from ..indices.external.catalogue import EXTERNAL
from ..inputs import as_numbers, borrow, resolve_metric
from ..inputs.data.shapes import looks_like_distances
from ..inputs.tables.row_names import check_same_rows
from ..results.advice.picking import DEFAULT_INDEX, search_sign
from ..support.docstrings import COMMON, with_parameters
from .clusterers import configured, fit_labels, pipeline_step
from .pipelines import last_step_input, measurable_rows, scored_at_last_step


@dataclass
class Scorer:
    """The result of `scorer`. A search calls it as `scorer(estimator, X, y=None, sample_weight=None)`.

    Attributes
    ----------
    name : str
        The index.
    sign : {1, -1}
        The factor that makes greater better.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> import gpu_clustereval as ce
    >>> X = [[0], [2], [10], [12]]
    >>> score = ce.scorer("davies_bouldin")
    >>> score(KMeans(2, random_state=0).fit(X), X)
    -0.2
    """

    name: str
    sign: int
    options: dict[str, Any]  # for `evaluate`
    weight_request: bool | str | None = True  # under metadata routing

    def set_score_request(self, *, sample_weight: bool | str | None) -> "Scorer":
        """Say which weights to take under scikit-learn's metadata routing.

        Parameters
        ----------
        sample_weight : bool, str or None
            True takes those passed as `sample_weight`, as a new scorer does. False scores without weights, a
            name takes those passed under it, and None makes it an error to pass any.

        Returns
        -------
        Scorer
            This scorer.
        """
        self.weight_request = sample_weight
        return self

    def get_metadata_routing(self) -> Any:
        from sklearn.utils.metadata_routing import MetadataRequest  # only scikit-learn calls this

        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_weight", alias=self.weight_request)
        return request

    def _accept_sample_weight(self) -> bool:
        """Without routing, scikit-learn asks this of every scorer in a dict."""
        return True

    def __call__(self, estimator: Any, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        check_same_rows(X=X, y=y, sample_weight=sample_weight)
        metric = resolve_metric(self.options["metric"], self.options["metric_params"])
        at_last_step = self.name not in EXTERNAL and scored_at_last_step(estimator, X, metric)
        if at_last_step:
            afresh = not hasattr(estimator, "predict")
            pipeline = configured(estimator, None, 0) if afresh else estimator
            X, (_, estimator) = last_step_input(pipeline, X, fit=afresh), pipeline_step(pipeline, -1)
        if metric.precomputed and not looks_like_distances(as_numbers(borrow(X))):
            raise ValueError(
                "X is not a square matrix of distances. A search hands over those from held-out rows to "
                "training rows, which cannot be scored. Use sweep."
            )
        # labels_ belongs to the rows of the fit, which need not be these.
        labels = estimator.predict(X) if hasattr(estimator, "predict") else fit_labels(estimator, X, seed=0)
        given = self.options
        if self.name in EXTERNAL:
            if y is None:
                raise ValueError(f"{self.name} compares with true labels. Pass them to fit as y.")
            found = agreement(
                y, labels, indices=self.name, sample_weight=sample_weight, backend=given["backend"]
            )
            return self.sign * found[self.name]
        runner = Runner(given["backend"], given["precision"], given["n_jobs"])
        problem = Problem(X, given["metric"], given["metric_params"], runner, None, sample_weight)
        labeling = problem.read(labels, noise=given["noise"])
        job = Job.of(problem, self.name, with_runner_up=False, with_tables=False)
        (result,) = job.run([labeling.within(measurable_rows(problem)) if at_last_step else labeling])
        return self.sign * result[self.name]


@with_parameters(COMMON)
def scorer(
    name: str = DEFAULT_INDEX,
    *,
    metric: str | Callable[..., float] | None = None,
    metric_params: Mapping[str, Any] | None = None,
    noise: Hashable = -1,
    backend: str = "auto",
    precision: str | None = None,
    n_jobs: int | None = None,
) -> Scorer:
    """Make an index into the `scoring` argument of scikit-learn's searches, such as `GridSearchCV`.

    It scores the labels that the estimator predicts for the held-out rows. An estimator without `predict`
    clusters those rows afresh. Where `X` is not numbers, such as texts, a pipeline is scored on what its last
    step sees. A fold of a distance matrix cannot be scored.

    Parameters
    ----------
    name : str, default="merit"
        An index of `evaluate`, or one of `agreement` to compare with the `y` that you pass to `fit`. Indices
        that compare only clusterings of the same k, such as sse, are refused.

    Returns
    -------
    Scorer
        A callable for which greater is better: an index that is better when lower is negated. An undefined
        score is NaN, which a search ranks last.

    See Also
    --------
    sweep : Fit and score on all rows, which is quicker.

    Notes
    -----
    Rows are weighted by the `sample_weight` that the search hands over. For a pipeline, in `cross_validate`
    or before scikit-learn 1.7, that takes metadata routing. Weights such as `step__sample_weight` reach no
    scorer.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn.model_selection import GridSearchCV
    >>> import gpu_clustereval as ce
    >>> X, _ = make_blobs(90, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    >>> search = GridSearchCV(KMeans(random_state=0), {"n_clusters": [2, 3, 4]}, scoring=ce.scorer(), cv=2)
    >>> search.fit(X).best_params_
    {'n_clusters': 3}
    """
    if not isinstance(name, str) or name == "all":
        raise ValueError(f"scorer takes the name of one index, such as {DEFAULT_INDEX!r}, not {name!r}.")
    if name not in EXTERNAL:
        select_indices(name, resolve_metric(metric, metric_params))  # raises if it does not suit the metric
    measuring = {"metric": metric, "metric_params": metric_params, "noise": noise}
    running = {"backend": backend, "precision": precision, "n_jobs": n_jobs}
    return Scorer(name, search_sign(name), measuring | running)
