"""The most that the product takes. Input past a limit is refused at once. See docs/limits.md."""

MOST_LABELINGS = 10_000  # labelings, values of k or grid points in one call
MOST_SAMPLES = 100_000  # n_samples of the null test, the gap statistic and stability
