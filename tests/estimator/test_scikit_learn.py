"""The estimator keeps scikit-learn's contract and works in its tools."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from hlda import HierarchicalLDA
from hlda.simulate import balanced_tree, make_corpus

pytestmark = [
    pytest.mark.filterwarnings("ignore:X looks like TF-IDF"),
    pytest.mark.filterwarnings("ignore::hlda.TreeShapeWarning"),
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
]


@estimator_checks.parametrize_with_checks([HierarchicalLDA()])
def test_common_check(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "name",
    [
        "check_dataframe_column_names_consistency",
        "check_estimators_partial_fit_n_features",
        "check_get_feature_names_out_error",
        "check_global_output_transform_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
    ],
)
def test_check_that_must_be_called_separately(name):
    getattr(estimator_checks, name)("HierarchicalLDA", HierarchicalLDA(max_iter=3))


def test_pipeline_classifies_and_terms_can_be_named_afterwards(texts, planted):
    steps = CountVectorizer(), HierarchicalLDA(random_state=0), LogisticRegression()
    pipeline = make_pipeline(*steps).fit(texts[:120], planted.paths[:120, 1])
    assert pipeline.score(texts[120:], planted.paths[120:, 1]) > 0.9
    pipeline[1].set_vocabulary(pipeline[0].get_feature_names_out())
    assert "zq" in str(pipeline[1].tree_)


def test_column_transformer_names_the_topics_of_a_text_column(texts, quick):
    columns = ColumnTransformer([("body", quick(), "text")]).set_output(transform="pandas")
    assert columns.fit_transform(pd.DataFrame({"text": texts})).columns[0] == "body__topic_0"


def test_grid_search_picks_eta_near_the_truth():
    corpus = make_corpus(60, 60, 400, parent=balanced_tree([3]), eta=0.1, random_state=0)
    model = HierarchicalLDA(depth=2, max_iter=30, random_state=0)
    search = GridSearchCV(model, {"eta": [0.001, 0.1, 10]}, cv=2, refit=False, error_score="raise")
    assert search.fit(corpus.counts).best_params_ == {"eta": 0.1}


def test_pandas_output_keeps_the_index_and_names_each_topic(texts, quick):
    series = pd.Series(texts, index=[f"d{row}" for row in range(len(texts))])
    model = quick().set_output(transform="pandas")
    table = model.fit_transform(series)
    assert table.index.equals(series.index)
    assert list(table.columns) == [f"topic_{k}" for k in range(len(model.tree_))]
    pd.testing.assert_frame_equal(model.transform(series), table)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_a_used_model_can_be_copied(text_model, texts, duplicate):
    expected = text_model.transform(texts)
    np.testing.assert_array_equal(duplicate(text_model).transform(texts), expected)


def test_a_clone_fits_the_same_tree(model, counts, terms, assert_same_fit):
    assert_same_fit(clone(model).fit(counts, vocabulary=terms), model)
