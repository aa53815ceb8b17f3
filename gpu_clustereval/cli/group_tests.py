"""What --permanova and --batch add to each labeling's scores."""

from collections.abc import Hashable, Mapping
from typing import TypeAlias

from ..analysis.mixing import Mixing, select_mixing
from ..analysis.permanova import DEFAULT_PERMUTATIONS, check_permutations, run_permanova
from ..api.evaluation import blaming
from ..engine.problem import Labeling, Problem
from ..files.load import Loaded, Sources
from ..results.text.findings import Findings
from ..support import printable
from .options import Options

Additions: TypeAlias = dict[Hashable, dict[str, Findings]]  # by labeling, and by the key in JSON


def check_additions(options: Options, sources: Sources) -> None:
    details = {
        "--strata": sources.strata,
        "--permutations": options.permutations is not None,
        "--pairwise": options.pairwise,
    }
    if not options.permanova and (stray := [option for option, given in details.items() if given]):
        raise ValueError(f"{stray[0]} is for PERMANOVA. Add --permanova, or leave it out.")
    if options.permutations is not None:
        check_permutations(options.permutations)
    unsuited = {
        "--estimate": options.estimate,
        "--scheduler": options.scheduler,
        "--weights": sources.weights,
        "--counts": sources.counts,
    }
    for option, given in (("--permanova", options.permanova), ("--batch", sources.batch)):
        if given and (clashing := [other for other, value in unsuited.items() if value]):
            raise ValueError(f"{option} cannot go with {' or '.join(clashing)}. Leave one of them out.")


def compute_additions(
    problem: Problem, labelings: Mapping[str, Labeling], loaded: Loaded, options: Options
) -> Additions:
    batch, strata = (loaded.factors.get(option) for option in ("--batch", "--strata"))
    mixing = batch and Mixing(problem, batch.labels, select_mixing(None, problem.metric))
    design = strata and strata.labels, options.permutations or DEFAULT_PERMUTATIONS, options.pairwise
    additions: Additions = {}
    for name, labeling in labelings.items() if options.permanova or mixing else ():
        found = additions.setdefault(name, {})
        with blaming(name):
            if options.permanova:
                found["permanova"] = run_permanova(problem, labeling.partition, *design, 0)
            if mixing:
                found["batch_mixing"] = mixing.measure(labeling)
    return additions


def additions_text(additions: Additions, shown: Hashable) -> str:
    """Each follows a blank line, and is named after its labeling. Batches are printed for one alone."""
    return "".join(
        f"\n{printable(str(name))}: {each}\n"
        for name, found in additions.items()
        for key, each in found.items()
        if name == shown or key != "batch_mixing"
    )
