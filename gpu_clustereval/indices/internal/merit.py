"""The index that picks by default, and the two that it adds to the silhouette."""

import math

from ...statistics.merit import MeritTerms
from ...statistics.needs import Need
from .record import Index


def merit_of(terms: MeritTerms) -> float:
    return terms.modularity * (1 + terms.gap) + terms.fit - 0.2 * terms.leak - 0.1 * terms.strays


INDICES = (
    Index(
        "merit",
        lambda stats: merit_of(stats.merit),
        Need.MERIT,
        "higher",
        "How well the clusters follow the gaps in the data, hold together and keep near neighbours together.",
        bounds=(-math.inf, 3),
        counts_noise=True,
        takes_weights=True,
    ),
    Index(
        "path_silhouette",
        lambda stats: stats.on_graph.over_rows(stats.on_graph.path_silhouettes),
        Need.PATHS,
        "higher",
        "The silhouette, with the widest gap on the way between two rows as their distance.",
        bounds=(-1, 1),
        counts_noise=True,
    ),
    Index(
        "modularity",
        lambda stats: stats.on_graph.modularity,
        Need.LINKS,
        "higher",
        "How many more of the links to a row's 10 nearest neighbours stay inside its cluster than by chance.",
        "Newman and Girvan (2004)",
        bounds=(-1, 1),
        counts_noise=True,
    ),
)
