"""The report's plots, each as an image with a caption."""

import base64
import io
import warnings
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, NamedTuple

from ..results.advice.methods import find_methods, sweep_of
from ..results.advice.picking import deciding_indices
from ..results.comparison import Comparison
from ..results.evaluation import Evaluation
from ..results.match import Match
from .comparison_plots import plot_index, plot_sums_of_squares
from .drawing import NothingToPlot, one_at_a_time
from .flow_plot import FlowPicture
from .projection import plot_projection
from .silhouette_plot import plot_silhouettes
from .tree_plot import TreePicture

# Text stays text, so that the reader's fonts supply the scripts that matplotlib's lack.
SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "report"}
INCHES = 5.0, 4.1

BY_K = (
    "A line joins one method's clusterings. A clear best stands out, and a flat run leaves the choice open."
)
SQUARES = (
    "Each bar is the whole spread of the clustered rows, and the blue part is what stays inside the "
    "clusters. That shrinks with more clusters on any data, so look for where it stops falling quickly."
)
SILHOUETTES = (
    "Each band is a cluster, with its rows from the best fit down to the worst. "
    "Those left of 0 are closer to another cluster, on average."
)
PROJECTION = (
    "The dots are the rows, and similar ones lie close. A flat map loses some of the differences between "
    "rows, so clusters that overlap here may still be apart."
)
TREE = (
    "Each column is one clustering, and each dot a cluster, with its label and its number of rows. A grey "
    "line leads from the cluster that gives it the most rows, and orange ones from others. Where many lines "
    "are orange, the borders are drawn anew, and the finer clusters are not just parts of the coarser."
)
FLOWS = (
    "Each bar is a cluster. One on the right has the colour of its partner, or is black if it has none. "
    "A dark or coloured ribbon holds rows that moved. A pale grey one holds rows that stayed with their "
    "pair, or that have no cluster on one side."
)


class Image(NamedTuple):
    base64: str  # of an SVG file
    title: str


Plot = tuple[Callable[..., Any], str]  # how to draw it, and its caption
Figures = tuple[list[tuple[Image, str]], list[str]]  # images with their captions, and why any are missing


def rival_figures(comparison: Comparison) -> Figures:
    """Only sweeps are drawn over k. The page itself has a bar for each rival."""
    methods, first = find_methods(comparison), next(iter(comparison.values()))
    if not any(method.is_sweep for method in methods):
        return [], []
    plots: list[Plot] = [
        (partial(plot_index, comparison, index), BY_K) for index in deciding_indices(comparison)[:1]
    ]
    if len(methods) == 1 and "sse" in first and "ssb" in first:
        plots.append((partial(plot_sums_of_squares, comparison), SQUARES))
    return _draw_all(plots)


def labeling_figures(result: Evaluation, X: Any) -> Figures:
    plots: list[Plot] = [] if X is None else [(partial(plot_projection, X, result), PROJECTION)]
    return _draw_all([*plots, (partial(plot_silhouettes, result), SILHOUETTES)])


def tree_figures(comparison: Comparison, focus: Hashable) -> Figures:
    if not sweep_of(comparison, focus):
        return [], []
    return _draw_all([(lambda ax: _at_its_size(TreePicture(comparison, focus), ax), TREE)])


def flow_figures(match: Match) -> Figures:
    return _draw_all([(partial(_at_its_size, FlowPicture(match)), FLOWS)])


def _at_its_size(picture: TreePicture | FlowPicture, ax: Any) -> Any:
    ax.figure.set_size_inches(picture.inches)
    return picture.draw(ax)


def _draw_all(plots: list[Plot]) -> Figures:
    figures, reasons = [], []
    for draw, caption in plots:
        try:
            figures.append((_image(draw), caption))
        except NothingToPlot as reason:
            reasons.append(f"A plot is left out. {reason}")
    return figures, list(dict.fromkeys(reasons))


@one_at_a_time
def _image(draw: Callable[..., Any]) -> Image:
    """On a figure of its own, which pyplot never learns of, and whatever the user's style."""
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(["default", SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure, drawn = Figure(INCHES, layout="constrained"), io.BytesIO()
        ax = draw(ax=figure.subplots())
        figure.savefig(drawn, format="svg", dpi=200, metadata={"Date": None})
    return Image(base64.b64encode(drawn.getvalue()).decode(), "; ".join(ax.get_title().splitlines()))
