"""The report is honest, self-contained and bounded, and keeps the user's text as text."""

import base64
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from markupsafe import Markup

import gpu_clustereval as ce
from gpu_clustereval.report import figures
from gpu_clustereval.report.page import render_report

ROOT = Path(__file__).parents[2]
GROUPS = np.arange(60) % 3
X = np.random.default_rng(0).normal(size=(60, 4)) + 5 * np.eye(4)[GROUPS]
NOISY = np.where(np.arange(60) < 20, -1, GROUPS)
CUTS = {"two": GROUPS % 2, "three": GROUPS, "six": np.arange(60) % 6}


class Page(HTMLParser):
    """The tags, and by section the text and the rows of tables."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.rows, self._section, self._in_cell = [], {"": ""}, {}, "", False
        self.feed(html)
        self.images = [attributes for tag, attributes in self.tags if tag == "img"]

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag == "section":
            self._section = dict(attributes)["id"]
            self.text[self._section], self.rows[self._section] = "", []
        elif tag == "tr":
            self.rows[self._section].append([])
        elif tag in ("td", "th"):
            self.rows[self._section][-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        self.text[self._section] += data
        if self._in_cell:
            self.rows[self._section][-1][-1] += data


def page_of(*arguments, **keywords):
    return Page(render_report(*arguments, **keywords))


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing takes most of a page's time."""
    monkeypatch.setattr(figures, "_image", lambda draw: figures.Image("", ""))


