"""pandas categoricals are read from their codes."""

import numpy as np
import pandas as pd
import pytest
from hard_inputs import X, y

import gpu_clustereval as ce

NAMES = np.array(["low", "-1", "high"], object)[y]
LEVELS = ["unused", "low", "-1", "high"]


@pytest.mark.parametrize("holder", [pd.Categorical, pd.Series, pd.CategoricalIndex])
def test_categories_score_like_their_values_and_keep_their_order(holder):
    labels = holder(pd.Categorical(NAMES, categories=LEVELS))
    result = ce.evaluate(X, labels)
    assert dict(result) == pytest.approx(dict(ce.evaluate(X, NAMES)), rel=1e-12)
    assert result.clusters["label"].tolist() == ["low", "high"]
    assert result.rows["label"].tolist() == NAMES.tolist()
    other = np.arange(len(y)) % 4
    assert dict(ce.agreement(labels, other)) == pytest.approx(dict(ce.agreement(y, other)), rel=1e-12)


def test_categories_that_differ_only_in_type_are_refused():
    with pytest.raises(TypeError, match=r"1 \(row 1\) and '1' \(row 2\) differ only in type"):
        ce.agreement(pd.Categorical([2, 1, "1"], categories=[1, 2, "1"]), [0, 0, 1])


def test_a_missing_category_names_its_row():
    with pytest.raises(ValueError, match="truth: The label at row 1 is missing"):
        ce.agreement(pd.Categorical(["a", None, "b"]), [0, 0, 1])
