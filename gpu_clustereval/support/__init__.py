"""What every layer may use: arrays, progress, notices and limits."""

from .arrays import (
    EXACT_INTEGERS,
    HOST_STEP,
    Array,
    Device,
    Floats,
    Integers,
    Rows,
    T,
    beside,
    is_mapped,
    numbered,
    on_gpu,
    on_host,
    spans,
    xp_of,
)
from .notices import (
    IN_COMMAND,
    RowsError,
    counted,
    describe_clustering,
    describe_gpu_failure,
    option,
    printable,
    warn,
    warn_of_unused_gpu,
)
from .progress import ESTIMATE_HINT, Advance, part_of, progress_bar
