"""The commands' options, and the checks that need no data: a slip should not wait for a large file."""

import os
import re
import sys
from collections.abc import Collection, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..api.estimate import check_tolerance
from ..files.formats.text.decoding import STANDARD_INPUT
from ..files.load import Sources
from ..files.table import is_number
from ..indices.catalogue import CATALOGUE, select_indices, split_external
from ..indices.external.catalogue import EXTERNAL
from ..inputs import Metric
from ..inputs.tables.mixed_tables import OPTIONS
from ..report.wording import Noun
from ..results.advice.picking import is_computed, labeling_to_show
from ..results.comparison import Comparison
from ..support.names import join_names, plain_name
from ..support.output_files import check_writable
from .requirements import Requirement
from .rows_file import FORMATS, is_workbook

SUFFIXES = {"--rows": FORMATS, "--report": (".html", ".htm")}


@dataclass(frozen=True)
class Options:
    """Those that say what to compute, and where it goes."""

    metric: str | None
    power: float | None
    ordered: Mapping[str, Sequence[str]]
    asymmetric: Sequence[str]
    feature_weights: Sequence[str]
    scale: bool
    backend: str
    precision: str | None
    jobs: int | None
    progress: bool | None
    as_json: bool
    rows: Path | None
    report: Path | None
    pick: str | None
    title: str | None
    describe: Sequence[str] | None  # None leaves the choice to the command
    names: Path | None
    cluster_names: Mapping[str, str] | None
    rows_are: str | None
    # Only `score` has the rest.
    indices: Sequence[str] = ()
    medoids: Sequence[str] = ()
    estimate: bool = False
    tolerance: float | None = None
    permanova: bool = False
    permutations: int | None = None
    pairwise: bool = False
    scheduler: str | None = None
    require: Sequence[Requirement] = ()

    @property
    def takes_profile(self) -> bool:
        return bool(self.report or (self.rows and is_workbook(self.rows)))

    @property
    def metric_params(self) -> dict[str, Any] | None:
        given = {"asymmetric": self.asymmetric, "w": dict(map(_named_weight, self.feature_weights))}
        params: dict[str, Any] = {key: value for key, value in given.items() if value}
        if (params or self.ordered) and str(self.metric).lower() != "gower":
            option = OPTIONS[next(iter(params))] if params else "--ordered"
            raise ValueError(f"{option} is for --metric gower. Add that, or leave it out.")
        return params | ({} if self.power is None else {"p": self.power}) or None

    def described(self, results: Comparison) -> Hashable:
        """The labeling that the files describe, and that the requirements are on."""
        return labeling_to_show(results) if self.pick is None else self.pick

    @property
    def outputs(self) -> dict[str, Path]:
        return {option: path for option, path in (("--rows", self.rows), ("--report", self.report)) if path}


def _named_weight(text: str) -> tuple[str, float]:
    name, _, weight = text.rpartition("=")
    if not (name and is_number(weight.strip())):
        raise ValueError(
            f"--feature-weights takes columns with their weights, such as age=2,plan=0.5, not {text!r}."
        )
    return name.strip(), float(weight)


def split_indices(
    options: Options, has_truth: bool, metric: Metric, weighed_by: str
) -> tuple[list[str] | None, list[str]]:
    """Those that score against the data, where None means the defaults, and those against the truth."""
    names = [name.casefold() for name in options.indices]
    required = [each.name for each in options.require]
    for name in [*names, *required]:
        if name in EXTERNAL and not has_truth:
            raise ValueError(f"{name} compares with true labels. Name them with --truth.")
    internal, external = split_external(names or None)
    external = list(dict.fromkeys([*external, *(name for name in required if name in EXTERNAL)]))
    if needed := [name for name in required if name in CATALOGUE]:
        select_indices(needed, metric, weighed_by)  # raises if one does not suit
    if required and names != ["all"]:
        defaults = (index.name for index in select_indices(None, metric, weighed_by, to_pick=True))
        internal = [*(defaults if internal is None else internal), *needed]
    if options.outputs and internal is not None and names != ["all"]:  # they take each row's silhouette
        internal += [] if is_computed(names, "silhouette_covered") else ["silhouette_covered"]
    return internal, external if has_truth else []


