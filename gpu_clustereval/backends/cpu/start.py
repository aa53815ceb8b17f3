"""Whether a job repays loading the compiled loops."""

import sys
from collections import defaultdict
from collections.abc import Callable

from ...inputs import Source
from ...support.forcing import FORCED
from ..machines import COMPILED, CPU, Machine

MIN_ROWS = 2000  # for importing Numba
MIN_LOADED_ROWS = 256
LOADING = 0.02  # seconds for one more loop from the cache
COMPILING = 3.0  # seconds, which every process pays where there is no cache

# By kind of loop: the seconds that it would have saved in this process so far.
_forgone: defaultdict[tuple[str, bool], float] = defaultdict(float)


def repays_compiling(source: Source, seconds: Callable[[Machine], float]) -> bool:
    """Small jobs add up, so that many of them never lose more than the start."""
    if FORCED.compiled is not None:
        return FORCED.compiled
    is_loaded = f"{__package__}.compiled.compiler" in sys.modules
    if source.n_rows < (MIN_LOADED_ROWS if is_loaded else MIN_ROWS):
        return False
    kind = source.metric.name, source.float32_ok
    saved = seconds(CPU) - seconds(COMPILED)
    total = _forgone[kind] + saved
    if saved > 0 and total > (LOADING if is_loaded else COMPILED.start):
        from .compiled.compiler import has_cache

        if has_cache() or total > COMPILING:
            _forgone[kind] = COMPILING
            return True
    _forgone[kind] += max(saved, 0)
    return False
