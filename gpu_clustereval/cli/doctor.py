"""Find out which backend would run, and try it."""

from collections.abc import Iterator
from typing import NamedTuple

import click
import numpy as np
from scipy.spatial.distance import pdist

from ..api.evaluation import evaluate
from ..backends.choice import DEFAULT_VARIABLE, requested_backend, start_gpu
from ..backends.cpu.backend import NumpyBackend
from ..backends.cpu.threads import Workers
from ..backends.cuda.diagnosis import describe_card, diagnose, inspect_setup
from ..backends.machines import CPU, GPU
from ..backends.protocol import Backend
from ..indices.catalogue import DEFAULT_NAMES
from ..results.evaluation import Evaluation
from ..results.text.printing import text_table
from ..statistics.planner import ALL_PAIRS, PRUNED
from ..support import Floats, Integers
from ..support.forcing import FORCED


def examine() -> bool:
    """Returns whether the backend that would run gives right scores."""
    requested, setup = requested_backend("auto"), inspect_setup()
    click.echo(f"Driver:  {'for CUDA {}.{}'.format(*setup.driver) if setup.driver else 'none'}")
    click.echo(f"CuPy:    {', '.join(setup.cupy_packages) or 'none'}")
    try:
        gpu = start_gpu(None, NumpyBackend(1, threadable=False))
    except (RuntimeError, MemoryError) as error:
        gpu = None
        click.echo("GPU:     none that works")
        for problem in diagnose(setup, error if isinstance(error, MemoryError) else error.__cause__ or error):
            click.echo(f"Problem: {problem.cause}\nFix:     {problem.fix}")
    else:
        click.echo(f"GPU:     {describe_card()}")
    works = gpu is not None
    click.echo(f"Backend: {_verdict(requested, works)}\n")
    return _compare(gpu) and (works or requested != "cupy")


def _verdict(requested: str, works: bool) -> str:
    if requested == "cupy" and not works:
        return f"none, because {DEFAULT_VARIABLE} asks for cupy and no GPU works."
    if requested != "auto":
        return f"{requested}, because {DEFAULT_VARIABLE} says so."
    if not works:
        return "numpy, because no GPU works."
    rows = round((2 * GPU.start * Workers(None).count() ** 0.5 / CPU.pair("product", 32, False)) ** 0.5, -3)
    return (
        f"cupy for data on the GPU, and for points from about {rows:,.0f} rows of 32 features.\n"
        "         numpy for the rest, which takes less time than starting CUDA or sending the data."
    )


class Case(NamedTuple):
    name: str
    data: Floats
    metric: str = "euclidean"
    strategy: str = ALL_PAIRS
    indices: tuple[str, ...] | None = None


def _cases(labels: Integers) -> Iterator[Case]:
    """Between them, they launch every kernel that the defaults use under Euclidean distance."""
    random = np.random.default_rng(0)
    points = random.normal(size=(4, 40))[labels] + random.normal(size=(len(labels), 40))
    first, second = np.flatnonzero(labels == 0)[:2]
    points[first] = points[second]  # a product cannot be trusted with these, so the next kernel runs too
    wide, narrow = points.astype(np.float32), points[:, :32].astype(np.float32)
    for name, data in (
        ("float64 points", points),
        ("float32 points", narrow),
        ("wider float32 points", wide),
    ):
        yield Case(name, data)
        yield Case(f"{name}, pruned", data, strategy=PRUNED)
    # Pruning's tighter bounds take the kernel that scatter matrices do, but only on large data.
    yield Case("with scatter matrices", points[:, :3], indices=(*DEFAULT_NAMES, "trace_wib"))
    yield Case("cosine", narrow, "cosine")
    yield Case("mahalanobis", points[:, :3], "mahalanobis")
    yield Case("condensed", pdist(points), "precomputed")


def _score(case: Case, labels: Integers, backend: str) -> Evaluation:
    """The CPU always takes all pairs, which is the plain way."""
    before, FORCED.strategy = FORCED.strategy, case.strategy if backend == "cupy" else ALL_PAIRS
    try:
        return evaluate(case.data, labels, metric=case.metric, indices=case.indices, backend=backend)
    finally:
        FORCED.strategy = before


def _compare(gpu: Backend | None) -> bool:
    rows = [["silhouette of", "numpy".rjust(12)]]
    if gpu:
        rows[0].append("cupy")
    remarks = ["all scores"]
    healthy = True
    labels = np.random.default_rng(0).permutation(np.repeat(np.arange(4), [260, 40, 9, 1]))
    for case in _cases(labels):
        on_cpu = _score(case, labels, "numpy")
        rows.append([case.name, f"{on_cpu['silhouette']:.8f}"])
        if gpu:
            if case.metric == "precomputed":  # one kernel reads only a matrix that lies on the GPU
                case = case._replace(data=gpu.xp.asarray(case.data))
            on_gpu = _score(case, labels, "cupy")
            difference = np.abs([on_gpu[index] / on_cpu[index] - 1 for index in on_cpu]).max()
            agree = bool(difference <= (1e-5 if case.data.dtype == np.float32 else 1e-9))
            healthy &= agree
            rows[-1].append(f"{on_gpu['silhouette']:.8f}")
            remarks.append(f"{'agree to' if agree else 'DIFFER by'} {difference:.0e}")
    click.echo(text_table(rows, remarks=remarks if gpu else None))
    if not healthy:
        click.echo(f"\nThe GPU gives wrong scores. Set {DEFAULT_VARIABLE}=numpy, and report this output.")
    return healthy
