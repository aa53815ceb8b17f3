"""What `explore` returns."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

from ...results.comparison import Comparison
from ...results.text.comparison import summary_text
from ...results.text.printing import GAP, WIDTH
from ...support import Integers, printable
from ...support.docstrings import REPORTS, with_parameters
from ..null_data import DataTest
from ..stability import Stability


@dataclass(frozen=True, eq=False, repr=False)
class Exploration:
    """The result of `explore`. It prints as a summary.

    Attributes
    ----------
    labels : ndarray of shape (n_rows,)
        Each row's cluster, numbered from 0 with the largest first. No row is noise.
    name : str
        The name of that labeling in `comparison`: the best, unless `pick` named another.
    method : str
        The method that gave it.
    code : str
        A line of Python that gives the same labels.
    comparison : Comparison
        The `merit` of every candidate, with the labels of each in its `rows`. That of `name` also has the
        rows' silhouettes. Up to 10,000 rows, the other labelings that `plot_tree` shows have their clusters'
        silhouettes.
    null_test : DataTest
        Whether the data has groups at all. If it has none, `labels` merely divides it.
    stability : Stability
        How well each cluster and each row comes back, over 30 resamples.
    notes : list of str
        Sentences on what was tried, and on what rests on a sample.

    Examples
    --------
    >>> import numpy as np
    >>> import gpu_clustereval as ce
    >>> X = np.random.default_rng(0).normal(size=(60, 2)) + np.repeat([[0, 0], [8, 0]], 30, axis=0)
    >>> found = ce.explore(X, ks=[2, 3], methods="ward")
    >>> found.stability.stable.tolist(), found.code
    ([True, True], "ce.cluster(X, 'ward', 2, random_state=0)")
    """

    labels: Integers
    name: str
    method: str
    code: str
    comparison: Comparison
    null_test: DataTest
    stability: Stability
    notes: list[str]

    def to_frame(self) -> Any:
        """Give the rows' clusters as a DataFrame.

        Returns
        -------
        pandas.DataFrame
            Each row's `label`, `silhouette`, `runner_up` and `stability`, with the index of the input.
        """
        return self.comparison[self.name].to_frame()

    @with_parameters(REPORTS)
    def save_report(
        self,
        path: str | PathLike[str],
        X: Any = None,
        *,
        notes: Sequence[str] = (),
        checks: Sequence[Any] = (),
        **options: Any,
    ) -> None:
        """Write the report of the comparison, with the test for groups and the stability.

        Parameters
        ----------
        checks : sequence, default=()
            Further results to show, such as those of `permanova` or `batch_mixing`.
        **options : dict
            The other keywords of `Comparison.save_report`. To describe another candidate, pass `pick` to
            `explore`.
        """
        if options.pop("pick", None) not in (None, self.name):
            raise ValueError(f"The stability is that of {self.name!r}. For another, pass pick to explore.")
        self.comparison.save_report(
            path,
            X,
            pick=self.picked,
            notes=[*([notes] if isinstance(notes, str) else notes), *self.provenance],
            checks=[
                self.null_test,
                self.stability,
                *(checks if isinstance(checks, list | tuple) else [checks]),
            ],
            **options,
        )

    @property
    def picked(self) -> str | None:
        """The name, if it is not that of the best."""
        return None if self.name == self.comparison.best() else self.name

    @property
    def provenance(self) -> list[str]:
        return [*self.notes, f"In Python, this gives the same labels: {self.code}"]

    def __repr__(self) -> str:
        def wrap(sentences: list[str]) -> str:
            return textwrap.fill(printable(" ".join(sentences)), WIDTH, break_on_hyphens=False)

        test, comparison, stability = self.null_test, self.comparison, self.stability
        doubt = [f"The clusters below {test.doubt}."] if test.finds_none else []
        parts = [
            wrap([*test.sentences(), *doubt]),
            summary_text(comparison, comparison.params, data_cautions=comparison.data_cautions),
            f"{'Picked instead: ' if self.picked else ''}{self.name}: {stability!r}",
            wrap(stability.answer()),
            wrap(self.notes),
            f"The same labels in Python:\n{GAP}{printable(self.code)}",
        ]
        return "\n\n".join(filter(None, parts))
