"""Each labeling's agreement with the true labels, beside its other scores."""

from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from ..backends.choice import requested_backend
from ..engine.problem import Problem
from ..indices.catalogue import select_external
from ..inputs.labels.encoding import number_clusters
from ..results.comparison import Comparison
from ..statistics.contingency.counting import count_table, encode_side
from .agreement import score_table


def read_truth(problem: Problem, truth: Any) -> NDArray[Any]:
    """Checked before the long work begins."""
    labels = encode_side(problem.column(truth, "truth"), "truth", None).row_labels
    if len(labels) != problem.n_rows:
        raise ValueError(f"X describes {problem.n_rows:,} rows, but truth has {len(labels):,} labels.")
    return labels


def with_truth(results: Comparison, truth: Any, indices: list[str], backend: str) -> Comparison:
    if truth is None:
        return results
    classes = number_clusters(truth)
    for result in results.values():
        sides = classes, number_clusters(result.rows["label"])
        table, counted_on = count_table(sides, result.weights, requested_backend(backend))
        found = score_table(table, select_external(indices), result.weights, counted_on)
        result.scores.update(found.scores)
        result.undefined.update(found.undefined)
    return replace(results, truth=truth)
