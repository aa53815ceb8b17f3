"""Tables as other tools export them: quantities in text, declared types, vectors and further formats."""

import gzip
import json
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from command import FRAME, error_of, run, save, scores
from hard_inputs import BASE, D, X, assert_scores, y
from pyarrow import parquet
from scipy import io, sparse
from sklearn.metrics import silhouette_score

import gpu_clustereval as ce

pytestmark = pytest.mark.usefixtures("in_scratch_folder")
RNG = np.random.default_rng(0)
ROW = np.arange(60)
AMOUNTS = (y - 1) * 200_000 + RNG.integers(1000, 150_000, 60)
DAYS = pd.Series(pd.Timestamp("2011-12-20") + pd.to_timedelta(40 * y + RNG.integers(60, size=60), "D"))
TIMES = DAYS + pd.to_timedelta(RNG.integers(86_400, size=60), "s")
SIZES = np.array(["small", "medium", "large, very"])[(ROW // 7) % 3]
GROUP = "--labels group --indices silhouette"


def silhouette(arguments):
    result = run(
        ["score", *arguments, "--json"] if isinstance(arguments, list) else f"score {arguments} --json"
    )
    assert result.exit_code == 0, result.output
    (only,) = json.loads(result.stdout)["labelings"].values()
    return pytest.approx(only["scores"]["silhouette"], abs=1e-9)


def gower(**columns):
    return ce.silhouette_score(FRAME.drop(columns="group").assign(**columns), y, metric="gower")


def in_lakhs(value):
    digits = f"{abs(value) + 10**6}"
    return f"{digits[:-5]},{digits[-5:-3]},{digits[-3:]}"


@pytest.mark.parametrize(
    "spell",
    [
        lambda value: f"${value:,}".replace("$-", "-$"),
        lambda value: f"(${-value:,}.00)" if value < 0 else f"${value:,}.00",
        lambda value: f"{value:,}.00 €".replace(",", "\u00a0").replace(".", ","),
        lambda value: f"USD {value}",
        lambda value: f"Rs. {value}",
        lambda value: f"{value / 1000:.4f}%",
        lambda value: f"{value} sq ft",
        lambda value: f"{value} minutes",
        lambda value: f"Rp {value}",
        lambda value: f"{value} kg",
    ],
)
def test_amounts_are_asked_about_and_then_read(spell):
    pd.DataFrame({"paid": map(spell, AMOUNTS), "group": y}).to_csv("data.csv", index=False)
    for metric in ("euclidean", "gower"):
        assert "paid may be numbers with units" in error_of(f"data.csv {GROUP} --metric {metric}")
        assert silhouette(f"data.csv {GROUP} --metric {metric} --keep paid") == silhouette_score(
            AMOUNTS[:, None], y
        )


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["12 kg", "500 g"], "'500 g' has another unit than 12 kg"),
        (["50%", "0.5"], "'50%' is not a number"),
        (["<0.5", "1.5"], "'<0.5' is not a number"),
        (["1:23:45", "0:59:01"], "'1:23:45' is not a number"),
        (["Q1 2020", "Q2 2020"], "is not a number"),
        (["32.352 €", "950 €"], "Name the decimal mark with --decimal"),
    ],
)
def test_other_text_of_digits_is_never_dropped_or_a_category(cells, message):
    FRAME.assign(odd=cells * 30).to_csv("data.csv", index=False)
    for metric in ("euclidean", "gower"):
        assert "odd" in error_of(f"data.csv {GROUP} --metric {metric}")
    assert message in error_of(f"data.csv {GROUP} --keep odd")
    assert silhouette(f"data.csv {GROUP} --metric gower --categorical odd") == gower(odd=["a", "b"] * 30)


def test_bands_are_categories():
    FRAME.assign(band=["18-24", "25-34", "65+"] * 20).to_csv("data.csv", index=False)
    assert silhouette(f"data.csv {GROUP} --metric gower") == gower(band=["a", "b", "c"] * 20)


