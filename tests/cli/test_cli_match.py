"""The command `match`, and --require."""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from command import CLEAN, run, save

import gpu_clustereval as ce

ROOT = Path(__file__).parents[2]
MONTHS = "match examples/may.csv:segment examples/june.csv:segment --id customer"


@pytest.fixture(autouse=True)
def examples(in_scratch_folder):
    shutil.copytree(ROOT / "examples", "examples")


def as_json(arguments, status=0):
    result = run(f"{arguments} --json")
    assert result.exit_code == status, result.output
    return json.loads(result.stdout, parse_constant=pytest.fail)


def test_the_monthly_run_gives_what_python_does_and_can_go_on_from_its_rows():
    may, june = (pd.read_csv(f"examples/{name}.csv", index_col=0)["segment"] for name in ("may", "june"))
    found = ce.match(may, june)
    assert as_json(MONTHS) == found.as_dict()
    (line,) = re.findall(
        r"```sh\ngpu-clustereval (match ex.*?)\n```", (ROOT / "docs/matching.md").read_text("utf-8"), re.S
    )
    result = run(shlex.split(line.replace("\\\n", "")))
    assert (result.exit_code, result.stdout) == (3, f"{found}\n")
    assert "Not met: adjusted_rand>=0.8" in result.stderr
    assert (
        repr(found).partition(".")[0].split()
        == re.search("<h2>(.*?)\\.", Path("june.html").read_text("utf-8"))[1].split()
    )
    assert pd.read_csv("named.csv", index_col=0)["relabeled"].equals(found.relabel())
    again = as_json("match named.csv:relabeled examples/june.csv --id customer")
    assert (again["moved_share"], again["cluster_counts"]["kept"]) == (0, 5)


def test_two_columns_of_one_file_with_counts_and_noise():
    save("old,new,n\na,1,3\na,2,1\nb,2,5\nb,x,2\n")
    found = as_json("match data.csv:old data.csv:new --counts n --noise x --indices bcubed_recall")
    assert [list(pair.values()) for pair in found["pairs"]] == [["a", 1, 3, 3 / 4], ["b", 2, 5, 5 / 8]]
    assert found["scores"] == {"bcubed_recall": pytest.approx((9 / 4 + 1 / 4 + 5) / 9)}


def test_an_array_and_ids_under_two_names():
    np.save("old.npy", [0, 0, 1])
    save("key,k\nx,5\ny,5\nz,6\n", "a.csv")
    save("name,k\nz,1\nx,2\ny,2\n", "b.csv")
    assert as_json("match old.npy a.csv:k")["moved_share"] == 0
    assert as_json("match a.csv b.csv --id key --id name")["moved_share"] == 0


def test_a_few_ids_that_look_alike_draw_a_caution():
    save("id,k\nA,1\nB-1,1\nC,2\n", "a.csv")
    save("id,k\nA,1\nB1,1\nD,2\n", "b.csv")
    found = as_json("match a.csv b.csv --id id")
    assert found["row_counts"]["only before"] == 2
    assert "such as 'B-1' and 'B1'" in found["notes"][-1]


def test_labels_stay_text_in_sheets_and_pages():
    save("=id,old,new\n=1,=A1,<b>$x$\n@2,=A1,<b>$x$\n3,=A1,+cmd\n")
    for name in "rows.csv", "rows.xlsx --report page.html":
        assert run(f"match data.csv:old data.csv:new --id =id --rows {name}").exit_code == 0
    assert Path("rows.csv").read_text().splitlines()[:2] == [
        '"\'=id",before,after,relabeled,change',
        '"\'=1","\'=A1","<b>$x$","\'=A1",stayed',
    ]
    cells = [cell for sheet in openpyxl.load_workbook("rows.xlsx") for row in sheet for cell in row]
    assert {cell.data_type for cell in cells if cell.value == "=A1"} == {"s"}
    page = Path("page.html").read_text("utf-8")
    assert "<b>" not in page
    assert "&lt;b&gt;$x$" in page


