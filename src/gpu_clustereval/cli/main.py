"""The commands and their options."""

import warnings
from pathlib import Path

import click

from ..backends.choice import BACKEND_NAMES
from ..comparison_text import summary_text
from ..indices.catalogue import select_indices
from ..inputs.metrics import resolve_metric
from ..job import Job
from ..notices import printable
from .doctor import examine
from .output import catalogue_table, json_report


def _names(_context: click.Context, _option: click.Parameter, text: str | None) -> list[str]:
    return [name.strip() for name in (text or "").split(",") if name.strip()]


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="gpu-clustereval")
def main() -> None:
    """Exact, fast scores for clusterings."""


@main.command()
@click.argument("data", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--labels",
    "sources",
    metavar="COLUMN_OR_FILE",
    multiple=True,
    required=True,
    help="A column of DATA, or a CSV or .npy file with a label for each row. Repeat it to compare several.",
)
@click.option(
    "--truth", metavar="COLUMN_OR_FILE", help="True labels. Adds each labeling's agreement with them."
)
@click.option(
    "--metric",
    metavar="NAME",
    help="A SciPy metric, or 'precomputed' if DATA holds distances.  [default: euclidean]",
)
@click.option(
    "--p",
    "power",
    type=float,
    help="The power of minkowski; or with distances, the number of features for dbcv.",
)
@click.option(
    "--indices",
    metavar="A,B",
    callback=_names,
    help="The indices to compute, or 'all'.  [default: those that suit DATA]",
)
@click.option("--features", metavar="A,B", callback=_names, help="Use exactly these columns as features.")
@click.option("--ignore", metavar="A,B", callback=_names, help="Leave these columns out.")
@click.option(
    "--noise",
    metavar="LABEL",
    default="-1",
    show_default=True,
    help="The label of rows in no cluster; '' for none.",
)
@click.option("--backend", type=click.Choice(BACKEND_NAMES), default="auto", show_default=True)
@click.option("--precision", type=click.Choice(["float32", "float64"]), help="[default: that of DATA]")
@click.option("--jobs", type=int, help="Threads on the CPU.  [default: all cores]")
@click.option("--json", "as_json", is_flag=True, help="Print JSON alone on standard output.")
def score(
    data: Path,
    sources: tuple[str, ...],
    truth: str | None,
    metric: str | None,
    power: float | None,
    indices: list[str],
    features: list[str],
    ignore: list[str],
    noise: str,
    backend: str,
    precision: str | None,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Score the clusterings of DATA, a CSV or .npy file of points or distances."""
    from .files import load  # the other commands do without the table reader
    from .scoring import score_loaded, split_indices

    params = None if power is None else {"p": power}
    try:
        resolved = resolve_metric(metric, params)
        internal, external = split_indices(indices, truth is not None)
        # A typo should not wait for a large file.
        chosen = [] if internal == [] else select_indices(internal, resolved)
        loaded = load(data, sources, truth, features, ignore, noise, resolved)
        for note in loaded.notes:
            click.echo(printable(note), err=True)
        with warnings.catch_warnings(record=True, action="default") as caught:
            job = Job(loaded.values, metric, params, None, backend, precision, jobs)
            job.indices = chosen  # there may be none, which a caller of `compare` cannot ask for
            results = score_loaded(job, loaded, external, backend)
    except (ValueError, TypeError, RuntimeError, OSError, MemoryError) as error:
        raise click.ClickException(printable(str(error))) from error
    for warning in caught:
        click.echo(f"Warning: {warning.message}", err=True)
    if as_json:
        click.echo(json_report(results))
        if len(results) > 1:
            click.echo(summary_text(results, {}), err=True)
    elif len(results) > 1:
        click.echo(results)
    else:
        click.echo(f"{printable(sources[0])}: {results[sources[0]]}")


@main.command()
def indices() -> None:
    """List the indices."""
    click.echo(catalogue_table())


@main.command()
def doctor() -> None:
    """Say which backend would run and why, name any fix, and compare the two on a small case."""
    try:
        healthy = examine(click.echo)
    except (ValueError, RuntimeError, MemoryError) as error:
        raise click.ClickException(str(error)) from error
    if not healthy:
        raise SystemExit(1)
