"""The work of `score --estimate`."""

from collections.abc import Mapping

from ..api.estimate import EstimateJob, check_tolerance
from ..api.evaluation import blaming
from ..engine.sample_costs import DEFAULT_TOLERANCE
from ..files.loading import Loaded, Sources
from ..results.estimate import Estimate
from .options import Options


def check_estimate_options(sources: Sources, options: Options) -> None:
    if not options.estimate:
        if options.tolerance is not None:
            raise ValueError("--tolerance is for an estimate. Add --estimate, or leave it out.")
        return
    given = {
        "--indices": any(name.casefold() != "silhouette" for name in options.indices),
        "--medoids": options.medoids,
        "--truth": sources.truth,
        "--rows": options.rows,
        "--report": options.report,
        "--scheduler": options.scheduler,
    }
    if clashing := [option for option, value in given.items() if value]:
        raise ValueError(
            f"--estimate gives only the silhouette of a sample, so it cannot go with {', '.join(clashing)}."
        )
    if options.tolerance is not None:
        check_tolerance(options.tolerance)


def estimate_all(loaded: Loaded, options: Options, params: Mapping[str, float] | None) -> dict[str, Estimate]:
    running = options.backend, options.precision, options.jobs
    job = EstimateJob(loaded.values, options.metric, params, "silhouette", *running, with_runner_up=False)
    read = {}
    for name, labeling in loaded.labelings.items():
        with blaming(name):
            read[name] = job.read(labeling.labels, None, labeling.noise)
    tolerance = options.tolerance or DEFAULT_TOLERANCE
    return {name: job.estimate(each, tolerance, 0, options.progress) for name, each in read.items()}
