"""What `match` returns."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..inputs.labels.overlap import Overlap
from ..inputs.labels.unused import unused_names
from ..statistics.contingency.changes import WORDS, Changes
from ..statistics.contingency.flows import AFTER, BEFORE, Flows
from ..support import Integers
from ..support.docstrings import REPORTS, with_parameters
from ..support.output_files import write_whole
from .agreement import Agreement
from .scores import Columns, pandas_for_frames
from .text.findings import as_records, for_json
from .text.match import match_sentences, match_text

ROW_WORDS = "stayed", "moved", "to noise", "from noise", "noise", "weight 0", "only after"


@dataclass(frozen=True, eq=False, repr=False)
class Match:
    """The result of `match`. It prints as a few sentences and the largest changes.

    In its tables, `label` is a cluster of `before` and `other` is one of `after`. Only sizes count the rows
    that are on one side alone.

    Attributes
    ----------
    pairs : Columns
        The paired clusters: `label`, `other`, the rows that are `shared`, and `jaccard`, which is those over
        the rows in either.
    table : Columns
        The same for every two clusters that share a row.
    mapping : dict
        For each paired label of `after`, its label in `before`.
    splits : dict
        For each cluster of `before` that splits, its parts, the largest first. They each take a fifth of it
        or more, or they lie at least four fifths inside it and take a fifth together.
    merges : dict
        For each cluster of `after` that is a merge, its parts by the same rule.
    clusters : Columns
        Each pair, and each cluster without a partner: `label`, `other`, `relabeled`, `change`, `size_before`
        and `size_after`, and with weights `weight_before` and `weight_after`. The `change` is the first of
        these that fits:

        - "split": it is in `splits`.
        - "merged": it is a part of one of the `merges`, which is its partner or, if it has none, takes at
          least a fifth of it.
        - "kept": it shares with its partner more than half of the rows of both.
        - "redrawn": it has a partner, but shares less with it.
        - "gone": it is a cluster of `before` without a partner.
        - "split off", "new": it is a cluster of `after` without a partner, and is or is not a part of a
          split.
    rows : Columns
        For each row of `after`, its labels `before`, `after` and `relabeled`, and its `change`: "stayed",
        "moved", "to noise", "from noise", "noise", "weight 0" or "only after".
    moved : ndarray of bool
        For each row of `after`, whether it has a cluster on both sides and the two are not paired.
    moved_share : float
        The share that moved, by weight, of the rows with a cluster on both sides. NaN if there are none.
    missing_share : float
        The share of the rows of `before` that `after` lacks. No score falls when rows are missing.
    only_before, only_after : ndarray
        The ids of the rows that the other side lacks.
    cluster_counts, row_counts : dict of str to int
        How many clusters and rows have each `change`. The second also counts the rows that are "only before".
    agreement : Agreement
        The scores of the rows with a cluster on both sides. Its `coverage` is their share of the rows on both
        sides.

    Examples
    --------
    >>> import gpu_clustereval as ce
    >>> found = ce.match(["a", "a", "a", "b", "b"], [1, 1, 2, 0, 0])
    >>> found.mapping, found.splits, found.moved_share
    ({1: 'a', 0: 'b'}, {'a': [1, 2]}, 0.2)
    """

    agreement: Agreement
    noise: Hashable
    overlap: Overlap
    codes: tuple[Integers, Integers]  # of the rows on both sides, with -1 for noise
    sizes: list[Integers]
    flows: Flows
    changes: Changes

    @cached_property
    def table(self) -> Columns:
        label, other = (self.labels(side)[self.flows.ends[side]] for side in (BEFORE, AFTER))
        ours, theirs = (self.flows.masses[side][self.flows.ends[side]] for side in (BEFORE, AFTER))
        shared = self.flows.shared
        return Columns(
            label=label,
            other=other,
            shared=shared,
            jaccard=shared / np.maximum(ours + theirs - shared, shared),
        )

    @cached_property
    def pairs(self) -> Columns:
        return Columns({name: column[self.flows.paired] for name, column in self.table.items()})

    @cached_property
    def mapping(self) -> dict[Any, Any]:
        return dict(zip(self.pairs["other"].tolist(), self.pairs["label"].tolist(), strict=True))

    @cached_property
    def splits(self) -> dict[Any, list[Any]]:
        return self._parts(BEFORE, "label", "other")

    @cached_property
    def merges(self) -> dict[Any, list[Any]]:
        return self._parts(AFTER, "other", "label")

    def _parts(self, side: int, whole: str, part: str) -> dict[Any, list[Any]]:
        cells = np.flatnonzero(self.flows.parts[side])
        cells = cells[np.lexsort((-self.flows.shared[cells], self.flows.ends[side][cells]))]
        found: dict[Any, list[Any]] = {}
        for key, label in zip(
            self.table[whole][cells].tolist(), self.table[part][cells].tolist(), strict=True
        ):
            found.setdefault(key, []).append(label)
        return found

    @cached_property
    def clusters(self) -> Columns:
        each = self.changes.each
        columns = Columns(
            label=each(BEFORE, self.labels(BEFORE).astype(object), None),
            other=each(AFTER, self.labels(AFTER).astype(object), None),
            relabeled=each(AFTER, self._names, None),
            change=np.array(WORDS, object)[self.changes.kinds],
        )
        for name, values in {
            "size": self.sizes,
            **({"weight": self.flows.masses} if self.overlap.weights else {}),
        }.items():
            columns[f"{name}_before"], columns[f"{name}_after"] = map(each, (BEFORE, AFTER), values)
        return columns

    @property
    def moved(self) -> NDArray[np.bool_]:
        return self._row_kinds == ROW_WORDS.index("moved")

    @property
    def only_before(self) -> NDArray[Any]:
        return self._lone_ids(BEFORE)

    @property
    def only_after(self) -> NDArray[Any]:
        return self._lone_ids(AFTER)

    def _lone_ids(self, side: int) -> NDArray[Any]:
        rows = self.overlap.lone_rows[side]
        return np.asarray(self.overlap.ids[side].take(rows)) if len(rows) else rows

    def labels(self, side: int) -> NDArray[Any]:
        return self.overlap.sides[side].labels

    def relabel(self) -> Any:
        """Give the labels of `after` under the names of `before`.

        A cluster without a partner gets a name that `before` lacks. Whole numbers count on from the greatest,
        and other names go on with "new 1".

        Returns
        -------
        pandas.Series or ndarray
            A Series with the rows' ids if they have any, and otherwise an array.
        """
        labels, ids = self._relabeled(), self.overlap.ids[AFTER]
        return labels if ids is None else pandas_for_frames().Series(labels, index=ids)

    def _relabeled(self) -> NDArray[Any]:
        after = self.overlap.sides[AFTER]
        names = np.append(self._names, after.row_labels[after.noise_rows()[:1]].astype(object))
        if (kinds := set(map(type, names))) <= {int, float}:
            with suppress(OverflowError):
                names = names.astype(np.float64 if float in kinds else np.int64)
        return names[after.codes_with_noise]

    @cached_property
    def _names(self) -> NDArray[Any]:
        """Of each cluster of `after`, once it is relabeled."""
        partners = self.flows.partners[AFTER]
        names = np.append(self.labels(BEFORE).astype(object), np.array([None]))[partners]
        names[partners < 0] = unused_names(self.labels(BEFORE), self.noise, int((partners < 0).sum()))
        return names

    @cached_property
    def _row_kinds(self) -> Integers:
        """For each row of `after`, its place in ROW_WORDS."""
        (old, new), weights = self.codes, self.overlap.weights
        found = {
            "weight 0": weights.values == 0 if weights else False,
            "noise": (old < 0) & (new < 0),
            "from noise": old < 0,
            "to noise": new < 0,
            "moved": np.append(self.flows.partners[BEFORE], -1)[old] != new,
        }
        kinds = np.full(self.overlap.sides[AFTER].n_rows, ROW_WORDS.index("only after"))
        kinds[self.overlap.rows[AFTER]] = np.select(list(found.values()), list(map(ROW_WORDS.index, found)))
        return kinds

    @cached_property
    def rows(self) -> Columns:
        (before, after), (ours, theirs) = self.overlap.sides, self.overlap.rows
        earlier = np.full(after.n_rows, None)
        earlier[theirs] = before.row_labels[ours].astype(object)
        change = np.array(ROW_WORDS, object)[self._row_kinds]
        return Columns(before=earlier, after=after.row_labels, relabeled=self._relabeled(), change=change)

    def to_frame(self) -> Any:
        """Give `rows` as a DataFrame.

        Returns
        -------
        pandas.DataFrame
            The columns `before`, `after`, `relabeled` and `change`, with the index of `after`.
        """
        return pandas_for_frames().DataFrame(self.rows, index=self.overlap.ids[AFTER])

    @cached_property
    def row_counts(self) -> dict[str, int]:
        counts = np.bincount(self._row_kinds, minlength=len(ROW_WORDS)).tolist()
        return dict(zip(ROW_WORDS, counts, strict=True)) | {
            "only before": len(self.overlap.lone_rows[BEFORE])
        }

    @property
    def cluster_counts(self) -> dict[str, int]:
        return dict(zip(WORDS, np.bincount(self.changes.kinds, minlength=len(WORDS)).tolist(), strict=True))

    @property
    def moved_share(self) -> float:
        shared = self.flows.shared
        return float(shared[~self.flows.paired].sum() / shared.sum()) if len(shared) else np.nan

    @property
    def missing_share(self) -> float:
        return len(self.overlap.lone_rows[BEFORE]) / self.overlap.sides[BEFORE].n_rows

    def as_dict(self) -> dict[str, Any]:
        """Give all but the single rows in a form that is ready for strict JSON.

        Returns
        -------
        dict
            What the command prints with `--json`: `row_counts`, `cluster_counts`, `moved_share`,
            `missing_share`, `coverage`, `scores`, `undefined`, `pairs`, `clusters`, `splits`, `merges` and
            `notes`.
        """

        def listed(found: dict[Any, list[Any]], whole: str, parts: str) -> list[dict[str, Any]]:
            return [{whole: for_json(key), parts: list(map(for_json, each))} for key, each in found.items()]

        return {
            "row_counts": self.row_counts,
            "cluster_counts": self.cluster_counts,
            "moved_share": for_json(self.moved_share),
            "missing_share": self.missing_share,
            "coverage": self.agreement.coverage,
            "scores": {name: for_json(value) for name, value in self.agreement.items()},
            "undefined": self.agreement.undefined,
            "pairs": as_records(self.pairs),
            "clusters": as_records(self.clusters),
            "splits": listed(self.splits, "label", "others"),
            "merges": listed(self.merges, "other", "labels"),
            "notes": match_sentences(self),
        }

    @with_parameters(REPORTS)
    def save_report(
        self,
        path: str | PathLike[str],
        *,
        title: str | None = None,
        notes: Sequence[str] = (),
        rows_are: str = "rows",
    ) -> None:
        """Write one self-contained HTML page, with a picture of the flows and the 100 largest changes.

        Examples
        --------
        >>> import gpu_clustereval as ce
        >>> ce.match([0, 0, 0, 1, 1], [1, 1, 2, 0, 0]).save_report("changes.html", rows_are="customers")
        """
        from ..report.match_page import render_match  # it reaches up a layer, as for the other results

        write_whole(Path(path), render_match(self, title, notes, rows_are))

    def __repr__(self) -> str:
        return match_text(self)
