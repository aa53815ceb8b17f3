"""The work of `score`: load, score, print and write."""

import warnings
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

from ..analysis.null_data import look_for_groups
from ..api.estimate import estimate
from ..api.evaluation import blaming, compare_labelings
from ..engine.problem import Labeling, Problem, check_distributable
from ..engine.runner import Runner
from ..engine.sample_costs import DEFAULT_TOLERANCE
from ..files.load import Loaded, load
from ..indices.catalogue import select_indices
from ..inputs.data.maps import map_caution
from ..inputs.labels.weights import as_keywords, name_given
from ..results.advice.picking import DEFAULT_INDEX
from ..results.comparison import FACTS, Comparison
from ..results.estimate import Estimate
from .describing import Description
from .group_tests import Additions, check_additions, compute_additions
from .medoids import read_medoids
from .options import Options, check_estimate, check_outputs, check_scheduler, find_labeling, split_indices
from .output import print_results
from .preparing import naming_rows_by_id, prepare, read_metric, read_options
from .requirements import Outcome
from .rows_file import check_room
from .writing import write_files

CONNECT_SECONDS = 10


def run_score(given: dict[str, Any]) -> None:
    """Takes the command's arguments by name."""
    options, sources = read_options(given)
    check_estimate(options, sources)
    check_additions(options, sources)
    metric = read_metric(options)
    weighed_by = name_given(sources.weights, sources.counts)
    internal, external = split_indices(options, sources.truth is not None, metric, weighed_by)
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
    if options.rows:
        check_room(options.rows, max(each.labels.size for each in loaded.labelings.values()))
    prepare(loaded, metric, options)
    several = len(loaded.labelings) > 1
    if several and (options.outputs or options.require) and internal is not None and internal != ["all"]:
        internal.append(DEFAULT_INDEX)  # the files and the requirements take the pick
    additions: Additions = {}
    map_kind = loaded.map_kind(sources.data, sources.hints.use)
    with (
        warnings.catch_warnings(record=True, action="default") as caught,
        _connect(options.scheduler) as client,
        naming_rows_by_id(loaded),
    ):
        runner = Runner(options.backend, options.precision, options.jobs, options.progress, client)
        about: dict[str, Any] = as_keywords(loaded.weights)
        about |= {
            "map_kind": map_kind,
            "feature_names": list(loaded.feature_names),
        }
        problem = Problem(loaded.values, options.metric, options.metric_params, runner, **about)
        read = _read_labelings(problem, loaded, options, sources.id_name is not None)
        if options.estimate:
            tolerance = options.tolerance or DEFAULT_TOLERANCE
            results: Comparison | dict[str, Estimate] = {
                name: estimate(problem, each, tolerance, 0) for name, each in read.items()
            }
            swamping = problem.data_cautions(next(iter(read.values())))
        else:
            additions = compute_additions(problem, read, loaded, options)
            indices = internal if internal is None or internal == ["all"] else [*internal, *external]
            truth = loaded.truth and loaded.truth.labels
            # Only the files show the runners-up, which double a row's memory.
            results = compare_labelings(problem, read, indices, truth, with_runner_up=bool(options.outputs))
            swamping, results = results.data_cautions, replace(results, data_cautions=())
    loaded.cautions += () if options.scale else swamping  # they print with those on the files
    loaded.cautions += [map_caution(map_kind)] if map_kind and options.estimate else []
    loaded.cautions += [str(warning.message) for warning in caught]
    groups = None
    if options.report or not options.indices:
        groups = look_for_groups(loaded.values, metric, map_kind, **as_keywords(loaded.weights))
    outcome = _outcome(results, options)
    try:
        print_results(results, loaded, additions, groups, options, outcome)
    finally:  # a closed pipe must not cost the files
        if isinstance(results, Comparison) and options.outputs:
            write_files(results, loaded, description, additions, groups, options, sources.data)
    outcome.conclude()


def _outcome(results: Comparison | dict[str, Estimate], options: Options) -> Outcome:
    if not (options.require and isinstance(results, Comparison)):
        return Outcome((), {})
    result = results[name := options.described(results)]
    return Outcome(options.require, {**result, **{fact: getattr(result, fact) for fact in FACTS}}, str(name))


def _connect(address: str | None) -> AbstractContextManager[Any]:
    if address is None:
        return nullcontext()
    from distributed import Client

    return Client(address, set_as_default=False, timeout=CONNECT_SECONDS)


def _read_labelings(problem: Problem, loaded: Loaded, options: Options, by_id: bool) -> dict[str, Labeling]:
    read, truth = {}, loaded.truth
    if truth and len(truth.labels) != problem.n_rows:
        raise ValueError(f"The data has {problem.n_rows} rows, but --truth has {len(truth.labels)} labels.")
    medoids = read_medoids(options.medoids, loaded.labelings, loaded.ids, by_id)
    for name, each in loaded.labelings.items():
        with blaming(name):
            read[name] = problem.read(each.labels, medoids.get(name), each.noise, each.order)
    return read
