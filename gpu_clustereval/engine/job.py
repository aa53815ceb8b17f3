"""From the indices asked for, to the statistics they need, to a result for each labeling."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any

from ..indices.catalogue import listed, select_indices
from ..indices.internal.record import Index
from ..inputs import Data
from ..inputs.tables.row_names import row_names
from ..results.advice.picking import labeling_to_show
from ..results.comparison import Comparison
from ..results.evaluation import Evaluation
from ..statistics.collection import Statistics
from ..statistics.gathering import gather
from ..statistics.needs import Need, Request
from ..statistics.plan import Choice, Plan, Run
from ..statistics.planner import Planner
from ..support import ESTIMATE_HINT, progress_bar
from .problem import Labeling, Problem
from .sample_costs import would_help
from .tables import cluster_table, row_silhouettes, row_table


@dataclass
class Job:
    """The indices to compute for a problem's labelings."""

    problem: Problem
    indices: Sequence[Index]
    by_name: bool = True  # under "all", an index that cannot be afforded is NaN and no error
    with_runner_up: bool = True
    with_tables: bool = True
    with_widths: bool = False  # each row's silhouette, in place of the tables
    suggests_estimate: bool = True

    @staticmethod
    def of(
        problem: Problem, indices: str | Iterable[str] | None, to_pick: bool = False, **extent: bool
    ) -> "Job":
        """`to_pick` adds the index that picks to the defaults."""
        names = None if indices is None else listed(indices)
        chosen = select_indices(names, problem.metric, problem.weighed_by, to_pick)
        return Job(problem, chosen, names != ["all"], **extent)

    def affordable(self, labeling: Labeling) -> Labeling:
        for index in self.indices if self.by_name else ():
            if reason := index.why_too_large(labeling.partition):
                raise ValueError(
                    f"{index.name} is refused: {reason}. Score a sample of the rows, or use silhouette."
                )
        return labeling

    def run(self, labelings: Sequence[Labeling]) -> list[Evaluation]:
        requests, runner = [self._request(self.affordable(each)) for each in labelings], self.problem.runner

        def score_all(planner: Planner, data: Data, run: Run) -> list[Evaluation]:
            with progress_bar(runner.progress, hint=self._hint(requests)) as advance:
                gathered = zip(gather(planner, data, advance), labelings, strict=True)
                results = [
                    self._score(*each, run, "float32" if data.float32_ok else "float64") for each in gathered
                ]
            run.pairs = int(planner.backend.pairs_measured)
            return results

        return runner.as_planned(self.problem.source, requests, score_all)

    def compare(self, labelings: Mapping[Any, Labeling]) -> Comparison:
        evaluations = dict(zip(labelings, self.run(list(labelings.values())), strict=True))
        cautions = self.problem.data_cautions(labelings[labeling_to_show(evaluations)])
        return Comparison(evaluations, data_cautions=cautions)

    def _request(self, labeling: Labeling) -> Request:
        partition = labeling.partition
        needs = _needs_of(index for index in self.indices if not index.why_undefined(partition))
        if Need.SILHOUETTES in needs and self.with_runner_up:
            needs |= Need.RUNNER_UP
        medoids = partition.order if partition.k == partition.n else labeling.medoids
        return Request(partition, needs, medoids, self.problem.metric)

    def _hint(self, requests: list[Request]) -> str:
        asked = self.suggests_estimate and any(index.name == "silhouette" for index in self.indices)
        helps = asked and any(would_help(each.partition, self.problem.source) for each in requests)
        return ESTIMATE_HINT if helps else ""

    def _score(self, stats: Statistics, labeling: Labeling, run: Run, precision: str) -> Evaluation:
        problem, partition, scores, undefined = self.problem, labeling.partition, {}, {}
        for index in self.indices:
            reason = index.why_undefined(partition)
            scores[index.name] = math.nan if reason else float(index.formula(stats))
            if math.isnan(scores[index.name]):
                undefined[index.name] = reason or index.why_nan
        asked = _needs_of(self.indices)
        if self.with_tables:
            rows, clusters = row_table(stats, asked), cluster_table(stats, asked)
        else:
            rows, clusters = {"silhouette": row_silhouettes(stats)} if self.with_widths else {}, {}
        medoids = clusters.get("medoid") if labeling.medoids is None else partition.rows_of(labeling.medoids)
        shape = partition.k, partition.coverage, partition.noise_rows()
        return Evaluation(
            scores,
            undefined,
            run.backend,
            *shape,
            medoids,
            rows,
            clusters,
            problem.metric,
            precision,
            problem.selection,
            row_names(problem.indexed, labeling.given) if self.with_tables else None,
            problem.weights,
            Plan(((run, Choice(stats.route.strategy or "none", stats.route.verdicts)),)),
            merit=stats.merit if Need.MERIT in stats.needs else None,
            map_kind=problem.map_kind if self.with_tables else "",
        )


def _needs_of(indices: Iterable[Index]) -> Need:
    return reduce(or_, (index.needs for index in indices), Need.NOTHING)
