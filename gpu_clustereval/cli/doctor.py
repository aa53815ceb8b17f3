"""Find out which backend would run, and try it."""

from collections.abc import Iterator
from typing import Any

import click
import numpy as np
from scipy.spatial.distance import pdist

from ..api.evaluation import evaluate
from ..backends.choice import DEFAULT_VARIABLE, requested_backend, start_gpu
from ..backends.cpu.backend import NumpyBackend
from ..backends.cpu.threads import Workers
from ..backends.cuda.diagnosis import describe_card, diagnose, inspect_setup
from ..backends.machines import CPU, GPU
from ..results.text.printing import text_table


def examine() -> bool:
    """Returns whether the backend that would run gives right scores."""
    requested, setup = requested_backend("auto"), inspect_setup()
    click.echo(f"Driver:  {'for CUDA {}.{}'.format(*setup.driver) if setup.driver else 'none'}")
    click.echo(f"CuPy:    {', '.join(setup.cupy_packages) or 'none'}")
    try:
        start_gpu(None, NumpyBackend(1, threadable=False))
    except (RuntimeError, MemoryError) as error:
        works = False
        click.echo("GPU:     none that works")
        for problem in diagnose(setup, error if isinstance(error, MemoryError) else error.__cause__ or error):
            click.echo(f"Problem: {problem.cause}\nFix:     {problem.fix}")
    else:
        works = True
        click.echo(f"GPU:     {describe_card()}")
    click.echo(f"Backend: {_verdict(requested, works)}\n")
    return _compare(works) and (works or requested != "cupy")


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


def _cases() -> Iterator[tuple[str, Any, Any, str, float]]:
    random = np.random.default_rng(0)
    labels = random.permutation(np.repeat(np.arange(4), [270, 140, 9, 1]))
    points = random.normal(size=(4, 32))[labels] + random.normal(size=(len(labels), 32))
    yield "float64 points", points, labels, "euclidean", 1e-9
    yield "float32 points", points.astype(np.float32), labels, "euclidean", 1e-5
    yield "cosine", points.astype(np.float32), labels, "cosine", 1e-5
    yield "condensed", pdist(points), labels, "precomputed", 1e-9


def _compare(with_gpu: bool) -> bool:
    rows = [["silhouette of", "numpy".rjust(12)]]
    if with_gpu:
        rows[0].append("cupy")
    remarks = ["all scores"]
    healthy = True
    for name, data, labels, metric, tolerance in _cases():
        on_cpu = evaluate(data, labels, metric=metric, backend="numpy")
        rows.append([name, f"{on_cpu['silhouette']:.8f}"])
        if with_gpu:
            on_gpu = evaluate(data, labels, metric=metric, backend="cupy")
            difference = np.abs([on_gpu[index] / on_cpu[index] - 1 for index in on_cpu]).max()
            agree = bool(difference <= tolerance)
            healthy &= agree
            rows[-1].append(f"{on_gpu['silhouette']:.8f}")
            remarks.append(f"{'agree to' if agree else 'DIFFER by'} {difference:.0e}")
    click.echo(text_table(rows, remarks=remarks if with_gpu else None))
    if not healthy:
        click.echo(f"\nThe GPU gives wrong scores. Set {DEFAULT_VARIABLE}=numpy, and report this output.")
    return healthy
