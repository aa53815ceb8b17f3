"""`best`, the printed summary, the report, the command and the scorer pick the same labeling."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command import run
from hard_inputs import X, y

import gpu_clustereval as ce
from gpu_clustereval.report import figures
from gpu_clustereval.results.advice.picking import DEFAULT_INDEX

pytestmark = pytest.mark.usefixtures("in_scratch_folder")
CORES = np.where(np.linalg.norm(X - 4 * y[:, None], axis=1) < 1, y, -1)
MIXED = np.arange(60) % 3
BY_K = {"merged": y // 2, "right": y, "mixed": MIXED}


class Predicts:
    def __init__(self, labels):
        self.predict = lambda X: labels


@pytest.fixture(autouse=True)
def undrawn(monkeypatch):
    monkeypatch.setattr(figures, "_image", lambda draw: figures.Image("", ""))


def command(labelings, options):
    np.save("x.npy", X)
    pd.DataFrame(labelings).to_csv("labels.csv", index=False)
    return run(f"score x.npy --labels labels.csv {options}")


def picks_of_result(result):
    result.save_report("result.html")
    return {
        "best": result.best(),
        "text": re.search(r"Best by \w+: (\w+)", repr(result))[1],
        "notebook": re.search(r"Best by \w+: (\w+)", result._repr_html_())[1],
        "report": re.search(r"Recommended: “(\w+)”", Path("result.html").read_text("utf-8"))[1],
    }


@pytest.mark.parametrize(
    "labelings",
    [
        BY_K,
        {"cores": CORES, "right": y},  # leaving rows out raises the plain silhouette
        {"one": 0 * y, "noise": 0 * y - 1, "right": y},
        {"mixed": MIXED, "right": y, "same": 2 - y},
    ],
)
def test_all_agree_by_default(labelings):
    picks = picks_of_result(ce.compare(X, labelings))
    done = command(labelings, "--rows rows.csv --report page.html")
    picks["command"] = re.search(r"Best by \w+: (\w+)", done.stdout)[1]
    picks["its rows"] = re.search(r"Wrote the rows of (\w+)", done.stderr)[1]
    picks["its report"] = re.search(r"Recommended: “(\w+)”", Path("page.html").read_text("utf-8"))[1]
    scores = [ce.scorer()(Predicts(labels), X) for labels in labelings.values()]
    picks["scorer"] = list(labelings)[np.nanargmax(np.round(scores, 12))]
    assert picks == dict.fromkeys(picks, "right")


@pytest.mark.parametrize("index", ["calinski_harabasz", "davies_bouldin", "mcclain_rao", "sse"])
def test_all_agree_without_the_default_index(index):
    labelings = {"mixed": MIXED, "right": y}
    picks = picks_of_result(ce.compare(X, labelings, indices=["tss", index]))
    picks["command"] = re.search(r"Best by \w+: (\w+)", command(labelings, f"--indices tss,{index}").stdout)[
        1
    ]
    if index in ("calinski_harabasz", "davies_bouldin"):  # a search takes only those that rank at any k
        picks["scorer"] = max(labelings, key=lambda name: ce.scorer(index)(Predicts(labelings[name]), X))
    assert picks == dict.fromkeys(picks, "right")


@pytest.mark.parametrize(
    ("labelings", "index", "reason"),
    [
        ({"cores": CORES, "right": y}, "dunn", "The noise rows differ"),
        (BY_K, "sse", "sse improves by itself"),
        (BY_K, "tss", "None of these scores"),
        ({"one": 0 * y, "noise": 0 * y - 1}, "silhouette", "undefined for every labeling"),
    ],
)
def test_all_refuse_alike(labelings, index, reason):
    result = ce.compare(X, labelings, indices=index)
    with pytest.raises(ValueError, match=reason):
        result.best()
    result.save_report("result.html")
    assert re.search(f"(?s)No recommendation</h2>.*{reason}", Path("result.html").read_text("utf-8"))
    assert "Best by" not in repr(result) + command(labelings, f"--indices {index}").stdout
    assert json.loads(command(labelings, f"--indices {index} --json").stdout)["cautions"] == []


def test_the_index_that_picks_is_computed_by_default():
    assert DEFAULT_INDEX in ce.compare(X, [y])[0]
    assert DEFAULT_INDEX not in ce.evaluate(X, y)
