"""Pipelines that start from something other than numbers."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.metrics import silhouette_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import gpu_clustereval as ce

RANDOM = np.random.default_rng(0)
TOPIC = np.arange(60) % 3
TEXTS = [" ".join(f"w{4 * topic + word}" for word in RANDOM.integers(5, size=8)) for topic in TOPIC]
POINTS = RANDOM.normal(size=(60, 2)) * [1, 9] + 5 * TOPIC[:, None]
MIXED = pd.DataFrame({"plan": np.array(["a", "b", "c"])[TOPIC], "spend": POINTS[:, 0]})
KS = {"kmeans__n_clusters": [2, 3, 4]}


def kmeans(k=3):
    return KMeans(k, n_init=2, random_state=0)


def dense():
    return FunctionTransformer(lambda matrix: matrix.toarray())


@pytest.mark.parametrize(
    ("X", "step"),
    [
        (TEXTS, TfidfVectorizer()),
        (np.array(TEXTS), TfidfVectorizer()),
        (pd.Series(TEXTS), TfidfVectorizer()),
        ([text.split()[: 6 + row % 2] for row, text in enumerate(TEXTS)], TfidfVectorizer(analyzer=list)),
        (MIXED.to_dict("records"), DictVectorizer(sparse=False)),
        (MIXED, make_column_transformer((OneHotEncoder(), ["plan"]), remainder="passthrough")),
        (np.where(POINTS > 15, np.nan, POINTS), SimpleImputer()),
    ],
)
def test_what_is_not_numbers_is_scored_as_the_last_step_sees_it(X, step):
    pipeline, features = make_pipeline(step, kmeans()), step.fit_transform(X)
    expected = silhouette_score(features, kmeans().fit_predict(features), metric="cosine")
    swept = ce.sweep(X, pipeline, KS, metric="cosine", indices="silhouette")
    assert swept["kmeans__n_clusters=3"]["silhouette"] == pytest.approx(expected)
    assert ce.scorer("silhouette", metric="cosine")(pipeline.fit(X), X) == pytest.approx(expected)


def test_a_search_over_texts_finds_the_topics():
    pipeline = make_pipeline(TfidfVectorizer(), kmeans())
    search = GridSearchCV(pipeline, KS, scoring=ce.scorer(metric="cosine"), cv=2).fit(TEXTS)
    assert search.best_params_ == {"kmeans__n_clusters": 3}


def test_a_text_without_known_words_is_noise_under_cosine():
    pipeline, texts = make_pipeline(TfidfVectorizer(), kmeans()).fit(TEXTS), [*TEXTS, "?"]
    expected = silhouette_score(pipeline[0].transform(TEXTS), pipeline.predict(TEXTS), metric="cosine")
    assert ce.scorer("silhouette", metric="cosine")(pipeline, texts) == pytest.approx(expected)
    assert ce.sweep(texts, pipeline, {}, metric="cosine")["defaults"].noise_rows.tolist() == [60]


def test_a_nested_pipeline_that_cannot_predict_is_fitted_afresh():
    pipeline = make_pipeline(
        TfidfVectorizer(), "passthrough", make_pipeline(dense(), AgglomerativeClustering(3))
    )
    features = TfidfVectorizer().fit_transform(TEXTS[:30]).toarray()
    expected = silhouette_score(features, AgglomerativeClustering(3).fit_predict(features))
    assert ce.scorer("silhouette")(pipeline.fit(TEXTS[30:]), TEXTS[:30]) == pytest.approx(expected)
    assert pipeline[0].idf_.tolist() == TfidfVectorizer().fit(TEXTS[30:]).idf_.tolist()


def test_numbers_are_still_scored_as_given():
    pipeline = make_pipeline(StandardScaler(), kmeans()).fit(POINTS)
    expected = silhouette_score(POINTS, pipeline.predict(POINTS))
    assert ce.scorer("silhouette")(pipeline, POINTS) == pytest.approx(expected)
    assert ce.sweep(POINTS, pipeline, {}, indices="silhouette")["defaults"]["silhouette"] == pytest.approx(
        expected
    )


def test_a_sweep_makes_each_set_of_features_once_and_keeps_order_and_index():
    made = []
    counter = FunctionTransformer(lambda matrix: made.append(matrix.shape[1]) or matrix)
    pipeline, texts = make_pipeline(TfidfVectorizer(), counter, kmeans()), pd.Series(TEXTS, range(100, 160))
    swept = ce.sweep(texts, pipeline, KS | {"tfidfvectorizer__max_features": [13, 9]}, indices="silhouette")
    assert made == [13, 9]
    assert "scored on different features" in swept.cautions()[-1]
    assert not ce.sweep(texts, pipeline, KS, indices="silhouette").data_cautions
    assert [list(params.values()) for params in swept.params.values()][:3] == [[2, 13], [2, 9], [3, 13]]
    assert list(swept) == list(swept.params)
    for name, params in swept.params.items():
        features = TfidfVectorizer(max_features=params["tfidfvectorizer__max_features"]).fit_transform(TEXTS)
        assert swept[name]["silhouette"] == pytest.approx(
            silhouette_score(features, swept[name].rows["label"])
        )
        assert swept[name].to_frame().index.equals(texts.index)


def test_a_failing_first_step_names_its_parameters():
    with pytest.raises(ValueError, match="the fit with tfidfvectorizer__min_df=999"):
        ce.sweep(TEXTS, make_pipeline(TfidfVectorizer(), kmeans()), {"tfidfvectorizer__min_df": [999]})
