"""pandas, Polars and Arrow give the same scores, and rows with ids are never matched by position."""

from datetime import time
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hard_inputs import D, X, y
from mixed_cases import DAISY, LABELS, TABLE
from sklearn.cluster import KMeans

import gpu_clustereval as ce

pl = pytest.importorskip("polars")

LIBRARIES = {
    "pandas": lambda table: table.to_pandas(),
    "pandas on Arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "Polars": pl.from_arrow,
    "Arrow": lambda table: pa.concat_tables([table[:7], table[7:]]),
    "a batch of Arrow": lambda table: table.combine_chunks().to_batches()[0],
}
POINTS = {"a": X[:, 0], "b": X[:, 1]}
SILHOUETTE = pytest.approx(0.675859, abs=1e-6)


@pytest.fixture(params=LIBRARIES)
def frame(request):
    return lambda columns: LIBRARIES[request.param](pa.table(columns))


def gower(table):
    return ce.silhouette_samples(table, LABELS, metric="gower")


def test_points_labelings_and_weights(frame):
    labelings = frame({"true": np.array(list("xyz"))[y], "odd": np.arange(60) % 2})
    weights = frame({"w": np.full(60, 2.5)})["w"]
    found = ce.compare(
        frame(POINTS | {"c": -y}), labelings, dims=2, truth=labelings["true"], sample_weight=weights
    )
    assert (found.best(), found["true"]["adjusted_rand"]) == ("true", 1)
    assert found["true"]["silhouette"] == SILHOUETTE


def test_columns_are_named_in_cautions_profiles_and_reports(frame, tmp_path):
    table = frame({"income": 1e4 * X[:, 0], "age": X[:, 1]})
    found = ce.compare(table, {"only": y})
    assert "'income' swamps" in found.data_cautions[0]
    assert "income" in repr(ce.profile(table, y))
    found.save_report(tmp_path / "report.html", table)
    assert "age" in (tmp_path / "report.html").read_text()


def test_a_clusterer_gets_resamples_of_the_same_library(frame):
    found = ce.stability(frame(POINTS), lambda rows: np.asarray(rows["a"]) > 6, n_samples=3)
    assert found.clusters["jaccard"].tolist() == [1, 1]


def test_large_integers_are_exact_or_refused(frame):
    whole = np.round(X * 10).astype(np.int64) + 2**60
    assert ce.silhouette_score(frame({"a": whole[:, 0], "b": whole[:, 1]}), y) == pytest.approx(
        0.675464, abs=1e-6
    )
    with pytest.raises(ValueError, match="column 0, which float64 cannot hold"):
        ce.silhouette_score(frame({"a": whole[:, 0], "b": X[:, 1]}), y)


@pytest.mark.parametrize("library", list(LIBRARIES)[1:])
def test_large_integers_with_blanks_are_not_rounded(library):
    ages = pa.array(TABLE["age"] + 2**62, mask=np.arange(90) == 4)
    table = LIBRARIES[library](pa.table({"age": ages, "steady": LABELS % 2}))
    expected = gower({"age": TABLE["age"].mask(TABLE.index == 4), "steady": LABELS % 2})
    np.testing.assert_allclose(gower(table), expected, atol=1e-12)
    with pytest.raises(ValueError, match="float64 cannot hold"):
        ce.silhouette_score(table, LABELS, metric="nan_euclidean")


def test_float32_stays_float32_and_times_are_no_numbers(frame):
    assert ce.evaluate(frame({"a": np.float32(X[:, 0]), "b": np.float32(X[:, 1])}), y).precision == "float32"
    with pytest.raises(TypeError):
        ce.evaluate(frame(POINTS | {"day": pa.array(np.int32(y), pa.date32())}), y)


def test_a_mixed_table_is_that_of_daisy(frame):
    table = TABLE.astype({"plan": "category"})
    given = frame(table)
    if isinstance(given, pl.DataFrame):  # which drops the order of a dictionary
        given = given.cast({"rank": pl.Enum(list(TABLE["rank"].cat.categories))})
    np.testing.assert_allclose(gower(given), DAISY["blanks"], atol=1e-12)


AGES = TABLE["age"].to_numpy()
GAPS = np.arange(90) % 9 == 0


