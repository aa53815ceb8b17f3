"""Mixed tables through the command."""

import json

import pandas as pd
import pytest
from command import error_of, run, save
from mixed_cases import DAISY, LABELS, TABLE

import gpu_clustereval as ce

pytestmark = pytest.mark.usefixtures("in_scratch_folder")
WHOLE = TABLE.assign(label=LABELS)
CODED = WHOLE.assign(rank=TABLE["rank"].cat.codes.where(TABLE["rank"].notna()))
GOWER = "--labels label --metric gower"


def score(name, options=""):
    result = run(f"score {name} {GOWER} --json {options}")
    assert result.exit_code == 0, result.output
    found = json.loads(result.stdout)
    return found["labelings"]["label"]["scores"]["silhouette"], " ".join(result.stderr.split())


def daisy(setting="blanks"):
    return pytest.approx(DAISY[setting].mean(), abs=1e-12)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("data.csv", lambda name: CODED.to_csv(name, index=False)),
        ("data.csv", lambda name: CODED.to_csv(name, sep=";", decimal=",", na_rep="NA")),
        ("data.xlsx", lambda name: CODED.to_excel(name, index=False)),
        ("data.parquet", WHOLE.to_parquet),
    ],
)
def test_formats(name, write):
    write(name)
    found, notes = score(name)
    assert found == daisy()
    assert "Categories: plan, area" in notes
    assert f"spend ({TABLE['spend'].isna().sum()})" in notes


def test_arff_declares_codes_as_categories():
    coded = CODED.assign(area=pd.factorize(TABLE["area"])[0] * 3)
    kinds = {
        "plan": "{basic,family,prepaid}",
        "area": "{0,3,6,9}",
        "app": "{True,False}",
        "claim": "{True,False}",
    }
    head = "".join(f"@attribute {name} {kinds.get(name, 'numeric')}\n" for name in coded)
    save(f"@relation r\n{head}@data\n{coded.to_csv(index=False, header=False, na_rep='?')}", "data.arff")
    found, notes = score("data.arff")
    assert (found, "read as blanks" in notes) == (daisy(), False)


def test_options_describe_the_columns(backend):
    yes = TABLE["claim"].map({True: "Yes", False: "No"})
    CODED.assign(claim=yes, plan=TABLE["plan"].map({"basic": 1, "family": 2, "prepaid": 9})).to_csv(
        "data.csv"
    )
    options = "--categorical plan --asymmetric claim --feature-weights age=2,spend=0.3,plan=5,area=0,claim=2"
    assert score("data.csv", options)[0] == daisy("weighted")
    assert "is for --metric gower" in error_of("data.csv --labels label --asymmetric claim")
    assert "such as age=2" in error_of(f"data.csv {GOWER} --feature-weights age")
    assert "--categorical names 'plna'" in error_of(f"data.csv {GOWER} --categorical plna")


def test_ids_and_free_text_are_left_out():
    rows = range(90)
    texts = {
        "ticket": [f"t-{row}" for row in rows],
        "remark": [f"called on day {row}" * (row % 3 == 0) for row in rows],
        "street": [f"road {min(row, 86)}" for row in rows],
    }
    CODED.assign(**texts).to_csv("data.csv", index=False)
    found, notes = score("data.csv")
    assert found == daisy()
    assert "Left out (text): ticket, remark, street" in notes
    CODED.assign(town=[f"town {row % 60}" for row in rows]).to_csv("data.csv", index=False)
    assert "town may be text" in error_of(f"data.csv {GOWER}")


def test_dates_are_numbers_once_they_are_kept():
    CODED.assign(age=pd.Timestamp("2020-01-01") + TABLE["age"] * pd.Timedelta(days=1)).to_csv("data.csv")
    assert "age may be a date" in error_of(f"data.csv {GOWER}")
    assert score("data.csv", "--keep age")[0] == daisy()


def test_words_that_may_be_blanks():
    table = CODED.assign(area=TABLE["area"].replace({"north": "NA", "south": "None"}))
    table.to_csv("data.csv", index=False)
    table.to_parquet("data.parquet")
    found, notes = score("data.csv")
    unknown = TABLE.assign(area=TABLE["area"].mask(TABLE["area"] == "north"))
    assert found == pytest.approx(ce.silhouette_score(unknown, LABELS, metric="gower"))
    assert "--categorical area" in notes
    assert score("data.csv", "--categorical area")[0] == score("data.parquet")[0] == daisy()


def test_other_metrics_point_to_it():
    CODED.to_csv("data.csv", index=False)
    assert "--metric gower" in error_of("data.csv --labels label")
    assert "--metric gower" in error_of("data.csv --labels label --ignore age,spend,level,rank,app,claim")
    assert "--metric gower" in " ".join(
        run("score data.csv --labels label --ignore spend,rank,app").stdout.split()
    )
