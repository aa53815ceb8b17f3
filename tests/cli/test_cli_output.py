"""What the command prints and writes, and how it ends."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import click
import numpy as np
import openpyxl
import pandas as pd
import pytest
from command import CLEAN, FRAME, error_of, run, save
from hard_inputs import X, y
from python_calamine import CalamineWorkbook
from scipy.spatial.distance import pdist

import gpu_clustereval as ce
from gpu_clustereval.cli import rows_file
from gpu_clustereval.cli.main import main
from gpu_clustereval.support.output_files import write_whole

pytestmark = pytest.mark.usefixtures("in_scratch_folder")
COMMAND = [sys.executable, "-c", "from gpu_clustereval.cli.main import main; main()", "score"]


@pytest.mark.parametrize("labels", ["--labels group", "--labels group --labels one --labels x*"])
def test_everything_fits_80_columns(labels):
    save(FRAME.assign(one=0, **{"x" * 90: y // 2}).to_csv(index=False))
    result = run(f"score data.csv {labels} --features größe,weight --truth group --indices all")
    assert result.exit_code == 0
    assert max(map(len, result.stdout.splitlines())) <= 80


def test_one_labeling_gets_its_cautions():
    save(FRAME.assign(group=np.arange(60) // 59).to_csv(index=False))
    assert "Caution: It has a tiny cluster, 1 of 60 rows" in run("score data.csv --labels group").stdout


def test_progress_goes_to_standard_error():
    save(CLEAN)
    result = run("score data.csv --labels group --progress")
    assert "%|" in result.stderr
    assert "%|" not in result.stdout


def test_rows_are_those_of_the_best_labeling():
    noisy = np.where(np.arange(60) == 5, -1, y)
    save(FRAME.assign(group=noisy, halves=y // 2).to_csv(index=False))
    result = run("score data.csv --labels halves --labels group --indices dunn --rows rows.csv")
    assert "Wrote the rows of group to rows.csv" in result.stderr
    rows, expected = pd.read_csv("rows.csv"), ce.evaluate(X, noisy).rows
    assert list(rows) == ["id", "cluster", "silhouette", "runner_up"]
    np.testing.assert_array_equal(rows[["id", "cluster"]], np.c_[np.arange(60), noisy])
    np.testing.assert_allclose(rows["silhouette"], expected["silhouette"], atol=1e-12)
    np.testing.assert_array_equal(rows["runner_up"], np.where(noisy < 0, np.nan, expected["runner_up"]))


def test_rows_of_one_cluster():
    save(FRAME.assign(group=7).to_csv(index=False))
    run("score data.csv --labels group --rows rows.csv")
    assert Path("rows.csv").read_text().splitlines()[1:3] == ["0,7,,", "1,7,,"]


def test_text_stays_text():
    names = ["=1+1", "@SUM(A1)", "-5", "+x", 'Zoë, "the"\nfirst', *map(str, range(55))]
    frame = FRAME.assign(group=np.array(["=cmd()", "-b", "c\x1b[2J"])[y], who=names)
    save(frame.rename(columns={"group": "g\x1b[31m"}).to_csv(index=False))
    result = run("score data.csv --labels g\x1b[31m --id who --rows rows.csv")
    assert "\x1b" not in result.output
    with Path("rows.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["id"] for row in rows[:5]] == ["'=1+1", "'@SUM(A1)", "-5", "'+x", names[4]]
    assert (rows[0]["cluster"], rows[0]["runner_up"]) == ("'=cmd()", "'-b")


ODD_TEXTS = ["bob\r=1+1", "a;=1+1", "a,=1+1", "a\t@x", "a\n+x", 'a;"=1', "a\r\n-x", "a =1+1"]


def save_with_ids(names, labels=y):
    FRAME.assign(group=labels, who=[*names, *(f"s{row}" for row in range(len(names), 60))]).to_parquet("d.pq")
    return "score d.pq --labels group --id who --rows"


@pytest.mark.parametrize(("name", "separator"), [("rows.csv", ","), ("rows.tsv", "\t")])
@pytest.mark.parametrize("label", ODD_TEXTS)
def test_no_separator_lets_a_formula_out(name, separator, label):
    assert run(f"{save_with_ids(ODD_TEXTS, np.array([label, 'b', 'c'])[y])} {name}").exit_code == 0
    for assumed in ",;\t":
        with Path(name).open(newline="") as file:
            rows = list(csv.reader(file, delimiter=assumed))
        assert not [cell for row in rows for cell in row if cell.startswith(("=", "+", "@", "-x"))]
        if assumed == separator:
            assert len(rows) == 61
            assert [row[0] for row in rows[1:9]] == ODD_TEXTS


def test_rows_as_a_workbook():
    names = ["=1+1", "007", "12", "#N/A", "1234567890123456789", "bob\r=1", "a\x1bb", "_x0041_", "Zoë"]
    noisy = np.where(np.arange(60) == 5, -1, y)
    assert run(f"{save_with_ids(names, noisy)} rows.xlsx").exit_code == 0
    with CalamineWorkbook.from_path("rows.xlsx") as book:
        header, *rows = book.get_sheet_by_name("Rows", load_merged_cells=False).to_python()
    assert header == ["id", "cluster", "silhouette", "runner_up"]
    assert [row[0] for row in rows[:9]] == [12 if name == "12" else name for name in names]
    assert rows[5][1:] == [-1, "", ""]
    assert rows[0][1:3] == [0, pytest.approx(ce.evaluate(X, noisy).rows["silhouette"][0], abs=1e-12)]
    assert {cell.data_type for cell in openpyxl.load_workbook("rows.xlsx").active["A"]} == {"s", "n"}


def test_what_a_sheet_cannot_hold_is_refused(monkeypatch):
    command = save_with_ids(["x" * 40_000])
    assert "too long for a sheet" in run(f"{command} rows.xlsx").stderr
    monkeypatch.setattr(rows_file, "SHEET_ROWS", 59)
    assert "A sheet holds 59 rows, not 60" in error_of("d.pq --labels group --rows rows.xlsx")
    assert not Path("rows.xlsx").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="it has no /dev")
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/{}"])
def test_a_stream_is_added_to(name):
    save(CLEAN)
    save("earlier\n", "log")
    with Path("log").open("a") as log:
        command = [*COMMAND, "data.csv", "--labels", "group", "--rows", name.format(log.fileno())]
        output = log if name == "/dev/stdout" else subprocess.DEVNULL
        subprocess.run(command, stdout=output, pass_fds=[log.fileno()], check=True)
    lines = Path("log").read_text().splitlines()
    assert (lines[0], lines[-61]) == ("earlier", "id,cluster,silhouette,runner_up")
    assert ("60 rows, 3 clusters" in lines[1]) == (name == "/dev/stdout")


def test_a_write_protected_file_is_kept():
    save(CLEAN)
    save("old", "kept")
    Path("kept").chmod(0o444)
    for option in ("--rows", "--report"):
        assert "kept is write-protected" in error_of(f"data.csv --labels group {option} kept")
    with pytest.raises(PermissionError):
        write_whole(Path("kept"), "new")
    assert Path("kept").read_text() == "old"


@pytest.mark.parametrize("option", ["", "--estimate"])
def test_json_accounts_for_the_columns(option):
    save(FRAME.assign(group=np.arange(60) // 59, ID=range(60), town=["a", "b"] * 30).to_csv(index=False))
    report = json.loads(run(f"score data.csv --labels group --json {option}").stdout)
    assert report["columns"] == {
        "features": ["größe", "weight"],
        "id": "ID",
        "left_out": [{"name": "ID", "reason": "an id"}, {"name": "town", "reason": "categories"}],
    }
    assert "categories were left out, as euclidean takes numbers: town." in report["cautions"][-1]
    assert any(each.startswith("group: It has a tiny cluster") for each in report["cautions"]) == (not option)


def test_from_a_workbook_to_a_report():
    misplaced = np.where(np.arange(60) == 7, 2, y)
    frame = FRAME.drop(columns="group").assign(
        k2=y % 2, k3=misplaced, customer=[f"<i>{row:03}" for row in range(60)]
    )
    frame.assign(weight=frame["weight"] * 100).to_excel("customers.xlsx", index=False)
    result = run("score customers.xlsx --labels k* --id customer --report out.html --rows rows.csv")
    assert result.exit_code == 0, result.output
    page = Path("out.html").read_text(encoding="utf-8")
    for shown in ("Recommended", "swamps the other features", "&lt;i&gt;007", "Features (2): größe, weight"):
        assert shown in page
    assert pd.read_csv("rows.csv").set_index("id")["silhouette"].idxmin() == "<i>007"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--rows data.csv", "would overwrite an input"),
        ("--report ./labels.npy", "would overwrite an input"),
        ("--rows link.csv", "would overwrite an input"),
        ("--rows medoids.txt --medoids medoids.txt", "would overwrite an input"),
        ("--rows out --report ./out", "name the same file"),
        ("--rows nowhere/rows.csv", "folder is missing"),
        ("--rows out.h5ad", "--rows does not write .h5ad files. It writes: .csv, .txt, .tsv, .xlsx."),
        ("--rows out.csv.gz", "does not write .gz"),
        ("--report out.pdf", "--report does not write .pdf"),
    ],
)
def test_inputs_are_never_overwritten(options, message):
    save(CLEAN)
    save("0,20,40", "medoids.txt")
    np.save("labels.npy", y)
    os.link("data.csv", "link.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in error_of(f"data.csv --labels labels.npy {options}")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_standard_input_is_an_input_too():
    save(CLEAN)
    with Path("data.csv").open() as file:
        command = [*COMMAND, "-", "--labels", "group", "--rows", "data.csv"]
        assert b"would overwrite an input" in subprocess.run(command, stdin=file, capture_output=True).stderr


def test_a_write_that_fails_leaves_the_old_file(monkeypatch):
    def fill_the_disk(_):
        raise OSError(28, "No space left on device")

    write_whole(Path("out.txt"), "old")
    monkeypatch.setattr(os, "fsync", fill_the_disk)
    with pytest.raises(OSError, match=r"No space left on device: .*out\.txt"):
        write_whole(Path("out.txt"), "new")
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"out.txt": "old"}


def test_a_slip_in_the_options_takes_one_line():
    assert len(run("score --labels group").stderr.splitlines()) == 1
    assert run("score --help").exit_code == 0


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
@pytest.mark.parametrize("index", ["silhouette", "connectivity"])
def test_ctrl_c_ends_a_job_of_an_hour_and_writes_nothing(index):
    np.save("data.npy", np.random.default_rng(0).random((2_000_000, 2), np.float32))
    np.save("labels.npy", np.arange(2_000_000) % 2)
    options = [
        "--labels",
        "labels.npy",
        "--indices",
        index,
        "--progress",
        *["--rows", "rows.csv"] * (index == "silhouette"),
    ]
    # A test run that a shell started in the background ignores SIGINT, and its children would too.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen([*COMMAND, "data.npy", *options], stderr=subprocess.PIPE) as job:
        signal.signal(signal.SIGINT, before)
        try:
            while job.stderr.read(1) not in (b"|", b""):
                pass
            job.send_signal(signal.SIGINT)
            said = job.communicate(timeout=60)[1]
        finally:
            job.kill()
    assert (job.returncode, b"Traceback" in said, Path("rows.csv").exists()) == (1, False, False)


@pytest.mark.parametrize(
    ("values", "options", "said"),
    [
        (np.abs(y - y[:, None]), "", "Pass --metric precomputed, or --metric euclidean if"),
        (np.ones((60, 60)), "--metric precomputed", "leave out --metric precomputed."),
        (np.abs(y - y[:, None]), "--metric precomputed --indices dbcv", "Give it as --p,"),
    ],
)
def test_errors_name_options_as_the_command_takes_them(values, options, said):
    np.save("x.npy", values)
    np.save("y.npy", y)
    assert said in error_of(f"x.npy --labels y.npy {options}")
    with pytest.raises(ValueError, match="Pass metric='precomputed'"):
        ce.evaluate(np.abs(y - y[:, None]), y)


def test_errors_quote_the_users_text_as_it_is():
    save(CLEAN)
    assert "--labels metric='a' is neither" in error_of("data.csv --labels metric='a'")


def test_windows_neither_expands_patterns_nor_loses_the_report(monkeypatch):
    FRAME.rename(columns={"group": "kπλ"}).to_csv("data.csv", index=False)
    save("0\n1\n" * 30, "k.txt")
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(
        sys, "argv", ["gpu-clustereval", "score", "data.csv", "--labels", "k*", "--report", "out.html"]
    )
    monkeypatch.setattr(sys, "stdout", redirected := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    main(standalone_mode=False)
    assert b"k\\u03c0\\u03bb: 60 rows, 3 clusters" in redirected.buffer.getvalue()
    assert "kπλ" in Path("out.html").read_text("utf-8")


def test_the_command_and_the_report_say_whether_the_data_has_groups():
    FRAME.to_csv("data.csv", index=False)
    found = json.loads(run("score data.csv --labels group --json --report out.html").stdout)
    assert (found["null_test"]["clustered"], found["separation"]["labeling"]) == (True, "group")
    assert "<strong>Evidence of groups" in Path("out.html").read_text()
    assert json.loads(run("score data.csv --labels group --json --indices sse").stdout)["null_test"] is None
    assert "groups" not in run("score data.csv --labels group --indices sse").stdout

    noise = np.random.default_rng(0).lognormal(size=(300, 3))
    np.save("noise.npy", noise)
    np.save("halves.npy", noise[:, 0] > 1)
    assert "No evidence of groups" in run("score noise.npy --labels halves.npy").stdout
    np.save("d.npy", pdist(noise))
    given = "score d.npy --metric precomputed --labels halves.npy"
    assert "was not tested for groups" in run(given).stdout
    found = json.loads(run(f"{given} --json").stdout)["null_test"]
    assert (found["tested"], found["clustered"], found["p_value"]) == (False, None, None)


@pytest.mark.parametrize(
    ("name", "columns", "kind"),
    [
        ("data.csv", ["UMAP_1", "UMAP_2"], "UMAP"),
        ("tsne.csv", ["x", "y"], "t-SNE"),
        ("data.csv", ["fitsnest", "y"], ""),
    ],
)
def test_a_map_draws_a_caution_and_is_not_tested(name, columns, kind):
    FRAME.set_axis([*columns, "group"], axis=1).to_csv(name, index=False)
    said = " ".join(run(f"score {name} --labels group --report out.html").stdout.split())
    for text in (said, Path("out.html").read_text()):
        assert text.count("flatters these scores") == bool(kind)
        assert (
            f"not tested for groups.{'</strong>' * (text != said)} Its names show a {kind} map" in text
        ) == bool(kind)
