"""What `score` prints."""

import json
import textwrap
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import click

from ..analysis.null_data import DataTest
from ..files.load import Loaded
from ..indices.catalogue import which_is_better
from ..results.advice.cautions import own_cautions
from ..results.advice.picking import deciding_indices, labeling_to_show, recommend
from ..results.comparison import Comparison
from ..results.estimate import Estimate
from ..results.evaluation import Evaluation
from ..results.text.comparison import heading_of, summary_text
from ..results.text.findings import for_json
from ..results.text.printing import (
    GAP,
    MAX_LINES,
    WIDTH,
    first_names,
    left_unprinted,
    percent,
    shorten,
    text_table,
)
from ..support import printable
from .group_tests import Additions, additions_text
from .options import Options
from .requirements import Outcome

COMPACT = "silhouette", "adjusted_rand", "calinski_harabasz", "davies_bouldin"  # beside the one that picks
NAME_WIDTH = 30


def say(line: str, err: bool = False) -> None:
    click.echo(textwrap.fill(printable(line), WIDTH, subsequent_indent=GAP, break_on_hyphens=False), err=err)


def print_json(record: Mapping[str, Any]) -> None:
    click.echo(json.dumps(record, indent=2, allow_nan=False))


def print_results(
    results: Comparison | Mapping[str, Estimate],
    loaded: Loaded,
    additions: Additions,
    groups: DataTest | None,
    options: Options,
    outcome: Outcome,
) -> None:
    """The verdict and the cautions lead. Beside JSON, they go to standard error."""
    aside = options.as_json
    if isinstance(results, Comparison):
        if len(results) == 1 and not aside:
            ((only, result),) = results.items()
            say(f"{only}: {repr(result).splitlines()[0]}")
        for line in _verdict(results, options.pick):
            click.echo(line, err=aside)
    elif not aside:
        for name, found in results.items():
            noise = f" ({percent(1 - found.coverage)} of the rows are noise)" if found.coverage < 1 else ""
            say(f"{name}: {found}{noise}")
    if groups and not (groups.reason and options.permanova):
        say(" ".join(groups.sentences()), err=aside)
    for caution in loaded.cautions:
        say(f"Caution: {caution}", err=aside)
    if options.as_json:
        print_json(as_dict(results, loaded, additions, groups) | outcome.as_dict())
    elif isinstance(results, Comparison):
        click.echo()
        _print_table(results, named=bool(options.indices))
        click.echo(additions_text(additions, options.described(results)), nl=False)


def _verdict(results: Comparison, pick: str | None) -> list[str]:
    lines, name = summary_text(results, {}, with_reasons=False).splitlines(), labeling_to_show(results)
    if pick not in (None, name):
        about = [
            str(results[pick].separation or ""),
            *(f"Caution: {each}" for each in own_cautions(results[pick])),
        ]
        lines += textwrap.wrap(
            printable(f"Picked instead: {pick}. {' '.join(about)}"), WIDTH, subsequent_indent=GAP
        )
    return lines


def _print_table(results: Comparison, named: bool) -> None:
    """Of the indices that were named, or else of a few."""
    first = next(iter(results.values()))
    if len(results) == 1:
        click.echo(repr(replace(first, map_kind="")).partition("\n")[2])  # its caution has been printed
        return
    wanted = [*deciding_indices(results)[:1], *COMPACT]
    indices = list(first) if named else [index for index in dict.fromkeys(wanted) if index in first]
    while not named and indices[3:] and _width(_cells(results, indices)) > WIDTH:
        indices.pop()
    cells = _cells(results, indices)
    say(heading_of(results))
    click.echo(
        "\n\n".join(map(text_table, _fitted(cells))) + left_unprinted(len(results), "--json gives all.")
    )
    shown = {
        name: [each.undefined[index] for index in indices if index in each.undefined]
        for name, each in results.items()
    }
    for reason in dict.fromkeys(chain(*shown.values())):
        say(f"nan for {first_names([name for name in shown if reason in shown[name]])}: {reason}.")
    if len(indices) < len(first):
        say(f"--json gives all {len(first)} scores, and --indices prints those that you name.")


