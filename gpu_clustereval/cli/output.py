"""What the command prints."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ..indices.catalogue import CATALOGUE
from ..indices.external.catalogue import EXTERNAL
from ..results.comparison import Comparison
from ..results.estimate import Estimate
from ..results.evaluation import Evaluation
from ..results.findings import for_json
from ..results.picking import deciding_indices, recommend
from ..results.printing import text_table

if TYPE_CHECKING:  # the list of indices does without the readers
    from ..files.loading import Loaded
    from .additions import Additions


def as_json(results: Comparison | Mapping[str, Estimate], loaded: "Loaded", additions: "Additions") -> str:
    labelings = {
        name: {
            "n_clusters": each.n_clusters,
            "coverage": each.coverage,
            "backend": each.backend,
            **_scores(each),
            **{key: found.as_dict() for key, found in additions.get(name, {}).items()},
        }
        for name, each in results.items()
    }
    left_out = [{"name": each.name, "reason": why} for why, them in loaded.left_out.items() for each in them]
    columns = {"features": loaded.feature_names, "id": loaded.ids and loaded.ids.name, "left_out": left_out}
    cautions = _pick_cautions(results) if isinstance(results, Comparison) else []
    report = {"labelings": labelings, "columns": columns, "cautions": [*cautions, *loaded.cautions]}
    return json.dumps(report, indent=2, allow_nan=False)


def _scores(result: Evaluation | Estimate) -> dict[str, Any]:
    """An estimate has no "scores", so that a reader of exact ones cannot take it for one."""
    if isinstance(result, Evaluation):
        return {
            "scores": {name: for_json(value) for name, value in result.items()},
            "undefined": result.undefined,
        }
    interval = {name: for_json(getattr(result, name)) for name in ("value", "low", "high")}
    return {
        "estimate": {**interval, "n_rows": result.n_rows, "exact": result.exact},
        "undefined": {"silhouette": result.undefined} if result.undefined else {},
    }


def _pick_cautions(results: Comparison) -> list[str]:
    """Each after the name of the labeling that was picked."""
    found: list[str] = []
    for index in deciding_indices(results):
        with suppress(ValueError):  # this index cannot pick
            found += (f"{recommend(results, index).name}: {caution}" for caution in results.cautions(index))
    return list(dict.fromkeys(found))


def catalogue_table() -> str:
    internal, external = CATALOGUE.values(), EXTERNAL.values()
    rows = [("index", "better"), *((each.name + "*" * each.needs_points, each.better) for each in internal)]
    lines = [
        text_table(rows, 2, ["meaning", *(each.summary for each in internal)]),
        "",
        "* takes points under the Euclidean metric",
        "elbow: improves with k by itself, so look for where it levels off",
        "",
        "With --truth (higher is better, except for variation_of_information):",
        text_table([[name] for name in EXTERNAL], remarks=(each.summary for each in external)),
    ]
    return "\n".join(lines)
