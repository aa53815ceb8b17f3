"""The work of `explore`: load, explore, print and write."""

from dataclasses import replace
from typing import Any

import click

from ..analysis.exploring.explore import run_exploration
from ..analysis.exploring.search import read_ks, read_methods
from ..api.truth import read_truth, with_truth
from ..engine.problem import Problem
from ..engine.runner import Runner
from ..files.load import load
from ..indices.catalogue import split_external
from ..inputs.seeds import as_seed
from .describing import Description
from .group_tests import Additions
from .options import check_outputs
from .output import as_dict, print_json, say
from .preparing import naming_rows_by_id, prepare, read_metric, read_options
from .rows_file import check_room
from .writing import write_files


def run_explore(given: dict[str, Any]) -> None:
    """Takes the command's arguments by name."""
    options, sources = read_options(given)
    metric = read_metric(options)
    chosen = (
        read_ks(given["ks"]),
        read_methods(given["methods"] or None),
        options.pick,
        as_seed(given["seed"]),
    )
    check_outputs(options, sources)

    loaded = load(sources, metric)
    description = Description(loaded, sources, options, metric) if options.takes_profile else None
    prepare(loaded, metric, options)
    problem = Problem(
        loaded.values,
        options.metric,
        options.metric_params,
        Runner(options.backend, options.precision, options.jobs, False),
        feature_names=list(loaded.feature_names),
        map_kind=loaded.map_kind(sources.data, sources.hints.use),
    )
    if options.rows:
        check_room(options.rows, problem.n_rows)
    truth = read_truth(problem, loaded.truth.labels) if loaded.truth else None
    keywords = {"scale": options.scale, "metric": options.metric, "metric_params": options.metric_params}
    with naming_rows_by_id(loaded):
        found = run_exploration(problem, loaded.values, *chosen, keywords, options.progress)
    results = with_truth(found.comparison, truth, split_external(None)[1], options.backend)
    loaded.cautions += () if options.scale else results.data_cautions
    found = replace(found, comparison=replace(results, data_cautions=()))
    loaded.notes += found.provenance
    additions: Additions = {found.name: {"stability": found.stability}}
    try:
        click.echo(repr(found), err=options.as_json)
        for caution in loaded.cautions:
            say(f"Caution: {caution}", err=options.as_json)
        if options.as_json:
            about = {"name": found.name, "method": found.method, "code": found.code, "notes": found.notes}
            print_json(as_dict(found.comparison, loaded, additions, found.null_test) | {"found": about})
    finally:  # a closed pipe must not cost the files
        options = replace(options, pick=found.picked)
        write_files(found.comparison, loaded, description, additions, found.null_test, options, sources.data)
