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
import pandas as pd
import pytest
from markupsafe import Markup
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.datasets import make_circles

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
        self.text = {section: " ".join(text.split()) for section, text in self.text.items()}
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
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/reports.md").read_text("utf-8"), re.DOTALL)[1]
    code = code.replace("result.save", "assert 'matplotlib' not in sys.modules\nresult.save")
    code = code.replace("\nax =", "\nassert 'matplotlib.pyplot' not in sys.modules\nax =")
    start = f"import sys; sys.path.insert(0, {str(Path(ce.__file__).parents[1])!r})\n"
    subprocess.run([sys.executable, "-W", "error", "-c", start + code], cwd=tmp_path, check=True)
    html = (tmp_path / "wine.html").read_text("utf-8")
    page = Page(html)
    assert list(page.text)[1:] == ["verdict", "clusters", "doubts", "rivals", "scores", "method"]
    assert page.text["verdict"].startswith("Recommended: “ward, k=3”, with 3 clusters")
    assert len(page.images) == 5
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
    assert [row[3] for row in page.rows["scores"][-3:]] == [ids[row] for row in best.medoids]
    assert [row[0] for row in page.rows["doubts"][1:]] == [ids[row] for row in best.doubtful()["row"]]
    assert ids[np.where(GROUPS == 1, best.rows["silhouette"], -1).argmax()] in page.text["clusters"]
    assert "does not show that they are real" in page.text["verdict"]
    assert "save_report(path, X)" in page.text["method"]
    with pytest.raises(ValueError, match="60 rows were scored, but there are 59 ids"):
        render_report(result, ids=ids[1:])


def test_the_opening_has_the_cautions_but_no_jargon(undrawn):
    caution = "Income swamps the rest. If the clustering was standardised, add --scale."
    page = page_of(ce.compare(X, {"some": NOISY, "two": GROUPS % 2, "all": GROUPS}), cautions=[caution])
    assert "Income swamps the rest." in page.text["verdict"]
    assert not re.search("_|--", page.text["verdict"])
    assert caution in page.text["method"]


@pytest.mark.parametrize(("gap", "said"), [(0, "weak"), (20, "strong")])
def test_the_strength_is_said_outright(undrawn, gap, said):
    points = np.random.default_rng(0).normal(size=(300, 8))
    labels = points[:, 0] > 0
    result = ce.compare(points + gap * labels[:, None], {"halves": labels, "other": points[:, 1] > 0})
    page = page_of(result, pick="halves")
    assert f"The separation is {said}." in page.text["verdict"]
    assert ("Clusters False and True may be one" in page.text["doubts"]) == (gap == 0)


def test_one_labeling_is_called_apart_only_if_that_was_measured(undrawn):
    points = X + 20 * np.eye(4)[GROUPS]
    result = ce.evaluate(points, GROUPS)
    unmeasured = page_of(result).text
    assert "How far apart the clusters are was not measured." in unmeasured["verdict"]
    assert not re.search("is apart|Stands apart|strong", " ".join(list(unmeasured.values())[1:]))
    assert "The separation is strong. Each cluster is apart" in page_of(result, points).text["verdict"]
    line = np.random.default_rng(0).normal(size=(500, 1))
    said = page_of(ce.evaluate(line, line[:, 0] > 0), line).text["verdict"]
    assert "The separation is weak. Each cluster touches another." in said


def test_the_finer_rival_is_named_with_the_clusters_that_it_splits(undrawn):
    finer = np.where(GROUPS > 0, GROUPS + 3 * (X[:, 3] > 0), 0)
    said = page_of(ce.compare(X, {"three": GROUPS, "five": finer})).text["verdict"]
    assert "look at “five”" in said
    assert "It has 5, and splits clusters 1 and 2." in said


