"""If two files both carry ids, their rows are joined by id or refused."""

import numpy as np
import pandas as pd
import pytest
from command import FRAME, error_of, run, scores
from hard_inputs import BASE, D, X, assert_scores, y

pytestmark = pytest.mark.usefixtures("in_scratch_folder")
ROW = np.arange(60)
SHUFFLE = np.random.default_rng(0).permutation(60)
POINTS = FRAME.drop(columns="group")
IDS = pd.Index([f"{row}-Pond" for row in ROW])
NUMBERS = pd.Index(1000 + 7 * ROW).astype(str)
QIIME = pd.Index([f"10317.{row:06}" for row in ROW])
BARCODES = pd.Index(["".join(np.random.default_rng(row).choice(list("ACGT"), 16)) for row in ROW])


def write_labels(ids, order=ROW, name="sample", path="l.csv", **options):
    pd.DataFrame({name: ids, "site": y}).iloc[order].to_csv(path, **{"index": False} | options)


@pytest.mark.parametrize("order", [ROW, SHUFFLE], ids=["in order", "shuffled"])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (IDS, IDS.str.replace("-", ".")),
        ("X" + IDS, IDS),
        ("X" + NUMBERS, NUMBERS),
        (BARCODES + "-1", BARCODES),
        (IDS, IDS.where(ROW != 41, "41-Pnod")),
        (IDS, BARCODES),
        (NUMBERS, NUMBERS + ".0"),
        (NUMBERS, NUMBERS + "0"),
        (QIIME, QIIME.str.replace("10317", "10318")),
    ],
    ids=lambda ids: ids[41],
)
@pytest.mark.parametrize("layout", ["row names", "column", "distances"])
def test_other_ids_are_refused_with_one_from_each_side(layout, ours, theirs, order):
    table = pd.DataFrame(D, ours, ours) if layout == "distances" else POINTS.set_axis(ours)
    table.to_csv("data.csv", index_label="SampleID" if layout == "column" else "")
    write_labels(theirs, order, index=layout == "column")
    message = error_of("data.csv --labels l.csv:site" + " --metric precomputed" * (layout == "distances"))
    assert any(repr(each) in message for each in ours.difference(theirs))
    assert any(repr(each) in message for each in theirs.difference(ours))


@pytest.mark.parametrize("name", ["sample", "other"])
def test_a_slip_that_repeats_an_id(name):
    slipped = IDS.where(ROW != 41, IDS[40])
    for ours, theirs in ((slipped, IDS), (IDS, slipped)):
        POINTS.assign(sample=ours).to_csv("data.csv", index=False)
        write_labels(theirs, SHUFFLE, name)
        assert (
            "'40-Pond' more than once" in (message := error_of("data.csv --labels l.csv:site"))
            or "'41-Pond'" in message
        )


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (IDS, ROW),
        (IDS, ROW + 1),
        (ROW, IDS),
        (ROW + 1, ROW),
        (NUMBERS, NUMBERS),
        (IDS[ROW // 2], IDS[ROW // 2]),
        (IDS, [f"a long remark about the row {row}" for row in ROW]),
        (IDS, X[:, 0]),
    ],
)
def test_counters_prose_and_measurements_are_no_ids(ours, theirs):
    POINTS.set_axis(ours).to_csv("data.csv")
    write_labels(theirs, name="other")
    assert_scores(scores("data.csv --labels l.csv:site"), **BASE)


def test_two_files_of_labels_agree_on_their_ids():
    np.save("data.npy", X)
    write_labels(IDS)
    write_labels(IDS, SHUFFLE, path="truth.csv")
    assert scores("data.npy --labels l.csv --truth truth.csv")["adjusted_rand"] == 1
    write_labels("X" + IDS, SHUFFLE, path="truth.csv")
    assert "'X0-Pond'" in error_of("data.npy --labels l.csv --labels truth.csv")


def test_ids_that_are_fractions_are_never_a_feature():
    FRAME.assign(**{"#SampleID": QIIME}).to_csv("data.csv", index=False)
    assert "an id" in run("score data.csv --labels group").output
    assert_scores(scores("data.csv --labels group --id #SampleID"), **BASE)


def test_long_names_in_another_order():
    POINTS.set_axis("Upper Mill Creek at site " + NUMBERS).to_csv("data.csv")
    write_labels("Upper_Mill_Creek_at_site_" + NUMBERS, SHUFFLE)
    assert "'Upper_Mill_Creek" in error_of("data.csv --labels l.csv:site")


def test_ids_may_stand_in_any_column():
    POINTS.assign(who=IDS).to_csv("data.csv", index=False)
    pd.DataFrame({"site": y, "tag": "run1_" + IDS}).iloc[SHUFFLE].to_csv("l.csv", index=False)
    assert "'run1_" in error_of("data.csv --labels l.csv:site")


def test_a_shared_column_shows_another_order():
    days = pd.date_range("2020-01-01", periods=60)
    for ours, theirs, name in (
        (IDS[ROW // 3], IDS[ROW // 3], "visit"),
        (days, days.strftime("%d/%m/%Y"), "day"),
    ):
        POINTS.assign(visit=ours).to_csv("data.csv", index=False)
        write_labels(theirs, SHUFFLE, name)
        assert "in another order" in error_of("data.csv --labels l.csv:site --ignore visit")
        write_labels(ours, ROW, name)
        assert_scores(scores("data.csv --labels l.csv:site --ignore visit"), **BASE)
