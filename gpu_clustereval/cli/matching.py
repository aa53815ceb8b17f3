"""The work of `match`: load, match, print and write."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from ..api.agreement import refuse_named
from ..api.match import match_rows
from ..files.formats.text.headers import Hints
from ..files.labels.two_labelings import TwoSources, load_two
from ..indices.catalogue import select_external
from ..indices.external.catalogue import EXTERNAL
from ..report.match_page import render_match
from ..results.match import Match
from ..statistics.contingency.flows import AFTER, BEFORE
from .options import check_paths, check_report_words
from .output import print_json, say
from .preparing import take_fields
from .requirements import Outcome
from .rows_file import Sheet, check_room, render_sheets
from .writing import write_all


def run_match(given: dict[str, Any]) -> None:
    """Takes the command's arguments by name."""
    sources = TwoSources(**take_fields(TwoSources, given), hints=Hints(**take_fields(Hints, given)))
    named = [name.casefold() for name in given["indices"]]
    required = [each.name for each in given["require"] if each.name in EXTERNAL]
    indices = list(dict.fromkeys([*(each.name for each in select_external(named or None)), *required]))
    rows, report = given["rows"], given["report"]
    check_report_words(report, given["title"], given["rows_are"])
    outputs = {option: path for option, path in (("--rows", rows), ("--report", report)) if path}
    check_paths(outputs, [path for path, _ in sources.paths()])

    overlap, after, notes = load_two(sources)
    refuse_named([*(name for name in named if name != "all"), *required] or None, overlap.weights)
    for note in notes:
        say(note, err=True)
    found = match_rows(overlap, after.labeling.noise, indices)
    if rows:
        check_room(rows, max(len(found.changes.kinds), *(side.n_rows for side in overlap.sides)))
    outcome = Outcome(given["require"], _figures(found))
    try:
        click.echo(repr(found), err=given["as_json"])
        if given["as_json"]:
            print_json(found.as_dict() | outcome.as_dict())
    finally:  # a closed pipe must not cost the files
        files: list[tuple[Path, str | bytes, str]] = []
        if rows:
            id_name = after.ids.name if after.ids and after.ids.named else "id"
            files.append((rows, render_sheets(rows, _sheets(found, id_name)), "the rows"))
        if report:
            title = given["title"] or f"From {Path(sources.before).name} to {Path(sources.after).name}"
            files.append(
                (report, render_match(found, title, notes, given["rows_are"] or "rows"), "the report")
            )
        write_all(files)
    outcome.conclude()


def _figures(found: Match) -> dict[str, float]:
    """What --require can bound."""
    shares = {"moved_share": found.moved_share, "missing_share": found.missing_share}
    return {
        **found.agreement,
        **shares,
        "coverage": found.agreement.coverage,
        **{word.replace(" ", "_"): count for word, count in found.cluster_counts.items()},
    }


def _sheets(found: Match, id_name: str) -> Iterator[Sheet]:
    """The ids keep the name of their column, so that the file can be the next run's BEFORE."""
    ids, columns = found.overlap.ids[AFTER], found.rows
    id_name = "id" if id_name.casefold() in columns else id_name
    names = range(len(columns["after"])) if ids is None else ids.to_pylist()
    yield Sheet(
        "Rows",
        (id_name, *columns),
        zip(map(str, names), *(each.tolist() for each in columns.values()), strict=True),
    )
    yield Sheet(
        "Clusters",
        list(found.clusters),
        zip(*(each.tolist() for each in found.clusters.values()), strict=True),
    )
    if len(lone := found.overlap.lone_rows[BEFORE]):
        labels = found.overlap.sides[BEFORE].row_labels[lone]
        yield Sheet(
            "Only before", (id_name, "before"), zip(found.only_before.tolist(), labels.tolist(), strict=True)
        )
