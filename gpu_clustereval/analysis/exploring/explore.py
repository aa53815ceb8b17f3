"""Make candidates, pick one, test the data for groups, and check that the clusters come back."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from ...engine.job import Job
from ...engine.problem import Problem
from ...engine.runner import Runner
from ...inputs import Partition, Selection, encode_labels
from ...inputs.seeds import Draws, as_seed
from ...results.advice.methods import levels_around, sweep_of
from ...results.advice.picking import DEFAULT_INDEX, TINY_ROWS, recommend
from ...results.comparison import Comparison
from ...results.evaluation import Evaluation
from ...support import Advance, Integers, counted, part_of, progress_bar
from ...support.docstrings import COMMON, with_parameters
from ...support.names import join_names
from ..null_data import look_for_groups
from ..stability import resample
from .coordinates import SAMPLE_ROWS, coordinates_of
from .methods import START_ROWS, Candidate, Clusterers
from .result import Exploration
from .search import first_ks, further_ks, greatest_k, read_ks, read_methods

RESAMPLES = 30
MIN_ROWS = 10
MAX_TREE_ROWS = 10_000  # with more, the silhouettes of the winner's neighbours would add much to the time


@with_parameters(COMMON)
def explore(
    X: Any,
    *,
    ks: int | Iterable[int] | None = None,
    methods: str | Iterable[str] | None = None,
    pick: str | None = None,
    random_state: Any = 0,
    use: str | None = None,
    dims: int | None = None,
    scale: bool = False,
    metric: str | Callable[..., float] | None = None,
    metric_params: Mapping[str, Any] | None = None,
    backend: str = "auto",
    precision: str | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Exploration:
    """Find clusters in data without labels, and say how far to trust them.

    Several methods each run at many k, always on the CPU, and `merit` picks. The data is tested for groups,
    and the winner's method clusters 30 resamples of the rows. It takes at least 10 rows. Even pure noise gets
    labels, so read the result's `null_test` first.

    Parameters
    ----------
    ks : int or iterable of int, default=None
        The numbers of clusters to try: at most 200, each from 2 to 1,000. None starts with 2 up to the square
        root of the number of rows or 30, and goes on while the winner is near the top, but not past 200 or a
        fifth of the rows.
    methods : str or list of str, default=None
        Some of these. None tries all. All but the first cluster at most 3,000 rows, and each other row takes
        the label of the nearest of those.

        - "kmeans" finds round groups.
        - "ward" finds round groups of unequal sizes.
        - "hdbscan" finds any shapes that each hold 15% of the rows or more, and its own k.
        - "single" finds any shapes with clear gaps between them.
    pick : str, default=None
        The name of a candidate to take in place of the best, such as "ward, k=6".

    Returns
    -------
    Exploration
        The `labels`, with the `comparison` of all candidates, the `null_test` and the `stability`.

    See Also
    --------
    cluster : Run just one of the candidates.
    sweep : Try the parameters of your own clusterer.

    Examples
    --------
    >>> import numpy as np
    >>> import gpu_clustereval as ce
    >>> X = np.random.default_rng(0).normal(size=(60, 2)) + np.repeat([[0, 0], [8, 0]], 30, axis=0)
    >>> found = ce.explore(X)
    >>> found.null_test.clustered, found.name
    (True, 'kmeans, k=2')
    """
    chosen = read_ks(ks), read_methods(methods), pick, as_seed(random_state)
    runner = Runner(backend, precision, n_jobs, False)
    problem = Problem(X, metric, metric_params, runner, selection := Selection(use, dims, scale))
    options = {"use": use, "dims": dims, "scale": scale, "metric": metric, "metric_params": metric_params}
    tested = selection.matrix_of(X, problem.metric) if problem.metric.gower else problem.source.values
    return run_exploration(problem, tested, *chosen, options, progress)


@with_parameters(COMMON)
def cluster(
    X: Any,
    method: str,
    k: int | None = None,
    *,
    random_state: Any = 0,
    use: str | None = None,
    dims: int | None = None,
    scale: bool = False,
    metric: str | Callable[..., float] | None = None,
    metric_params: Mapping[str, Any] | None = None,
) -> Integers:
    """Cluster the data as one candidate of `explore` does.

    An exploration's `code` is a call of this. The same data, seed and versions of the libraries give the same
    labels.

    Parameters
    ----------
    method : {"kmeans", "ward", "hdbscan", "single"}
        The method, as in `explore`.
    k : int, default=None
        The number of clusters, from 2 to 1,000. Leave it out for "hdbscan", and only for that.

    Returns
    -------
    ndarray of shape (n_rows,)
        Each row's cluster, numbered from 0 with the largest first. No row is noise.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> ce.cluster([[0], [1], [10], [11], [12]], "ward", 2).tolist()
    [1, 1, 0, 0, 0]
    """
    (method,), ks, seed = read_methods([method]), read_ks(None if k is None else [k]), as_seed(random_state)
    if (k is None) != (method == "hdbscan"):
        raise ValueError(f"{method} takes {'a' if k is None else 'no'} number of clusters, k.")
    problem = Problem(X, metric, metric_params, Runner(), Selection(use, dims, scale))
    clusterers = Clusterers(coordinates_of(problem, seed, lambda _: None).points, seed)
    _check_room(ks[0] if ks else 1, clusterers)
    return clusterers.labels(Candidate(method, ks[0] if ks else None))


def run_exploration(
    problem: Problem,
    table: Any,
    ks: list[int] | None,
    methods: list[str],
    pick: str | None,
    seed: int,
    options: Mapping[str, Any],
    progress: bool | None,
) -> Exploration:
    """All of `explore` after its arguments have been read, which the command does from files.

    `table` is the problem's data for the test of groups, and `options` are the keywords of `code`.
    """
    if problem.n_rows < MIN_ROWS:
        raise ValueError(f"Exploring takes at least {MIN_ROWS} rows, but there are {problem.n_rows}.")
    if ks and ks[-1] >= problem.n_rows:
        raise ValueError(f"{problem.n_rows:,} rows are too few for {ks[-1]:,} clusters. Ask for fewer.")
    n_jobs = problem.runner.n_jobs
    with progress_bar(progress, "exploring") as advance:
        points, note = coordinates_of(problem, seed, part_of(advance, 0.05))
        search = _Search(problem, Clusterers(points, seed, n_jobs), methods)
        search.run(ks, part_of(advance, 0.5))
        evaluations = search.in_order()
        name = str(recommend(evaluations).name) if pick is None else pick
        if name not in evaluations:
            raise ValueError(
                f"No candidate is named {name!r}. There are: {'; '.join(map(str, evaluations))}."
            )
        winner, labeling = search.candidates[name], problem.read(evaluations[name].rows["label"])
        (scored,) = Job.of(problem, [DEFAULT_INDEX, "silhouette"]).run([labeling])
        if problem.n_rows <= MAX_TREE_ROWS:
            _add_silhouettes(problem, evaluations, name)
        groups = look_for_groups(table, problem.metric, problem.map_kind, random_state=seed)
        advance(0.15)

        def recluster(rows: Integers, seed: int) -> Partition:
            return encode_labels(Clusterers(points[rows], seed, n_jobs).labels(winner), None)

        draws = Draws(seed, RESAMPLES)
        stability = resample(labeling.partition, recluster, draws, scored.row_names, part_of(advance, 0.3))
    rows = scored.rows | {"stability": stability.rows["stability"]}
    # All candidates have the same indices.
    evaluations[name] = replace(scored, scores=evaluations[name].scores, rows=rows)
    params: dict[Hashable, dict[str, Any]] = {
        each.name: {"method": each.method, "k": each.k} for each in search.candidates.values()
    }
    comparison = Comparison(
        evaluations, params, problem.data_cautions(labeling, explored=True), explored=True
    )
    notes = [*search.notes(), *filter(None, [note])]
    code = _code(winner, options, seed)
    return Exploration(stability.labels, name, winner.method, code, comparison, groups, stability, notes)


def _add_silhouettes(problem: Problem, evaluations: dict[Hashable, Evaluation], winner: str) -> None:
    """Those of the clusters that the report's tree shows beside the winner's."""
    if names := [name for name in levels_around(sweep_of(evaluations, winner), winner) if name != winner]:
        labelings = [problem.read(evaluations[name].rows["label"]) for name in names]
        for name, scored in zip(
            names, Job.of(problem, "silhouette", with_runner_up=False).run(labelings), strict=True
        ):
            evaluations[name].clusters["silhouette"] = scored.clusters["silhouette"]


class _Search:
    """Scores candidates by merit alone, in rounds."""

    def __init__(self, problem: Problem, clusterers: Clusterers, methods: list[str]):
        self._problem, self._clusterers, self._methods = problem, clusterers, methods
        self._with_k = [method for method in methods if method != "hdbscan"]
        self._ks: list[int] = []
        self._evaluations: dict[Hashable, Evaluation] = {}
        self.candidates: dict[str, Candidate] = {}

    def run(self, asked: list[int] | None, advance: Advance) -> None:
        _check_room(asked[-1] if asked else 2, self._clusterers)
        greatest = greatest_k(self._problem.n_rows, self._clusterers.n_distinct)
        ks, left = asked or first_ks(self._problem.n_rows, greatest), 1.0
        fresh = [Candidate("hdbscan", None)] if "hdbscan" in self._methods else []
        while ks:
            self._ks += ks
            fresh += [Candidate(method, k) for method in self._with_k for k in ks]
            self._score(fresh, asked, part_of(advance, 0.7 * left))  # more rounds may follow
            best = self._evaluations[recommend(self.in_order()).name].n_clusters
            ks = further_ks(best, self._ks, greatest) if self._with_k and not asked else []
            fresh, left = [], 0.3 * left
        advance(left)

    def _score(self, candidates: list[Candidate], asked: list[int] | None, advance: Advance) -> None:
        labelings = {}
        for each in candidates:
            labeling = self._problem.read(self._clusterers.labels(each))
            k = labeling.partition.k
            # Single linkage mostly splits off outliers. Beside other methods, only its other cuts are of use.
            strays = (
                each.method == "single" and self._methods[1:] and labeling.partition.sizes.min() < TINY_ROWS
            )
            if k > 1 and each.k in (k, None) and k in (asked or [k]) and not strays:
                labelings[each.name], self.candidates[each.name] = labeling, each
            advance(1 / len(candidates))
        if labelings:
            scored = Job.of(self._problem, DEFAULT_INDEX).run(list(labelings.values()))
            self._evaluations.update(zip(labelings, scored, strict=True))
        if not self._evaluations:
            wanted = "the number of clusters that was asked for" if asked else "two clusters or more"
            raise ValueError(f"{join_names(self._methods)} did not find {wanted}. Try the other methods.")

    def in_order(self) -> dict[Hashable, Evaluation]:
        ordered = sorted(self.candidates.values(), key=lambda it: (self._methods.index(it.method), it.k or 0))
        return {each.name: self._evaluations[each.name] for each in ordered}

    def notes(self) -> Iterable[str]:
        least, most = min(self._ks), max(self._ks)
        span = (
            f", at k = {least}"
            if least == most
            else f", at {len(self._ks)} values of k from {least} to {most}"
        )
        tried = f"{', '.join(self._methods)}{span if self._with_k else ''}"
        yield f"Tried: {tried}. That gave {counted(len(self.candidates), 'usable candidate')}."
        sampled = [method for method in self._methods if method != "kmeans"]
        if sampled and self._problem.n_rows > SAMPLE_ROWS:
            yield (
                f"A sample of {SAMPLE_ROWS:,} rows was clustered by {', '.join(sampled)}, "
                "and each other row took the label of the nearest of those."
            )
        if "kmeans" in self._methods and self._problem.n_rows > START_ROWS:
            yield f"kmeans started on a sample of {START_ROWS:,} rows, and finished on all."


def _check_room(k: int, clusterers: Clusterers) -> None:
    if k > clusterers.n_distinct:
        found = counted(clusterers.n_distinct, "distinct row")
        raise ValueError(f"Only {found} turned up in the data, which is too few for {k:,} clusters.")


def _code(candidate: Candidate, options: Mapping[str, Any], seed: int) -> str:
    def spelled(value: Any) -> str:
        if isinstance(value, Mapping):
            return "{" + ", ".join(f"{spelled(key)}: {spelled(each)}" for key, each in value.items()) + "}"
        if callable(value):
            name = getattr(value, "__name__", "")
            return name if name.isidentifier() else "metric"
        if isinstance(value, list | tuple):
            return f"[{', '.join(map(spelled, value))}]"
        if hasattr(value, "tolist"):  # NumPy and pandas abridge what they print
            return spelled(value.to_dict() if hasattr(value, "to_dict") else value.tolist())
        return "float('inf')" if value == float("inf") else repr(value)

    given = [f"{key}={spelled(value)}" for key, value in options.items() if value]
    arguments = ["X", *map(repr, filter(None, candidate)), *given, f"random_state={seed}"]
    return f"ce.cluster({', '.join(arguments)})"
