"""The files that the commands write."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ..analysis.null_data import DataTest
from ..api.profile import describe
from ..files.load import Loaded
from ..inputs.tables.descriptors import Descriptor
from ..report.page import render_report
from ..report.wording import Noun, with_cluster_names
from ..results.comparison import FACTS, Comparison
from ..results.evaluation import Evaluation
from ..results.partitions import partition_of
from ..support.output_files import write_whole
from .group_tests import Additions
from .options import Options
from .output import say
from .rows_file import Sheet, render_rows

MAX_PROFILE_LINES = 20_000


def write_files(
    results: Comparison,
    loaded: Loaded,
    descriptors: Iterable[Descriptor] | None,
    additions: Additions,
    groups: DataTest | None,
    options: Options,
    data: Path,
) -> None:
    """Nothing is written until all is ready."""
    name = options.described(results)
    ids = loaded.ids.text.to_pylist() if loaded.ids else None
    files: list[tuple[Path, str | bytes, str]] = []
    if options.rows:
        shown = with_cluster_names(results[name], options.cluster_names)
        sheets = _sheets(results, shown, descriptors or (), Noun.of(options.rows_are or "rows"))
        files.append((options.rows, render_rows(options.rows, shown, ids, sheets), f"the rows of {name}"))
    if options.report:
        page = render_report(
            results,
            loaded.values,
            title=options.title or data.name.strip("-"),
            ids=ids,
            notes=loaded.notes,
            cautions=loaded.cautions,
            pick=options.pick,
            cluster_names=options.cluster_names,
            rows_are=options.rows_are or "rows",
            descriptors=descriptors,
            checks=[*additions.get(name, {}).values(), *filter(None, [groups])],
        )
        files.append((options.report, page, "the report"))
    write_all(files)


def write_all(files: list[tuple[Path, str | bytes, str]]) -> None:
    for path, content, what in files:
        write_whole(path, content)
        say(f"Wrote {what} to {path}", err=True)


def _sheets(
    results: Comparison, shown: Evaluation, descriptors: Iterable[Descriptor], noun: Noun
) -> Iterator[Sheet]:
    profile = describe(descriptors, partition_of(shown))
    sentences = (profile.sentence(cluster, noun.many) for cluster in range(len(profile.labels)))
    clusters = zip(
        profile.labels.tolist(), profile.sizes.tolist(), profile.shares.tolist(), sentences, strict=True
    )
    yield Sheet("Clusters", ("cluster", "size", "share", "description"), clusters)

    top = max(1, MAX_PROFILE_LINES // max(1, len(profile.labels)))
    is_cut = len(profile.means.values) > max(MAX_PROFILE_LINES, len(profile.labels))
    columns = profile.to_columns(top if is_cut else None)
    lines = zip(*(column.tolist() for column in columns.values()), strict=True)
    if is_cut:
        say(f"The sheet Profile holds each cluster's {top:,} largest effects", err=True)
    yield Sheet("Profile", ("cluster", *list(columns)[1:]), lines)

    scores = (
        (name, *(getattr(each, fact) for fact in FACTS), *each.values()) for name, each in results.items()
    )
    yield Sheet("Scores", ("labeling", *FACTS, *next(iter(results.values()))), scores)
