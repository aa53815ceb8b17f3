"""The work of `score`: load, score, print and write."""

import warnings
from contextlib import AbstractContextManager, nullcontext
from dataclasses import fields, replace
from typing import Any

from ..analysis.null_data import look_for_groups
from ..api.estimate import EstimateJob
from ..api.evaluation import blaming
from ..api.truth import with_truth
from ..engine.job import Job, check_distributable
from ..engine.sample_costs import DEFAULT_TOLERANCE
from ..files.headers import Hints
from ..files.loading import Loaded, Sources, load
from ..indices.catalogue import select_indices
from ..inputs.maps import map_caution
from ..inputs.metrics import Metric, resolve_metric
from ..inputs.weights import as_keywords, name_given
from ..results.comparison import Comparison
from ..results.estimate import Estimate
from ..results.picking import DEFAULT_INDEX
from .additions import Additions, GroupOptions, check_additions, compute_additions
from .degrees import to_radians
from .describing import Description
from .medoids import read_medoids
from .options import Options, check_estimate, check_outputs, check_scheduler, find_labeling, split_indices
from .output import print_results, say
from .rows_file import check_room
from .scaling import check_scalable, standardise
from .writing import write_files

CONNECT_SECONDS = 10


def run_score(given: dict[str, Any]) -> None:
    """Takes the command's arguments by name."""

    def take(kind: Any) -> dict[str, Any]:
        return {each.name: given[each.name] for each in fields(kind) if each.name in given}

    options, sources = Options(**take(Options)), Sources(**take(Sources), hints=Hints(**take(Hints)))
    check_estimate(options, sources)
    check_additions(asked := GroupOptions(**take(GroupOptions)), options, sources)
    metric = resolve_metric(options.metric, options.metric_params)
    if options.scale:
        check_scalable(metric)
    internal, external = split_indices(options, sources.truth is not None)
    weighed_by = name_given(sources.weights, sources.counts)
    if internal != []:
        select_indices(internal, metric, weighed_by)  # raises before the files are read
    if options.scheduler is not None:
        check_distributable(metric)
        check_scheduler(options.scheduler)
    check_outputs(options, sources)

    loaded = load(sources, metric)
    if options.pick is not None:
        options = replace(options, pick=find_labeling(options.pick, loaded.labelings))
    description = Description(loaded, sources, options, metric) if options.takes_profile else None
    _prepare(loaded, metric, options)
    several = len(loaded.labelings) > 1
    if several and options.outputs and internal and internal != ["all"]:
        internal.append(DEFAULT_INDEX)  # the files take the pick
    additions: Additions = {}
    map_kind = loaded.map_kind(sources.data, sources.hints.use)
    with (
        warnings.catch_warnings(record=True, action="default") as caught,
        _connect(options.scheduler) as client,
    ):
        if options.estimate:
            results: Comparison | dict[str, Estimate] = _estimate(loaded, options)
            loaded.cautions += [map_caution(map_kind)] if map_kind else []
        else:
            job = Job(
                loaded.values,
                options.metric,
                options.metric_params,
                internal or None,
                options.backend,
                options.precision,
                options.jobs,
                with_runner_up=bool(options.outputs),  # nothing else shows it, and it doubles a row's memory
                client=client,
                with_scores=internal != [],  # --indices may name only those of agreement
                **as_keywords(loaded.weights),
                to_pick=True,  # merit also measures how far apart the clusters are
            )
            job.map_kind = map_kind
            additions = compute_additions(job, loaded, asked, options)
            results = _score(job, loaded, external, options, sources.id_name is not None)
    loaded.cautions += [str(warning.message) for warning in caught]
    groups = None
    if options.report or not options.indices:
        groups = look_for_groups(loaded.values, metric, map_kind, **as_keywords(loaded.weights))
    try:
        print_results(results, loaded, additions, groups, options)
    finally:  # a closed pipe must not cost the files
        if isinstance(results, Comparison) and options.outputs:
            write_files(results, loaded, description, additions, groups, options, sources.data)


def _prepare(loaded: Loaded, metric: Metric, options: Options) -> None:
    if options.rows:
        check_room(options.rows, max(each.labels.size for each in loaded.labelings.values()))
    if metric.name == "haversine":
        to_radians(loaded)
    if options.scale:
        standardise(loaded, metric)
    for note in loaded.notes:
        say(note, err=True)


def _connect(address: str | None) -> AbstractContextManager[Any]:
    if address is None:
        return nullcontext()
    from distributed import Client

    return Client(address, set_as_default=False, timeout=CONNECT_SECONDS)


def _estimate(loaded: Loaded, options: Options) -> dict[str, Estimate]:
    running = options.backend, options.precision, options.jobs
    job = EstimateJob(
        loaded.values, options.metric, options.metric_params, "silhouette", *running, with_runner_up=False
    )
    read = {}
    for name, labeling in loaded.labelings.items():
        with blaming(name):
            read[name] = job.read(labeling.labels, None, labeling.noise)
    if not options.scale:
        loaded.cautions += job.data_cautions(next(iter(read.values())), loaded.feature_names)
    tolerance = options.tolerance or DEFAULT_TOLERANCE
    return {name: job.estimate(each, tolerance, 0, options.progress) for name, each in read.items()}


def _score(job: Job, loaded: Loaded, external: list[str], options: Options, by_id: bool) -> Comparison:
    read, truth = {}, loaded.truth
    if truth and len(truth.labels) != job.n_rows:
        raise ValueError(f"The data has {job.n_rows} rows, but --truth has {len(truth.labels)} labels.")
    medoids = read_medoids(options.medoids, loaded.labelings, loaded.ids, by_id)
    for name, each in loaded.labelings.items():
        with blaming(name):
            read[name] = job.read(each.labels, medoids.get(name), each.noise, each.order)
    results = job.compare(read, options.progress, loaded.feature_names)
    loaded.cautions += () if options.scale else results.data_cautions  # they print with those on the files
    return with_truth(replace(results, data_cautions=()), truth and truth.labels, external, options.backend)
