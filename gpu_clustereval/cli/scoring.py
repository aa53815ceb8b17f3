"""The work of `score`: load, score, print and write."""

import textwrap
import warnings
from contextlib import AbstractContextManager, nullcontext
from dataclasses import fields
from pathlib import Path
from typing import Any

import click
from scipy.sparse import issparse

from ..api.agreement import agreement
from ..api.estimate import EstimateJob
from ..api.evaluation import blaming
from ..engine.job import Job, check_distributable
from ..engine.sample_costs import DEFAULT_TOLERANCE
from ..files.headers import Hints
from ..files.loading import Loaded, Sources, load
from ..indices.catalogue import select_indices
from ..inputs.metrics import Metric, resolve_metric
from ..report.page import render_report
from ..results.comparison import Comparison
from ..results.comparison_text import summary_text
from ..results.estimate import Estimate
from ..results.picking import labeling_to_show
from ..results.printing import WIDTH, percent
from ..support.notices import printable
from ..support.output_files import write_whole
from .additions import Additions, GroupOptions, additions_text, check_additions, compute_additions
from .degrees import to_radians
from .medoids import read_medoids
from .options import Options, check_estimate, check_outputs, check_scheduler, split_indices
from .output import as_json
from .rows_file import check_room, render_rows
from .scaling import check_scalable, find_swamping, standardise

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
    if internal != []:
        select_indices(internal, metric)  # raises before the files are read
    if options.scheduler is not None:
        check_distributable(metric)
        check_scheduler(options.scheduler)
    check_outputs(options, sources)

    loaded = load(sources, metric)
    _prepare(loaded, metric, options)
    additions: Additions = {}
    with (
        warnings.catch_warnings(record=True, action="default") as caught,
        _connect(options.scheduler) as client,
    ):
        if options.estimate:
            results: Comparison | dict[str, Estimate] = _estimate(loaded, options)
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
            )
            additions = compute_additions(job, loaded, asked, options)
            results = _score(job, loaded, external, options, sources.id_name is not None)
    loaded.cautions += [str(warning.message) for warning in caught]
    _print(results, loaded, options.as_json, additions)
    if not options.as_json:
        click.echo(additions_text(additions), nl=False)
    if isinstance(results, Comparison) and options.outputs:
        _write(results, loaded, options, sources.data)


def _prepare(loaded: Loaded, metric: Metric, options: Options) -> None:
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
    tolerance = options.tolerance or DEFAULT_TOLERANCE
    return {name: job.estimate(each, tolerance, 0, options.progress) for name, each in read.items()}


def _score(job: Job, loaded: Loaded, external: list[str], options: Options, by_id: bool) -> Comparison:
    read, agreements, truth, backend = [], {}, loaded.truth, options.backend
    if truth and len(truth.labels) != job.n_rows:
        raise ValueError(f"The data has {job.n_rows} rows, but --truth has {len(truth.labels)} labels.")
    medoids = read_medoids(options.medoids, loaded.labelings, loaded.ids, by_id)
    for name, each in loaded.labelings.items():
        with blaming(name):
            read.append(job.read(each.labels, medoids.get(name), each.noise, each.order))
            if truth:
                agreements[name] = agreement(truth.labels, each.labels, indices=external, backend=backend)
    results = Comparison(dict(zip(loaded.labelings, job.run(read, options.progress), strict=True)))
    for name, found in agreements.items():
        results[name].scores.update(found.scores)
        results[name].undefined.update(found.undefined)
    return results


def _print(
    results: Comparison | dict[str, Estimate], loaded: Loaded, json: bool, additions: Additions
) -> None:
    if json:
        click.echo(as_json(results, loaded, additions))
    elif not isinstance(results, Comparison):
        for name, found in results.items():
            noise = f" ({percent(1 - found.coverage)} of the rows are noise)" * (found.coverage < 1)
            _say(f"{name}: {found}{noise}")
    elif len(results) > 1:
        click.echo(results)
    else:
        ((only, result),) = results.items()
        heading, _, table = repr(result).partition("\n")
        _say(f"{only}: {heading}")
        click.echo(table)
    if isinstance(results, Comparison) and (json or len(results) == 1):  # a table of several has its own
        for line in summary_text(results, {}, with_reasons=False).splitlines():
            click.echo(line, err=json)
    for caution in loaded.cautions:
        _say(f"Caution: {caution}", err=json)


def _write(results: Comparison, loaded: Loaded, options: Options, data: Path) -> None:
    """Nothing is written until all is ready."""
    ids = loaded.ids.text.to_pylist() if loaded.ids else None
    files: list[tuple[Path, str | bytes, str]] = []
    if options.rows:
        name = labeling_to_show(results)
        files.append((options.rows, render_rows(options.rows, results[name], ids), f"the rows of {name}"))
    if options.report:
        title, notes, cautions = data.name.strip("-"), loaded.notes, loaded.cautions
        page = render_report(results, loaded.values, title=title, ids=ids, notes=notes, cautions=cautions)
        files.append((options.report, page, "the report"))
    for path, content, what in files:
        write_whole(path, content)
        _say(f"Wrote {what} to {path}", err=True)


def _say(line: str, err: bool = False) -> None:
    click.echo(textwrap.fill(printable(line), WIDTH, subsequent_indent="  ", break_on_hyphens=False), err=err)
