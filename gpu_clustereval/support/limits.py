"""The most that the product takes. Input past a limit is refused at once. See docs/limits.md."""

MAX_LABELINGS = 10_000  # labelings, values of k or grid points in one call
MAX_SAMPLES = 100_000  # n_samples of the null test, the gap statistic and stability
MAX_EXPLORED_K = 1_000  # clusters that explore is asked for; its sample must hold a few rows for each
MAX_EXPLORED_KS = 200  # values of k that explore is asked for
MAX_PAIRED_CLUSTERS = 2_000  # of cluster_pairs, whose table has a row for each two
MAX_PERMUTATIONS = 1_000_000  # of PERMANOVA
MAX_PAIRWISE_GROUPS = 100  # that PERMANOVA tests two at a time

# A file's contents may be this many times as large as the file, and those of any file may take the allowance.
MAX_EXPANSION = 250
EXPANSION_ALLOWANCE = 128 * 10**6  # bytes

# The memory to read a sheet of a workbook is limited in the same way.
MAX_SHEET_EXPANSION = 100
SHEET_ALLOWANCE = 512 * 10**6  # bytes

MAX_ROW_BYTES = 16 * 10**6  # of a text file
MAX_COLUMNS = 1_000_000  # of a table; a matrix may have any number

# Of counts and weights.
MAX_AGREEING_ROWS = 3 * 10**9  # a product of two counts fits 64 bits
MAX_COUNTED_ROWS = 1e15  # float64 adds up whole numbers exactly this far
WIDEST_WEIGHT_RATIO = 1e40

# Of metrics whose terms are not brought to a safe scale.
MAX_FEATURE_WEIGHT = 1e30  # the greatest of `w` lies between this and its inverse
MAX_UNSCALED = 1e270  # a value
