"""The docs, the example and the benchmark script stay true to the code."""

import ast
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from gpu_clustereval.indices.catalogue import CATALOGUE
from gpu_clustereval.indices.external.catalogue import EXTERNAL

ROOT = Path(__file__).parents[1]
PAGES = sorted(
    page for folder in (".", "docs", "examples", "benchmarks") for page in (ROOT / folder).glob("*.md")
)
FENCED = re.compile(r"```(\w*)\n(.*?)```", re.DOTALL)


def blocks(page, kind):
    text = (ROOT / page).read_text(encoding="utf-8")
    return "".join(block for found, block in FENCED.findall(text) if found == kind)


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_relative_links_and_anchors_resolve(page):
    broken = []
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


def test_the_table_of_indices_follows_the_records():
    page = (ROOT / "docs" / "indices.md").read_text(encoding="utf-8")
    listed = re.findall(
        r"^\| `(\w+)` \| .+ \| (higher|lower|elbow|neither) \|.+\|(.+)\|(.*)\|$", page, re.MULTILINE
    )
    found = [(name, better, "Euclidean" in takes, origin.strip()) for name, better, takes, origin in listed]
    recorded = [(each.name, each.better, each.needs_points, each.origin) for each in CATALOGUE.values()]
    assert sorted(found) == sorted(recorded)


def test_each_meaning_is_one_sentence():
    meanings = [each.summary for each in (CATALOGUE | EXTERNAL).values()]
    assert [meaning for meaning in meanings if not re.fullmatch(r"[A-Z][^.;]+\.", meaning)] == []


@pytest.mark.parametrize(
    "page",
    ["README.md", "docs/embeddings.md", "docs/mixed-tables.md", "docs/groups.md", "docs/single-cell.md"]
    + ["docs/profiles.md", "docs/weights.md", "docs/picking.md", "docs/exploring.md", "docs/matching.md"]
    + [
        f"docs/{name}.md"
        for name in ("scoring", "indices", "choosing", "agreement", "other-names", "sparse", "estimates")
    ],
)
def test_examples_give_the_values_and_output_that_they_show(page, monkeypatch, capsys):
    """A comment after a bare expression shows its value, unless it is words."""
    monkeypatch.chdir(ROOT)
    code, names, checked = blocks(page, "python"), {}, 0
    for statement in ast.parse(code).body:
        source = ast.unparse(statement)
        shown = code.splitlines()[statement.end_lineno - 1].partition("  # ")[2]
        if not isinstance(statement, ast.Expr) or not shown or shown[0].isalpha():
            exec(source, names)
            continue
        value, checked = eval(source, names), checked + 1
        if isinstance(value, float):
            value = round(value, len(shown.partition(".")[2]))
        assert value == ast.literal_eval(shown), source
    printed = capsys.readouterr().out
    assert printed.split() == blocks(page, "text").split()
    assert checked or printed


def test_the_example_of_a_mapped_file_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("condensed.npy", pdist([[0], [1], [2], [10], [11], [12]]))
    np.save("labels.npy", [0, 0, 0, 1, 1, 1])
    names = {}
    exec(blocks("docs/large-files.md", "python"), names)
    assert names["result"]["dunn"] == 4


def test_the_worked_example_prints_and_finds_what_it_says(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    page, names = "docs/choosing-k.md", {}
    exec(blocks(page, "python"), names)
    assert capsys.readouterr().out == blocks(page, "text")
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
