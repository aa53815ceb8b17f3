"""The one interface to the data, whether that is dense points, sparse points or distances."""

import copy
from abc import ABC, abstractmethod
from typing import Any, Self

from ...support import Array, Device, Integers, Rows, on_gpu
from ..metrics.catalogue import Metric


class Data(ABC):
    """Rows are members. Distances are in working units: a true one is that times 2**unit_exponent."""

    values: Array  # as the user stores them
    metric: Metric
    device: Device  # where distances are made
    width: int  # what a row costs, in values
    float32_ok: bool  # whether float32 arithmetic is allowed
    unit_exponent = 0
    members: Any = None  # the row of `values` for each member, unless all are members
    sparse = False

    @property
    def n_features(self) -> int:
        return int(self.metric.params["p"] if self.metric.precomputed else self.values.shape[1])

    @property
    def has_product(self) -> bool:
        """Whether distances can come from a matrix product of dense blocks."""
        return not self.sparse and self.metric.is_euclidean

    def over(self, members: Any) -> Self:
        """The same data, with these rows as members."""
        view = copy.copy(self)
        view.members = members
        return view

    def among(self, members: Array) -> Self:
        """With just these of its members. If they lie on a GPU, so must the numbers that `take` then gets."""
        if on_gpu(members) and self.members is not None:
            return self.over(self.device.xp.asarray(self.members)[members])
        return self.over(self.rows_of(members))

    def rows_of(self, members: Rows) -> Any:
        return members if self.members is None else self.members[members]

    @abstractmethod
    def distances(self, rows: Integers, columns: Integers) -> Array:
        """The table from rows to columns, by float64 direct differences."""

    @abstractmethod
    def paired_distances(self, rows: Integers, partners: Integers) -> Array:
        """From each row to its partner, in the same way."""

    def take(self, members: Rows) -> Array:
        """A new float64 block of these members' prepared points. Not all data has any at hand."""
        raise NotImplementedError

    def check(self, rows: Integers | None) -> None:  # noqa: B027
        """Checks what preparing the data did not, before these of the user's rows, or all, are read."""
