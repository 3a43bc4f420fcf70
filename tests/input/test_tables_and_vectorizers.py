"""Tables of other libraries, and vectorizers in the settings that scikit-learn allows."""

import pickle
import warnings

import numpy as np
import polars
import pyarrow
import pytest
import sklearn
from made_up import TEXTS
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

import hlda
from hlda._input.documents import as_text, materialise
from hlda.text import make_vectorizer

TABLES = [polars.DataFrame, pyarrow.table, pyarrow.record_batch]


def fit(X, **settings):
    return hlda.HierarchicalLDA(random_state=0, **settings).fit(X)


def reloaded(model, folder):
    model.save(folder / "model.hlda")
    return hlda.load(folder / "model.hlda")


@pytest.mark.parametrize("table", TABLES)
def test_a_table_of_one_column_is_its_documents(table):
    assert as_text(materialise(table({"text": ["a fee", None]}))) == ["a fee", ""]
    assert as_text(materialise(table({"text": [["a", "b"], ["c"]]}))) == [["a", "b"], ["c"]]


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("ids", [["a", "b"], [1, 2]])
def test_a_table_of_ids_and_texts_is_refused(table, ids):
    with pytest.raises(ValueError, match="Pass the one column"):
        fit(table({"id": ids, "text": ["a fee", "a card"]}))


@pytest.mark.parametrize("table", TABLES)
def test_a_table_of_counts_names_its_terms(table):
    tree = hlda.HierarchicalLDA(1).fit(table({"fee": [1, 0], "card": [2, 3]})).tree_
    assert tree.counts.toarray().round(6).tolist() == [[1, 5]]
    assert tree.vocabulary.tolist() == ["fee", "card"]


def test_a_lazy_table_is_refused():
    with pytest.raises(ValueError, match="Collect it first"):
        fit(polars.LazyFrame({"text": ["a fee"]}))
    frame = pytest.importorskip("dask.dataframe").from_dict({"text": ["a fee"]}, npartitions=1)
    with pytest.raises(ValueError, match="Pass its column"):
        fit(frame)


@pytest.mark.parametrize(
    "rows",
    [
        [["card lost"], ["change my PIN"]],
        [("a1", "my card was lost today"), ("a2", "how do I change my PIN")],
        [["我们的球队在比赛中战胜了对手。"]],
    ],
)
def test_lists_of_whole_texts_get_a_warning(rows):
    with pytest.warns(UserWarning, match="one string a document"):
        hlda.HierarchicalLDA(1).fit(rows)


def test_key_phrases_get_no_warning():
    with warnings.catch_warnings(action="error"):
        hlda.HierarchicalLDA(1).fit(
            [["New York", "support vector machine"], ["fee"], ["a b", "c", "d"]]
        )


def test_tokens_stay_whole_under_a_count_vectorizer(tmp_path):
    vectorizer = CountVectorizer(lowercase=False, stop_words=["the"])
    model = fit([["New York", "the", "C++"]] * 9 + [["x", "goal"]] * 9, vectorizer=vectorizer)
    assert model.vectorizer_.get_params() == vectorizer.get_params()
    for copy in reloaded(model, tmp_path), model:
        copy.partial_fit([["Los Angeles", "New York"]])
        assert copy.tree_.vocabulary.tolist() == ["C++", "New York", "goal", "x", "Los Angeles"]
        assert [word.term for word in copy.explain(["New York", "New"])] == ["New York"]


@pytest.mark.parametrize("make", [make_vectorizer, CountVectorizer])
def test_a_frozen_vectorizer_keeps_its_terms(make, tmp_path):
    fitted = make().fit(TEXTS[:10])
    model = fit(TEXTS, vectorizer=FrozenEstimator(fitted))
    for copy in reloaded(model, tmp_path), model:
        copy.set_params(warm_start=True).fit(TEXTS).partial_fit(["zebra zebra"])
        assert copy.tree_.vocabulary.tolist() == fitted.get_feature_names_out().tolist()


def test_pandas_output_leaves_the_counts_sparse():
    with sklearn.config_context(transform_output="pandas"):
        assert len(fit(TEXTS).transform(TEXTS).index) == len(TEXTS)
    pipeline = make_pipeline(make_vectorizer(), hlda.HierarchicalLDA(random_state=0))
    assert len(pipeline.set_output(transform="pandas").fit_transform(TEXTS).index) == len(TEXTS)


def test_the_counts_suit_pyldavis_and_are_still_a_sparse_array():
    prepare = pytest.importorskip("pyLDAvis.lda_model").prepare
    model = fit(TEXTS)
    counts = model.vectorizer_.transform(TEXTS)
    shown = prepare(model, counts, model.vectorizer_, n_jobs=1)
    assert len(shown.topic_coordinates) == len(model.tree_)
    assert isinstance(counts, sparse.csr_array)
    assert counts.sum(axis=1).shape == (len(TEXTS),)
    assert isinstance(counts.sum(axis=1).max(), np.integer)
    assert type(pickle.loads(pickle.dumps(counts))) is sparse.csr_array
