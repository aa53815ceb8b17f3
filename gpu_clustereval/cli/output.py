"""What the command prints."""

import json
import math
import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..indices.catalogue import CATALOGUE
from ..indices.external.catalogue import EXTERNAL
from ..results.comparison import Comparison
from ..results.comparison_text import find_advisers
from ..results.estimate import Estimate
from ..results.ranking import scored

if TYPE_CHECKING:  # the list of indices does without the readers
    from ..files.loading import Loaded


def json_report(results: Comparison, loaded: "Loaded") -> str:
    labelings = {
        name: {
            "n_clusters": result.n_clusters,
            "coverage": result.coverage,
            "backend": result.backend,
            "scores": {index: _strict(value) for index, value in result.scores.items()},
            "undefined": result.undefined,
        }
        for name, result in results.items()
    }
    return _as_json(labelings, loaded, _pick_cautions(results))


def _pick_cautions(results: Comparison) -> list[str]:
    """Each after the name of the labeling that was picked."""
    picks = [(index, results.best(index)) for index in find_advisers(results) if scored(results, index)]
    found = (f"{name}: {caution}" for index, name in picks for caution in results.cautions(index))
    return list(dict.fromkeys(found))


def json_estimates(estimates: Mapping[str, Estimate], loaded: "Loaded") -> str:
    """There is no "scores", so that a reader of exact ones cannot take an estimate for one."""
    labelings = {
        name: {
            "n_clusters": found.n_clusters,
            "coverage": found.coverage,
            "backend": found.backend,
            "estimate": {
                "value": _strict(found.value),
                "low": _strict(found.low),
                "high": _strict(found.high),
                "n_rows": found.n_rows,
                "exact": found.exact,
            },
            "undefined": {"silhouette": found.undefined} if found.undefined else {},
        }
        for name, found in estimates.items()
    }
    return _as_json(labelings, loaded, [])


def _as_json(labelings: Mapping[Any, Any], loaded: "Loaded", cautions: list[str]) -> str:
    left_out = [{"name": each.name, "reason": why} for why, them in loaded.left_out.items() for each in them]
    columns = {"features": loaded.feature_names, "id": loaded.ids and loaded.ids.name, "left_out": left_out}
    report = {"labelings": labelings, "columns": columns, "cautions": [*cautions, *loaded.cautions]}
    return json.dumps(report, indent=2, allow_nan=False)


def _strict(value: float) -> float | str | None:
    """JSON has neither NaN nor infinity."""
    if math.isnan(value):
        return None
    return value if math.isfinite(value) else str(value)


def catalogue_table() -> str:
    width = max(map(len, CATALOGUE))
    lines = [f"{'index':<{width}}  better   meaning"]
    for index in CATALOGUE.values():
        name = index.name + ("*" if index.needs_points else "")
        lines += _beside(f"{name:<{width}}  {index.better:<7}  ", index.summary)
    lines += [
        "",
        "* takes points under the Euclidean metric",
        "elbow: improves with k by itself, so look for where it levels off",
        "",
        "With --truth (higher is better, except for variation_of_information):",
    ]
    width = max(map(len, EXTERNAL))
    for external in EXTERNAL.values():
        lines += _beside(external.name.ljust(width + 2), external.summary)
    return "\n".join(lines)


def _beside(start: str, text: str) -> list[str]:
    return textwrap.wrap(text, 80, initial_indent=start, subsequent_indent=" " * len(start))
