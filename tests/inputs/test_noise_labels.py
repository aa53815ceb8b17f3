"""The noise label is the same as a number and as text."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import silhouette_score

import gpu_clustereval as ce
from gpu_clustereval.report.measuring import partition_of

NUMBERS = np.resize([0, 1, -1, 0, 1], 40)
X = np.random.default_rng(0).normal(size=(40, 2)) + 4 * NUMBERS[:, None].clip(0)
NOISE_ROWS = np.flatnonzero(NUMBERS == -1).tolist()
SPELLINGS = {
    "numbers": NUMBERS,
    "floats": NUMBERS * 1.0,
    "text": NUMBERS.astype(str),
    "list": NUMBERS.astype(str).tolist(),
    "decimals": (NUMBERS * 1.0).astype(str),
    "savetxt": [f"{label:.18e}" for label in NUMBERS],
    "padded": [f"{label:3}" for label in NUMBERS],
    "typeset": [str(label).replace("-", "\N{MINUS SIGN}") for label in NUMBERS],
    "bytes": NUMBERS.astype("S"),
    "StringDType": NUMBERS.astype(np.dtypes.StringDType()),
    "categorical": pd.Categorical(NUMBERS.astype(str)),
    "series": pd.Series(NUMBERS, dtype="string"),
    "words": np.array(["a", "b", "-1"])[NUMBERS],
    "mixed": [["-1.0", -1, "-1"][row % 3] if each < 0 else int(each) for row, each in enumerate(NUMBERS)],
}


@pytest.mark.parametrize("noise", [-1, -1.0, "-1", b"-1", np.int8(-1)], ids=repr)
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_is_noise(spelling, noise):
    result = ce.evaluate(X, SPELLINGS[spelling], noise=noise, indices="silhouette")
    assert result.noise_rows.tolist() == NOISE_ROWS
    assert result["silhouette"] == pytest.approx(silhouette_score(X[NUMBERS >= 0], NUMBERS[NUMBERS >= 0]))
    drawn = partition_of(result)
    assert (drawn.labels.tolist(), drawn.n) == (result.clusters["label"].tolist(), 32)


@pytest.mark.parametrize(
    ("labels", "noise", "left_out"),
    [
        (["-1", "-10", "-1.5", "-1a"], -1, [0]),
        (["0", "0_0", "0.1", "a"], 0, [0]),
        (["1.1", "1.10", "a", "b"], "1.10", [1]),
        (["7", "007", "a", "b"], "007", [1]),
        ([0.5, 1, 2, 3], "0.5", [0]),
        ([b"none", b"\xff", b"a", b"b"], "none", [0]),
        (["none", 1, 2, 3], "none", [0]),
        ([str(2**53), str(2**53 + 1), "a", "b"], 2**53, [0]),
        (["-1", "None", "a", "b"], None, []),
        (["-1", "-1.0", "-1", "-1"], -1, [0, 1, 2, 3]),
    ],
)
def test_only_the_noise_label_is_noise(labels, noise, left_out):
    result = ce.evaluate(X[:4], labels, noise=noise, indices="sse")
    assert result.noise_rows.tolist() == partition_of(result).noise_rows().tolist() == left_out


def test_text_is_noise_wherever_the_number_is():
    text = SPELLINGS["text"]
    as_text, as_numbers = ce.compare(X, [text, NUMBERS]).values()
    assert as_text.scores == {"merit": as_numbers["merit"], **ce.evaluate(X, NUMBERS).scores}
    assert ce.stability(np.arange(40), lambda rows: text[rows], n_samples=2).clusters["size"].sum() == 32
    with pytest.raises(ValueError, match="Medoid 2 is a noise row"):
        ce.evaluate(X, text, medoids=[0, 2])


def test_text_is_an_ordinary_label_wherever_the_number_is():
    text = SPELLINGS["text"]
    assert ce.silhouette_score(X, text) == pytest.approx(silhouette_score(X, NUMBERS))
    assert ce.agreement(NUMBERS, text).n_clusters == 3
