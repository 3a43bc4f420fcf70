"""Every form of input gives the same counts, and bad input names its fault."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.exceptions import DataConversionWarning
from sklearn.feature_extraction.text import TfidfTransformer

from hlda._core.settings import MAX_DOCUMENT_TOKENS, MAX_TERMS
from hlda._input.matrices import as_counts

MATRIX_FORMS = [
    np.asfortranarray,
    np.ndarray.tolist,
    pd.DataFrame,
    lambda X: X.astype(object),
    lambda X: X.astype(np.float32),
    lambda X: pd.DataFrame(X).astype("Int64"),
    lambda X: pd.DataFrame.sparse.from_spmatrix(sparse.csr_matrix(X)),
    lambda X: sparse.csr_matrix(X).todense(),
    *[getattr(sparse, f"{name}_array") for name in ("csc", "coo", "lil", "dok", "bsr", "dia")],
]


@given(
    arrays(np.int64, array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 3)), st.data()
)
def test_every_matrix_form_gives_canonical_counts(dense, data):
    result = as_counts(data.draw(st.sampled_from(MATRIX_FORMS))(dense))
    assert_array_equal(result.toarray(), dense)
    assert result.data.dtype == result.indices.dtype == result.indptr.dtype == np.int32
    assert result.has_canonical_format
    assert result.data.all()


def test_duplicates_are_summed_without_overflow_or_touching_the_input():
    X = sparse.csr_array((np.int8([100, 0, 100, 1]), [2, 1, 2, 0], [0, 4]), shape=(1, 3))
    assert_array_equal(as_counts(X).toarray(), [[1, 0, 200]])
    assert_array_equal(X.indices, [2, 1, 2, 0])
    assert_array_equal(X.data, [100, 0, 100, 1])


def test_a_few_fractions_are_rounded_quietly():
    with warnings.catch_warnings(action="error"):
        result = as_counts([[0.01, 2.4, 2.6, 0], [1, 2, 3, 4]])
    assert_array_equal(result.toarray(), [[1, 2, 3, 0], [1, 2, 3, 4]])


@pytest.mark.parametrize("norm", ["l2", None])
def test_tfidf_is_warned_of(counts, norm):
    with pytest.warns(DataConversionWarning, match="TF-IDF"):
        as_counts(TfidfTransformer(norm=norm).fit_transform(counts))


def damaged(form, part, position, value):
    X = sparse.csr_array(np.ones((3, 3))).asformat(form)
    getattr(X, part)[position] = value
    return X


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[1, 2], [3, -1]], "Negative values.*row 1, column 1"),
        ([[1, np.nan]], "NaN at row 0, column 1"),
        ([[1, None]], "NaN"),
        ([[1, np.inf]], "infinity"),
        ([[2**32 + 1, 1]], "limit"),
        (np.array([[2**64 - 1]], dtype=np.uint64), "limit"),
        ([[10**400, 1]], "limit"),
        ([[MAX_DOCUMENT_TOKENS, 1]], "Document 0 has .* limit"),
        (np.full((43, 1), MAX_DOCUMENT_TOKENS), "2,150,000,000 tokens"),
        (sparse.coo_array((1, MAX_TERMS + 1)), "terms; the limit"),
        (sparse.coo_array((10**12, 2)), "documents; the limit"),
        (sparse.csr_array([[1j]]), "Complex"),
        (damaged("csr", "indices", 0, 10**8), "malformed"),
        (damaged("csc", "indices", 0, -5), "malformed"),
        (damaged("csr", "indptr", 3, 0), "malformed"),
        (damaged("coo", "row", 0, 10**8), "malformed"),
        (np.zeros((4, 3)), "no words"),
        ([], "no documents"),
        (pd.DataFrame(), "no documents"),
        (Path("corpus.txt"), "hlda.readers"),
        (["", ""], "(?i)no (words|terms)|empty"),
        ("one document", "in a list"),
        ({"id": "text"}, "got dict"),
        (None, "got NoneType"),
        ([b"bytes"], "Decode"),
        (["text", 3], "Document 1 is of type int"),
        ([["a"], "b c"], "Document 1 is not a list"),
        ([["a", 3]], "Document 0 is not a list"),
        ([[(0, 1)], [(1, 2)]], "from_gensim"),
        (pd.DataFrame({"id": [1], "body": ["some text"]}), "Column 'body'"),
    ],
)
def test_bad_input_names_its_fault_and_the_old_fit_stays(model, counts, X, message):
    expected = model.predict(counts[:3])
    with pytest.raises(ValueError, match=message):
        model.fit(X)
    assert_array_equal(model.predict(counts[:3]), expected)


def test_the_wrong_number_of_columns_is_refused(model, counts):
    with pytest.raises(ValueError, match=r"199 features.*200"):
        model.transform(counts[:, 1:])


@pytest.mark.parametrize(
    "form",
    [tuple, iter, np.array, pd.Series, pd.DataFrame, lambda texts: np.array(texts)[:, None]],
)
def test_every_container_of_strings_gives_the_same_result(text_model, texts, form):
    assert_array_equal(text_model.transform(form(texts[:5])), text_model.transform(texts[:5]))


def test_fit_transform_reads_a_generator_once(texts, quick):
    assert_array_equal(quick().fit_transform(iter(texts)), quick().fit(texts).transform(texts))


def test_empty_and_missing_documents_keep_their_rows_in_fit(tokens, quick):
    model = quick().fit(pd.Series([[], None, *tokens]))
    assert model.paths_.shape == (162, 3)
    assert model.tree_.n_words.sum() == pytest.approx(160 * 60)


def test_a_model_with_named_terms_takes_tokens_but_not_strings(model, counts, tokens):
    with_unknown = [[*document, "unheard"] for document in tokens[:5]]
    assert_array_equal(model.transform(with_unknown), model.transform(counts[:5]))
    with pytest.raises(ValueError, match="no tokeniser"):
        model.transform(["a string"])


def test_a_dataframe_names_the_terms_until_the_next_fit(counts, terms, quick):
    model = quick().fit(pd.DataFrame(counts.toarray(), columns=terms))
    assert list(model.tree_.vocabulary) == list(model.feature_names_in_) == terms
    assert not hasattr(model.fit(counts), "feature_names_in_")


def test_a_vocabulary_may_be_a_mapping_either_way(model, terms):
    backwards = list(enumerate(terms))[::-1]
    for mapping in (dict(backwards), {term: column for column, term in backwards}):
        assert list(model.set_vocabulary(mapping).tree_.vocabulary) == terms


@pytest.mark.parametrize(
    ("vocabulary", "message"),
    [(["a"], "1 terms"), ("ab", "got str"), ([1, 2], "strings"), ({"a": 0, "b": 2}, "mapping")],
)
def test_a_bad_vocabulary_is_refused(quick, vocabulary, message):
    with pytest.raises(ValueError, match=message):
        quick().fit([[1, 2]], vocabulary=vocabulary)


@pytest.mark.parametrize("method", ["auto", "gibbs"])
@pytest.mark.parametrize("depth", [1, 3, 32])
@pytest.mark.parametrize("X", [[[1]], [[4, 0, 2]], [[2], [0], [5]]])
def test_the_smallest_corpora_give_a_result(quick, X, depth, method):
    model = quick(depth=depth, method=method).fit(X)
    assert model.paths_.shape == (len(X), depth)
    np.testing.assert_allclose(model.transform(X).sum(axis=1), 1)