@pytest.mark.parametrize("mark", [".", "\\N", ".a", "-"])
def test_many_marks_of_blanks_make_no_words_of_numbers(mark):
    FRAME.assign(dose=np.where(ROW % 4, mark, AMOUNTS)).to_csv("data.csv", index=False)
    assert "column 'dose'" in error_of(f"data.csv {GROUP}")
    if mark in (".", "\\N"):
        assert silhouette(f"data.csv {GROUP} --metric gower") == gower(
            dose=np.where(ROW % 4, np.nan, AMOUNTS)
        )


def test_digits_that_are_declared_as_text():
    codes = ["10", "20", "500"] * 20
    FRAME.assign(store=codes).to_parquet("data.parquet")
    assert error_of(f"data.parquet {GROUP} --metric gower").endswith("--categorical store")
    assert silhouette(f"data.parquet {GROUP} --metric gower --categorical store") == gower(store=codes)


def test_groups_of_two_digits():
    pd.DataFrame({"paid": map(in_lakhs, AMOUNTS), "group": y}).to_csv("data.csv", index=False)
    assert silhouette(f"data.csv {GROUP}") == silhouette_score(abs(AMOUNTS)[:, None], y)


@pytest.mark.parametrize("ids", [[f"2021-{row:03}-7" for row in ROW], [RNG.bytes(16).hex() for _ in ROW]])
def test_ids_of_digits_are_still_ids(ids):
    pd.concat([pd.Series(ids, name="tag"), FRAME], axis=1).to_csv("data.csv", index=False)
    assert_scores(scores("data.csv --labels group"), **BASE)


