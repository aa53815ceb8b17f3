"""A row that is noise in every labeling may have gaps."""

import numpy as np
import pandas as pd
import pytest
from command import FRAME, error_of, run, scores
from hard_inputs import D, X, y
from scipy import sparse
from sklearn.metrics import silhouette_score

pytestmark = pytest.mark.usefixtures("in_scratch_folder")
ROW = np.arange(60)
NOISY = np.where(np.isin(ROW, (3, 30)), -1, y)


def expected(scale):
    """Row 3 has the gap. Row 30 was scaled and clustered with the others."""
    points = X / (X[ROW != 3].std(axis=0) if scale else 1)
    return pytest.approx(silhouette_score(points[NOISY >= 0], y[NOISY >= 0]), abs=1e-9)


@pytest.mark.parametrize("scale", ["", "--scale"])
@pytest.mark.parametrize("cell", ["", "NaN", "inf", "failed"])
def test_in_a_table(cell, scale):
    frame = FRAME.astype(object).assign(group=NOISY)
    frame.loc[3, ["größe", "weight"]] = 1e6, cell
    frame.to_csv("data.csv", index=False)
    assert scores(f"data.csv --labels group {scale}")["silhouette"] == expected(scale)
    result = run(f"score data.csv --labels group {scale} --rows rows.csv --report out.html")
    assert (result.exit_code, "Caution" in result.output) == (0, False), result.output


@pytest.mark.parametrize("scale", ["", "--scale"])
@pytest.mark.parametrize("name", ["data.npy", "data.npz", "data.parquet"])
def test_in_a_file_of_numbers(name, scale):
    points = np.where(ROW[:, None] == 3, [1e6, np.nan], X)
    np.save("data.npy", points)
    sparse.save_npz("data.npz", sparse.csr_array(points))
    pd.DataFrame(points, columns=["a", "b"]).to_parquet("data.parquet")
    np.save("labels.npy", NOISY)
    assert scores(f"{name} --labels labels.npy {scale}")["silhouette"] == expected(scale)


def test_among_distances():
    pd.DataFrame(np.where((ROW == 3) ^ (ROW[:, None] == 3), np.nan, D)).to_csv("d.csv")
    np.save("labels.npy", NOISY)
    assert scores("d.csv --labels labels.npy --metric precomputed")["silhouette"] == expected(False)


def test_a_blank_that_one_labeling_needs_is_refused():
    FRAME.assign(weight=FRAME["weight"].drop(3), other=NOISY).to_csv("data.csv", index=False)
    assert "blanks in: weight (1)" in error_of("data.csv --labels other --labels group")
