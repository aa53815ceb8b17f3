"""The work of `score`: load, score, print and write."""

import re
import textwrap
import warnings
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import click
from scipy.sparse import issparse

from ..api.agreement import agreement
from ..api.evaluation import blaming
from ..engine.job import Job, check_distributable
from ..files.loading import Loaded, Sources, load
from ..indices.catalogue import select_indices
from ..indices.external.catalogue import DEFAULTS, EXTERNAL
from ..inputs.metrics import resolve_metric
from ..results.comparison import Comparison
from ..results.comparison_text import summary_text
from ..results.estimate import Estimate
from ..results.evaluation import Evaluation
from ..results.picking import DEFAULT_INDEX, is_computed, labeling_to_show
from ..results.printing import WIDTH, percent
from ..support.notices import printable
from ..support.output_files import write_whole
from .degrees import to_radians
from .destinations import check_destinations
from .estimating import check_estimate_options, estimate_all
from .medoids import read_medoids
from .options import Options
from .output import json_estimates, json_report
from .rows_file import check_room, render_rows
from .scaling import check_scalable, find_swamping, standardise
from .scheduler import check_address, connect


def run_score(sources: Sources, options: Options) -> None:
    # A slip in the options should not wait for a large file.
    check_estimate_options(sources, options)
    params = None if options.power is None else {"p": options.power}
    metric = resolve_metric(options.metric, params)
    if options.scale:
        check_scalable(metric)
    internal, external = _split_indices(options, sources.truth is not None)
    chosen = [] if internal == [] else select_indices(internal, metric)
    if options.scheduler is not None:
        check_distributable(metric, [] if internal == ["all"] else chosen)
        check_address(options.scheduler)
    outputs = {
        option: path for option, path in (("--rows", options.rows), ("--report", options.report)) if path
    }
    medoid_files = [  # a labeling's name and a file's may both hold =
        Path(option[start.end() :]) for option in options.medoids for start in re.finditer("^|=", option)
    ]
    check_destinations(outputs, [sources.data, *sources.label_files(), *medoid_files])

    loaded = load(sources, metric)
    if options.rows:
        check_room(options.rows, max(each.labels.size for each in loaded.labelings.values()))
    if metric.name == "haversine":
        to_radians(loaded)
    if options.scale:
        loaded.values = standardise(loaded.values, metric, loaded.noise)
        centred = "" if issparse(loaded.values) else "mean 0 and "
        loaded.notes.append(f"Scaled: each feature to {centred}standard deviation 1")
    elif not metric.precomputed:
        loaded.cautions += find_swamping(loaded.values, loaded.feature_names, metric, loaded.noise)
    for note in loaded.notes:
        _say(note, err=True)

    if options.estimate:
        with _warnings_as_cautions(loaded):
            estimates = estimate_all(loaded, options, params)
        _print_estimates(estimates, loaded, options.as_json)
        return
    with _warnings_as_cautions(loaded), connect(options.scheduler) as client:
        job = Job(
            loaded.values,
            options.metric,
            params,
            internal or None,
            options.backend,
            options.precision,
            options.jobs,
            with_runner_up=bool(outputs),  # nothing else shows it, and it doubles the memory for a row
            client=client,
            with_scores=internal != [],  # --indices may name only those of agreement
        )
        results = _score(job, loaded, external, options, sources.id_name is not None)
    _print(results, loaded, options.as_json)
    _write(results, loaded, options, sources.data)


@contextmanager
def _warnings_as_cautions(loaded: Loaded) -> Iterator[None]:
    with warnings.catch_warnings(record=True, action="default") as caught:
        yield
    loaded.cautions += [str(warning.message) for warning in caught]


def _split_indices(options: Options, has_truth: bool) -> tuple[list[str] | None, list[str]]:
    """Those that score against the data, where None means the defaults, and those against the truth."""
    names = [name.casefold() for name in options.indices]
    if names == ["all"]:
        return names, list(EXTERNAL) * has_truth
    external = [name for name in names if name in EXTERNAL]
    if external and not has_truth:
        raise ValueError(f"{external[0]} compares with true labels. Name them with --truth.")
    internal = [name for name in names if name not in EXTERNAL]
    if options.rows or options.report:  # they take a pick, and each row's silhouette
        needed = dict.fromkeys([DEFAULT_INDEX, "silhouette_covered"])
        internal += [name for name in needed if not is_computed(names, name)]
    return internal if names else None, external or list(DEFAULTS) * has_truth


def _score(job: Job, loaded: Loaded, external: list[str], options: Options, by_id: bool) -> Comparison:
    read, agreements, truth = [], {}, loaded.truth
    if truth and len(truth.labels) != job.n_rows:
        raise ValueError(f"The data has {job.n_rows} rows, but --truth has {len(truth.labels)} labels.")
    medoids = read_medoids(options.medoids, loaded.labelings, loaded.ids, by_id)
    for name, labeling in loaded.labelings.items():
        with blaming(name):
            read.append(job.read(labeling.labels, medoids.get(name), labeling.noise))
            if truth:
                agreements[name] = agreement(
                    truth.labels, labeling.labels, indices=external, backend=options.backend
                )
    results: dict[Hashable, Evaluation] = dict(
        zip(loaded.labelings, job.run(read, options.progress), strict=True)
    )
    for name, found in agreements.items():
        own = results[name]
        results[name] = replace(
            own, scores=own.scores | found.scores, undefined=own.undefined | found.undefined
        )
    return Comparison(results)


def _print(results: Comparison, loaded: Loaded, as_json: bool) -> None:
    if as_json:
        click.echo(json_report(results, loaded))
    elif len(results) > 1:
        click.echo(results)
    else:
        ((name, result),) = results.items()
        heading, _, table = repr(result).partition("\n")
        _say(f"{name}: {heading}")
        click.echo(table)
    if (as_json or len(results) == 1) and (summary := summary_text(results, {}, with_reasons=False)):
        click.echo(summary, err=as_json)
    _print_cautions(loaded, as_json)


def _print_estimates(estimates: Mapping[str, Estimate], loaded: Loaded, as_json: bool) -> None:
    if as_json:
        click.echo(json_estimates(estimates, loaded))
    else:
        for name, found in estimates.items():
            noise = f" ({percent(1 - found.coverage)} of the rows are noise)" * (found.coverage < 1)
            _say(f"{name}: {found}{noise}")
    _print_cautions(loaded, as_json)


def _print_cautions(loaded: Loaded, as_json: bool) -> None:
    for caution in loaded.cautions:
        _say(f"Caution: {caution}", err=as_json)


def _write(results: Comparison, loaded: Loaded, options: Options, data: Path) -> None:
    """Nothing is written until all is ready."""
    ids = loaded.ids.text.to_pylist() if loaded.ids and (options.rows or options.report) else None
    files: list[tuple[Path, str | bytes, str]] = []
    if options.rows:
        name = labeling_to_show(results)
        files.append((options.rows, render_rows(options.rows, results[name], ids), f"the rows of {name}"))
    if options.report:
        from ..report.page import render_report

        page = render_report(
            results,
            loaded.values,
            title=data.name.strip("-") or None,
            ids=ids,
            notes=loaded.notes,
            cautions=loaded.cautions,
        )
        files.append((options.report, page, "the report"))
    for path, content, what in files:
        write_whole(path, content)
        _say(f"Wrote {what} to {path}", err=True)


def _say(line: str, err: bool = False) -> None:
    click.echo(textwrap.fill(printable(line), WIDTH, subsequent_indent="  ", break_on_hyphens=False), err=err)