def test_clusters_are_described_in_the_users_units(undrawn):
    table = pd.DataFrame(100 + 10 * X, columns=["age", "spend", "visits", "calls"])
    extra = {"plan": np.array(["prepaid", "family", "basic"])[GROUPS]}
    page = page_of(ce.evaluate(X, GROUPS), X, table=table, extra=extra)
    means, lines = table.groupby(GROUPS).mean(), {row[0]: row[1:] for row in page.rows["clusters"]}
    assert (
        f"20 rows, 33% of all high spend ({means.spend[1]:.0f} against {table.spend.mean():.0f})"
        in page.text["clusters"]
    )
    assert "Not used in scoring: plan is family for 100% (33% overall)." in page.text["clusters"]
    assert lines["age"] == [f"{value:.0f}" for value in (*means.age, table.age.mean())]
    assert lines["plan = basic"] == ["0%", "0%", "100%", "33%"]
    assert (
        list(lines).index("calls")
        < list(lines).index("Not used in scoring")
        < list(lines).index("plan = basic")
    )


def test_a_table_in_another_order_is_refused_only_where_that_shows(undrawn):
    shuffled = pd.DataFrame(X, index=np.arange(60)[::-1])
    assert "33% of all" in page_of(ce.evaluate(X, GROUPS), table=shuffled).text["clusters"]
    with pytest.raises(ValueError, match="in another order"):
        render_report(ce.evaluate(shuffled, GROUPS), table=shuffled.sort_index())


