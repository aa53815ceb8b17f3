"""Plots with a mark for each labeling."""

from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from ..analysis.null import NullTest
from ..indices.catalogue import which_is_better
from ..results.advice.methods import Method, find_methods
from ..results.advice.picking import (
    DEFAULT_INDEX,
    FALLBACK_INDEX,
    deciding_indices,
    defined_scores,
    is_computed,
    recommend,
)
from ..results.comparison import Comparison
from ..support.docstrings import PLOTS, with_parameters
from .drawing import (
    BLUE,
    GREY,
    INK,
    LARGEST,
    MAX_TICKS,
    ORANGE,
    VERBATIM,
    NothingToPlot,
    add_legend,
    method_colour,
    one_at_a_time,
    set_ticks,
    shorten,
    start,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Places = Mapping[Hashable, tuple[float, float]]  # of each labeling's mark

MAX_METHODS = 12  # in a legend
ADVICE = {
    "higher": "higher is better",
    "lower": "lower is better",
    "elbow": "look for where it levels off",
    "neither": "neither way is better",
}


@one_at_a_time
@with_parameters(PLOTS)
def plot_index(
    comparison: Comparison,
    index: str | None = None,
    null: NullTest | Iterable[NullTest] | Mapping[Any, NullTest] | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw an index of each labeling, with a star on its pick.

    A line over the number of clusters joins the labelings of one method: those whose names differ in one
    number that k follows, such as "ward, k=2" and "ward, k=3". If there are none, each gets a named bar.

    Parameters
    ----------
    index : str, default=None
        One of the comparison's indices. None takes the one that `best` picks by, or silhouette_covered if
        `null` is given.
    null : NullTest, or list or mapping of NullTest, default=None
        Results of `null_test` with a clusterer. Each adds a band at its own k, from the 5th to the 95th
        percentile of the scores of noise.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Raises
    ------
    ValueError
        If the index was not computed, or is finite for no labeling.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> import gpu_clustereval as ce
    >>> result = ce.sweep([[0], [1], [2], [10], [11], [12]], KMeans(), {"n_clusters": [2, 3, 4]})
    >>> ax = ce.plot_index(result, "silhouette")
    """
    index = index or (_leading_index(comparison) if null is None else FALLBACK_INDEX)
    scores, bands = _finite_scores(comparison, index), _null_bands(null, index)
    methods = find_methods(comparison)
    if not (bands or any(method.is_sweep for method in methods)):
        return _draw_bars(ax, comparison, index, scores)
    ax = _start_scores(ax, comparison, index, scores, "number of clusters")
    if bands:
        ks, low, high = np.array(bands).T
        ax.vlines(ks, low, high, color=GREY, linewidth=7, label="without clusters (5% to 95%)")
        ax.fill_between(ks, low, high, color=GREY, alpha=0.35, linewidth=0)
    places = {name: (comparison[name].n_clusters, score) for name, score in scores.items()}
    _draw_scores(ax, comparison, index, places, methods, joined=True)
    ax.locator_params("x", steps=None, integer=True, min_n_ticks=1)
    return ax


@one_at_a_time
@with_parameters(PLOTS)
def plot_coverage(comparison: Comparison, index: str | None = None, ax: "Axes | None" = None) -> "Axes":
    """Draw an index against the share of rows that are not noise, with a star on its pick.

    Parameters
    ----------
    index : str, default=None
        One of the comparison's indices. None takes the one that `best` picks by.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Raises
    ------
    ValueError
        If the index was not computed, or is finite for no labeling.

    Examples
    --------
    >>> from sklearn.cluster import DBSCAN
    >>> import gpu_clustereval as ce
    >>> result = ce.sweep([[0], [1], [3], [10], [11], [14]], DBSCAN(min_samples=2), {"eps": [1, 2, 3]})
    >>> ax = ce.plot_coverage(result)
    """
    from matplotlib.ticker import PercentFormatter

    index = index or _leading_index(comparison)
    scores = _finite_scores(comparison, index)
    ax = _start_scores(ax, comparison, index, scores, "coverage")
    places = {name: (comparison[name].coverage, score) for name, score in scores.items()}
    _draw_scores(ax, comparison, index, places, find_methods(comparison), joined=False)
    ax.set_xlim(min(0.9, *(x for x, _ in places.values())) - 0.03, 1.015)
    ax.set_xlabel("rows that are in a cluster")
    ax.locator_params("x", nbins=5, steps=[1, 2, 5, 10])
    ax.xaxis.set_major_formatter(PercentFormatter(1, 0))
    return ax


@one_at_a_time
@with_parameters(PLOTS)
def plot_sums_of_squares(comparison: Comparison, ax: "Axes | None" = None) -> "Axes":
    """Draw how the total sum of squares splits into sse and ssb in each labeling, as in an elbow plot.

    The bars of one method stand over its numbers of clusters. Those of several lie beside their names.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Raises
    ------
    ValueError
        If the indices sse and ssb were not computed.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> import gpu_clustereval as ce
    >>> result = ce.sweep([[0], [1], [2], [10], [11], [12]], KMeans(), {"n_clusters": [2, 3, 4]})
    >>> ax = ce.plot_sums_of_squares(result)
    """
    within, between = _finite_scores(comparison, "sse"), _finite_scores(comparison, "ssb")
    methods = find_methods(comparison)
    names = [name for method in methods for name in method.labelings if name in within and name in between]
    if not names:
        raise NothingToPlot("No labeling has both a finite sse and a finite ssb.")
    ax = start(ax, "Total sum of squares (tss), split in two", _left_out(comparison, len(names)))
    counts = np.array([comparison[name].n_clusters for name in names])
    lower, upper = ([part[name] for name in names] for part in (within, between))
    width = 0.8 if len(names) <= 50 else 1
    inside: dict[str, Any] = {"color": BLUE, "label": "within clusters (sse)"}
    outside: dict[str, Any] = {"color": GREY, "label": "between clusters (ssb)"}
    if len(methods) == 1 and len(set(counts)) == len(counts):
        # At far-flung k, the bars would be hairlines.
        places = counts if np.ptp(counts) < 3 * len(counts) else counts.argsort().argsort()
        ax.bar(places, lower, width, **inside)
        ax.bar(places, upper, width, bottom=lower, **outside)
        set_ticks(ax.xaxis, np.sort(places), sorted(counts), int(np.ptp(places)) + 1)
        ax.set(xlabel="number of clusters", ylabel="sum of squares")
    else:
        ax.barh(range(len(names)), lower, width, **inside)
        ax.barh(range(len(names)), upper, width, left=lower, **outside)
        _name_bars(ax, comparison, names)
        ax.set_xlabel("sum of squares")
    add_legend(ax)
    return ax


def _leading_index(comparison: Comparison) -> str:
    return next(iter(deciding_indices(comparison)), DEFAULT_INDEX)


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


def _fair_pick(comparison: Comparison, index: str) -> list[Hashable]:
    """The one, or none if this index cannot pick."""
    with suppress(ValueError):
        return [recommend(comparison, index).name]
    return []


def _draw_bars(
    ax: "Axes | None", comparison: Comparison, index: str, scores: Mapping[Hashable, float]
) -> "Axes":
    better = which_is_better(index)
    ranked = sorted(scores, key=lambda name: -scores[name] if better == "higher" else scores[name])
    names, colours = ranked[:MAX_TICKS], {name: method_colour(at) for at, name in enumerate(comparison)}
    cut = f"the first {len(names)} of {len(ranked):,}" if len(names) < len(ranked) else ""
    ax = start(ax, f"{index} of each labeling", _left_out(comparison, len(scores)), cut)
    bars = ax.barh(
        range(len(names)), [scores[name] for name in names], 0.7, color=[colours[n] for n in names]
    )
    best = _fair_pick(comparison, index)
    texts = [f"{scores[name]:.3g}" + (" \N{BLACK STAR} best" if name in best else "") for name in names]
    ax.bar_label(bars, texts, padding=3, fontsize="small")
    ax.axvline(0, color=INK, linewidth=0.6)
    ax.margins(x=0.3)
    ax.set_xlabel(ADVICE[better].replace(ADVICE["elbow"], "it improves with k by itself"))
    _name_bars(ax, comparison, names)
    return ax


def _name_bars(ax: "Axes", comparison: Comparison, names: list[Hashable]) -> None:
    ticks = [f"{shorten(name)} (k = {comparison[name].n_clusters:,})" for name in names]
    set_ticks(ax.yaxis, np.arange(len(names)), ticks, len(names), longest=32)
    ax.invert_yaxis()


def _draw_scores(
    ax: "Axes", comparison: Comparison, index: str, places: Places, methods: list[Method], joined: bool
) -> None:
    """Sweeps are named in the legend, and lone labelings beside their marks."""
    size = 5 if len(places) <= 50 else 2.5
    lone: list[Hashable] = []
    for at, method in enumerate(methods):
        if not (drawn := {name: places[name] for name in method.labelings if name in places}):
            continue
        style: dict[str, Any] = {"color": method_colour(at), "markersize": size}
        if method.is_sweep:
            label = shorten(method.name, 24) if at < MAX_METHODS else ""
            if label.startswith("_"):  # matplotlib would hide it
                label = "\N{ZERO WIDTH SPACE}" + label
            style |= {"marker": "o", "linestyle": "-" if joined else "", "label": label}
        else:
            style |= {"marker": "s", "linestyle": ""}
            lone += drawn
        ax.plot(*np.array(list(drawn.values())).T, **style)
    for pick in _fair_pick(comparison, index):
        if pick in places:
            ax.plot(*places[pick], "*", color=ORANGE, markersize=14, label=f"best: {shorten(pick, 24)}")
    _name_places(ax, places, lone[:MAX_TICKS])
    add_legend(ax)


def _name_places(ax: "Axes", places: Places, names: list[Hashable]) -> None:
    """Less those whose names would overlap."""
    points = np.array(list(places.values()))
    extent = np.ptp(points, axis=0)
    relative = (points - points.min(axis=0)) / np.where(extent > 0, extent, 1)
    named: list[Any] = []
    for (name, place), spot in zip(places.items(), relative, strict=True):
        if name in names and all((np.abs(spot - other) > (0.3, 0.07)).any() for other in named):
            named.append(spot)
            side, shift = ("right", -7) if spot[0] > 0.6 else ("left", 7)
            text = ax.annotate(shorten(name), place, (shift, 4), textcoords="offset points", **VERBATIM)
            text.set(ha=side, fontsize="small", in_layout=False)