@pytest.mark.parametrize(
    "ages",
    [
        pa.array(AGES + 2**60, pa.timestamp("ns", "Asia/Tokyo"), mask=GAPS),
        pa.array(np.int32(AGES), pa.date32(), mask=GAPS),
        pa.array(AGES, pa.duration("ms"), mask=GAPS),
        pa.array([time(age // 60, age % 60) for age in AGES], mask=GAPS),
        pa.array([Decimal(int(age)) / 10 for age in AGES], mask=GAPS),
    ],
    ids=lambda ages: str(ages.type),
)
def test_times_and_decimals_are_quantities(frame, ages):
    expected = gower({"age": np.where(GAPS, np.nan, AGES), "steady": LABELS % 2})
    np.testing.assert_allclose(gower(frame({"age": ages, "steady": LABELS % 2})), expected, atol=1e-12)


@pytest.mark.parametrize("convert", [pd.DataFrame, pa.table])
def test_periods_are_quantities(convert):
    months = pd.Series(pd.Period("2020-01", "M") + AGES).mask(GAPS)
    expected = gower({"age": np.where(GAPS, np.nan, AGES), "steady": LABELS % 2})
    np.testing.assert_allclose(gower(convert(pd.DataFrame({"age": months, "steady": LABELS % 2}))), expected)


@pytest.mark.parametrize("library", ["pandas", "pandas on Arrow", "Arrow"])
def test_a_dictionary_of_numbers_holds_categories(library):
    table = pa.table({"store": pa.array(AGES % 7, mask=GAPS).dictionary_encode(), "steady": LABELS % 2})
    expected = gower({"store": pd.Categorical(np.where(GAPS, None, AGES % 7)), "steady": LABELS % 2})
    np.testing.assert_allclose(gower(LIBRARIES[library](table)), expected, atol=1e-12)


def test_a_blank_in_a_dictionary_of_labels_is_missing(frame):
    labels = frame({"label": pa.array(np.array(list("xyz"))[y], mask=np.arange(60) == 9).dictionary_encode()})
    for call in (lambda: ce.evaluate(X, labels["label"]), lambda: ce.agreement(y, labels["label"])):
        with pytest.raises(ValueError, match="row 9 is missing"):
            call()


def test_only_a_chosen_order_of_categories_orders_the_clusters():
    words = np.array(["c10", "c9", "a"])[y]
    assert ce.evaluate(X, pl.Series(words, dtype=pl.Categorical)).clusters["label"].tolist() == [
        "a",
        "c9",
        "c10",
    ]
    ranked = pl.Series(words, dtype=pl.Enum(["c9", "a", "c10"]))
    assert ce.evaluate(X, ranked).clusters["label"].tolist() == ["c9", "a", "c10"]


def test_a_lazy_frame_is_refused_with_the_remedy():
    with pytest.raises(TypeError, match="collect"):
        ce.evaluate(pl.DataFrame(POINTS).lazy(), y)


IDS = pd.Index([f"S-{row}" for row in range(60)])
NAMED = pd.DataFrame(POINTS, IDS)


@pytest.mark.parametrize(
    ("ids", "shown"),
    [
        (IDS.str.replace("-", "."), "'S-0' in .* 'S.0' in"),
        ("X" + IDS, "'S-0' in .* 'XS-0' in"),
        (IDS + "-1", "'S-0' in .* 'S-0-1' in"),
        (IDS.where(IDS != "S-41", "S-4l"), "row 41 is 'S-41' in .* 'S-4l' in"),
        (IDS[::-1], "another order: row 0 is 'S-0' in .* 'S-59' in"),
        (pd.Index(range(100, 160)), "'S-0' in .* '100' in"),
    ],
)
@pytest.mark.parametrize(
    "call",
    [
        lambda other: ce.evaluate(NAMED, other),
        lambda other: ce.agreement(NAMED["a"] > 0, other),
        lambda other: ce.compare(X, {"one": pd.Series(y, IDS), "two": other}),
        lambda other: ce.compare(X, {"one": pd.Series(y, IDS)}, truth=other),
        lambda other: ce.silhouette_score(X, other, sample_weight=pd.Series(1, IDS)),
        lambda other: ce.permanova(X, pd.Series(y % 2, IDS), strata=other),
        lambda other: ce.profile(NAMED, y, extra=other.to_frame()),
        lambda other: ce.evaluate({"a": NAMED["a"], "b": other}, y, metric="gower"),
        lambda other: ce.sweep(NAMED, lambda _: other, {}),
    ],
)
def test_other_ids_are_refused_with_one_from_each_side(call, ids, shown):
    with pytest.raises(ValueError, match=shown):
        call(pd.Series(y, ids))


def test_a_report_takes_only_the_rows_that_were_scored(tmp_path):
    with pytest.raises(ValueError, match="different ids"):
        ce.evaluate(NAMED, y).save_report(tmp_path / "report.html", NAMED.set_axis("X" + IDS))


@pytest.mark.parametrize("index", [IDS, pd.RangeIndex(60), np.arange(60), np.arange(60).astype(str)])
def test_two_slices_of_one_series_are_refused(index):
    labels = pd.Series(y, index)
    with pytest.raises(ValueError, match="different ids"):
        ce.agreement(labels.iloc[:-1], labels.iloc[1:])


@pytest.mark.parametrize("ids", [IDS, np.arange(60) * 3, range(1, 61), range(5, 65), np.arange(60) % 30])
@pytest.mark.parametrize("counter", [None, np.arange(60), np.arange(60).astype(str)])
def test_a_plain_counter_is_no_id(ids, counter):
    assert ce.silhouette_score(pd.DataFrame(X, ids), pd.Series(y, counter)) == SILHOUETTE
    assert ce.silhouette_score(pd.DataFrame(X, counter), pd.Series(y, ids)) == SILHOUETTE


def test_ids_in_a_dict_above_distances_and_in_a_scorer():
    points, backwards = pd.DataFrame(POINTS, IDS), pd.Series(y, IDS)[::-1]
    with pytest.raises(ValueError, match="another order"):
        ce.evaluate(dict(points.items()), backwards, metric="gower")
    with pytest.raises(ValueError, match=r"labels.loc\[X.columns\]"):
        ce.evaluate(pd.DataFrame(D, columns=IDS), backwards, metric="precomputed")
    with pytest.raises(ValueError, match="another order"):
        ce.scorer("adjusted_rand")(KMeans(3, random_state=0).fit(points), points, backwards)


@pytest.mark.parametrize("library", ["Polars", "Arrow"])
def test_a_stored_index_is_no_feature(library):
    with pytest.raises(ValueError, match="index that pandas stored"):
        ce.evaluate(LIBRARIES[library](pa.table(pd.DataFrame(POINTS, np.arange(60) ** 2))), y)


def test_views_of_strings_are_text(frame):
    words = pa.array(np.array(["a", "b", "c"])[y], pa.string_view())
    assert ce.silhouette_score(X, frame({"words": words})["words"]) == SILHOUETTE


def test_numbers_and_their_text_are_the_same_ids():
    numbers = np.arange(60) * 3
    assert ce.silhouette_score(pd.DataFrame(X, numbers.astype(str)), pd.Series(y, numbers)) == SILHOUETTE
    with pytest.raises(ValueError, match="another order"):
        ce.silhouette_score(pd.DataFrame(X, np.arange(60).astype(str)), pd.Series(y)[::-1])


def test_a_map_is_known_by_the_names_of_its_columns(frame):
    points = frame({"tSNE_1": X[:, 0], "tSNE_2": X[:, 1]})
    assert "t-SNE map" in repr(ce.evaluate(points, y))
    assert "t-SNE map" in ce.compare(points, [y, y // 2]).cautions()[0]
    with pytest.raises(ValueError, match="t-SNE map"):
        ce.null_test(points)


def test_the_null_test_takes_a_long_frame_and_hands_a_clusterer_frames(frame):
    assert ce.null_test(
        frame({name: np.tile(column, 10) + np.arange(600) / 1e4 for name, column in POINTS.items()})
    ).clustered
    found = ce.null_test(frame(POINTS), lambda rows: np.asarray(rows["a"]) > 6, n_samples=2)
    assert found.labels.tolist() == (X[:, 0] > 6).tolist()
