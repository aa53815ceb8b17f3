"""The report's plots, each as an image with a caption."""

import base64
import io
import warnings
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from ..results.comparison import Comparison
from ..results.ranking import same_noise
from .comparison_plots import plot_coverage, plot_index, plot_sums_of_squares
from .drawing import NothingToPlot, load, one_at_a_time
from .heat_map import plot_cluster_distances
from .markup import Html, tag
from .projection import plot_projection
from .silhouette_plot import plot_silhouettes
from .verdict import advisers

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

Plot = tuple[Callable[..., Any], str]


def comparison_figures(comparison: Comparison) -> Html:
    first = next(iter(comparison.values()))
    indices = advisers(comparison) or list(first)[:1]
    plots: list[Plot] = [
        (partial(plot_index, comparison, index), caption)
        for index, caption in zip(indices, (BY_K, SECOND), strict=False)
    ]
    if "sse" in first and "ssb" in first:
        plots.append((partial(plot_sums_of_squares, comparison), SQUARES))
    if not same_noise(comparison.values()):
        plots += [(partial(plot_coverage, comparison, index), COVERAGE) for index in indices[:1]]
    return _grid(plots)


def labeling_figures(comparison: Comparison, name: Hashable, X: Any) -> Html:
    result = comparison[name]
    plots: list[Plot] = [(partial(plot_silhouettes, result), SILHOUETTES)]
    if X is None:
        advice = "A map of the rows and a heat map of the clusters need the data: call save_report(path, X)."
        return _grid(plots, advice)
    plots.append((partial(plot_projection, X, result), PROJECTION))
    plots.append((partial(plot_cluster_distances, X, result), DISTANCES))
    return _grid(plots)


def _grid(plots: list[Plot], *remarks: str) -> Html:
    figures, reasons = [], []
    for draw, caption in plots:
        try:
            figures.append(tag("figure", _image(draw), tag("figcaption", caption)))
        except NothingToPlot as reason:
            reasons.append(f"A plot is left out. {reason}")
    asides = (tag("p", text, class_="aside") for text in dict.fromkeys([*reasons, *remarks]))
    return tag("div", tag("div", *figures, class_="figures"), *asides)


@one_at_a_time
def _image(draw: Callable[..., Any]) -> Html:
    """On a figure of its own, which pyplot never learns of, and whatever the user's style."""
    with load("matplotlib.style").context(["default", SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure, drawn = load("matplotlib.figure").Figure(INCHES, layout="constrained"), io.BytesIO()
        ax = draw(ax=figure.subplots())
        figure.savefig(drawn, format="svg", dpi=200, metadata={"Date": None})
    source = f"data:image/svg+xml;base64,{base64.b64encode(drawn.getvalue()).decode()}"
    return tag("img", src=source, alt="Plot: " + "; ".join(ax.get_title().splitlines()))