def test_clusters_with_the_same_traits_are_told_apart(undrawn):
    labels = np.where(GROUPS == 2, 2 + np.arange(60) % 2, GROUPS)
    table = {"age": GROUPS == 2, "spend": 5.0 * (GROUPS == 2), "tenure": -(GROUPS // 2), "calls": labels == 3}
    said = page_of(ce.evaluate(X, labels), table=table).text
    assert "Compared with cluster 3: calls 0% against 100%." in said["clusters"]
    assert (
        "Ask whether calls matters to you: clusters 2 and 3 differ clearly in nothing else."
        in said["verdict"]
    )


def test_terms_describe_sparse_points_and_members_describe_distances(undrawn):
    terms, names = sparse.csr_array(np.where(X > 3, X, 0)), ["orbit", "goal", "senate", "the"]
    assert "high in goal." in page_of(ce.evaluate(terms, GROUPS), terms, names=names).text["clusters"]
    page = page_of(ce.evaluate(pdist(X), GROUPS, metric="precomputed"), pdist(X))
    assert "known by their members" in page.text["clusters"]
    assert "For example: rows " in page.text["clusters"]


def test_the_runner_up_is_tabulated_against_the_pick(undrawn):
    rival = np.where(GROUPS == 2, 1 + np.arange(60) % 2, 0)
    rival[:3] = -1
    page = page_of(ce.compare(X, {"three": GROUPS, "rival": rival}), pick="three")
    assert "It splits cluster 2. It merges clusters 0 and 1." in page.text["rivals"]
    assert page.rows["rivals"][1:5] == [
        ["0", "1", "2", "noise"],
        ["0", "19", "", "", "1"],
        ["1", "19", "", "", "1"],
        ["2", "", "9", "10", "1"],
    ]


def test_another_labeling_can_be_described(undrawn):
    page = page_of(ce.compare(X, CUTS), X, pick="six")
    assert page.text["verdict"].startswith("Chosen: “six”, with 6 clusters")
    assert "The scores' favourite is “three”" in page.text["rivals"]
    assert page.text["clusters"].count("17% of all") == 6
    with pytest.raises(KeyError, match="No labeling is named 'five'"):
        render_report(ce.compare(X, CUTS), pick="five")


def test_known_groups_get_a_section_only_if_given(undrawn):
    truth = np.array(["cat", "dog", "eel"])[GROUPS]
    page = page_of(ce.compare(X, CUTS, truth=truth))
    assert "“three” matches them almost perfectly: 1.00" in page.text["truth"]
    assert page.rows["truth"][1:3] == [["cat", "dog", "eel"], ["0", "20", "", ""]]
    assert "Known group: 100% dog." in page.text["clusters"]
    assert "truth" not in page_of(ce.compare(X, CUTS)).text


def test_a_card_shows_a_mixture_of_known_groups(undrawn):
    truth = np.where(np.arange(60) < 9, "fox", np.array(["cat", "dog", "eel"])[GROUPS])
    truth[[9, 12, 15, 18]] = "dog"
    said = page_of(ce.compare(X, CUTS, truth=truth)).text["clusters"]
    assert "A mix of known groups: 65% cat, 20% dog, 15% fox." in said
    assert "Known group: 85% eel, 15% fox." in said


def test_noise_is_described_and_tiny_clusters_are_not(undrawn):
    labels = np.r_[7, 8, 8, np.where(GROUPS == 2, -1, GROUPS)[3:]]
    table = {"spend": np.where(labels == -1, 90, 10), "debt": np.where(labels > 1, 500, 1)}
    said = page_of(ce.evaluate(X, labels), table=table).text
    assert "Noise 19 rows, 32% of all spend 2.5 times the average (90 against 35)." in said["clusters"]
    assert said["clusters"].count("Too few rows to describe.") == said["clusters"].count("Tiny:") == 2
    assert "It has 2 tiny clusters, together 3 of 41 rows." in said["verdict"]
    assert "tiny clusters 7 and 8 may be outliers" in said["doubts"]


def test_a_cluster_of_leftovers_is_doubted(undrawn):
    topics = np.arange(240) % 9
    points = np.eye(9, 2000)[topics] + np.random.default_rng(0).normal(size=(240, 2000)) / 20
    said = page_of(ce.evaluate(points, np.minimum(topics, 3), metric="cosine"), points).text
    assert said["doubts"].count("may be leftovers") == 1
    assert "Cluster 3 may be leftovers" in said["doubts"]
    assert "Look inside cluster 3" in said["verdict"]


def test_the_opening_repeats_nothing(undrawn):
    cloud = np.random.default_rng(0).normal(size=(300, 8))
    weak = ce.compare(cloud, {"halves": cloud[:, 0] > 0, "other": cloud[:, 1] > 0})
    assert page_of(weak).text["verdict"].count("Each cluster overlaps") == 1
    loose = ce.compare(X, {"only": np.where(np.arange(60) < 9, 7, GROUPS)})
    assert "Cluster 7 holds together badly" in " ".join(loose.cautions())
    said = page_of(loose).text
    assert "Cluster 7 holds together badly" in said["doubts"]
    assert "holds together badly" not in said["verdict"]


def test_a_test_that_was_asked_for_is_answered_in_the_opening(undrawn):
    options = {"metric": "braycurtis"}
    check = ce.permanova(abs(X), GROUPS, permutations=99, **options)
    said = page_of(ce.evaluate(abs(X), GROUPS, **options), abs(X), checks=[check]).text["verdict"]
    assert said.index("(p = 0.01)") < said.index("The separation")
    assert "not tested" not in said


def test_permanova_gives_its_condition_before_its_p_value(undrawn):
    said = page_of(ce.evaluate(X, GROUPS), checks=[ce.permanova(X, GROUPS, permutations=99)]).text["checks"]
    assert said.index("ignore this test") < said.index("p = 0.01")
    assert "null_test" not in said


def test_rings_are_not_doubted(undrawn):
    points, rings = make_circles(600, noise=0.04, factor=0.4, random_state=0)
    text = page_of(ce.evaluate(points, rings), points).text
    doubts = text["doubts"]
    assert "The separation is strong" in text["verdict"]
    assert "badly" not in text["verdict"]
    assert "No single cluster or pair" in doubts
    assert "That is no fault here" in doubts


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
        (CUTS, "sse", "No recommendation.*sse improves by itself"),
        (CUTS, "tss", "No recommendation.*None of these scores"),
        ({"a": GROUPS, "b": NOISY}, "dunn", "No recommendation.*The noise rows differ"),
        ({"a": 0 * GROUPS, "b": 0 * GROUPS - 1}, None, "No recommendation.*is undefined"),
        ({"a": np.arange(60) // 20, "b": GROUPS}, "sse", "Recommended: “b”"),
        ({"a": GROUPS, "b": NOISY}, "silhouette", "Recommended: “a”"),
        ({"a": GROUPS, "b": 2 - GROUPS}, None, "It ties with “b”"),
        ({"a": 0 * GROUPS, "b": GROUPS}, None, "Recommended: “b”"),
    ],
)
def test_the_verdict_claims_no_more_than_the_scores_show(undrawn, labelings, indices, said):
    text = page_of(ce.compare(X, labelings, indices=indices)).text
    assert re.search(said, text["verdict"] + text["method"])


@pytest.mark.parametrize(
    ("points", "labels", "plots", "said"),
    [
        (X, 0 * GROUPS - 1, 0, "Every row is noise"),
        (X, 0 * GROUPS, 1, "only one cluster"),
        (X[:5], range(5), 1, "a cluster of its own"),
        (X[:1], [0], 1, "only one cluster"),
        (0 * X, GROUPS, 2, "not above 0"),
        (X * 1e300, GROUPS, 2, "3 clusters"),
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
    rows = page_of(both).rows["scores"][1:-4]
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
    html = render_report(
        result, X, title=text, ids=[text] * 60, notes=[text], cautions=[text], extra={text: labels}
    )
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


def test_many_labelings_clusters_and_letters_stay_under_two_megabytes():
    points = np.random.default_rng(0).normal(size=(6000, 2))
    labels = np.array([f"{'&' * 2000}{number}" for number in range(3000)], object).repeat(2)
    one = ce.evaluate(points, labels, metric="sqeuclidean", indices=["silhouette", "energy"])
    wide = replace(one, scores=ce.evaluate(X, GROUPS, indices="all").scores)
    html = render_report(ce.Comparison(dict.fromkeys(labels[:1200], wide)), points)
    assert len(html.encode()) < 2_000_000
    assert "200 of 600 clusterings" in html
    assert "12 largest of 3,000 clusters" in html


def test_of_many_columns_the_telling_ones_are_shown(undrawn):
    points = np.random.default_rng(0).normal(size=(60, 2000))
    points[:, [7, 700, 1999]] += 9 * np.eye(3)[GROUPS]
    page = page_of(ce.evaluate(points, GROUPS), points, names=[f"gene{number}" for number in range(2000)])
    assert [row[0] for row in page.rows["clusters"][2:]] == ["gene7", "gene700", "gene1999"]
    assert "Of 2,000 columns, the 3 that matter most are shown." in page.text["clusters"]


def test_stability_is_a_check_and_other_objects_are_refused(tmp_path):
    points, labels = np.repeat([[0.0], [8.0]], 20, axis=0) + np.arange(40)[:, None] / 40, np.arange(40) // 20
    result, path = ce.evaluate(points, labels), tmp_path / "report.html"
    result.save_report(path, checks=[ce.stability(points, lambda rows: rows[:, 0] > 4, n_samples=5)])
    assert "Of 2 clusters, 2 came back" in path.read_text()
    with pytest.raises(TypeError, match=r"checks takes results of .* not a str"):
        result.save_report(path, checks=["stable"])


def test_a_report_tests_the_data_or_says_that_it_did_not(undrawn):
    points = X + 20 * np.eye(4)[GROUPS]
    result = ce.evaluate(points, GROUPS)
    assert "Evidence of groups" in page_of(result, points).text["verdict"]
    assert "not tested for groups" in page_of(result).text["verdict"]
    assert "Evidence of groups" in page_of(result, checks=[ce.null_test(points)]).text["verdict"]


def test_one_labeling_has_nothing_to_pick_from(tmp_path):
    with pytest.raises(ValueError, match="has just one"):
        ce.evaluate([[0], [1], [5], [6]], [0, 0, 1, 1]).save_report(tmp_path / "page.html", pick="a")
