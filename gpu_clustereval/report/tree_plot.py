"""How clusters split from coarse labelings to fine ones."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..results.advice.methods import levels_around, sweep_of
from ..results.advice.picking import labeling_to_show
from ..results.comparison import Comparison
from ..results.partitions import partition_of
from ..results.text.printing import whole_percent
from ..statistics.contingency.counting import codes_of
from ..statistics.contingency.flows import AFTER, Flows
from ..support import Floats, Integers, counted
from ..support.docstrings import PLOTS, with_parameters
from .drawing import (
    GREY,
    INK,
    ORANGE,
    VERBATIM,
    NothingToPlot,
    largest_clusters,
    one_at_a_time,
    shorten,
    start,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_NODES = 40  # of one labeling
MIN_SHARE = 0.1  # of the finer cluster, for a line to be drawn
NAME_ROOM = 0.55  # of the way to the next labeling
LARGEST_DOT = 150  # in square points


@one_at_a_time
@with_parameters(PLOTS)
def plot_tree(
    comparison: Comparison, labelings: Iterable[Hashable] | None = None, ax: "Axes | None" = None
) -> "Axes":
    """Draw how the clusters split from coarse labelings to fine ones, as R's clustree does.

    Each column is a labeling and each dot a cluster, coloured by its mean silhouette if that was computed. It
    shows 10 labelings around the best and the 40 largest clusters of each, and the title says what is left
    out.

    Parameters
    ----------
    labelings : iterable of hashable, default=None
        The names of those to draw, in their order. None takes the method of the best labeling or, if that is
        in no sweep, all labelings by their numbers of clusters.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Raises
    ------
    ValueError
        If fewer than two labelings have clusters.

    Examples
    --------
    >>> from sklearn.cluster import KMeans
    >>> import gpu_clustereval as ce
    >>> result = ce.sweep([[0], [1], [2], [10], [11], [12]], KMeans(), {"n_clusters": [2, 3, 4]})
    >>> ax = ce.plot_tree(result)
    """
    return TreePicture(comparison, labeling_to_show(comparison), labelings).draw(ax)


class Edges(NamedTuple):
    shares: Floats  # [node][finer node], of the finer one
    greatest: Floats  # of each finer node, from any cluster, shown or not


class TreePicture:
    """A level is one labeling, and a node one of its clusters that is shown."""

    def __init__(self, comparison: Comparison, focus: Hashable, labelings: Iterable[Hashable] | None = None):
        if labelings is None:
            labelings = sweep_of(comparison, focus) or sorted(
                comparison, key=lambda name: comparison[name].n_clusters
            )
        elif isinstance(labelings, str):
            raise TypeError(f"labelings must be a list of names, not {labelings!r}.")
        self._names = levels_around([name for name in labelings if comparison[name].n_clusters], focus)
        if len(self._names) < 2:
            raise NothingToPlot("A tree takes at least two labelings that have clusters.")
        self._comparison, self._levels = comparison, [comparison[name] for name in self._names]
        self._focus = focus
        self._nodes = [largest_clusters(level.masses, MAX_NODES)[0] for level in self._levels]
        self._height = max(map(len, self._nodes))
        self.inches = max(6.5, 1.2 + 1.05 * len(self._levels)), max(4.2, 2.3 + 0.19 * self._height)

    def _edges(self) -> Iterator[Edges]:
        sides = [codes_of(partition_of(level)) for level in self._levels]
        for at, (coarse, fine) in enumerate(pairwise(self._levels)):
            flows = Flows((sides[at], sides[at + 1]), (coarse.n_clusters, fine.n_clusters), fine.weights)
            (ours, theirs), (old, new), shares = self._nodes[at : at + 2], flows.ends, flows.shares[AFTER]
            shown = np.isin(old, ours) & np.isin(new, theirs)
            table, greatest = np.zeros((len(ours), len(theirs))), np.zeros(fine.n_clusters)
            table[np.searchsorted(ours, old[shown]), np.searchsorted(theirs, new[shown])] = shares[shown]
            np.maximum.at(greatest, new, shares)
            yield Edges(table, greatest[theirs])

    def draw(self, ax: "Axes | None" = None) -> "Axes":
        ax = start(ax, "How the clusters split, from coarse to fine", *self._left_out(), inches=self.inches)
        edges = list(self._edges())
        masses = [level.masses[nodes] for level, nodes in zip(self._levels, self._nodes, strict=True)]
        heaviest = max(map(np.max, masses))
        masses = [each / heaviest for each in masses]
        places = _lay_out([each.shares * masses[x + 1] for x, each in enumerate(edges)], self._height)
        for x, each in enumerate(edges):
            _draw_edges(ax, each, x, places, masses[x + 1])
        self._draw_nodes(ax, places, masses)
        self._name_levels(ax)
        ax.set(xlim=(-0.2, len(places) - 0.3), ylim=(self._height - 0.3, -0.7), yticks=[])
        ax.spines[["left", "bottom"]].set_visible(False)
        return ax

    def _draw_nodes(self, ax: "Axes", places: list[Floats], masses: list[Floats]) -> None:
        from matplotlib import colormaps

        widths = np.concatenate(
            [
                level.clusters.get("silhouette", np.full(level.n_clusters, np.nan))[nodes]
                for level, nodes in zip(self._levels, self._nodes, strict=True)
            ]
        )
        reach = np.fmax.reduce(np.abs(widths), initial=0.1)
        dots = ax.scatter(
            np.repeat(range(len(places)), list(map(len, places))),
            np.concatenate(places),
            14 + LARGEST_DOT * np.concatenate(masses),
            widths,
            cmap=colormaps["RdYlBu"].with_extremes(bad=GREY),
            vmin=-reach,
            vmax=reach,
            plotnonfinite=True,
            edgecolors=INK,
            linewidths=0.5,
            zorder=2,
        )
        if not np.isnan(widths).all():
            ax.figure.colorbar(dots, ax=ax, label="mean silhouette", fraction=0.025, pad=0.01, aspect=30)
        style: dict[str, Any] = {"textcoords": "offset points", "va": "center", "fontsize": 7.5, **VERBATIM}
        style["bbox"] = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0}
        for x, (level, nodes) in enumerate(zip(self._levels, self._nodes, strict=True)):
            for node, y, mass in zip(nodes, places[x], masses[x], strict=True):
                name = f"{shorten(level.clusters['label'][node], 9)} ({level.clusters['size'][node]:,})"
                ax.annotate(name, (x, y), (2 + np.sqrt(14 + LARGEST_DOT * mass) / 2, 0), **style)

    def _name_levels(self, ax: "Axes") -> None:
        titles = []
        for name, level, nodes in zip(self._names, self._levels, self._nodes, strict=True):
            count = counted(level.n_clusters, "cluster")
            lines = [
                shorten(name, 16),
                count if len(nodes) == level.n_clusters else f"{len(nodes)} of {level.n_clusters:,}",
            ]
            titles.append(
                "\n".join(
                    lines + ([f"noise: {whole_percent(1 - level.coverage)}"] if level.coverage < 1 else [])
                )
            )
        ax.set_xticks(np.arange(len(titles)) + 0.2, titles, fontsize=8, **VERBATIM)
        ax.tick_params(length=0)
        for name, tick in zip(self._names, ax.get_xticklabels(), strict=True):
            tick.set_fontweight("bold" if name == self._focus else "normal")

    def _left_out(self) -> list[str]:
        levels, remarks = self._levels, []
        if len(levels) < len(self._comparison):
            remarks.append(f"{len(levels)} of {len(self._comparison):,} labelings")
        if any(level.n_clusters > MAX_NODES for level in levels):
            remarks.append(f"the {MAX_NODES} largest clusters of each")
        remarks.append(f"a line brings at least {MIN_SHARE:.0%} of the finer cluster")
        if any(np.isnan(level.clusters.get("silhouette", np.nan)).any() for level in levels):
            remarks.append("a grey dot has no silhouette computed")
        return remarks


def _draw_edges(ax: "Axes", edges: Edges, x: int, places: list[Floats], masses: Floats) -> None:
    """Each ends level, short of its dot, so that one which passes another dot does not seem to touch it."""
    from matplotlib.collections import LineCollection
    from matplotlib.colors import to_rgba

    old, new = np.nonzero(edges.shares >= MIN_SHARE)
    shares = edges.shares[old, new]
    lines = [
        [(x + NAME_ROOM, ours), (x + 0.88, theirs), (x + 1, theirs)]
        for ours, theirs in zip(places[x][old], places[x + 1][new], strict=True)
    ]
    colours = [
        to_rgba(INK, 0.5) if share == greatest else to_rgba(ORANGE, min(1, 2 * share))
        for share, greatest in zip(shares, edges.greatest[new], strict=True)
    ]
    widths = 0.3 + 3.5 * np.sqrt(shares * masses[new])
    ax.add_collection(LineCollection(lines, colors=colours, linewidths=widths, zorder=1))


def _lay_out(edges: list[Floats], height: int) -> list[Floats]:
    """Nodes follow their main sources, and stand level with their parts where there is room."""
    from scipy.optimize import isotonic_regression  # slow to import

    orders: list[Integers] = [np.arange(len(edges[0]))]
    for table in edges:
        ranked = table[orders[-1]]
        mean = _mean_place(ranked.T, np.arange(len(ranked)), len(ranked))
        orders.append(np.lexsort((mean, np.where(ranked.any(axis=0), ranked.argmax(axis=0), len(ranked)))))
    places: list[Floats] = [(np.argsort(orders[-1]) + 0.5) * height / len(orders[-1]) - 0.5]
    for table, order in zip(edges[::-1], orders[-2::-1], strict=True):
        steps = np.arange(len(order))
        wanted = _mean_place(table[order], places[0], steps * height / len(order))
        spaced = isotonic_regression(wanted - steps).x.clip(0, height - len(order)) + steps
        places.insert(0, spaced[np.argsort(order)])
    return places


def _mean_place(table: Floats, places: Any, otherwise: Any) -> Floats:
    totals = table.sum(axis=1)
    return np.where(totals > 0, table @ places / np.where(totals > 0, totals, 1), otherwise)
