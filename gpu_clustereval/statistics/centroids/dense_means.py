"""Means that are held as `high + low`, so that their digits survive any offset of the data."""

from dataclasses import dataclass

from ...backends.protocol import Backend
from ...support import Array
from ...support.cancellation import measure_again

TRUSTED_PRODUCT = 1e-4  # a squared distance from the product form, beside the centroid's squared length


@dataclass
class DenseMeans:
    """The rows that they measure may have a low part too, as other means do."""

    high: Array
    low: Array = None

    def on(self, backend: Backend) -> "DenseMeans":
        return DenseMeans(*(backend.xp.asarray(part) for part in (self.high, self.low) if part is not None))

    def squared_lengths(self, backend: Backend, block: Array) -> Array:
        return backend.row_sums(block, squared=True)

    def differences(self, groups: Array, block: Array, block_low: Array = None) -> Array:
        """The mean of the group given for each row, less the row."""
        differences = self.high.take(groups, axis=0)
        differences -= block
        if self.low is not None:
            low = self.low.take(groups, axis=0) if len(self.low) > 1 else self.low
            differences += low if block_low is None else low - block_low
        return differences

    def paired(self, backend: Backend, groups: Array, block: Array, block_low: Array = None) -> Array:
        """The squared distance from each row to the mean of the group given for it."""
        return backend.row_sums(self.differences(groups, block, block_low), squared=True)

    def table(self, backend: Backend, groups: slice, block: Array, block_low: Array = None) -> Array:
        """The squared distances from these means (lines) to the rows (columns)."""
        high, low = self.high[groups], self.low[groups]
        centres, rows = (high - high[0]) + low, block - high[0]
        if block_low is not None:
            rows += block_low
        squares = backend.squared_distances(centres, rows)
        lengths = backend.row_sums(centres, squared=True) + backend.row_sums(low, squared=True)

        def directly(i: Array, j: Array) -> Array:
            return self.paired(
                backend, i + groups.start, block[j], None if block_low is None else block_low[j]
            )

        measure_again(
            backend, squares, squares < TRUSTED_PRODUCT * lengths[:, None], directly, block.shape[1]
        )
        return squares
