"""What a comparison returns."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..statistics.plan import Plan
from .advice.picking import Pick, pick_by, recommend
from .advice.verdict import Verdict, reach_verdict
from .evaluation import Evaluation
from .scores import Reportable, pandas_for_frames
from .text.comparison import as_html, as_text

FACTS = "n_clusters", "coverage", "smallest_cluster"  # of an Evaluation, beside its scores


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Mapping[Hashable, Evaluation], Reportable):
    """The scores of several clusterings of the same data. It maps their names to Evaluations.

    It prints as a table, followed by the picks and what to beware of in them.

    Attributes
    ----------
    evaluations : the Evaluation of each name.
    params : from `sweep` and `explore`, the parameters that gave each name. Otherwise empty.
    data_cautions : reasons to doubt any pick on this data, such as one feature that swamps the others.
    truth : the true label of each row, or None if none were given.
    explored : whether `explore` made the labelings. Its report then leads with any lack of groups.
    """

    evaluations: dict[Hashable, Evaluation]
    params: dict[Hashable, dict[str, Any]] = field(default_factory=dict)
    data_cautions: tuple[str, ...] = ()
    truth: Any = None
    explored: bool = False

    def __getitem__(self, name: Hashable) -> Evaluation:
        if name not in self.evaluations:
            raise KeyError(f"No labeling is named {name!r}. There are: {', '.join(map(repr, self))}")
        return self.evaluations[name]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.evaluations)

    def __len__(self) -> int:
        return len(self.evaluations)

    @property
    def plan(self) -> Plan:
        """How all the labelings were computed. That of each Evaluation says why."""
        return Plan(tuple(step for result in self.values() for step in result.plan.steps))

    def best(self, index: str | None = None) -> Hashable:
        """The name of the recommended labeling, or of the one that this index prefers.

        Labelings without a score are passed over, and the first of a tie wins. Raises ValueError if the
        scores cannot rank them.
        """
        return self._pick(index).name

    def verdict(self, index: str | None = None) -> Verdict:
        """`best(index)` with its reason in words, its runner-up, and how far to trust it."""
        return reach_verdict(self, self.params, self._pick(index), self.data_cautions)

    def cautions(self, index: str | None = None) -> list[str]:
        """Reasons to doubt `best(index)`, such as the edge of the range tried, or a tiny cluster."""
        return self.verdict(index).cautions

    def _pick(self, index: str | None) -> Pick:
        """An index that is asked for by name may be unfair, which `cautions` then says."""
        return recommend(self) if index is None else pick_by(self, index)

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each labeling."""
        pandas = pandas_for_frames()
        rows = [{fact: getattr(result, fact) for fact in FACTS} | result.scores for result in self.values()]
        return pandas.DataFrame(rows, index=pandas.Index(list(self), name="labeling", tupleize_cols=False))

    def __repr__(self) -> str:
        return as_text(self, self.params, self.data_cautions)

    def _repr_html_(self) -> str:
        return as_html(self, self.params, self.data_cautions)
