"""The docs, the example and the benchmark script stay true to the code."""

import ast
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from command import run
from public_names import NAMES
from scipy.spatial.distance import pdist

import gpu_clustereval as ce
from gpu_clustereval.indices.catalogue import CATALOGUE
from gpu_clustereval.indices.external.catalogue import EXTERNAL

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = Path(ce.__file__).parent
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


def links(page):
    """Each relative link's file and anchor. CI copies no source, so that is taken from the package in use."""
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', prose(page)):
        path, _, anchor = link.partition("#")
        folder = PACKAGE if path.startswith("../gpu_clustereval/") else page.parent
        yield (folder / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_relative_links_and_anchors_resolve(page):
    broken = [
        (target, anchor)
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_the_index_lists_every_page():
    index = ROOT / "docs" / "index.md"
    listed = {target for target, _ in links(index)}
    assert set(PAGES) - listed == {index, ROOT / "README.md"}


def test_the_reference_has_every_public_name_and_its_source():
    """docs/conf.py puts the docstring under each such heading, which is also the target of links."""
    entry = r"^### (class )?`(\w+)`\n\n.+\(\.\./(.+)\.py\)$"
    listed = re.findall(entry, prose(ROOT / "docs" / "reference.md"), re.MULTILINE)
    assert sorted(listed) == sorted(
        ("class " if isinstance(each, type) else "", each.__name__, each.__module__.replace(".", "/"))
        for each in NAMES
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_a_name_that_links_to_the_reference_leads_to_its_own_entry(page):
    for name, anchor in re.findall(r"\[`(\w+)`\]\([\w./]*reference\.md#([^)]+)\)", prose(page)):
        assert anchor == (f"class-{name.lower()}" if name[0].isupper() else name)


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


@pytest.fixture
def beside_the_examples(in_scratch_folder):
    """With the files that the pages read. They may also write some, and draw."""
    shutil.copytree(ROOT / "examples", "examples")
    np.save("condensed.npy", pdist([[0], [1], [2], [10], [11], [12]]))
    np.save("labels.npy", [0, 0, 0, 1, 1, 1])
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.mark.parametrize(
    "page",
    [  # test_recipes.py runs the architecture's. A block that needs more than this folder is marked `py`
        page.relative_to(ROOT).as_posix()
        for page in PAGES
        if blocks(page, "python") and page.name != "architecture.md"
    ],
)
def test_examples_give_the_values_and_output_that_they_show(page, beside_the_examples, capsys):
    """A comment after a bare expression shows its value, unless it is words."""
    code, names, checked = blocks(page, "python"), {}, 0
    for statement in ast.parse(code).body:
        source = ast.unparse(statement)
        shown = code.splitlines()[statement.end_lineno - 1].partition("  # ")[2]
        is_words = shown[:1].isalpha() and shown not in ("True", "False")
        if not isinstance(statement, ast.Expr) or not shown or is_words:
            exec(source, names)
            continue
        value, checked = eval(source, names), checked + 1
        if isinstance(value, float):
            value = round(value, len(shown.partition(".")[2]))
        assert value == ast.literal_eval(shown), source
    printed = capsys.readouterr().out
    assert printed.split() == blocks(page, "text").split()
    assert checked or printed


def test_the_example_of_a_mapped_file_scores_it(beside_the_examples):
    names = {}
    exec(blocks("docs/scaling.md", "python"), names)
    assert names["result"]["dunn"] == 4


def test_the_first_commands_run_as_typed(beside_the_examples):
    shown = "".join(blocks(page, "sh") for page in ("README.md", "docs/start.md", "docs/choosing.md"))
    lines = sorted(set(re.findall(r"gpu-clustereval (.+)", shown)))
    assert [line.split()[0] for line in lines] == ["explore", "score"]
    assert [run(line).exit_code for line in lines] == [0, 0]
    assert "with 3 clusters" in Path("out.html").read_text(encoding="utf-8")


def test_the_example_runs(capsys):
    result = runpy.run_path(str(ROOT / "examples" / "score_wine.py"))["result"]
    assert result["silhouette"] == pytest.approx(0.279780, abs=1e-6)
    assert capsys.readouterr().out.count("but nearer to") == 3


def test_the_benchmark_runs_and_its_values_agree():
    command = [sys.executable, ROOT / "benchmarks" / "run.py", "--shrink", "100", "--rounds", "1"]
    done = subprocess.run(command, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count(b"**") >= 2 * 17  # a ratio in bold for each case
