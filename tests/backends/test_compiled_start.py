"""When Numba is loaded, and where its cache lies."""

import os
import subprocess
import sys
from pathlib import Path

JOB = """
import sys, numpy as np, gpu_clustereval as ce
from gpu_clustereval.support.forcing import FORCED
rng = np.random.default_rng(0)
def job(n, **options):
    return ce.evaluate(rng.normal(size=(n, 30)), np.arange(n) % 3, backend="numpy", **options)
"""
# The smallest loop, since it is compiled anew.
MATRIX = """
FORCED.compiled = True
print(ce.dunn_score(np.array([1.0, 4, 5, 3, 4, 1]), [0, 0, 1, 1], metric="precomputed"))
"""


def start(code, **environment):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(
        [sys.executable, "-c", JOB + code], env=os.environ | environment, text=True, **pipes
    )


def finish(process):
    out, said = process.communicate()
    assert process.returncode == 0, said
    return out.split(), said


def test_small_jobs_never_import_it_and_larger_ones_add_up():
    code = """
for _ in range(20):
    job(1999, metric="canberra")
job(1999, metric="cityblock", indices="all")
job(4000, metric="chebyshev")
print("numba" in sys.modules)
print(any("compiled" in str(job(4000, metric="chebyshev").plan) for _ in range(9)))
"""
    assert finish(start(code))[0] == ["False", "True"]


def test_the_first_command_does_not_import_it():
    wine = Path(__file__).parents[2] / "examples" / "wine.csv"
    code = f"""
from gpu_clustereval.cli.main import main
main(["score", {str(wine)!r}, "--labels", "cultivar", "--scale"], standalone_mode=False)
print("numba" in sys.modules)
"""
    assert finish(start(code))[0][-1] == "False"


def test_a_cold_cache_says_so_once_and_serves_later_processes(tmp_path):
    at_once = [finish(each) for each in [start(MATRIX, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)]]
    assert [out for out, _ in at_once] == [["3.0"]] * 2
    assert max(said.count("is compiling") for _, said in at_once) == 1
    assert finish(start(MATRIX, NUMBA_CACHE_DIR=str(tmp_path))) == (["3.0"], "")


def test_without_a_cache_only_long_jobs_are_compiled():
    code = 'print("compiled" in str(job(12_000, metric="chebyshev").plan))' + MATRIX
    out, said = finish(
        start(code, NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator", NUMBA_CACHE_DIR="")
    )
    assert out == ["False", "3.0"]
    assert "set NUMBA_CACHE_DIR" in said
