"""Score the labelings that the command has loaded."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from ..comparison import Comparison
from ..engine import blaming
from ..external.catalogue import DEFAULTS, EXTERNAL
from ..external.engine import agreement
from ..job import Job
from ..results import Evaluation
from .files import Loaded


def split_indices(names: Sequence[str], has_truth: bool) -> tuple[list[str] | None, list[str]]:
    """Those that score against the data, where None means the defaults, and those against the truth."""
    if list(names) == ["all"]:
        return ["all"], list(EXTERNAL) * has_truth
    external = [name for name in names if name in EXTERNAL]
    if external and not has_truth:
        raise ValueError(f"{external[0]} compares with true labels. Name them with --truth.")
    internal = [name for name in names if name not in EXTERNAL]
    return internal if names else None, external or list(DEFAULTS) * has_truth


def score_loaded(job: Job, loaded: Loaded, external: list[str], backend: str) -> Comparison:
    read, agreements = [], {}
    if loaded.truth is not None and len(loaded.truth) != job.n_rows:
        raise ValueError(f"The data has {job.n_rows} rows, but --truth has {len(loaded.truth)} labels.")
    for name, labeling in loaded.labelings.items():
        with blaming(name):
            read.append(job.read(labeling.labels, noise=labeling.noise))
            if external:
                agreements[name] = agreement(loaded.truth, labeling.labels, indices=external, backend=backend)
    results: dict[Hashable, Evaluation] = dict(zip(loaded.labelings, job.run(read), strict=True))
    for name, found in agreements.items():
        own = results[name]
        results[name] = replace(
            own, scores=own.scores | found.scores, undefined=own.undefined | found.undefined
        )
    return Comparison(results)