def _cells(results: Comparison, indices: list[str]) -> list[list[str]]:
    shown = list(results.items())[:MAX_LINES]
    columns = [
        ["labeling", "", *(shorten(name, NAME_WIDTH, "...") for name, _ in shown)],
        ["k", "", *(f"{each.n_clusters:,}" for _, each in shown)],
    ]
    if any(each.coverage < 1 for each in results.values()):
        columns.append(["coverage", "", *(percent(each.coverage) for _, each in shown)])
    columns.append(["smallest", "", *(f"{each.smallest_cluster:,}" for _, each in shown)])
    for index in indices:
        columns.append([index, f"({which_is_better(index)})", *(f"{each[index]:.6g}" for _, each in shown)])
    return _turned(columns)


def _fitted(cells: list[list[str]]) -> list[list[list[str]]]:
    """One table, on its side if that is narrower. Only what fits neither way goes on in another."""
    if _width(cells) <= WIDTH:
        return [cells]
    tables: list[list[list[str]]] = []
    for line in cells[2:]:
        if not tables or _width(_turned([*tables[-1], line])) > WIDTH:
            tables.append(cells[:2])
        tables[-1].append(line)
    return list(map(_turned, tables))


def _turned(cells: list[list[str]]) -> list[list[str]]:
    return list(map(list, zip(*cells, strict=True)))


def _width(cells: list[list[str]]) -> int:
    return len(GAP.join(max(column, key=len) for column in _turned(cells)))


def as_dict(
    results: Comparison | Mapping[str, Estimate],
    loaded: Loaded,
    additions: Additions,
    groups: DataTest | None,
) -> dict[str, Any]:
    labelings = {
        name: {
            "n_clusters": each.n_clusters,
            "coverage": each.coverage,
            "backend": each.backend,
            **_scores(each),
            **{key: found.as_dict() for key, found in additions.get(name, {}).items()},
        }
        for name, each in results.items()
    }
    left_out = [{"name": each.name, "reason": why} for why, them in loaded.left_out.items() for each in them]
    columns = {"features": loaded.feature_names, "id": loaded.ids and loaded.ids.name, "left_out": left_out}
    cautions = _pick_cautions(results) if isinstance(results, Comparison) else []
    report: dict[str, Any] = {
        "labelings": labelings,
        "columns": columns,
        "cautions": [*cautions, *loaded.cautions],
        "null_test": groups and groups.as_dict(),
    }
    if isinstance(results, Comparison):
        report["separation"] = _separation_as_dict(results)
        if len(results) > 1:
            report["verdict"] = _verdict_as_dict(results)
    return report


def _separation_as_dict(results: Comparison) -> dict[str, Any] | None:
    """Of the best labeling, or of the only one."""
    if (found := results[name := labeling_to_show(results)].separation) is None:
        return None
    clusters = [{"label": for_json(label), "word": word} for label, word in found.words.items()]
    return {"labeling": name, "strength": found.strength, "clusters": clusters}


def _verdict_as_dict(results: Comparison) -> dict[str, Any] | None:
    with suppress(ValueError):  # the scores cannot rank them
        verdict = results.verdict()
        told = {
            each: getattr(verdict, each)
            for each in ("index", "runner_up", "finer", "too_close", "strength", "reason")
        }
        return {"best": verdict.name, **told}
    return None


def _scores(result: Evaluation | Estimate) -> dict[str, Any]:
    """An estimate has no "scores", so that a reader of exact ones cannot take it for one."""
    if isinstance(result, Evaluation):
        return {
            "scores": {name: for_json(value) for name, value in result.items()},
            "undefined": result.undefined,
        }
    interval = {name: for_json(getattr(result, name)) for name in ("value", "low", "high")}
    return {
        "estimate": {**interval, "n_rows": result.n_rows, "exact": result.exact},
        "undefined": {"silhouette": result.undefined} if result.undefined else {},
    }


def _pick_cautions(results: Comparison) -> list[str]:
    """Each after the name of the labeling that was picked."""
    found: list[str] = []
    for index in deciding_indices(results):
        with suppress(ValueError):  # this index cannot pick
            found += (f"{recommend(results, index).name}: {caution}" for caution in results.cautions(index))
    return list(dict.fromkeys(found))
