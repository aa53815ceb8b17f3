"""Mixed tables from Python."""

import pickle
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from cases import peak_megabytes
from mixed_cases import DAISY, LABELS, TABLE, gower_by_definition, mixed_case

import gpu_clustereval as ce
from gpu_clustereval.statistics.cluster_sums.sorted_columns import gaps, means

SETTINGS = {
    "complete": {"w": [1, 0, 1, 0, 1, 0, 0, 1]},
    "blanks": {},
    "asymmetric": {"asymmetric": ["app", 7]},
    "weighted": {"asymmetric": "claim", "w": {"age": 2, "spend": 0.3, "plan": 5, "area": 0, "claim": 2}},
}


def widths(table, labels=LABELS, **params):
    return ce.silhouette_samples(table, labels, metric="gower", **params)


@pytest.fixture(params=["all pairs", "sorted columns"])
def way(request, monkeypatch, force):
    force(strategy=request.param)
    monkeypatch.setattr(gaps, "least_for_closed_form", lambda *_: 3)


@pytest.mark.parametrize("setting", SETTINGS)
def test_silhouettes_are_those_of_daisy(backend, way, setting):
    np.testing.assert_allclose(widths(TABLE, **SETTINGS[setting]), DAISY[setting], rtol=0, atol=1e-12)


@pytest.mark.parametrize(("seed", "blanks"), [(0, 0), (1, 0), (2, 0.2), (3, 0.2)])
def test_rows_follow_the_definition(backend, way, monkeypatch, seed, blanks):
    monkeypatch.setattr(means, "MAX_ROWS", 50)
    frame, labels = mixed_case(seed, 90, blanks)
    labels[::17] = -1
    params = {"w": {"far": 0.7, "word": 3}, "asymmetric": ["flag"] * (seed == 3)}
    indices = ["silhouette", "energy", "dunn_medoid"]
    ours = ce.evaluate(frame, labels, metric="gower", metric_params=params, indices=indices)
    distances = gower_by_definition(frame, **params)
    theirs = ce.evaluate(distances, labels, metric="precomputed", indices=indices, backend="numpy")
    assert dict(ours) == pytest.approx(dict(theirs), rel=1e-10)
    np.testing.assert_allclose(ours.rows["silhouette"], theirs.rows["silhouette"], rtol=0, atol=1e-10)
    np.testing.assert_array_equal(ours.rows["runner_up"], theirs.rows["runner_up"])


@pytest.mark.parametrize("blanks", [0, 0.2])
def test_all_indices_of_distances(backend, shrink_tiles, blanks):
    shrink_tiles(32)
    frame, labels = mixed_case(4, 70, blanks)
    frame["far"] -= 1e6
    frame["steady"] = np.random.default_rng(0).random(70)  # so that no two distances tie
    ours = ce.evaluate(frame, labels % 3, metric="gower", indices="all")
    options = {"metric": "precomputed", "metric_params": {"p": 6}, "indices": "all", "backend": "numpy"}
    theirs = ce.evaluate(gower_by_definition(frame), labels % 3, **options)
    assert dict(ours) == pytest.approx(dict(theirs), rel=1e-9, nan_ok=True)
    assert pickle.loads(pickle.dumps(ours)).metric.name == "gower"