def check_estimate(options: Options, sources: Sources) -> None:
    given = {
        "--indices": any(name.casefold() != "silhouette" for name in options.indices),
        "--medoids": options.medoids,
        "--truth": sources.truth,
        **options.outputs,
        "--pick": options.pick,
        "--require": options.require,
        "--scheduler": options.scheduler,
    }
    if options.estimate and (clashing := [option for option, value in given.items() if value]):
        raise ValueError(
            f"--estimate gives only the silhouette of a sample, so it cannot go with {', '.join(clashing)}."
        )
    if options.tolerance is not None:
        if not options.estimate:
            raise ValueError("--tolerance is for an estimate. Add --estimate, or leave it out.")
        check_tolerance(options.tolerance)


def check_report_words(
    report: Path | None, title: str | None, rows_are: str | None, in_workbook: bool = False
) -> None:
    if title and not report:
        raise ValueError("--title is the heading of the report. Add --report, or leave it out.")
    if rows_are is not None:
        if not (report or in_workbook):
            raise ValueError("--rows-are is for the words of the report. Add --report, or leave it out.")
        Noun.of(rows_are)


def check_outputs(options: Options, sources: Sources) -> None:
    outputs = options.outputs
    check_report_words(options.report, options.title, options.rows_are, options.takes_profile)
    if options.cluster_names and not outputs:
        raise ValueError("--cluster-names is for the files. Add --report or --rows, or leave it out.")
    if (options.describe or options.names) and not options.takes_profile:
        raise ValueError("--describe and --names are for a profile. Add --report, or --rows with .xlsx.")
    medoid_files = [  # a labeling's name and a file's may both hold =
        Path(option[start.end() :]) for option in options.medoids for start in re.finditer("^|=", option)
    ]
    check_paths(
        outputs, [sources.data, *sources.label_files(), *medoid_files, *filter(None, [options.names])]
    )


def check_paths(outputs: Mapping[str, Path], read: Sequence[Path]) -> None:
    inputs = []
    for path in read:
        with suppress(OSError):  # what cannot be found is not the output
            inputs.append(os.fstat(sys.stdin.fileno()) if path == STANDARD_INPUT else path.stat())
    if len({path.resolve() for path in outputs.values()}) < len(outputs):
        raise ValueError(f"{' and '.join(outputs)} name the same file.")
    for option, path in outputs.items():
        if path == STANDARD_INPUT:
            raise ValueError(f"{option} takes the name of a file.")
        if path.is_file() and any(os.path.samestat(path.stat(), status) for status in inputs):
            raise ValueError(f"{option} {path} would overwrite an input. Choose another name.")
        if path.suffix.lower() not in ("", *SUFFIXES[option]) and (path.is_file() or not path.exists()):
            raise ValueError(
                f"{option} does not write {path.suffix} files. It writes: {', '.join(SUFFIXES[option])}."
            )
        check_writable(path)


def find_labeling(pick: str, names: Collection[str]) -> str:
    """For --pick. A column of a file may go by its own name."""
    found = [name for name in names if name == pick]
    found = found or [
        name for name in names if plain_name(pick) in map(plain_name, (name, name.rpartition(":")[2]))
    ]
    if len(found) != 1:
        raise ValueError(f"--pick {pick} must name one of the labelings: {join_names(list(names))}.")
    return found[0]


def check_scheduler(address: str) -> None:
    """A Client with a malformed address takes 20 seconds to close, and then prints a traceback."""
    try:
        from distributed.comm import get_address_host_port
    except ImportError as error:
        raise ImportError("--scheduler needs Dask: pip install 'dask[array,distributed]'") from error
    try:
        get_address_host_port(address)
    except ValueError as error:
        raise ValueError(f"--scheduler takes an address like tcp://host:8786, not {address!r}.") from error
