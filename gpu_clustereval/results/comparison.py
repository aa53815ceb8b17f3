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
    """The result of `compare` and `sweep`. It maps each labeling's name to its `Evaluation`.

    It prints as a table, also in a notebook, followed by the pick, its reason and any cautions.

    Attributes
    ----------
    evaluations : dict
        The `Evaluation` of each name.
    params : dict
        After `sweep` or `explore`, the parameters that gave each name. Otherwise it is empty.
    data_cautions : tuple of str
        Reasons to doubt any pick on this data, such as one feature that swamps the others.
    truth : ndarray of shape (n_rows,) or None
        The true class of each row, if those were given.
    plan : Plan
        How the labelings were computed. It prints how many took each strategy.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> X = [[0], [1], [2], [10], [11], [12]]
    >>> result = ce.compare(X, {"halves": [0, 0, 0, 1, 1, 1], "pairs": [0, 0, 1, 1, 2, 2]})
    >>> result.best("dunn"), result["pairs"].n_clusters
    ('halves', 3)
    """

    evaluations: dict[Hashable, Evaluation]
    params: dict[Hashable, dict[str, Any]] = field(default_factory=dict)
    data_cautions: tuple[str, ...] = ()
    truth: Any = None
    explored: bool = False  # by `explore`, whose report leads with any lack of groups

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
        return Plan(tuple(step for result in self.values() for step in result.plan.steps))

    def best(self, index: str | None = None) -> Hashable:
        """Name the best labeling.

        Labelings that score NaN are passed over, and the first of a tie wins.

        Parameters
        ----------
        index : str, default=None
            The index to pick by. None takes `merit`. If that was not computed, it takes silhouette_covered,
            calinski_harabasz or else the first index that can rank, and passes over labelings with a tiny
            cluster as long as others remain.

        Returns
        -------
        hashable
            The labeling's name.

        Raises
        ------
        ValueError
            If the scores cannot rank the labelings fairly, as sse cannot where they differ in k.
        """
        return self._pick(index).name

    def verdict(self, index: str | None = None) -> Verdict:
        """Say why the best labeling won, and how far to trust that.

        Parameters
        ----------
        index : str, default=None
            The index to pick by, as in `best`.

        Returns
        -------
        Verdict
            The pick with its reason, its runner-up, its best finer rival, and how far apart its clusters are.
        """
        return reach_verdict(self, self.params, self._pick(index), self.data_cautions)

    def cautions(self, index: str | None = None) -> list[str]:
        """List the reasons to doubt the pick.

        Parameters
        ----------
        index : str, default=None
            The index to pick by, as in `best`.

        Returns
        -------
        list of str
            Sentences, such as that its k is the greatest tried, it has a tiny cluster, or it calls many rows
            noise.
        """
        return self.verdict(index).cautions

    def _pick(self, index: str | None) -> Pick:
        """An index that is asked for by name may be unfair, which `cautions` then says."""
        return recommend(self) if index is None else pick_by(self, index)

    def to_frame(self) -> Any:
        """Give the scores as a DataFrame.

        Returns
        -------
        pandas.DataFrame
            A row for each labeling, with its `n_clusters`, `coverage`, `smallest_cluster` and each index.
        """
        pandas = pandas_for_frames()
        rows = [{fact: getattr(result, fact) for fact in FACTS} | result.scores for result in self.values()]
        return pandas.DataFrame(rows, index=pandas.Index(list(self), name="labeling", tupleize_cols=False))

    def __repr__(self) -> str:
        return as_text(self, self.params, self.data_cautions)

    def _repr_html_(self) -> str:
        return as_html(self, self.params, self.data_cautions)
