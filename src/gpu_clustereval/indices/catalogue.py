"""All indices by name, and the choice among them."""

import difflib
from collections.abc import Iterable

from ..inputs.metrics import Metric
from . import medoids, separation, silhouettes, squares
from .record import Index

CATALOGUE = {
    index.name: index
    for index in (
        silhouettes.SILHOUETTE,
        silhouettes.SILHOUETTE_COVERED,
        separation.DUNN,
        squares.CALINSKI_HARABASZ,
        separation.DAVIES_BOULDIN,
        squares.SSE,
        squares.SSB,
        squares.TSS,
        squares.R_SQUARED,
        medoids.ENERGY,
        medoids.DUNN_MEDOID,
        medoids.DAVIES_BOULDIN_MEDOID,
        medoids.SILHOUETTE_AT_MEDOIDS,
    )
}


def select_indices(names: str | Iterable[str] | None, metric: Metric) -> list[Index]:
    if names is None:
        return [index for index in CATALOGUE.values() if index.default_under(metric)]
    names = [names] if isinstance(names, str) else list(dict.fromkeys(names))
    if names == ["all"]:
        return [index for index in CATALOGUE.values() if index.defined_under(metric)]
    if not names:
        raise ValueError("indices is empty. Name at least one index, or leave it out for the defaults.")
    return [_suited(name, metric) for name in names]


def look_up(name: str) -> Index:
    if name not in CATALOGUE:
        close = difflib.get_close_matches(str(name), CATALOGUE, n=1)
        advice = f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(CATALOGUE)}."
        raise ValueError(f"Unknown index {name!r}. {advice}")
    return CATALOGUE[name]


def _suited(name: str, metric: Metric) -> Index:
    if not look_up(name).defined_under(metric):
        raise ValueError(
            f"{name} measures to centroids, so it takes points under the euclidean metric, "
            f"not {metric.name}. The medoid indices work under any metric."
        )
    return CATALOGUE[name]
