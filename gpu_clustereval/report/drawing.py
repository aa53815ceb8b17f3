"""What the plots share: axes, colours, titles, and the user's text.

matplotlib is slow to import, so the functions that draw import it.
"""

import textwrap
import threading
from collections.abc import Callable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

import numpy as np

from ..results.text.printing import shorten as shorten
from ..support import Floats, Integers

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_CLUSTERS = 200  # more would be thinner than a pixel
MAX_TICKS = 20
LARGEST = 1e305  # beyond it, matplotlib's own arithmetic overflows
BLUE, ORANGE, GREY, INK = "#2b6ca3", "#d95f02", "#b8bec6", "#1f2933"
HUES = "#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#bcbd22", "#17becf"
METHOD_HUES = BLUE, "#1b9e77", "#b0589f", "#c99700", "#56b4e9", "#8a5a44", "#6a5acd", "#66a61e"
# Keeps $, _ and \ in the user's text from being read as a formula.
VERBATIM: dict[str, Any] = {"parse_math": False, "usetex": False}

# matplotlib's settings, pyplot's figures and the warning filters belong to the whole process.
_DRAWING = threading.RLock()

P = ParamSpec("P")
T = TypeVar("T")


class NothingToPlot(ValueError):
    """The result lacks what this plot shows."""


def one_at_a_time(draw: Callable[P, T]) -> Callable[P, T]:
    """Makes threads take turns, so that none sees or restores the settings of another's report."""

    @wraps(draw)
    def in_turn(*args: P.args, **kwargs: P.kwargs) -> T:
        with _DRAWING:
            return draw(*args, **kwargs)

    return in_turn


def start(ax: "Axes | None", title: str, *details: str, inches: tuple[float, float] | None = None) -> "Axes":
    """The axes, or new ones from pyplot, with a title."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=inches, layout="constrained")[1]
    lines = [line for part in (title, *details) for line in textwrap.wrap(part, 56)]
    ax.set_title("\n".join(lines), fontsize="medium", **VERBATIM)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def add_legend(ax: "Axes", columns: int = 2) -> None:
    """Under the axes, where it hides nothing."""
    from matplotlib.transforms import ScaledTranslation

    if not ax.get_legend_handles_labels()[0]:
        return
    upright = [len(tick.get_text()) for tick in ax.get_xticklabels() if tick.get_rotation()]
    points_down = 34 + 5 * max(upright, default=0) if ax.get_xlabel() else 2
    shift = ScaledTranslation(0, -points_down / 72, ax.figure.dpi_scale_trans)
    place: Any = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": ax.transAxes + shift}
    for text in ax.legend(**place, ncols=columns, frameon=False, fontsize="small").get_texts():
        text.set(**VERBATIM)


def set_ticks(
    axis: Any, places: Floats | Integers, names: Sequence[Any], extent: float, longest: int = 18
) -> None:
    """Names at ascending places, less those that would crowd the last."""
    kept = [0]
    for at in range(1, len(places)):
        if places[at] - places[kept[-1]] >= extent / MAX_TICKS:
            kept.append(at)
    texts = [shorten(names[at], longest) for at in kept]
    upright = axis.axis_name == "x" and len(texts) * max(map(len, texts)) > 40
    axis.set_ticks(places[kept], texts, fontsize="small", rotation=90 if upright else 0, **VERBATIM)


def cluster_colour(cluster: int) -> str:
    """The same in every plot and on the page. None is grey, which stands for noise."""
    rounds, hue = divmod(cluster, len(HUES))
    return blend(HUES[hue], 0.5 if rounds % 2 else 1)


def cluster_colours(clusters: Integers) -> Floats:
    from matplotlib.colors import to_rgba_array

    palette = to_rgba_array([cluster_colour(cluster) for cluster in range(2 * len(HUES))])
    return palette[clusters % len(palette)]


def method_colour(method: int) -> str:
    return METHOD_HUES[method % len(METHOD_HUES)]


def blend(colour: str, depth: float) -> str:
    """From white at 0 to this colour at 1."""
    return "#" + bytes(round(255 - depth * (255 - part)) for part in bytes.fromhex(colour[1:])).hex()


def places_of(shown: Integers, k: int) -> Integers:
    """Of each cluster and then of noise. The shown come first, then all others together, and then noise."""
    places = np.append(np.full(k, len(shown)), len(shown) + 1)
    places[shown] = np.arange(len(shown))
    return places


def largest_clusters(sizes: Integers | Floats, most: int = MAX_CLUSTERS) -> tuple[Integers, str]:
    """Those to show, in label order, and a remark if they are not all."""
    shown = np.sort(np.argsort(-sizes, kind="stable")[:most])
    return shown, f"the {len(shown)} largest of {len(sizes):,} clusters" if len(shown) < len(sizes) else ""