def test_equal_distances_tie_whatever_the_blanks(backend):
    frame = TABLE[["plan", "area", "app", "claim"]].assign(age=TABLE["age"].mask(TABLE["spend"].isna()) // 10)
    options = {"indices": ["gamma", "tau", "c_index"]}
    theirs = ce.evaluate(gower_by_definition(frame).round(10), LABELS, metric="precomputed", **options)
    assert dict(ce.evaluate(frame, LABELS, metric="gower", **options)) == pytest.approx(
        dict(theirs), rel=1e-8
    )


def test_on_dask(way):
    distributed, frames = pytest.importorskip("distributed"), pytest.importorskip("dask.dataframe")
    table = frames.from_pandas(TABLE.astype({"app": "boolean"}), 3)
    with distributed.Client(processes=False, threads_per_worker=2, dashboard_address=None) as client:
        result = ce.evaluate(table, LABELS, metric="gower", indices="silhouette", client=client)
    np.testing.assert_allclose(result.rows["silhouette"], DAISY["blanks"], rtol=0, atol=1e-12)


CODED = TABLE.assign(rank=TABLE["rank"].cat.codes.where(TABLE["rank"].notna()))
# With blanks, to_timedelta rounds memory that it has not set, and warns at random.
DAYS = pd.Timestamp("2020-01-01") + TABLE["age"] * pd.Timedelta(days=1)


@pytest.mark.parametrize(
    "table",
    [
        TABLE.convert_dtypes(),
        TABLE.convert_dtypes(dtype_backend="pyarrow"),
        TABLE.astype({"plan": "category", "app": "category", "area": object}),
        TABLE.assign(plan=TABLE["plan"].fillna(" ")),
        TABLE.assign(age=TABLE["age"] + 2**62),
        TABLE.assign(age=(TABLE["age"] - 50) * 4e306),
        TABLE.assign(age=DAYS),
        TABLE.assign(age=DAYS.dt.date),
        TABLE.assign(age=DAYS.dt.tz_localize("Asia/Tokyo")),
        TABLE.assign(spend=(100 * TABLE["spend"]).round() * pd.Timedelta(seconds=1)),
        TABLE.assign(spend=(100 * TABLE["spend"]).round().astype("Int64") + 2**62),
        TABLE.assign(empty=np.nan),
        TABLE.set_axis(["same"] * 8, axis=1),
        pa.table(TABLE),
        dict(TABLE.items()),
        CODED.to_numpy(),
        CODED.to_numpy().tolist(),
        CODED.to_records(index=False),
    ],
)
def test_forms_of_one_table(table):
    np.testing.assert_allclose(widths(table), DAISY["blanks"], rtol=0, atol=1e-12)


def test_codes_are_categories_where_they_are_named_so(backend):
    codes = np.column_stack([pd.factorize(TABLE["area"])[0] * 7, TABLE["age"]])
    given = pytest.importorskip("cupy").asarray(codes) if backend == "cupy" else codes
    np.testing.assert_allclose(widths(given, categorical=0), widths(TABLE[["area", "age"]]), atol=1e-12)


def test_ids_are_no_category():
    table = TABLE.assign(id=[f"c{row}" for row in range(90)])
    with pytest.raises(ValueError, match="'id' holds free text or ids"):
        widths(table)
    np.testing.assert_allclose(widths(table, w={"id": 0}), DAISY["blanks"], atol=1e-12)
    np.testing.assert_array_equal(widths(table, categorical="id"), widths(table.astype({"id": "category"})))


@pytest.mark.parametrize(
    ("rows", "params", "pair"),
    [
        ([[1, 2], [None, 3], [2, 2], [4, None]], {}, "1 and 3"),
        ([[1, 2], [1, 3], [None, None], [4, 1]], {}, "[013] and 2|2 and 3"),
        ([[1, 1], [0, 0], [1, 0], [0, 0]], {"asymmetric": [0, 1]}, "1 and 3"),
        ([[1, 2], [1, 3], [2, 2], [4, None]], {"w": [0, 1]}, "[012] and 3"),
    ],
)
def test_rows_with_no_column_in_common(backend, rows, params, pair):
    with pytest.raises(ValueError, match=f"Rows ({pair}) have no column in common"):
        widths(rows, [0, 0, 1, 1], **params)


def test_noise_rows_and_a_single_row_of_false_need_no_column_in_common(backend, way):
    rows = [[1, 1], [0, 0], [1, 0], [0, 1], [None, None]]
    result = ce.evaluate(rows, [0, 0, 1, 1, -1], metric="gower", metric_params={"asymmetric": [0, 1]})
    assert result.rows["silhouette"][:4].tolist() == [-0.5, 0, -0.25, -0.25]


@pytest.mark.parametrize(
    ("table", "params", "message"),
    [
        (TABLE, {"w": [1, 2]}, "each of the 8 columns"),
        (TABLE, {"w": {"age": -1}}, "'age' must be a number from 0 up"),
        (TABLE, {"w": {"age": np.nan}}, "'age' must be a number from 0 up"),
        (TABLE, {"w": [0] * 8}, "All columns have the weight 0"),
        (TABLE, {"w": {"agee": 1}}, "'agee', but the columns .* are: age"),
        (TABLE, {"asymmetric": "age"}, "true and false"),
        (TABLE, {"asymmetric": "plan"}, "true and false"),
        (TABLE.assign(spend=TABLE["spend"].mask(TABLE.index == 4, np.inf)), {}, "inf at row 4, column 1"),
        (TABLE.assign(basket=[[1]] * 90), {}, "'basket' holds neither"),
        (TABLE["age"].to_numpy(), {}, "reshape"),
        (TABLE[[]], {}, "no columns"),
    ],
)
def test_bad_input(table, params, message):
    with pytest.raises(ValueError, match=message):
        widths(table, **params)


def test_other_metrics_point_to_it():
    for table in (TABLE, TABLE[["age", "spend"]]):
        with pytest.raises((TypeError, ValueError), match="metric='gower'"):
            ce.evaluate(table, LABELS)


def test_many_rows_with_blanks_take_no_walk(monkeypatch):
    monkeypatch.setattr("gpu_clustereval.statistics.gathering.walk_all_pairs", pytest.fail)
    frame, labels = mixed_case(0, 20_000, 0.02)
    score, megabytes = peak_megabytes(lambda: ce.silhouette_score(frame, labels, metric="gower", n_jobs=2))
    assert -1 < score < 1
    assert megabytes < 50


def table_with_blank_blocks(seed, offset):
    """Blanks fill a whole cluster's column, a run of rows, and the cell of a row that is alone."""
    rng = np.random.default_rng(seed)
    labels = np.append(np.repeat([0, 1, 2], 30), 3)
    frame = pd.DataFrame(
        {
            "year": offset + 8 * labels + rng.integers(20, size=91),
            "size": -offset + rng.normal(size=91),
            "steady": labels + rng.normal(size=91),
        }
    ).astype(float)
    frame.loc[(labels == seed % 3) | (labels == 3), "year"] = np.nan
    frame.loc[20:70, "size"] = np.nan
    return frame, labels


@pytest.mark.parametrize("offset", [1990, -1e9, 1e15])
@pytest.mark.parametrize("metric", ["gower", "nan_euclidean"])
def test_whole_blocks_of_blanks_far_from_zero(backend, shrink_tiles, way, metric, offset):
    shrink_tiles(16)
    frame, labels = table_with_blank_blocks(int(offset) % 7, offset)
    if metric == "gower":
        distances = gower_by_definition(frame)
    else:
        distances = np.sqrt(3 * np.nanmean((frame.to_numpy()[:, None] - frame.to_numpy()) ** 2, axis=2))
    labelings = {"true": labels, "shuffled": np.random.default_rng(0).permutation(labels)}
    indices = ["silhouette", "dunn", "energy", "davies_bouldin_medoid", "average_within", "average_between"]
    ours = ce.compare(frame, labelings, metric=metric, indices=indices)
    theirs = ce.compare(distances, labelings, metric="precomputed", indices=indices, backend="numpy")
    for name in labelings:
        assert dict(ours[name]) == pytest.approx(dict(theirs[name]), rel=1e-10)


def test_one_blank_year_among_thousands_of_rows():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=3000)
    frame = pd.DataFrame({"year": 1980.0 + 10 * labels + rng.integers(15, size=3000), "x": rng.random(3000)})
    frame.loc[7, "year"] = np.nan
    expected = ce.silhouette_samples(gower_by_definition(frame), labels, metric="precomputed")
    np.testing.assert_allclose(widths(frame, labels), expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["Yes", "yes", "no"], "both 'Yes' and 'yes'"),
        (["yes ", "yes", "no"], "both 'yes' and 'yes '"),
        (["$54,790", "$1,200", "$80"], "looks like a quantity"),
        (["04/09/2012", "05/09/2012", "13/01/2013"], "looks like a quantity"),
        (["1.5", "2.25", "?"], "may stand for a blank"),
        (["north", "south", "nan"], "may stand for a blank"),
        (["9 years", "12 years", "1 year"], "looks like a quantity"),
        (list(map(str, range(100, 130))), "looks like a quantity"),
    ],
)
def test_doubtful_text_is_a_category_only_if_declared(cells, message):
    table = TABLE.assign(doubtful=np.resize(cells, 90))
    with pytest.raises(ValueError, match=message):
        widths(table)
    expected = widths(table.assign(doubtful=[f"level {at % len(cells)}" for at in range(90)]))
    np.testing.assert_allclose(widths(table, categorical="doubtful"), expected, atol=1e-12)
    np.testing.assert_allclose(widths(table.astype({"doubtful": "category"})), expected, atol=1e-12)


def test_the_error_lists_all_rows_whose_removal_helps():
    table = np.random.default_rng(0).random((400, 4))
    table[np.random.default_rng(1).random(table.shape) < 0.08] = np.nan
    with pytest.raises(ValueError, match="half of the columns or more") as caught:
        widths(table, np.arange(400) % 2)
    listed = re.search(r"or more: ([\d, ]+)\. Rows count from 0", str(caught.value))[1]
    rest = np.delete(table, list(map(int, listed.split(", "))), axis=0)
    assert len(rest) > 380
    assert np.isfinite(widths(rest, np.arange(len(rest)) % 2)).all()
