"""Plots with a mark for each labeling."""

from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from ..analysis.null import NullTest
from ..indices.catalogue import which_is_better
from ..results.comparison import Comparison
from ..results.picking import DEFAULT_INDEX, defined_scores, is_computed, recommend
from .drawing import (
    BLUE,
    GREY,
    LARGEST,
    ORANGE,
    VERBATIM,
    NothingToPlot,
    add_legend,
    one_at_a_time,
    set_ticks,
    shorten,
    start,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Places = Mapping[Hashable, tuple[float, float]]  # of each labeling's mark

MOST_NAMED = 8
ADVICE = {
    "higher": "higher is better",
    "lower": "lower is better",
    "elbow": "look for where it levels off",
    "neither": "neither way is better",
}


@one_at_a_time
def plot_index(
    comparison: Comparison,
    index: str = DEFAULT_INDEX,
    null: NullTest | Iterable[NullTest] | Mapping[Any, NullTest] | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw an index against the number of clusters, and star its pick. Returns the Axes.

    `null` is a result of `null_test`, or a list or mapping of them. Each gives a band at its own k only,
    from the 5th to the 95th percentile of the scores of data without clusters.
    """
    scores, bands = _finite_scores(comparison, index), _null_bands(null, index)
    ax = _start_scores(ax, comparison, index, scores, "number of clusters")
    if bands:
        ks, low, high = np.array(bands).T
        ax.vlines(ks, low, high, color=GREY, linewidth=7, label="without clusters (5% to 95%)")
        ax.fill_between(ks, low, high, color=GREY, alpha=0.35, linewidth=0)
    places = {name: (comparison[name].n_clusters, score) for name, score in scores.items()}
    _draw_scores(ax, comparison, index, places, joined=len({k for k, _ in places.values()}) == len(places))
    ax.locator_params("x", steps=None, integer=True, min_n_ticks=1)
    return ax


@one_at_a_time
def plot_coverage(comparison: Comparison, index: str = DEFAULT_INDEX, ax: "Axes | None" = None) -> "Axes":
    """Draw an index against the share of rows that are not noise, and star its pick. Returns the Axes."""
    from matplotlib.ticker import PercentFormatter

    scores = _finite_scores(comparison, index)
    ax = _start_scores(ax, comparison, index, scores, "coverage")
    places = {name: (comparison[name].coverage, score) for name, score in scores.items()}
    _draw_scores(ax, comparison, index, places, joined=False)
    ax.set_xlim(min(0.9, *(x for x, _ in places.values())) - 0.03, 1.02)
    ax.set_xlabel("rows that are in a cluster")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return ax


@one_at_a_time
def plot_sums_of_squares(comparison: Comparison, ax: "Axes | None" = None) -> "Axes":
    """Draw the total sum of squares, split into `sse` and `ssb`, by number of clusters. Returns the Axes."""
    within, between = _finite_scores(comparison, "sse"), _finite_scores(comparison, "ssb")
    names = sorted((name for name in within if name in between), key=lambda name: comparison[name].n_clusters)
    if not names:
        raise NothingToPlot("No labeling has both a finite sse and a finite ssb.")
    ax = start(ax, "Total sum of squares (tss), split in two", _left_out(comparison, len(names)))
    counts = np.array([comparison[name].n_clusters for name in names])
    distinct = len(set(counts)) == len(counts)
    # Bars at equal k would hide each other, and at far-flung k they would be hairlines.
    places = counts if distinct and np.ptp(counts) < 3 * len(counts) else np.arange(len(counts))
    lower, upper = ([part[name] for name in names] for part in (within, between))
    width = 0.8 if len(names) <= 50 else 1
    ax.bar(places, lower, width, color=BLUE, label="within clusters (sse)")
    ax.bar(places, upper, width, bottom=lower, color=GREY, label="between clusters (ssb)")
    ticks = [k if distinct else f"{k} ({shorten(name, 13)})" for name, k in zip(names, counts, strict=True)]
    set_ticks(ax.xaxis, places, ticks, int(np.ptp(places)) + 1)
    ax.set(xlabel="number of clusters", ylabel="sum of squares")
    add_legend(ax)
    return ax


def _finite_scores(comparison: Comparison, index: str) -> dict[Hashable, float]:
    if not is_computed(first := next(iter(comparison.values())), index):
        raise NothingToPlot(
            f"{index} was not computed. Add it to indices. This result has: {', '.join(first)}."
        )
    scores = {
        name: score for name, score in defined_scores(comparison, index).items() if abs(score) < LARGEST
    }
    if not scores:
        raise NothingToPlot(f"No labeling has a finite {index}.")
    return scores


def _null_bands(null: Any, index: str) -> list[tuple[float, ...]]:
    if null is None:
        return []
    null = null.values() if isinstance(null, Mapping) else null
    tests = [null] if isinstance(null, NullTest) else list(null)
    for test in tests:
        if not isinstance(test, NullTest):
            raise TypeError(f"null must hold results of null_test, not a {type(test).__name__}.")
        if index not in test.null_scores:
            raise ValueError(f"The null test has no {index}. Add it to the indices of null_test.")
    return sorted((len(test.sizes), *test.bands[index]) for test in tests)


def _left_out(comparison: Comparison, shown: int) -> str:
    missing = len(comparison) - shown
    return f"{missing:,} of {len(comparison):,} left out, as undefined or infinite" if missing else ""


def _start_scores(
    ax: "Axes | None", comparison: Comparison, index: str, scores: Mapping[Hashable, float], against: str
) -> "Axes":
    ax = start(ax, f"{index} by {against}", _left_out(comparison, len(scores)))
    ax.set(xlabel=against, ylabel=ADVICE[which_is_better(index)])
    ax.grid(axis="y", color=GREY, alpha=0.4, linewidth=0.6)
    ax.margins(0.06, 0.12)
    return ax


def _draw_scores(ax: "Axes", comparison: Comparison, index: str, places: Places, joined: bool) -> None:
    line, size = "-" if joined else "", 5 if len(places) <= 50 else 2.5
    ax.plot(*np.array(sorted(places.values())).T, marker="o", color=BLUE, linestyle=line, markersize=size)
    with suppress(ValueError):  # this index cannot pick
        if (pick := recommend(comparison, index).name) in places:
            ax.plot(*places[pick], "*", color=ORANGE, markersize=14, label=f"best: {shorten(pick, 24)}")
    # Names such as "k=3" would only repeat the axis.
    if len(places) <= MOST_NAMED and not all(str(name).endswith(str(x)) for name, (x, _) in places.items()):
        _name_places(ax, places)
    add_legend(ax)


def _name_places(ax: "Axes", places: Places) -> None:
    """Less those whose names would overlap."""
    points = np.array(list(places.values()))
    extent = np.ptp(points, axis=0)
    relative = (points - points.min(axis=0)) / np.where(extent > 0, extent, 1)
    named: list[Any] = []
    for (name, place), spot in zip(places.items(), relative, strict=True):
        if all((np.abs(spot - other) > (0.3, 0.07)).any() for other in named):
            named.append(spot)
            side, shift = ("right", -7) if spot[0] > 0.6 else ("left", 7)
            text = ax.annotate(shorten(name), place, (shift, 4), textcoords="offset points", **VERBATIM)
            text.set(ha=side, fontsize="small", in_layout=False)
