"""The most that the product takes. Input past a limit is refused at once. See docs/limits.md."""

MOST_LABELINGS = 10_000  # labelings, values of k or grid points in one call
