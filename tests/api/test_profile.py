"""Profiles hold what pandas finds, and their sentences claim only what stands out."""

import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

import gpu_clustereval as ce
from gpu_clustereval.statistics import feature_means

RANDOM = np.random.default_rng(0)
LABELS = np.r_[np.arange(290) % 3, [-1] * 10]
TABLE = pd.DataFrame(
    {
        "spend": RANDOM.gamma(9, 1, 300) * np.where(LABELS == 0, 9, 1),
        "balance": np.where(RANDOM.random(300) < 0.2, np.nan, RANDOM.normal(size=300) - 3 * (LABELS == 1)),
        "plan": np.where(LABELS == 2, "prepaid", RANDOM.choice(["family", "single", None], 300)),
        "app": RANDOM.random(300) < 0.5,
    }
)
WEIGHTS = RANDOM.integers(0, 4, 300)


def by_pandas(table, labels):
    wide = pd.get_dummies(table.fillna({"plan": "(blank)"}), prefix_sep=" = ").astype(float)
    for name in wide.columns[wide.isna().any()]:
        wide[f"{name} = (blank)"] = wide[name].isna().astype(float)
    means = wide.groupby(labels).mean().drop(-1, errors="ignore")
    effects = (means - wide.mean()) / wide.std(ddof=0)
    parts = {"value": means, "overall": 0 * means + wide.mean(), "effect": effects}
    return pd.DataFrame({name: part.stack() for name, part in parts.items()}).sort_index()


def figures(profile):
    return profile.to_frame().set_index(["label", "feature"]).sort_index()


def assert_same(ours, theirs):
    assert ours.index.tolist() == theirs.index.tolist()
    np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(
    "form",
    [
        lambda table: table,
        lambda table: table.convert_dtypes(),
        lambda table: table.astype({"plan": "category"}),
        lambda table: table.to_dict("list"),
        lambda table: table.to_records(index=False),
        pa.Table.from_pandas,
    ],
)
def test_numbers_categories_and_blanks(form, monkeypatch):
    monkeypatch.setattr(feature_means, "HOST_STEP", 64)
    profile = ce.profile(form(TABLE), LABELS)
    assert list(profile.to_frame()) == ["label", "feature", "value", "overall", "effect"]
    assert_same(figures(profile), by_pandas(TABLE, LABELS))
    assert profile.shares == pytest.approx([97 / 300, 97 / 300, 96 / 300])


def test_weights_act_as_repeated_rows():
    rows = np.repeat(np.arange(300), WEIGHTS)
    profile = ce.profile(TABLE, LABELS, sample_weight=WEIGHTS * 1e300)
    assert_same(figures(profile), by_pandas(TABLE.iloc[rows], LABELS[rows]))
    assert profile.shares == pytest.approx([np.mean(LABELS[rows] == label) for label in range(3)])
    assert ce.profile(TABLE, LABELS, sample_weight=LABELS != 1).labels.tolist() == [0, 2]


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, sparse.dok_array])
def test_sparse_terms_are_listed_where_they_occur(form):
    counts = RANDOM.poisson(0.1, (300, 6)) * [1, 1, 1, 1, 0, 0] + np.outer(LABELS == 1, [0, 0, 0, 0, 0, 2])
    names = ["the", "a", "of", "to", "unused", "orbit"]
    profile = ce.profile(form(counts), LABELS, names=names, sample_weight=WEIGHTS)
    dense = figures(ce.profile(counts, LABELS, names=names, sample_weight=WEIGHTS))
    assert_same(figures(profile), dense[dense["value"] > 0])
    assert profile.sentences()[1].endswith("of rows. Traits: high in orbit.")