def test_the_manual_page_runs_and_its_report_stands_alone(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/reports.md").read_text("utf-8"), re.DOTALL)
    code = code.replace("result.save", "assert 'matplotlib' not in sys.modules\nresult.save")
    code = code.replace("\nax =", "\nassert 'matplotlib.pyplot' not in sys.modules\nax =")
    start = f"import sys; sys.path.insert(0, {str(Path(ce.__file__).parents[1])!r})\n"
    subprocess.run([sys.executable, "-W", "error", "-c", start + code], cwd=tmp_path, check=True)
    html = (tmp_path / "wine.html").read_text("utf-8")
    page = Page(html)
    assert list(page.text)[1:] == ["verdict", "plots", "scores", "clusters", "doubtful", "method"]
    assert page.text["verdict"].startswith("Recommended: “ward, k=3”, with 3 clusters")
    assert len(page.images) == 6
    assert all(image["src"].startswith("data:") and len(image["alt"]) > 20 for image in page.images)
    assert not re.search(r"<script|<link|href=|url\(|@import|https?:", html)
    assert (tmp_path / "silhouettes.png").stat().st_size


def test_the_tables_hold_the_results(undrawn):
    result, ids = ce.compare(X, CUTS), [f"row {number}" for number in range(60)]
    page, best = page_of(result, ids=ids), result["three"]
    titles, *rows = page.rows["scores"][:4]
    dunn = [float(row[titles.index("dunn\xa0↑")]) for row in rows]
    assert [row[0] for row in rows] == list(CUTS)
    assert dunn == pytest.approx([each["dunn"] for each in result.values()], rel=1e-3)
    assert [row[3] for row in page.rows["clusters"][1:]] == [ids[row] for row in best.medoids]
    assert [row[0] for row in page.rows["doubtful"][1:]] == [ids[row] for row in best.doubtful()["row"]]
    assert "calinski_harabasz, agrees" in page.text["verdict"]
    assert "does not show that the clusters are real" in page.text["verdict"]
    assert "save_report(path, X)" in page.text["plots"]
    with pytest.raises(ValueError, match="60 rows were scored, but there are 59 ids"):
        render_report(result, ids=ids[1:])


def test_cautions_and_a_dissenting_opinion_come_first(undrawn):
    points = np.r_[X, [[20, 20, 20, 20]]]
    result = ce.compare(points, {"outlier": np.arange(61) // 60, "true": np.r_[GROUPS, 0]})
    result.evaluations["outlier"].scores["calinski_harabasz"] *= 10
    verdict = page_of(result, cautions=["Income swamps the rest."]).text["verdict"]
    assert result.best() == "true"
    for said in ("tiny cluster", "Income swamps the rest.", "disagrees: it prefers “outlier”"):
        assert said in verdict


def test_one_labeling_gets_its_cautions_and_no_recommendation(undrawn):
    labels = np.r_[NOISY[:-1], 9]
    for result in ce.evaluate(X, labels), ce.compare(X, {"only": labels}):
        verdict = page_of(result).text["verdict"]
        assert "Recommended" not in verdict
        assert "tiny cluster, 1 of 40" in verdict
        assert "coverage is low" in verdict


@pytest.mark.parametrize(
    ("labelings", "indices", "said"),
    [
        (CUTS, "sse", "No recommendationsse improves by itself"),
        (CUTS, "tss", "No recommendationNone of these scores"),
        ({"a": GROUPS, "b": NOISY}, "dunn", "No recommendationThe noise rows differ"),
        ({"a": 0 * GROUPS, "b": 0 * GROUPS - 1}, None, "No recommendationsilhouette_covered is undefined"),
        ({"a": np.arange(60) // 20, "b": GROUPS}, "sse", "Recommended: “b”"),
        ({"a": GROUPS, "b": NOISY}, "silhouette", "Recommended: “a”"),
        ({"a": GROUPS, "b": NOISY}, None, "There is no second opinion"),
        ({"a": GROUPS, "b": 2 - GROUPS}, None, "It ties with “b”"),
        ({"a": 0 * GROUPS, "b": GROUPS}, None, "the only one of the 2"),
    ],
)
def test_the_verdict_claims_no_more_than_the_scores_show(undrawn, labelings, indices, said):
    assert said in page_of(ce.compare(X, labelings, indices=indices)).text["verdict"]


@pytest.mark.parametrize(
    ("points", "labels", "plots", "said"),
    [
        (X, 0 * GROUPS - 1, 0, "Every row is noise"),
        (X, 0 * GROUPS, 2, "only one cluster"),
        (X[:5], range(5), 2, "a cluster of its own"),
        (X[:1], [0], 2, "only one cluster"),
        (0 * X, GROUPS, 3, "not above 0"),
        (X * 1e300, GROUPS, 3, "3 clusters"),
        (X * 2e307, GROUPS, 2, "3 clusters"),
    ],
)
def test_degenerate_data_still_gets_a_page(points, labels, plots, said):
    page = page_of(ce.evaluate(points, labels), points)
    assert len(page.images) == plots
    assert said in page.text["verdict"]


def test_every_index_and_agreement_is_explained(undrawn):
    result, match = ce.evaluate(X, GROUPS, indices="all"), ce.agreement(GROUPS, NOISY, indices="all")
    both = replace(result, scores=result.scores | match.scores)
    rows = page_of(both).rows["scores"][1:]
    assert [row[0] for row in rows] == list(both)
    assert all(all(row) for row in rows)


def test_the_method_names_the_metric_and_the_precision(undrawn, tmp_path):
    result = ce.evaluate(X.astype(np.float32), GROUPS, metric="minkowski", metric_params={"p": 3})
    result.save_report(tmp_path / "report.html", notes=["The column id was left out."])
    method = Page((tmp_path / "report.html").read_text("utf-8")).text["method"]
    for said in "The column id was left out.", "minkowski", "p was 3", "float32":
        assert said in method


def test_the_users_text_stays_text():
    text = '<i x="$_$">酒&lt;'
    labels = np.array([text, "b\x00\ud800", "c"], object)[GROUPS]
    result = ce.compare(X, {text: labels, "other": GROUPS % 2}, indices=["silhouette", "energy"])
    html = render_report(result, X, title=text, ids=[text] * 60, notes=[text], cautions=[text])
    page = Page(html.encode().decode())
    assert "i" not in [tag for tag, _ in page.tags]
    assert all(text in section for section in page.text.values())
    for image in page.images:
        drawn = ElementTree.fromstring(base64.b64decode(image["src"].split(",")[1]))
        assert text in "".join(drawn.itertext())


def test_text_that_calls_itself_markup_stays_text(undrawn):
    text = Markup("<i>")
    result = ce.compare(X, {text: GROUPS, "other": GROUPS % 2})
    html = render_report(result, title=text, ids=[text] * 60, notes=text, cautions=[text])
    assert "<i>" not in html + result._repr_html_()


def test_many_labelings_clusters_and_letters_stay_under_five_megabytes():
    points = np.random.default_rng(0).normal(size=(6000, 2))
    labels = np.array([f"{'&' * 2000}{number}" for number in range(3000)], object).repeat(2)
    one = ce.evaluate(points, labels, metric="sqeuclidean", indices=["silhouette", "energy"])
    wide = replace(one, scores=ce.evaluate(X, GROUPS, indices="all").scores)
    html = render_report(ce.Comparison(dict.fromkeys(labels[:1200], wide)), points)
    assert len(html.encode()) < 5_000_000
    assert "500 of 600 clusterings" in html
    assert "200 largest of 3,000 clusters" in html
