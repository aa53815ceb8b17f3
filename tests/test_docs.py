"""The docs, the example and the benchmark script stay true to the code."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from gpu_clustereval.indices.catalogue import CATALOGUE

ROOT = Path(__file__).parents[1]


def test_the_table_of_indices_follows_the_records():
    page = (ROOT / "docs" / "indices.md").read_text(encoding="utf-8")
    listed = re.findall(
        r"^\| `(\w+)` \| .+ \| (higher|lower|elbow|neither) \|.+\|(.+)\|(.*)\|$", page, re.MULTILINE
    )
    found = [(name, better, "Euclidean" in takes, origin.strip()) for name, better, takes, origin in listed]
    recorded = [(each.name, each.better, each.needs_points, each.origin) for each in CATALOGUE.values()]
    assert sorted(found) == sorted(recorded)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_python_blocks_run(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    names = {}
    exec("\n".join(blocks), names)
    assert names["result"]["silhouette"] == pytest.approx(0.200083, abs=1e-6)


def test_the_worked_example_prints_and_finds_what_it_says(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    page, names = (ROOT / "docs" / "choosing-k.md").read_text(encoding="utf-8"), {}
    code, shown = (
        "".join(re.findall(f"```{kind}\n(.*?)```", page, re.DOTALL)) for kind in ("python", "text")
    )
    exec(code, names)
    assert capsys.readouterr().out == shown
    assert (names["kmeans"].best(), names["real"], names["k"]) == ("n_clusters=3", True, 3)
    assert names["overlaps"].min() > 0.9
    assert names["match"] == pytest.approx(0.90, abs=0.005)


def test_the_example_runs(capsys):
    result = runpy.run_path(str(ROOT / "examples" / "score_wine.py"))["result"]
    assert result["silhouette"] == pytest.approx(0.279780, abs=1e-6)
    assert capsys.readouterr().out.count("but nearer to") == 3


def test_the_benchmark_runs_and_its_values_agree():
    command = [sys.executable, ROOT / "benchmarks" / "run.py", "--shrink", "100", "--rounds", "1"]
    done = subprocess.run(command, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count(b"**") >= 2 * 17  # a ratio in bold for each case
