"""What `best` picks where single indices mislead, and what it says of its pick."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command import run
from hard_inputs import X, y
from scipy.cluster.hierarchy import linkage
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

import gpu_clustereval as ce

KS = [2, 3, 4, 6, 9, 16, 25]
APART = X + 2 * y[:, None]
RIVALS = {"merged": y // 2, "true": y, "mixed": np.arange(60) % 3}


def cuts(points, *methods):
    return {f"{how} {k}": each for how in methods for k, each in ce.cuts(linkage(points, how), KS).items()}


def around(centres, sizes, seed=0):
    labels = np.repeat(np.arange(len(centres)), sizes)
    centres = np.array(centres, float)
    return centres[labels] + np.random.default_rng(seed).normal(size=(len(labels), centres.shape[1])), labels


@pytest.mark.parametrize(
    "case",
    [
        make_circles(300, noise=0.04, factor=0.5, random_state=0),
        make_moons(300, noise=0.05, random_state=0),
        around([[0, 0], [9, 0]], [380, 20]),
        around([[0, 0], [7, 0], [40, 0], [47, 0]], 60),
        around(np.argwhere(np.ones((4, 4))) * 6, 25),
        around(np.eye(20)[:3] * 6, [150, 80, 30]),
    ],
    ids=["rings", "moons", "lopsided", "nested", "grid", "wide"],
)
def test_it_finds_groups_of_many_kinds(case):
    points, truth = case
    result = ce.compare(points, cuts(points, "ward", "single", "average"), indices="merit", truth=truth)
    assert result[result.best()]["adjusted_rand"] > 0.93
    assert not result.verdict().little_structure


@pytest.mark.parametrize("gap", [2.5, 8])
@pytest.mark.parametrize("width", [2, 30])
def test_an_outlier_does_not_win(width, gap):
    points, truth = around(np.eye(width)[:2] * gap, 150)
    points, labelings = (
        np.r_[points, [[500] * width]],
        {"outlier": np.arange(301) // 300, "true": [*truth, 0]},
    )
    result = ce.compare(points, labelings)
    assert (result.best(), result.best("silhouette_covered")) == ("true", "outlier")
    assert (
        result.verdict().reason
        == '"true" is best because the runner-up, "outlier", only splits off a few rows.'
    )


def test_without_merit_tiny_clusters_are_passed_over_while_others_remain():
    points, outlier = np.r_[X, [[500, 500]]], np.arange(61) // 60
    result = ce.compare(points, {"outlier": outlier, "true": [*y, 2]}, indices="silhouette")
    assert result.best() == "true"
    assert 'A tiny cluster rules out "outlier"' in str(result.verdict())
    assert ce.compare(points, {"both": [*y, 3], "outlier": outlier}, indices="silhouette").best() == "outlier"


@pytest.mark.parametrize("width", [1, 2, 10])
@pytest.mark.parametrize("draw", ["random", "standard_normal"])
def test_data_without_groups_shows_little_structure(draw, width):
    points = getattr(np.random.default_rng(0), draw)((400, width))
    verdict = ce.compare(points, cuts(points, "ward"), indices="merit").verdict()
    assert verdict.strength == "weak"
    assert not re.search("apart|gaps|groups", str(verdict))


def test_repeated_rows_do_not_make_structure():
    points = np.random.default_rng(0).integers(3, size=(1000, 4))
    assert (
        ce.compare(points, {"low": points[:, 0] > 0, "sum": points.sum(axis=1) > 4})
        .verdict()
        .little_structure
    )


def test_segments_of_a_mixed_table_have_structure():
    table = pd.read_csv(Path(__file__).parents[2] / "examples" / "customers.csv", index_col="customer")
    labelings = table.filter(like="by_")
    verdict = ce.compare(table.drop(columns=list(labelings)), labelings, metric="gower").verdict()
    assert (verdict.name, verdict.strength) == ("by_habit", "moderate")


def test_a_clear_winner():
    verdict = ce.compare(APART, RIVALS).verdict()
    assert (verdict.name, verdict.runner_up, verdict.too_close) == ("true", "merged", False)
    assert (verdict.strength, verdict.cautions, verdict.finer) == ("strong", [], None)
    assert verdict.sentences[1].startswith("Each cluster is apart")
    assert (
        verdict.reason == '"true" is best because it tells more clusters apart than the runner-up, "merged".'
    )


def test_the_finer_rival_has_half_as_many_clusters_again_and_not_just_outliers():
    points, truth = around([[0, 0], [20, 0], [40, 0], [60, 0]], 100)
    upper = points[:, 1] > 0
    labelings = {
        "true": truth,
        "five": truth + 4 * (upper & (truth == 0)),
        "outliers": np.r_[4, 5, 6, truth[3:]],
        "six": truth + 4 * (upper & (truth < 2)),
        "eight": truth + 4 * upper,
    }
    verdict = ce.compare(points, labelings).verdict()
    assert (verdict.name, verdict.finer) == ("true", "six")


def test_ties_and_a_close_runner_up():
    points, truth = around([[0, 0], [4, 0]], 1000)
    labelings = {"a": points[:, 0] > 2, "same": points[:, 0] <= 2, "b": points[:, 0] > 2.04, "c": truth % 1}
    result = ce.compare(points, labelings)
    verdict = result.verdict()
    assert verdict.too_close
    assert {verdict.name, verdict.runner_up} == {"a", "b"}
    assert f'The lead over "{verdict.runner_up}" is too close to call.' in verdict.sentences
    assert 'It ties with "same"' in str(ce.compare(points, {name: labelings[name] for name in ("a", "same")}))


def test_names_are_no_templates():
    assert '"{x}"' in ce.compare(X, {"{0}": y, "{x}": y // 2}).verdict().reason


def test_truth_adds_agreement_and_leaves_the_pick_alone():
    result = ce.compare(X, RIVALS, truth=np.array(["a", "a", "b"])[y])
    for name, labels in RIVALS.items():
        assert result[name]["adjusted_rand"] == pytest.approx(adjusted_rand_score(y // 2, labels))
    assert (result.best(), result.best("adjusted_rand")) == ("true", "merged")
    assert 'Agrees best with the true labels: "merged" (adjusted_rand 1).' in repr(result)
    assert "adjusted_rand" in result.to_frame()


def test_indices_of_agreement_by_name():
    assert list(ce.compare(X, RIVALS, truth=y, indices=["dunn", "purity"])["true"]) == ["dunn", "purity"]
    alone = ce.compare(X, RIVALS, truth=y, indices="variation_of_information")
    assert alone.best("variation_of_information") == "true"


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        (y[1:], "60 rows, but truth has 59"),
        (np.where(y, y, np.nan), "argument truth: The label at row 0 is missing"),
        (pd.Series(y)[::-1], "another order"),
    ],
)
def test_bad_truth(truth, message):
    with pytest.raises(ValueError, match=message):
        ce.compare(pd.DataFrame(X), RIVALS, truth=truth)


@pytest.mark.usefixtures("in_scratch_folder")
def test_the_command_says_which_agrees_best():
    pd.DataFrame({"p": X[:, 0], "q": X[:, 1], "k3": y, "k2": y // 2, "t": y // 2}).to_csv(
        "x.csv", index=False
    )
    said = " ".join(run("score x.csv --labels k3 --labels k2 --truth t").stdout.split())
    assert 'Best by merit: k3 (k = 3) "k3" is best because' in said
    assert 'Agrees best with the true labels: "k2"' in said


def test_agreement_without_noise(backend):
    truth, labels = np.where(np.arange(60) % 7, y, -1), np.where(np.arange(60) % 5, y // 2, -1)
    kept = (truth >= 0) & (labels >= 0)
    found = ce.agreement(truth, labels.astype(str), noise=-1, indices="all")
    assert found.scores == ce.agreement(truth[kept], labels[kept], indices="all").scores
    assert (found.coverage, found.n_rows, found.n_classes, found.n_clusters) == (
        kept.mean(),
        kept.sum(),
        3,
        2,
    )
    assert "coverage 68.3%" in repr(found)
    assert (ce.agreement(truth, labels).coverage, ce.agreement(truth, labels).n_clusters) == (1, 3)


def test_agreement_of_nothing_but_noise():
    found = ce.agreement([0, -1], [-1, 0], noise=-1)
    assert found.coverage == 0
    assert np.isnan(found["adjusted_rand"])
    assert "every row is noise" in found.undefined["adjusted_rand"]


def test_noise_neither_hides_structure_nor_makes_it():
    assert ce.compare(APART, [np.where(np.arange(60) % 5, y, -1)]).verdict().strength == "strong"
    square = np.random.default_rng(0).random((500, 2))
    sides = np.where(abs(square[:, 0] - 0.5) < 0.1, -1, square[:, 0] > 0.5)
    assert ce.compare(square, [sides]).verdict().strength == "weak"
