"""The report's plots, each as an image with a caption."""

import base64
import io
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ..results.comparison import Comparison
from ..results.evaluation import Evaluation
from ..results.picking import deciding_indices, same_noise
from .comparison_plots import plot_coverage, plot_index, plot_sums_of_squares
from .drawing import NothingToPlot, one_at_a_time
from .heat_map import plot_cluster_distances
from .projection import plot_projection
from .silhouette_plot import plot_silhouettes

# Text stays text, so that the reader's fonts supply the scripts that matplotlib's lack.
SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "report"}
INCHES = 5.0, 4.1

BY_K = "Each dot is a clustering. A clear best stands out, and a flat run leaves the choice open."
SECOND = "A second opinion, which sets the spread between clusters against that inside them."
SQUARES = (
    "Each bar is the whole spread of the clustered rows, and the blue part is what stays inside the "
    "clusters. That shrinks with more clusters on any data, so look for where it stops falling quickly."
)
COVERAGE = "Clusterings further left call more rows noise. Most scores gain from leaving the hard rows out."
SILHOUETTES = (
    "Each band is a cluster, with its rows from the best fit down to the worst. Long bands are distinct "
    "clusters. Rows left of 0 are closer to another cluster."
)
PROJECTION = (
    "Each dot is a row, and similar rows lie close. A medoid is a cluster's most central row. A flat picture "
    "loses some of the spread, so clusters that overlap here may still be apart."
)
DISTANCES = (
    "The diagonal is the mean distance inside a cluster, and should be the darkest cell of its row. "
    "A dark cell elsewhere marks two clusters that are alike."
)


class Image(NamedTuple):
    base64: str  # of an SVG file
    title: str


Plot = tuple[Callable[..., Any], str]  # how to draw it, and its caption
Figures = tuple[list[tuple[Image, str]], list[str]]  # images with their captions, and why any are missing


def comparison_figures(comparison: Comparison) -> Figures:
    first = next(iter(comparison.values()))
    indices = deciding_indices(comparison) or list(first)[:1]
    plots: list[Plot] = [
        (partial(plot_index, comparison, index), caption)
        for index, caption in zip(indices, (BY_K, SECOND), strict=False)
    ]
    if "sse" in first and "ssb" in first:
        plots.append((partial(plot_sums_of_squares, comparison), SQUARES))
    if not same_noise(comparison.values()):
        plots += [(partial(plot_coverage, comparison, index), COVERAGE) for index in indices[:1]]
    return _draw_all(plots)


def labeling_figures(result: Evaluation, X: Any) -> Figures:
    plots: list[Plot] = [(partial(plot_silhouettes, result), SILHOUETTES)]
    if X is None:
        advice = "A map of the rows and a heat map of the clusters need the data: call save_report(path, X)."
        return _draw_all(plots, advice)
    plots.append((partial(plot_projection, X, result), PROJECTION))
    plots.append((partial(plot_cluster_distances, X, result), DISTANCES))
    return _draw_all(plots)


def _draw_all(plots: list[Plot], *remarks: str) -> Figures:
    figures, reasons = [], []
    for draw, caption in plots:
        try:
            figures.append((_image(draw), caption))
        except NothingToPlot as reason:
            reasons.append(f"A plot is left out. {reason}")
    return figures, list(dict.fromkeys([*reasons, *remarks]))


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
