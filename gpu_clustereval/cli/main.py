"""The commands and their options."""

import csv
import io
import re
import sys
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import click

from ..analysis.exploring.methods import METHODS
from ..analysis.permanova import DEFAULT_PERMUTATIONS
from ..backends.choice import BACKEND_NAMES
from ..engine.sample_costs import DEFAULT_TOLERANCE
from ..indices.catalogue import CATALOGUE
from ..indices.external.catalogue import EXTERNAL
from ..results.comparison import FACTS
from ..results.text.printing import text_table
from ..statistics.contingency.changes import WORDS
from ..support import IN_COMMAND, printable
from .doctor import examine
from .requirements import UNMET, Requirement

Command = TypeVar("Command", bound=Callable[..., Any])

FILE = click.Path(dir_okay=False, path_type=Path)
list_option = partial(click.option, metavar="A,B", multiple=True)
column_option = partial(click.option, metavar="COLUMN_OR_FILE")


class _Commands(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        """On Windows, Click would expand 'k*' against the folder, and redirected output has a code page."""
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        kwargs["windows_expand_args"] = False
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        """Errors take a line, without the usage text or a traceback."""
        before = IN_COMMAND.set(True)
        try:
            return super().invoke(ctx)
        except click.NoSuchOption as error:
            of_score = any(error.option_name in each.opts for each in score.params)
            message = f"{error.option_name} is an option of `score`, but not of `{ctx.invoked_subcommand}`."
            raise click.UsageError(message if of_score else printable(error.format_message())) from None
        except click.UsageError as error:
            raise click.UsageError(printable(error.format_message())) from None
        except (click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except (ValueError, TypeError, RuntimeError, OSError, MemoryError, ImportError) as error:
            raise click.ClickException(printable(str(error) or type(error).__name__)) from error
        finally:
            IN_COMMAND.reset(before)


def _names(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> list[str]:
    return [name.strip() for text in texts for name in text.split(",") if name.strip()]


def _orders(
    _context: click.Context, _option: click.Parameter, texts: tuple[str, ...]
) -> dict[str, list[str]]:
    orders = {}
    for text in texts:
        name, _, listed = text.partition("=")
        levels = [level.strip() for level in next(csv.reader([listed], skipinitialspace=True), [])]
        if not (name and all(levels) and len(set(levels)) == len(levels) > 1):
            raise click.BadParameter(
                f"It takes a column and each of its categories once, as in size=small,large, not {text!r}."
            )
        orders[name.strip()] = levels
    return orders


def _cluster_names(
    _context: click.Context, _option: click.Parameter, texts: tuple[str, ...]
) -> dict[str, str] | None:
    names = {}
    # A name may hold commas.
    for item in (item for text in texts for item in re.split(r",(?=[^,=]+=)", text)):
        label, _, name = (part.strip() for part in item.partition("="))
        if not (label and name) or label in names:
            raise click.BadParameter(
                f"It takes each label once with its name, as in 0=Loyal,1=New, not {item!r}."
            )
        names[label] = name
    return names or None


def _ks(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> Iterable[int] | None:
    ranges = []
    for item in _names(context, option, texts):
        found = re.fullmatch(r"([0-9]{1,9})(?: *- *([0-9]{1,9}))?", item)
        if not (found and (ks := range(int(found[1]), int(found[2] or found[1]) + 1))):
            raise click.BadParameter(f"It takes numbers or ranges, as in 4 or 2-8,12, not {item!r}.")
        ranges.append(ks)
    return chain(*ranges) if texts else None


def require_option(example: str, *known: str) -> Callable[[Command], Command]:
    return click.option(
        "--require",
        metavar="RULE",
        multiple=True,
        callback=lambda context, option, texts: [
            Requirement.of(rule.strip(), known) for text in texts for rule in text.split(",")
        ],
        help=f"Exit with the status {UNMET} unless this holds, as in '{example}'.",
    )


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="gpu-clustereval")
def main() -> None:
    """Exact, fast scores for clusterings."""


@main.command()
@click.argument("data", type=click.Path(exists=True, allow_dash=True, path_type=Path))
@column_option(
    "--labels",
    multiple=True,
    help="A column of DATA, a pattern such as 'k*', a file, or FILE:COLUMN. Give one, or several to compare.",
)
@column_option("--truth", help="True labels. Adds each labeling's agreement with them.")
@column_option("--weights", help="The rows' weights. Only their ratios matter.")
@column_option("--counts", help="How many equal rows each row stands for.")
@click.option("--id", "id_name", metavar="COLUMN", help="Names the rows, and matches those of other files.")
@list_option("--features", help="Use exactly these columns or patterns as features.")
@list_option("--keep", help="Use these as features, beside those that surely are.")
@list_option("--ignore", help="Leave these columns or patterns out.")
@click.option("--scale", is_flag=True, help="Standardise each feature first.")
@click.option(
    "--noise",
    metavar="LABEL",
    default="-1",
    show_default=True,
    help="The label of rows in no cluster. An empty one means none.",
)
@click.option("--use", metavar="NAME", help="The matrix of an .h5ad or .mat file, such as X_pca.")
@click.option("--dims", type=click.IntRange(1), metavar="N", help="Use only the first N features.")
@click.option(
    "--transpose", is_flag=True, help="Each column of DATA is a point, as in a table of genes or taxa."
)
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook.")
@click.option(
    "--encoding", metavar="NAME", help="Of text files, such as cp1251.  [default: Unicode or cp1252]"
)
@click.option(
    "--decimal",
    type=click.Choice([".", ","]),
    metavar="MARK",
    help="The decimal mark: a point or a comma.  [default: detected]",
)
@click.option(
    "--dates",
    type=click.Choice(["dmy", "mdy"]),
    help="Whether the day or the month comes first.  [default: detected]",
)
@click.option(
    "--header/--no-header", default=None, help="Whether DATA names its columns.  [default: detected]"
)
@click.option(
    "--metric",
    metavar="NAME",
    help="A SciPy metric, 'gower' for categories or blanks, or 'precomputed' if DATA holds distances.  "
    "[default: euclidean]",
)
@list_option(
    "--categorical",
    callback=_names,
    help="Every cell of these labels, or of these columns under gower, is a category.",
)
@click.option(
    "--ordered",
    metavar="COLUMN=A,B,C",
    multiple=True,
    callback=_orders,
    help="Under gower, a column's categories from the lowest to the highest.",
)
@list_option(
    "--asymmetric", callback=_names, help="Under gower, two rows that are false in these are not alike."
)
@list_option(
    "--feature-weights",
    callback=_names,
    metavar="A=2,B=0.5",
    help="Under gower, how much each column counts.  [default: 1]",
)
@click.option(
    "--p",
    "power",
    type=float,
    help="The power of minkowski; or with distances, the number of features for dbcv.",
)
@list_option(
    "--indices", callback=_names, help="The indices to compute, or 'all'.  [default: those that suit DATA]"
)
@click.option(
    "--medoids",
    metavar="A,B",
    multiple=True,
    help="A labeling's medoids, as rows from 0 or ids, or a file of them. With several labelings, "
    "NAME=A,B.  [default: found]",
)
@click.option("--estimate", is_flag=True, help="Only estimate the silhouette, with a 95% interval.")
@click.option("--tolerance", type=float, help=f"Half that interval's width.  [default: {DEFAULT_TOLERANCE}]")
@click.option("--permanova", is_flag=True, help="Test whether the labels, as given groups, differ.")
@column_option("--strata", help="For --permanova: shuffle rows only within these.")
@click.option(
    "--permutations", type=int, metavar="N", help=f"For --permanova.  [default: {DEFAULT_PERMUTATIONS}]"
)
@click.option("--pairwise", is_flag=True, help="For --permanova: test each two groups as well.")
@column_option("--batch", help="Measure how well these batches mix in the clusters.")
@click.option(
    "--rows",
    type=FILE,
    help="Write each row's cluster, silhouette and runner-up: .csv, .tsv, or .xlsx with profile and scores.",
)
@click.option("--report", type=FILE, help="Write a report as one HTML page.")
@click.option("--title", metavar="TEXT", help="The report's heading.  [default: the name of DATA]")
@list_option(
    "--cluster-names",
    metavar="0=A,1=B",
    callback=_cluster_names,
    help="What the report and --rows call the clusters.",
)
@click.option(
    "--rows-are", metavar="WORD", help="What the report calls the rows: customers, or person/people."
)
@click.option("--pick", metavar="NAME", help="The labeling to describe and export.  [default: the best]")
@list_option(
    "--describe",
    callback=lambda context, option, texts: _names(context, option, texts) if texts else None,
    help="The columns that describe the clusters beside the features. An empty list adds none.  "
    "[default: all that can]",
)
@click.option(
    "--names",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Names for the columns of a matrix, such as terms, one on each line.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON alone on standard output.")
@require_option("silhouette>=0.4", *CATALOGUE, *EXTERNAL, *FACTS)
@click.option("--progress/--no-progress", default=None, help="[default: for long jobs, on a terminal]")
@click.option("--backend", type=click.Choice(BACKEND_NAMES), default="auto", show_default=True)
@click.option("--precision", type=click.Choice(["float32", "float64"]), help="[default: that of DATA]")
@click.option("--jobs", type=int, help="Threads on the CPU.  [default: all cores]")
@click.option("--scheduler", metavar="ADDRESS", help="Let the workers of this Dask scheduler do the work.")
def score(**given: Any) -> None:
    """Score the clusterings of DATA, which holds points or distances.

    DATA is text such as CSV, JSON Lines, ARFF or PHYLIP (also gzipped, or - for standard input), a workbook,
    Parquet (also a folder of parts), Feather, .npy, .npz, .mat or .h5ad.
    """
    if not given["labels"]:
        raise click.UsageError("Name the clusterings with --labels. If DATA has none, `explore` finds some.")
    from .scoring import run_score  # the other commands do without the readers

    run_score(given)


# These take labels, or scores other than merit.
ONLY_FOR_SCORE = {
    *("labels", "weights", "counts", "noise", "indices", "medoids", "estimate", "tolerance"),
    *("permanova", "strata", "permutations", "pairwise", "batch", "scheduler", "require"),
}


@main.command(params=[each for each in score.params if each.name not in ONLY_FOR_SCORE])
@list_option(
    "--k", "ks", metavar="2-8,12", callback=_ks, help="The numbers of clusters.  [default: to suit DATA]"
)
@list_option("--methods", callback=_names, help=f"Some of {', '.join(METHODS)}.  [default: all]")
@click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    metavar="N",
    default=0,
    help="Of all that is random.  [default: 0]",
)
def explore(**given: Any) -> None:
    """Find clusters in DATA, which needs no labels.

    It tries several methods and numbers of clusters, picks the best, tests whether DATA has groups at all,
    and checks that the clusters come back. DATA is any file that `score` reads.
    """
    from .exploring import run_explore

    run_explore(given)


ALSO_FOR_MATCH = {"noise", "sheet", "encoding", "decimal", "report", "rows_are", "as_json"}


@main.command(params=[each for each in score.params if each.name in ALSO_FOR_MATCH])
@click.argument("before")
@click.argument("after")
@click.option(
    "--id",
    "id_names",
    metavar="COLUMN",
    multiple=True,
    help="Joins the rows. Give it twice if its names differ.",
)
@click.option("--weights", metavar="COLUMN", help="The rows' weights, in the file of AFTER.")
@click.option(
    "--counts", metavar="COLUMN", help="How many equal rows each row stands for, in the file of AFTER."
)
@list_option("--categorical", callback=_names, help="Every cell of these labels is a category.")
@click.option(
    "--header/--no-header", default=None, help="Whether the files name their columns.  [default: detected]"
)
@list_option("--indices", callback=_names, help="The indices of agreement, such as bcubed_f1, or 'all'.")
@require_option(
    "adjusted_rand>=0.8",
    *EXTERNAL,
    "coverage",
    "moved_share",
    "missing_share",
    *(word.replace(" ", "_") for word in WORDS),
)
@click.option("--rows", type=FILE, help="Write the rows of AFTER under the old names: .csv, .tsv or .xlsx.")
@click.option("--title", metavar="TEXT", help="The report's heading.")
def match(**given: Any) -> None:
    """Say what changed between two clusterings.

    BEFORE and AFTER are each FILE:COLUMN, or a file that holds only labels and their ids. It pairs their
    clusters, and says which were kept, split or merged, which are new or gone, and how many rows moved.
    """
    from .matching import run_match

    run_match(given)


@main.command()
def indices() -> None:
    """List the indices."""
    internal, external = CATALOGUE.values(), EXTERNAL.values()
    rows = [("index", "better")]
    rows += [(f"{each.name}*" if each.needs_points else each.name, each.better) for each in internal]
    lines = [
        text_table(rows, 2, ["meaning", *(each.summary for each in internal)]),
        "",
        "* takes points under the Euclidean metric",
        "elbow: improves with k by itself, so look for where it levels off",
        "",
        "With --truth (higher is better, except for variation_of_information):",
        text_table([[name] for name in EXTERNAL], remarks=(each.summary for each in external)),
    ]
    click.echo("\n".join(lines))


@main.command()
def doctor() -> None:
    """Say which backend would run and why, name any fix, and compare the two on a small case."""
    if not examine():
        raise SystemExit(1)
