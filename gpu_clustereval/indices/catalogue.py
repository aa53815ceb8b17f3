"""All indices by name, and the choice among them."""

import difflib
from collections.abc import Collection, Iterable

from ..inputs import Metric
from ..statistics.needs import Need
from .external.catalogue import DEFAULTS, EXTERNAL
from .external.record import ExternalIndex
from .internal import (
    averages,
    centroids,
    density,
    medoids,
    merit,
    ranks,
    scatter,
    separation,
    silhouettes,
    squares,
)
from .internal.record import Index

FAMILIES = (squares, centroids, scatter, silhouettes, averages, separation, ranks, density, medoids, merit)
DEFAULT_NAMES = (
    "silhouette",
    "silhouette_covered",
    "dunn",
    "calinski_harabasz",
    "davies_bouldin",
    "sse",
    "ssb",
    "tss",
    "r_squared",
    "energy",
    "dunn_medoid",
    "davies_bouldin_medoid",
    "silhouette_at_medoids",
)
OTHER_NAMES = {
    "ari": ["adjusted_rand"],
    "nmi": ["normalized_mutual_info"],
    "ami": ["adjusted_mutual_info"],
    "f1": ["czekanowski_dice", "bcubed_f1"],
    "pair_f1": ["czekanowski_dice"],
    "pairwise_f1": ["czekanowski_dice"],
    "inertia": ["sse"],
    "wcss": ["sse"],
    "asw": ["silhouette"],
    "dbi": ["davies_bouldin"],
}
_BY_FAMILY: dict[str, Index] = {index.name: index for family in FAMILIES for index in family.INDICES}
CATALOGUE = {name: _BY_FAMILY[name] for name in DEFAULT_NAMES} | _BY_FAMILY  # the defaults come first


def select_indices(
    names: str | Iterable[str] | None, metric: Metric, weighed_by: str = "", to_pick: bool = False
) -> list[Index]:
    """`weighed_by` names the argument that gave the rows weights, if one did."""
    if names is None:
        defaults = ("merit", *DEFAULT_NAMES) if to_pick else DEFAULT_NAMES
        return [CATALOGUE[name] for name in defaults if is_default(name, metric)]
    names = listed(names)
    if names == ["all"]:
        return [index for index in CATALOGUE.values() if not index.why_unsuited(metric, weighed_by)]
    for name in names:
        if reason := look_up(name).why_unsuited(metric, weighed_by):
            raise ValueError(reason)
    return [CATALOGUE[name] for name in names]


def is_default(name: str, metric: Metric) -> bool:
    """Sums of squares of other distances can be negative, and take a walk."""
    if Need.SQUARES in CATALOGUE[name].needs:
        return metric.name in ("euclidean", "precomputed")
    return not CATALOGUE[name].why_unsuited(metric)


def select_external(names: str | Iterable[str] | None) -> list[ExternalIndex]:
    names = listed(DEFAULTS if names is None else names)
    if names == ["all"]:
        return list(EXTERNAL.values())
    for name in names:
        if name in CATALOGUE:
            raise ValueError(f"{name} scores one labeling against the data. Use evaluate(X, labels) for it.")
        if name not in EXTERNAL:
            raise _unknown(name, EXTERNAL)
    return [EXTERNAL[name] for name in names]


def split_external(names: str | Iterable[str] | None) -> tuple[list[str] | None, list[str]]:
    """Those that score against the data, where None means the defaults, and those against true labels."""
    if names is None:
        return None, list(DEFAULTS)
    names = listed(names)
    if names == ["all"]:
        return names, list(EXTERNAL)
    external = [name for name in names if name in EXTERNAL]
    return [name for name in names if name not in EXTERNAL], external or list(DEFAULTS)


def look_up(name: str) -> Index:
    if name in EXTERNAL:
        raise ValueError(
            f"{name} compares two labelings. Use agreement(truth, labels) for it, or give compare truth=."
        )
    if name not in CATALOGUE:
        raise _unknown(name, CATALOGUE)
    return CATALOGUE[name]


def which_is_better(name: str) -> str:
    return EXTERNAL[name].better if name in EXTERNAL else CATALOGUE[name].better


def listed(names: str | Iterable[str]) -> list[str]:
    names = [names] if isinstance(names, str) else list(dict.fromkeys(names))
    if not names:
        raise ValueError("indices is empty. Name at least one index, or leave it out for the defaults.")
    return names


def suggest(name: str, choices: Collection[str], known: Collection[str] = ()) -> str:
    """What may be meant by a name that is none of the `choices`. It may also be one of the other `known`."""
    known = [*choices, *known]
    close = [each for each in OTHER_NAMES.get(name.casefold(), ()) if each in known]
    close = close or difflib.get_close_matches(name, known, n=1)
    return (
        f"Did you mean {' or '.join(map(repr, close))}?" if close else f"Choose from: {', '.join(choices)}."
    )


def _unknown(name: str, choices: Collection[str]) -> ValueError:
    return ValueError(f"Unknown index {name!r}. {suggest(str(name), choices, [*CATALOGUE, *EXTERNAL])}")