def test_a_wide_sparse_table_takes_memory_for_its_entries_alone():
    rows = np.arange(4000)
    terms = sparse.csr_array((np.ones(4000), (rows, rows * 2_000_000)), (4000, 10**10))
    tracemalloc.start()
    profile = ce.profile(terms, rows // 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6
    assert profile.to_columns()["feature"][:2].tolist() == ["column 0", "column 2000000"]


@pytest.mark.parametrize(("scale", "offset"), [(2.0**1000, 0), (2.0**-1000, 0), (1, 2.0**45)])
def test_effects_hold_at_any_scale_and_offset(scale, offset):
    whole = np.round(TABLE[["spend"]].to_numpy())
    moved, plain = (figures(ce.profile(each, LABELS)) for each in (whole * scale + offset, whole))
    np.testing.assert_allclose(moved["effect"], plain["effect"], rtol=1e-9)
    np.testing.assert_allclose(moved["value"], plain["value"] * scale + offset, rtol=1e-12)


def test_arrays_on_a_gpu_and_on_dask(cupy):
    import dask.array

    values = TABLE[["spend", "balance"]].to_numpy()
    for form in cupy.asarray(values), dask.array.from_array(values, (70, 1)):
        assert_same(figures(ce.profile(form, LABELS)), figures(ce.profile(values, LABELS)))


def test_sentences_name_what_was_planted():
    said = ce.profile(TABLE.drop(columns="plan"), LABELS, extra=TABLE[["plan"]]).sentences()
    ours, overall = TABLE["spend"][LABELS == 0].mean(), TABLE["spend"].mean()
    assert said[0].startswith(
        f"32% of rows. Traits: spend {ours / overall:.1f} times the average "
        f"({ours:.0f} against {overall:.0f})"
    )
    assert said[1].startswith("32% of rows. Traits: low balance (-")
    assert said[2].endswith("Not used in scoring: plan is prepaid for 100% (32% overall).")
    assert not any("app" in sentence for sentence in said.values())


def test_of_two_answers_the_rare_one_is_named():
    left = np.where((LABELS == 0) & (np.arange(300) < 180), "yes", "no")
    assert (
        ce.profile({"left": left}, LABELS).sentences()[1]
        == "32% of rows. Traits: left is never yes (20% overall)."
    )


def test_two_rows_make_no_trait():
    said = ce.profile({"soil": ["peat"] * 2 + ["moss", "sand"] * 149}, np.arange(300) > 7).sentences()
    assert "peat" not in said[False]


def test_chance_sets_few_clusters_apart():
    said = ce.profile(RANDOM.normal(size=(400, 2000)), np.arange(400) % 40).sentences().values()
    assert sum("Nothing sets it" in sentence for sentence in said) >= 36


def test_top_keeps_the_largest_effects_and_marks_extra_columns():
    profile = ce.profile(TABLE[["spend", "balance"]].assign(one=1), LABELS, extra={"plan": TABLE["plan"]})
    top = profile.to_frame(top=1)
    assert top["feature"].tolist() == ["spend", "balance", "plan = prepaid"]
    assert top["scored"].tolist() == [True, True, False]
    assert figures(profile).loc[(0, "one"), ["value", "overall"]].tolist() == [1, 1]
    assert np.isnan(figures(profile).loc[(0, "one"), "effect"])


def test_ids_and_dates_are_skipped_and_said_to_be():
    table = TABLE.assign(name=[f"c{row}" for row in range(300)], day=pd.date_range("2020", periods=300))
    profile = ce.profile(table, LABELS)
    assert profile.skipped == {"name": "free text or ids", "day": "neither numbers nor categories"}
    assert "Skipped name" in repr(profile)


def test_noise_rows_may_hold_anything():
    values = np.where(LABELS < 0, np.inf, LABELS + 1.0)[:, None]
    for form in values, sparse.csr_array(values):
        assert ce.profile(form, LABELS).to_frame().query("feature == 'column 0'")["value"].tolist() == [
            1,
            2,
            3,
        ]
        with pytest.raises(ValueError, match="inf at row 290"):
            ce.profile(form, LABELS, noise=None)
    assert ce.profile(TABLE, [-1] * 300).to_frame().empty


@pytest.mark.parametrize(
    ("table", "keywords", "said"),
    [
        (TABLE[1:], {}, "299 rows, but there are 300 labels"),
        (np.ones(300), {}, "Distances have no features"),
        (np.ones((300, 2)), {"names": ["a"]}, "2 columns, but there are 1 names"),
        (np.ones((300, 1)), {"names": {"a": 0}}, "list the columns in order"),
        (TABLE, {"sample_weight": WEIGHTS - 1}, "-1"),
    ],
)
def test_bad_input_is_named(table, keywords, said):
    with pytest.raises((ValueError, TypeError), match=said):
        ce.profile(table, LABELS, **keywords)