@pytest.mark.parametrize(
    ("times", "form"),
    [
        (DAYS, "%Y-%m-%d"),
        (DAYS, "%d/%m/%Y"),
        (DAYS, "%m/%d/%Y"),
        (DAYS, "%d.%m.%Y"),
        (DAYS, "%d-%b-%Y"),
        (DAYS, "%B %d, %Y"),
        (DAYS, "%d%b%Y"),
        (TIMES, "%d%b%Y:%H:%M:%S"),
        (TIMES, "%a, %d %b %Y %H:%M:%S GMT"),
        (TIMES, "%m/%d/%Y %I:%M:%S %p"),
        (TIMES, "%Y-%m-%dT%H:%M:%S.%f000Z"),
        (TIMES.dt.tz_localize("UTC").dt.tz_convert("America/St_Johns"), "%Y/%m/%d %H:%M:%S%z"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_dates_are_asked_about_and_then_read(times, form):
    FRAME.assign(joined=times.dt.strftime(form)).to_csv("data.csv", index=False)
    for metric in ("euclidean", "gower"):
        assert "joined may be a date" in error_of(f"data.csv {GROUP} --metric {metric}")
    days = (times - times.min()) / pd.Timedelta(days=1)
    assert silhouette(f"data.csv {GROUP} --keep joined") == silhouette_score(np.c_[X, days], y)
    assert silhouette(f"data.csv {GROUP} --keep joined --metric gower") == gower(joined=days)


def test_day_and_month_are_never_guessed():
    times = pd.Series(pd.to_datetime({"year": 2012, "month": 1 + ROW % 12, "day": 1 + 4 * y})).mask(ROW == 5)
    FRAME.assign(joined=times.dt.strftime("%d/%m/%Y")).to_csv("data.csv", index=False)
    kept = f"data.csv {GROUP} --keep joined --metric gower"
    assert "line 3, column 'joined': '01/02/2012' may begin with the day or with the month" in error_of(kept)
    assert silhouette(f"{kept} --dates dmy") == gower(joined=times)
    assert silhouette(f"{kept} --dates mdy") != gower(joined=times)
    for form, message in (("%d/%m/%y", "year of two digits"), ("31/%m/%Y", "'31/02/2012' is no date")):
        FRAME.assign(joined=times.dt.strftime(form)).to_csv("data.csv", index=False)
        assert message in error_of(kept)


@pytest.mark.parametrize("name", ["data.parquet", "data.feather"])
@pytest.mark.parametrize(
    "cells",
    [
        pd.Categorical(np.array([7, 100, 30])[ROW % 3]),
        pd.Categorical(np.array([7, 100, 30])[ROW % 3], [7, 30, 100], ordered=True),
        pd.Categorical(np.array(["7", "NA", "30"])[ROW % 3]),
        pd.Timestamp("2020-01-01 00:00:00.000000001") + pd.to_timedelta(AMOUNTS, "ns"),
        TIMES.dt.tz_localize("Asia/Tokyo"),
        pd.to_timedelta(AMOUNTS * 10**12 + 1, "ns"),
        TIMES.dt.time,
    ],
    ids=lambda cells: str(cells.dtype),
)
def test_a_declared_type_wins(name, cells):
    frame = FRAME.assign(held=cells)
    getattr(frame, f"to_{name[5:]}")(name)
    assert silhouette(f"{name} {GROUP} --metric gower --keep held") == gower(held=cells)


def test_arrow_declares_categories_without_pandas():
    stores = np.array([7, 100, 30])[ROW % 3]
    parquet.write_table(pa.table({**FRAME, "store": pa.array(stores).dictionary_encode()}), "data.parquet")
    assert silhouette(f"data.parquet {GROUP} --metric gower") == gower(store=pd.Categorical(stores))
    assert "categories were left out" in run(f"score data.parquet {GROUP}").stdout


def test_arff_declares_dates_and_the_value_na():
    region = np.array(["NA", "1", "2"])[ROW % 3]
    frame = FRAME.assign(
        day=TIMES.dt.strftime("'%d/%m/%y at %H:%M:%S'"), region=region, group=np.array(["NA", "EU", "AS"])[y]
    )
    kinds = {"day": "date \"dd/MM/yy 'at' HH:mm:ss\"", "region": "{NA,1,2}", "group": "{NA,EU,AS}"}
    head = "".join(f"@attribute {name} {kinds.get(name, 'real')}\n" for name in frame)
    save(f"@relation r\n{head}@data\n{frame.to_csv(index=False, header=False)}", "data.arff")
    assert silhouette(f"data.arff {GROUP} --metric gower --keep day") == gower(
        day=TIMES, region=pd.Categorical(region)
    )


def test_the_order_of_categories_can_be_declared():
    FRAME.assign(fit=np.where(ROW == 3, "NA", SIZES)).to_csv("data.csv", index=False)
    arguments = ["data.csv", *GROUP.split(), "--metric", "gower", "--ordered"]
    expected = gower(fit=np.where(ROW == 3, np.nan, (ROW // 7) % 3))
    assert silhouette([*arguments, 'fit=small, medium, "large, very"']) == expected
    assert "'large, very' is not among" in error_of(
        f"data.csv {GROUP} --metric gower --ordered fit=small,medium"
    )
    assert "each of its categories once" in error_of(f"data.csv {GROUP} --metric gower --ordered fit")
    assert "is for --metric gower" in error_of(f"data.csv {GROUP} --ordered fit=a,b")


@pytest.mark.parametrize("metric", ["gower", "hamming"])
def test_categories_that_differ_only_in_case(metric):
    FRAME.assign(plan=["Basic", "basic", "plus"] * 20).to_csv("data.csv", index=False)
    FRAME.assign(plan=["a", "b", "c"] * 20).to_csv("clear.csv", index=False)
    options = f"{GROUP} --metric {metric}"
    assert "'basic' differs from 'Basic' only in letter case" in error_of(f"data.csv {options}")
    assert silhouette(f"data.csv {options} --categorical plan") == silhouette(f"clear.csv {options}").expected


@pytest.mark.parametrize("source", ["group", "l.csv:group"])
@pytest.mark.parametrize("blank", ["NA", "nan", ".", "N/A"])
def test_a_blank_among_word_labels_is_in_doubt(source, blank):
    FRAME.assign(group=np.array(["dune", "marsh", blank])[y]).to_csv("data.csv", index=False)
    save(Path("data.csv").read_bytes(), "l.csv")
    given = f"data.csv --labels {source} --features größe,weight"
    assert f"line 42, column 'group': {blank!r} may stand for a missing label" in error_of(given)
    assert silhouette(f"{given} --noise {blank}") == silhouette_score(X[:40], y[:40])
    assert silhouette(f"{given} --categorical group") == silhouette_score(X, y)


def test_labels_that_are_no_groups():
    FRAME.assign(
        depth=(ROW % 45 + 0.5), kind=np.array(["Dune", "dune", "marsh"])[y], true=np.where(ROW, y, None)
    ).to_csv("data.csv")
    given = "data.csv --features größe,weight --labels"
    assert "looks like measurements" in error_of(f"{given} depth --permanova")
    assert "looks like measurements" in error_of(f"{given} data.csv:depth")
    assert silhouette(f"{given} depth --categorical depth") == silhouette_score(X, ROW % 45)
    assert "only in letter case" in error_of(f"{given} kind")
    assert error_of(f"{given} group --truth true").endswith("Drop the row, or fill it in.")
    np.save("l.npy", np.array(["a", "b", "nan"])[y])
    assert "--noise nan" in error_of(f"{given} l.npy")


@pytest.mark.parametrize(
    "spell",
    [
        lambda row: str(row.tolist()),
        lambda row: json.dumps([row.tolist()]),
        lambda row: f"[ {row[0]}\n {row[1]} ]",
        lambda row: f"{{{row[0]},{row[1]}}}",
        lambda row: str(tuple(row.tolist())),
        lambda row: str(list(row)),
        lambda row: f"c({row[0]}, {row[1]})",
        lambda row: f"array([{row[0]}  , {row[1]}], dtype=float32)",
    ],
)
def test_vectors_in_text(spell):
    frame = pd.DataFrame({"embedding": map(spell, X), "group": y})
    frame.to_csv("data.csv", index=False)
    assert_scores(scores("data.csv --labels group"), **BASE)
    frame.assign(n_tokens=ROW % 17 * 9).to_csv("data.csv", index=False)
    assert error_of("data.csv --labels group").endswith("--features embedding")
    assert_scores(scores("data.csv --labels group --features embedding"), **BASE)
    assert silhouette(f"data.csv {GROUP} --keep embedding") == silhouette_score(np.c_[X, ROW % 17 * 9], y)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("[1.5 2.5 ... 3.5]", "line 61, column 'embedding': the vector was cut short"),
        ("[1, 2, 3]", "2 to 3 values"),
        ("", "is not a vector"),
        ("[1, x]", "'x' in a vector"),
    ],
)
def test_faulty_vectors(cell, message):
    FRAME.assign(embedding=[*map(str, X[:-1].tolist()), cell]).to_csv("data.csv", index=False)
    assert message in error_of("data.csv --labels group")
    for options in ("--ignore embedding", "--features größe,weight"):
        assert_scores(scores(f"data.csv --labels group {options}"), **BASE)


def test_sparse_vectors_of_spark_and_records():
    points = np.c_[X, np.where(ROW % 2, 3.0, 0)]
    vectors = [
        {"type": 1, "size": None, "indices": None, "values": row.tolist()}
        if row[2]
        else {"type": 0, "size": 3, "indices": [0, 1], "values": row[:2].tolist()}
        for row in points
    ]
    for cells in (vectors, [dict(zip("abc", row, strict=True)) for row in points]):
        parquet.write_table(pa.table({"features": cells, "group": y}), "data.parquet")
        assert silhouette(f"data.parquet {GROUP}") == silhouette_score(points, y)


def test_two_vectors_are_in_doubt():
    pd.DataFrame({"raw": list(X), "scaled": list(X / 2), "group": y}).to_parquet("data.parquet")
    assert "raw, scaled may be all that was clustered" in error_of("data.parquet --labels group")
    assert_scores(scores("data.parquet --labels group --ignore scaled"), **BASE)


@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize("scaled", [False, True])
def test_a_saved_distance_is_known_by_its_values(power, scaled):
    frame = FRAME.assign(weight=1000 * X[:, 1], third=X[::-1, 0])
    points = frame.drop(columns="group") / (frame.drop(columns="group").std() if scaled else 1)
    distances = np.linalg.norm(points - points.groupby(y).transform("mean"), axis=1)
    frame.assign(v17=distances**power).to_csv("data.csv", index=False, sep=";", decimal=",")
    assert "features: v17 may be a distance to the cluster's centre." in error_of("data.csv --labels group")


def test_a_saved_distance_in_some_of_the_columns():
    distances = np.linalg.norm(X - pd.DataFrame(X).groupby(y).transform("mean"), axis=1)
    FRAME.assign(age=RNG.normal(50, 20, 60), spend=RNG.normal(0, 900, 60), v17=distances).to_csv("data.csv")
    assert "features: v17 may be a distance" in error_of("data.csv --labels group")


def test_skewed_features_that_go_together_are_no_distances():
    income = RNG.lognormal(size=60)
    points = np.c_[income, income * RNG.uniform(0.9, 1.1, 60), RNG.lognormal(size=60)]
    pd.DataFrame(points, columns=["income", "tax", "distance"]).assign(group=y).to_csv(
        "data.csv", index=False
    )
    assert silhouette(f"data.csv {GROUP}") == silhouette_score(points, y)


SPREAD, BODILY = RNG.lognormal(10, 0.8, 60), RNG.normal(70, 12, 60)


@pytest.mark.parametrize(
    ("name", "cells", "in_doubt"),
    [
        *((name, SPREAD, True) for name in ("WTMEC2YR", "_LLCPWT", "PERWT", "PWGTP", "pspwght", "W_FSTUWT")),
        ("weight2", SPREAD / SPREAD.mean(), True),
        *((name, BODILY, False) for name in ("wt", "BMXWT", "weight2")),
        *((name, SPREAD, False) for name in ("body_wt", "growth", "shell weight")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_weights_of_rows_and_of_things(name, cells, in_doubt):
    FRAME.assign(**{name: cells}).to_csv("data.csv", index=False)
    assert ("may be a weight of the rows" in run(f"score data.csv {GROUP}").output) == in_doubt


def test_json_lines():
    rows = [
        {"id": f"d{at}", "note": "a\nb", "at": {"xy": row.tolist()}, "group": int(y[at])}
        for at, row in enumerate(X)
    ]
    text = "".join(json.dumps(row) + "\n" for row in rows)
    for name, content in (("data.jsonl", text), ("data.json.gz", gzip.compress(text.encode()))):
        save(content, name)
        assert_scores(scores(f"{name} --labels group"), **BASE)
    save(text + '{"group": "x"}', "mixed.jsonl")
    assert "cannot be read as JSON Lines" in error_of("mixed.jsonl --labels group")
    for indent in (None, 2):
        save(json.dumps(rows, indent=indent), "data.json")
        assert "is JSON, but not JSON Lines" in error_of("data.json --labels group")
    save("".join(f'{{"word{row}": 1}}\n' for row in range(10_000)), "wide.jsonl")
    assert "Give all rows the same keys" in error_of("wide.jsonl --labels group")


def test_feather_of_polars_and_past_the_limit(monkeypatch):
    polars = pytest.importorskip("polars")
    words = polars.Series(np.array(["a", "b", "c"])[y])
    polars.DataFrame({"v": X, "name": words, "group": words.cast(polars.Categorical)}).write_ipc("data.arrow")
    assert_scores(scores("data.arrow --labels group"), **BASE)
    monkeypatch.setattr("gpu_clustereval.files.formats.sizes.EXPANSION_ALLOWANCE", 10**6)
    pd.DataFrame({"group": np.zeros(10**6)}).to_feather("zeros.feather", compression="zstd")
    assert "expands past the limit" in error_of("zeros.feather --labels group")


@pytest.mark.parametrize("by_label", [False, True])
def test_a_folder_of_parquet_parts(by_label):
    parquet.write_to_dataset(pa.table(FRAME), "parts", partition_cols=["group"] if by_label else None)
    save("", "parts/_SUCCESS")
    assert_scores(scores("parts --labels group"), **BASE)
    FRAME.assign(other=1).to_parquet("parts/z.parquet")
    assert "has other columns" in error_of("parts --labels group")
    Path("empty").mkdir()
    assert "folder without Parquet files" in error_of("empty --labels group")


def test_parts_keep_their_order_or_say_that_they_lost_it():
    Path("parts").mkdir()
    for part in range(12):
        FRAME[5 * part : 5 * part + 5].drop(columns="group").to_parquet(
            f"parts/part.{part}.parquet", index=False
        )
    np.save("l.npy", y)
    assert_scores(scores("parts --labels l.npy"), **BASE)
    FRAME.assign(day=ROW % 2).to_parquet("days", partition_cols=["day"])
    assert "do not show the order of its rows" in error_of("days --labels l.npy --features größe,weight")


@pytest.mark.parametrize(
    ("name", "kind"), [("a.sav", "SPSS"), ("a.DTA", "Stata"), ("a.RData", "an R file"), ("a.xyz", "Export")]
)
def test_other_formats_are_named_with_a_way_out(name, kind):
    save(bytes(range(256)) * 20, name)
    assert kind in error_of(f"{name} --labels group")
    assert "CSV" in error_of(f"{name} --labels group")


def test_text_may_have_the_suffix_of_stata():
    FRAME.to_csv("data.dta")
    assert_scores(scores("data.dta --labels group"), **BASE)


NAMES = [f"S{row}" for row in ROW]
TURNED = pd.DataFrame(X.T, pd.Index(["otu a", "otu b"], name="#OTU ID"), NAMES)


@pytest.mark.parametrize(
    ("name", "write", "options"),
    [
        ("t.tsv", lambda name: TURNED.assign(taxonomy="k__B; p__F").to_csv(name, sep="\t"), ""),
        (
            "t.csv",
            lambda name: TURNED.assign(Length=[9, 12]).to_csv(name, sep=";", decimal=","),
            "--ignore Length",
        ),
        ("t.csv", lambda name: TURNED.to_csv(name, index=False), ""),
        ("t.parquet", lambda name: TURNED.reset_index().to_parquet(name), ""),
        ("t.parquet", TURNED.to_parquet, ""),
        ("t.xlsx", TURNED.to_excel, ""),
    ],
)
def test_samples_in_columns(name, write, options):
    write(name)
    pd.DataFrame({"sample": NAMES, "site": y}).sample(frac=1, random_state=0).to_csv("l.csv", index=False)
    assert "add --transpose" in error_of(f"{name} --labels l.csv")
    assert_scores(scores(f"{name} --labels l.csv --transpose {options}"), **BASE)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("t.npy", lambda name: np.save(name, X.T)),
        ("t.npz", lambda name: sparse.save_npz(name, sparse.csr_array(X.T))),
        ("t.mat", lambda name: io.savemat(name, {"X": X.T})),
        ("t.txt", lambda name: np.savetxt(name, X.T)),
    ],
)
def test_points_in_the_columns_of_a_matrix(name, write):
    write(name)
    np.save("l.npy", y)
    assert "add --transpose" in error_of(f"{name} --labels l.npy")
    assert_scores(scores(f"{name} --labels l.npy --transpose"), **BASE)


def test_no_gene_or_sample_is_lost_in_transposing():
    np.save("l.npy", y)
    given = "t.csv --labels l.npy --transpose"
    for genes in (pd.Index(["ID1", "ID2"]), pd.Index([7157, 672], name="Entrez")):
        TURNED.set_axis(genes).to_csv("t.csv")
        assert_scores(scores(given), **BASE)
    TURNED.round().set_axis(["UID", "TP53"]).to_csv("t.csv")
    assert "UID may be an id" in error_of(given)

    pd.concat([TURNED] * 3, ignore_index=True).assign(S7=["n.d.", "low", "1.5"] * 2).to_csv("t.csv")
    assert "is not a number" in error_of(given)


def test_labels_in_a_row():
    pd.concat([pd.DataFrame([np.array(list("abc"))[y]], ["group"], NAMES), TURNED]).to_csv("t.csv")
    assert_scores(scores("t.csv --labels group --transpose"), **BASE)


@pytest.mark.parametrize(
    "note", ["part {} goes on\nand on", "{} High Street,\nOslo, Norway, Europe\n", "a\r\nb {}"]
)
@pytest.mark.parametrize("place", [0, 3])
def test_line_breaks_in_every_text_cell(note, place):
    frame = FRAME.copy()
    frame.insert(place, "review", [note.format(f"no{row}") for row in ROW])
    frame.to_csv("data.csv", index=False)
    assert_scores(scores("data.csv --labels group"), **BASE)


def test_one_column_with_decimal_commas():
    save("paid\n" + "".join(f"{value}\n" for value in X[:, 0]).replace(".", ","))
    np.save("l.npy", y)
    assert silhouette("data.csv --labels l.npy") == silhouette_score(X[:, :1], y)


def matlab_string(name):
    """An opaque object that points into the store of objects, which follows without a name."""

    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    def array(kind, data_kind, size, length):
        header = element(6, struct.pack("<II", kind, 0)) + element(5, struct.pack("<ii", 1, length))
        return element(14, header + element(1, b"") + element(data_kind, bytes(size * length)))

    names = b"".join(element(1, each) for each in (name, b"MCOS", b"string"))
    return element(14, element(6, struct.pack("<II", 17, 0)) + names + array(13, 6, 4, 6)), array(
        9, 2, 1, 400
    )


def test_matlab_with_a_string():
    io.savemat("data.mat", {"fea": X, "gnd": y})
    saved, (string, store) = Path("data.mat").read_bytes(), matlab_string(b"title")
    save(saved[:128] + string + saved[128:] + string + store, "data.mat")
    for labels in ("gnd", "data.mat"):
        assert_scores(scores(f"data.mat --labels {labels}"), **BASE)


@pytest.mark.parametrize("part", ["square", "lower"])
@pytest.mark.parametrize(
    ("names", "form"),
    [
        ([f"Sequence{row:02}" for row in ROW], "{}{}"),
        ([f"E. coli {row}" for row in ROW], "{:10}{}"),
        ([f"pH {row / 4}" for row in ROW], "{:10}{}"),
        (["NA", *NAMES[1:]], "{}\t{}"),
        ([*NAMES[:30], "nan", *NAMES[31:]], "{} {}"),
        ([*NAMES[:30], "NA", *NAMES[31:]], "{} {}"),
        ([f"10317.{row:06}" for row in ROW], "{} {}"),
    ],
    ids=lambda value: value[30] if isinstance(value, list) else "",
)
def test_names_in_phylip(names, form, part):
    rows = [" ".join(f"{value:.10f}" for value in D[at, : at if part == "lower" else 60]) for at in ROW]
    save("   60\n" + "".join(form.format(*each) + "\n" for each in zip(names, rows, strict=True)), "d.dist")
    pd.DataFrame({"name": names, "site": y}).sample(frac=1, random_state=0).to_csv("l.csv", index=False)
    assert silhouette("d.dist --labels l.csv --id name --metric precomputed") == silhouette_score(X, y)
