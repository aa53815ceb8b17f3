"""All indices by name, and the choice among them."""

import difflib
from collections.abc import Iterable

from ..external.catalogue import DEFAULTS, EXTERNAL
from ..external.record import ExternalIndex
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
    names = _listed(names)
    if names == ["all"]:
        return [index for index in CATALOGUE.values() if index.defined_under(metric)]
    return [_suited(name, metric) for name in names]


def select_external(names: str | Iterable[str] | None) -> list[ExternalIndex]:
    names = _listed(DEFAULTS if names is None else names)
    if names == ["all"]:
        return list(EXTERNAL.values())
    for name in names:
        if name in CATALOGUE:
            raise ValueError(f"{name} scores one labeling against the data. Use evaluate(X, labels) for it.")
        if name not in EXTERNAL:
            raise _unknown(name, EXTERNAL)
    return [EXTERNAL[name] for name in names]


def look_up(name: str) -> Index:
    if name in EXTERNAL:
        raise ValueError(f"{name} compares two labelings. Use agreement(truth, labels) for it.")
    if name not in CATALOGUE:
        raise _unknown(name, CATALOGUE)
    return CATALOGUE[name]


def which_is_better(name: str) -> str:
    return EXTERNAL[name].better if name in EXTERNAL else CATALOGUE[name].better


def _listed(names: str | Iterable[str]) -> list[str]:
    names = [names] if isinstance(names, str) else list(dict.fromkeys(names))
    if not names:
        raise ValueError("indices is empty. Name at least one index, or leave it out for the defaults.")
    return names


def _unknown(name: str, choices: Iterable[str]) -> ValueError:
    close = difflib.get_close_matches(str(name), [*CATALOGUE, *EXTERNAL], n=1)
    advice = f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(choices)}."
    return ValueError(f"Unknown index {name!r}. {advice}")


def _suited(name: str, metric: Metric) -> Index:
    if not look_up(name).defined_under(metric):
        raise ValueError(
            f"{name} measures to centroids, so it takes points under the euclidean metric, "
            f"not {metric.name}. The medoid indices work under any metric."
        )
    return CATALOGUE[name]
