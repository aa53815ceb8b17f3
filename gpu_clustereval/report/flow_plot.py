"""Where the rows go from one labeling to another, as ribbons between two columns of bars."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ..results.match import Match
from ..results.text.match import amount, largest_changes, unit_of
from ..statistics.contingency.flows import AFTER, BEFORE
from ..support import Floats, Integers
from ..support.docstrings import PLOTS, with_parameters
from .drawing import GREY, INK, VERBATIM, blend, cluster_colour, one_at_a_time, places_of, shorten, start

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_BARS = 40  # of clusters, on each side
MAX_CHANGED_BARS = 20  # if there are more, since the ribbons to the rest take room too
RESTS = ("in other clusters", "noise", "missing before"), ("in other clusters", "noise", "missing after")
BAR = 0.025  # its width, where the two columns are 1 apart


@one_at_a_time
@with_parameters(PLOTS)
def plot_flows(match: Match, ax: "Axes | None" = None) -> "Axes":
    """Draw where the rows went between two labelings, with a bar for each cluster and ribbons between them.

    Ribbons of rows that moved have the colour of the cluster that they left, and all others are pale. Beyond
    40 clusters on a side, it shows those that changed most.

    Parameters
    ----------
    match : Match
        The result of `match`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    See Also
    --------
    plot_tree : Draw more than two labelings.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> ax = ce.plot_flows(ce.match(["a", "a", "a", "b", "b"], [1, 1, 2, 0, 0]))
    """
    return FlowPicture(match).draw(ax)


class FlowPicture:
    """On each side, the bars of the clusters that are shown come first, and then those of RESTS."""

    def __init__(self, match: Match):
        self._match, self._shown = match, _choose(match)
        self._is_cut = any(
            len(shown) < np.count_nonzero(sizes)
            for shown, sizes in zip(self._shown, match.sizes, strict=True)
        )
        self._table = self._count()
        self.inches = 7.5, max(4, 1.4 + 0.27 * max(self._table.shape))

    def _count(self) -> Floats:
        """The amount between each two bars."""
        overlap, shape = self._match.overlap, tuple(len(shown) + len(RESTS[0]) for shown in self._shown)
        bars = [
            places_of(shown, side.k)[side.codes_with_noise]
            for side, shown in zip(overlap.sides, self._shown, strict=True)
        ]
        table = np.zeros(shape)
        cells = tuple(each[rows] for each, rows in zip(bars, overlap.rows, strict=True))
        np.add.at(table, cells, overlap.weights.values if overlap.weights else 1.0)
        if not overlap.weights:  # which rows on one side alone do not have
            table[:, -1] = np.bincount(bars[BEFORE][overlap.lone_rows[BEFORE]], minlength=shape[BEFORE])
            table[-1] = np.bincount(bars[AFTER][overlap.lone_rows[AFTER]], minlength=shape[AFTER])
        if self._is_cut:  # all the rest would leave no room for what is shown
            table[len(self._shown[BEFORE]) :, len(self._shown[AFTER]) :] = 0
        return table

    def draw(self, ax: "Axes | None" = None) -> "Axes":
        match, table, shown = self._match, self._table, self._shown
        cut = [
            f"{len(each)} of {np.count_nonzero(sizes):,}"
            for each, sizes in zip(shown, match.sizes, strict=True)
        ]
        ax = start(
            ax,
            "Where the rows went" + (f", by {unit_of(match)}" if match.overlap.weights else ""),
            f"only the flows of the largest changes: {cut[0]} clusters before, and {cut[1]} after"
            if self._is_cut
            else "",
            inches=self.inches,
        )
        heights = table / table.sum() * max(table.shape) * 0.75  # a line of text is about 0.5 high
        tops = [_stack(heights.sum(axis=1 - side)) for side in (BEFORE, AFTER)]
        bottom = max(each[-1] for each in tops)
        tops = [each[:-1] + (bottom - each[-1]) / 2 for each in tops]
        left = tops[BEFORE][:, None] + heights.cumsum(axis=1) - heights
        right = tops[AFTER] + heights.cumsum(axis=0) - heights
        for old, new in np.argwhere(table):
            moved = self._moved(old, new)
            source = cluster_colour(old) if old < len(shown[BEFORE]) else blend(INK, 0.65)
            ribbon = _ribbon(left[old, new], right[old, new], heights[old, new])
            ribbon.set(facecolor=source if moved else GREY, alpha=0.65 if moved else 0.4, zorder=1 + moved)
            ax.add_artist(ribbon)
        for side in BEFORE, AFTER:
            self._draw_bars(ax, side, tops[side], heights.sum(axis=1 - side))
        ax.set(xlim=(-0.55, 1.55), ylim=(bottom, -0.8))
        ax.set_axis_off()
        return ax

    def _moved(self, old: int, new: int) -> bool:
        """A cluster that is shown has its partner shown too."""
        (olds, news), partners = self._shown, self._match.flows.partners[BEFORE]
        if old < len(olds) and new < len(news):
            return bool(partners[olds[old]] != news[new])
        return old <= len(olds) and new <= len(news)

    def _draw_bars(self, ax: "Axes", side: int, tops: Floats, heights: Floats) -> None:
        shown, amounts = self._shown[side], self._table.sum(axis=1 - side)
        names = [*(shorten(label, 20) for label in self._match.labels(side)[shown]), *RESTS[side]]
        colours = {cluster: cluster_colour(bar) for bar, cluster in enumerate(self._shown[BEFORE])}
        namesakes = self._match.flows.partners[AFTER][shown] if side == AFTER else shown
        fills = [*(colours.get(cluster, INK) for cluster in namesakes), *[GREY] * len(RESTS[side])]
        x, align = ((-BAR / 2, "right"), (1 + BAR / 2, "left"))[side]
        ax.bar(x, heights, BAR, tops, color=fills, zorder=3)
        text: dict[str, Any] = {"ha": align, "va": "center", "fontsize": "small", **VERBATIM}
        x += BAR if side == AFTER else -BAR
        ax.text(x, -0.5, ("Before", "After")[side], weight="bold", **text)
        for bar in np.flatnonzero(amounts):
            slant = "normal" if bar < len(shown) else "italic"
            ax.text(
                x, tops[bar] + heights[bar] / 2, f"{names[bar]} ({amount(amounts[bar])})", style=slant, **text
            )


def _ribbon(left: float, right: float, height: float) -> Any:
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    upper = np.array([(0, left), (0.5, left), (0.5, right), (1, right)])
    steps = [Path.MOVETO, *[Path.CURVE4] * 3, Path.LINETO, *[Path.CURVE4] * 3]
    return PathPatch(Path(np.r_[upper, np.add(upper[::-1], (0, height))], steps), linewidth=0)


def _stack(heights: Floats) -> Floats:
    """The top of each bar, with room for its name, and then the end of the last."""
    room = np.where(heights > 0, np.maximum(heights + 0.2, 0.85), 0)
    return np.append(room.cumsum() - (room + heights) / 2, room.sum())


def _choose(match: Match) -> list[Integers]:
    """The clusters of each side, in an order in which few ribbons cross."""
    flows = match.flows
    shown: list[Integers] = list(map(np.flatnonzero, match.sizes))
    if max(map(len, shown)) > MAX_BARS:
        shown = _most_changed(match)
    ranks = np.full(flows.ks[BEFORE], len(shown[BEFORE]))
    ranks[shown[BEFORE]] = np.arange(len(shown[BEFORE]))
    # A cluster after stands by its greatest source, and last if it has none.
    (old, new), greatest = flows.ends, np.zeros(flows.ks[AFTER], flows.shared.dtype)
    np.maximum.at(greatest, new, flows.shared)
    main, places = flows.shared == greatest[new], np.full(flows.ks[AFTER], len(ranks))
    np.minimum.at(places, new[main], ranks[old[main]])
    return [shown[BEFORE], shown[AFTER][np.argsort(places[shown[AFTER]], kind="stable")]]


def _most_changed(match: Match) -> list[Integers]:
    """Each with the clusters that hold its large parts, and their partners. If none changed, the first."""
    flows = match.flows
    shown: list[dict[int, None]] = [{}, {}]
    changed = largest_changes(match)
    for line in (changed if len(changed) else np.arange(len(match.changes.kinds)))[:MAX_BARS]:
        more = [each.copy() for each in shown]
        for side, clusters in enumerate(match.changes.clusters):
            if (cluster := clusters[line]) >= 0:
                small = flows.small_parts(side, cluster)[: MAX_CHANGED_BARS // 4]
                others = flows.ends[1 - side][np.r_[flows.large_flows(side, cluster), small]]
                more[side] |= dict.fromkeys([cluster, *flows.partners[1 - side][others]])
                more[1 - side] |= dict.fromkeys(others)
        more = [{cluster: None for cluster in each if cluster >= 0} for each in more]
        if max(map(len, more)) > MAX_CHANGED_BARS:
            break
        shown = more
    return [np.array(list(each), np.intp) for each in shown]
