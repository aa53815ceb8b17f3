"""A match in words, for the terminal and for the page."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...indices.external.catalogue import DEFAULTS
from ...inputs import TIE
from ...statistics.contingency.changes import KEPT, MERGED, NEW, SPLIT_OFF, WORDS
from ...statistics.contingency.flows import AFTER, BEFORE
from ...support import Integers, counted, printable
from ..agreement import UNSEEN
from .printing import WIDTH, percent, shorten, text_table, whole_percent

if TYPE_CHECKING:
    from ..match import Match

PRINTED_CHANGES = 10
MOSTLY_MISSING = 0.5
PRINTED_LETTERS = 14  # of a label


def match_text(match: "Match") -> str:
    parts = ["\n".join(textwrap.fill(sentence, WIDTH) for sentence in match_sentences(match))]
    if len(changed := largest_changes(match)):
        cells = change_cells(match, changed[:PRINTED_CHANGES], PRINTED_LETTERS)
        table = text_table([line[:-1] for line in cells], 2, [line[-1] for line in cells])
        if len(changed) > PRINTED_CHANGES:
            table += f"\nThese are the {PRINTED_CHANGES} largest of {len(changed):,} changes."
        parts.append(table)
    return "\n\n".join(parts)


def match_sentences(match: "Match") -> list[str]:
    rows = match.row_counts
    clustered, sentences = rows["stayed"] + rows["moved"], [_of_clusters(match)]
    by_weight = f" by {unit_of(match)}" if match.overlap.weights else ""
    if clustered:
        sentences.append(
            f"Of the {counted(clustered, 'row')} with a cluster on both sides, {rows['moved']:,} moved "
            f"({percent(match.moved_share)}{by_weight})."
        )
    else:
        sentences.append("No row has a cluster on both sides.")
    others = {
        "only before": "missing after",
        "only after": "missing before",
        "to noise": "labelled noise only after",
        "from noise": "labelled noise only before",
        "noise": "labelled noise on both sides",
        "weight 0": "of weight 0",
    }
    if left_out := [f"{counted(rows[kind], 'row')} {words}" for kind, words in others.items() if rows[kind]]:
        sentences.append(f"Not compared: {_listed(left_out)}.")
    if clustered:
        # Of the defaults, the first says enough.
        names = ["adjusted_rand"] if tuple(match.agreement) == DEFAULTS else match.agreement
        scores = (f"{name} " + f"{match.agreement[name]:.4g}".replace("nan", "undefined") for name in names)
        sentences.append(f"Agreement: {', '.join(scores)}.")
        sentences += [UNSEEN] if left_out else []
    if match.overlap.weights and (rows["only before"] or rows["only after"]):
        sentences.append(f"A cluster's {unit_of(match)} is only that of its rows that are on both sides.")
    return [*sentences, *(f"Caution: {printable(each)}" for each in match.overlap.cautions)]


def _of_clusters(match: "Match") -> str:
    counts = match.cluster_counts
    before, after = (int(np.count_nonzero(sizes)) for sizes in match.sizes)
    fates = [f"{count:,} {word}" for word, count in counts.items() if count]
    return f"From {counted(before, 'cluster')} to {after:,}{': ' if fates else ''}{_listed(fates)}."


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def unit_of(match: "Match") -> str:
    weights = match.overlap.weights
    return "rows" if not weights else "count" if weights.counts else "weight"


def amounts(match: "Match") -> list[NDArray[Any]]:
    """Each line's rows before and after, or with weights the weight of those that are on both sides."""
    values = match.flows.masses if match.overlap.weights else match.sizes
    return [match.changes.each(side, values[side]) for side in (BEFORE, AFTER)]


def largest_changes(match: "Match") -> Integers:
    """The lines that are not the same on both sides, by how much left or joined them."""
    total = np.add(*amounts(match))
    changed = total - 2 * match.changes.shared
    lines = np.flatnonzero((changed > TIE * total) | (match.changes.kinds != KEPT))
    return lines[np.argsort(-changed[lines], kind="stable")]


def change_cells(match: "Match", lines: Integers, letters: int) -> list[list[str]]:
    """A table of these lines, under its header."""
    sizes = amounts(match)

    def name(side: int, cluster: int) -> str:
        return shorten(match.labels(side)[cluster], letters, "...") if cluster >= 0 else ""

    def shares(side: int, cluster: int, size: float) -> str:
        flows, way = match.flows, ("to", "from")[side]
        parts = [
            f"{whole_percent(flows.shared[flow] / size)} {way} {name(1 - side, flows.ends[1 - side][flow])}"
            for flow in flows.large_flows(side, cluster)
        ]
        if len(small := flows.small_parts(side, cluster)):
            share = whole_percent(flows.shared[small].sum() / size)
            parts.append(f"{share} {way} {counted(len(small), 'small cluster')}")
        # Otherwise "kept: 2% to A" would read as a contradiction.
        if size and (missing := 1 - flows.masses[side][cluster] / size) > MOSTLY_MISSING:
            parts.append(f"{whole_percent(missing)} missing {('after', 'before')[side]}")
        return ", ".join(parts)

    cells = [["before", "after", unit_of(match), "change"]]
    for line in lines:
        kind, clusters = match.changes.kinds[line], [side[line] for side in match.changes.clusters]
        side = AFTER if kind in (NEW, SPLIT_OFF) or (kind == MERGED and clusters[AFTER] >= 0) else BEFORE
        change = ": ".join(filter(None, [WORDS[kind], shares(side, clusters[side], sizes[side][line])]))
        size = " -> ".join(amount(each[line]) for each in sizes)
        cells.append([*map(name, (BEFORE, AFTER), clusters), size, change])
    return cells


def amount(value: float) -> str:
    return f"{value:,.0f}" if 100 <= value < 1e15 else f"{value:.3g}"
