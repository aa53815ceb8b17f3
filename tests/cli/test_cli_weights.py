"""--weights and --counts, and what the files that the command writes make of them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command import error_of, labelings, run, save, scores
from scipy import sparse
from scipy.spatial.distance import pdist

import gpu_clustereval as ce

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

RANDOM = np.random.default_rng(0)
GROUP = np.arange(60) % 3
POINTS = RANDOM.normal(size=(60, 2)) * [1, 3] + 2 * GROUP[:, None]
COUNTS = RANDOM.integers(4, size=60) * (1 + 3 * (GROUP == 0))
TABLE = pd.DataFrame({"x": POINTS[:, 0], "y": POINTS[:, 1], "group": GROUP, "known": POINTS[:, 0] > 2})
TABLE.insert(0, "name", [f"shop {row}" for row in range(60)])


@pytest.mark.parametrize("options", ["", "--scale", "--metric gower"])
def test_counts_score_as_the_repeated_rows_do(options):
    TABLE.assign(n=COUNTS, x=TABLE.x.where(COUNTS > 0), y=TABLE.y + 99 * (COUNTS == 0)).to_csv(
        "a.csv", index=False
    )
    TABLE.loc[TABLE.index.repeat(COUNTS)].drop(columns="name").to_csv("b.csv", index=False)
    options += " --labels group --truth known"
    assert scores(f"a.csv --counts n {options}") == pytest.approx(scores(f"b.csv {options}"), rel=1e-9)


def test_an_estimate_takes_counts():
    TABLE.assign(n=COUNTS).to_csv("a.csv", index=False)
    exact = ce.silhouette_score(POINTS, GROUP, counts=COUNTS)
    (found,) = labelings("a.csv --labels group --features x,y --counts n --estimate").values()
    assert found["estimate"]["value"] == pytest.approx(exact, rel=1e-9)


def test_sparse_points_are_scaled_by_their_counts():
    points = np.where(POINTS > 1, POINTS, 0)
    sparse.save_npz("a.npz", sparse.csr_array(points))
    for name, array in {
        "b": points.repeat(COUNTS, 0),
        "k": GROUP,
        "kb": GROUP.repeat(COUNTS),
        "n": COUNTS,
    }.items():
        np.save(name, array)
    expected = scores("b.npy --labels kb.npy --scale")
    assert scores("a.npz --labels k.npy --counts n.npy --scale") == pytest.approx(expected, rel=1e-9)


def test_weights_come_from_a_column_or_another_file():
    weights, table = COUNTS / 8, TABLE.drop(columns="known")
    expected = ce.compare(POINTS, [GROUP], sample_weight=weights)[0].scores
    table.assign(w=weights).to_csv("german.csv", sep=";", decimal=",", index=False)
    table.to_csv("plain.csv", index=False)
    table[["name"]].assign(w=weights, other=1)[::-1].to_csv("weights.csv", index=False)
    np.save("weights.npy", weights)
    for source in (
        "german.csv --weights w",
        "plain.csv --weights weights.csv:w",
        "plain.csv --weights weights.npy",
    ):
        assert scores(f"{source} --labels group") == pytest.approx(expected, rel=1e-9)
    np.save("distances.npy", pdist(POINTS))
    found = scores("distances.npy --metric precomputed --labels plain.csv:group --weights weights.npy")
    assert found["silhouette"] == pytest.approx(expected["silhouette"])
    assert "takes one column of weights.csv, not: w, other" in error_of(
        "plain.csv --labels group --weights weights.csv"
    )


@pytest.mark.parametrize(
    ("cell", "options", "message"),
    [
        ("", "--weights w", "3, column 'w': '' is no weight"),
        ("-2", "--weights w", "3, column 'w': '-2' is no weight"),
        ("1.5", "--counts w", "'1.5' is no count of rows. For fractions, use --weights"),
        ("2", "--counts w --weights w", "Give --weights or --counts, not both"),
        ("2", "--weights w --indices dbcv", "dbcv does not take --weights"),
        ("2", "--weights w --permanova", "cannot go with --weights"),
        ("2", "--weights w --features x,w", "cannot be both weights and"),
        ("2", "--weights short.npy", "has 3 values"),
    ],
)
def test_slips_are_named(cell, options, message):
    np.save("short.npy", np.ones(3))
    save(f"x,w,group\n0.5,1,a\n1.5,{cell},a\n5.5,1,b\n6.5,1,b\n")
    assert message in error_of(f"data.csv --labels group {options}")


def test_a_column_named_like_weights_points_to_the_option():
    TABLE.assign(survey_weight=COUNTS / 8).to_csv("data.csv", index=False)
    assert "in `score`: --weights survey_weight" in error_of("data.csv --labels group --truth known")


def test_the_report_follows_the_weights():
    TABLE.assign(w=COUNTS / 8, half=GROUP > 0).to_csv("data.csv", index=False)
    result = run(
        "score data.csv --labels group --labels half --truth known --weights w --pick group --report a.html"
    )
    assert result.exit_code == 0, result.output
    assert f"2 labelings of {np.count_nonzero(COUNTS)} rows, weighted, on" in result.stdout
    page = Path("a.html").read_text(encoding="utf-8")
    assert "The rows are weighted" in page
    assert f"{COUNTS[GROUP == 0].sum() / COUNTS.sum():.0%} of all" in page


def test_the_profile_and_the_plot_of_silhouettes_take_counts():
    copies = np.repeat(np.arange(60), COUNTS)
    counted, repeated = ce.profile(POINTS, GROUP, counts=COUNTS), ce.profile(POINTS[copies], GROUP[copies])
    pd.testing.assert_frame_equal(counted.to_frame(), repeated.to_frame())
    assert counted.sizes.tolist() == repeated.sizes.tolist()
    results = ce.evaluate(POINTS, GROUP, counts=COUNTS), ce.evaluate(POINTS[copies], GROUP[copies])
    ours, theirs = (ce.plot_silhouettes(result) for result in results)
    assert ours.lines[1].get_xdata() == pytest.approx(theirs.lines[1].get_xdata())
    assert ours.get_yticks() / ours.get_ylim()[0] == pytest.approx(theirs.get_yticks() / theirs.get_ylim()[0])