@pytest.mark.parametrize(
    ("after", "options", "message"),
    [
        ("id,k\nB7,1\nA7,1\nC7,2", "", "add --id id"),
        ("k\n1\n2", "", "3 rows before and 2 after"),
        ("id,k\nA7,1\nA7,1", "--id id", "the id 'A7' more than once"),
        ("id,k\nA7,1\n,1", "--id id", "'' is no id"),
        ("id,k\nA7,1\nB7,", "--id id", "'' is not a label"),
        ("id,k\nA7,1\nb7,1\nc7,1", "--id id", "spell 2 of their ids differently, such as 'B7' and 'b7'"),
        ("id,k\nA7,1\nTotal,1", "--id id", "a row of totals"),
        ("id,k\nX,1\nY,1", "--id id", "no id in common"),
        ("id,j,k\nA7,1,1", "--id id", "Name the labels, as in b.csv:COLUMN"),
        ("id,k\nA7,1", "--id id --rows b.csv", "would overwrite an input"),
        ("id,k\nA7,1", "--id id --require adjusted_rand", "in quotes"),
        ("id,k\nA7,1", "--id id --require adjusted_rnd>1", "Did you mean 'adjusted_rand'"),
    ],
)
def test_bad_input_is_an_error_with_another_status_than_a_requirement(after, options, message):
    save("id,k\nA7,1\nB7,1\nC7,2\n", "a.csv")
    save(after, "b.csv")
    result = run(f"match a.csv:k b.csv{'' if options else ':k'} {options}")
    assert (result.exit_code in (1, 2), result.stdout) == (True, "")
    assert message in result.stderr
    assert Path("b.csv").read_text() == after


def test_requirements_of_a_match():
    found = as_json(f"{MONTHS} --require bcubed_f1>0.5,split==1 --require moved_share<=0.5")
    assert [each["met"] for each in found["requirements"]] == [True] * 3
    assert found["requirements"][0]["value"] == found["scores"]["bcubed_f1"]
    assert as_json(f"{MONTHS} --require new<1", 3)["requirements"] == [
        {"rule": "new<1", "value": 1, "met": False}
    ]


def test_requirements_of_score_are_on_the_pick_and_leave_the_other_scores():
    save(CLEAN)
    np.save("poor.npy", np.arange(CLEAN.count("\n") - 1) % 2)
    command = "score data.csv --labels poor.npy --labels group --truth group"
    plain, found = as_json(command), as_json(f"{command} --require bcubed_f1==1,tau>0,n_clusters>1")
    assert [(each["labeling"], each["met"]) for each in found["requirements"]] == [("group", True)] * 3
    assert plain["labelings"]["group"]["scores"].items() < found["labelings"]["group"]["scores"].items()
    assert "requirements" not in plain
    as_json(f"{command} --indices purity --require adjusted_rand>0.9 --pick poor.npy --rows rows.csv", 3)
    assert Path("rows.csv").exists()
    assert run("score data.csv --labels group --require purity>0").exit_code == 1
    assert run("score data.csv --labels group --require silhouette>0 --estimate").exit_code == 1


def test_an_undefined_score_meets_no_requirement():
    save(CLEAN)
    np.save("one.npy", np.zeros(CLEAN.count("\n") - 1, int))
    result = run("score data.csv --ignore group --labels one.npy --indices sse --require silhouette<2")
    assert (result.exit_code, result.stderr.splitlines()[-1]) == (
        3,
        "Not met: silhouette<2. It is undefined for one.npy.",
    )


def test_a_file_that_was_cut_short_can_fail_a_requirement():
    lines = [f"U{row},{row % 2}\n" for row in range(100)]
    save("".join(["id,k\n", *lines]), "a.csv")
    save("".join(["id,k\n", *lines[:10], *(f"V{line}" for line in lines[:25])]), "b.csv")
    command = "match a.csv:k b.csv:k --id id --require adjusted_rand>=0.8"
    assert as_json(command)["missing_share"] == 0.9
    result = run(f"{command} --require missing_share<=0.1")
    assert result.exit_code == 3
    assert "kept: 10% to 0, 90% missing after" in result.stdout


def test_a_name_from_elsewhere_leads_to_ours():
    assert "Did you mean 'adjusted_rand'?" in run(f"{MONTHS} --require ARI>0").stderr
    assert "'czekanowski_dice' or 'bcubed_f1'?" in run(f"{MONTHS} --indices F1").stderr
