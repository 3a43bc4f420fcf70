"""What a fitted model says about documents."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError

from hlda import HierarchicalLDA

METHODS = ["transform", "predict", "predict_path", "path_proba", "score_samples", "novelty"]


def test_components_count_each_token_once(model, counts):
    words = model.components_ - model.eta_[model.tree_.level, None]
    assert_allclose(words.sum(axis=0), counts.sum(axis=0), atol=1e-4)


def test_transform_rows_sum_to_one_and_leave_the_model_unchanged(model, counts):
    before = pickle.dumps(model)
    shares = model.transform(counts)
    assert shares.shape == (counts.shape[0], len(model.tree_))
    assert_allclose(shares.sum(axis=1), 1)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("method", METHODS)
def test_a_result_depends_on_neither_other_rows_nor_threads(model, counts, method):
    whole = getattr(model, method)(counts)
    assert_array_equal(getattr(model, method)(counts[[90, 3]]), whole[[90, 3]])
    assert_array_equal(getattr(model.set_params(n_jobs=3), method)(counts), whole)


def test_sparse_output_holds_the_same_values(model, counts):
    dense = model.transform(counts)
    result = model.set_params(sparse_output=True).transform(counts)
    assert sparse.issparse(result)
    assert_array_equal(result.toarray(), dense)


def test_a_parent_has_the_mass_of_its_children(model, counts):
    tree, mass = model.tree_, model.path_proba(counts[:20])
    assert_allclose(mass[:, tree.leaves].sum(axis=1), 1)
    for topic in np.unique(tree.parent[1:]):
        assert_allclose(mass[:, tree.children(topic)].sum(axis=1), mass[:, topic])
    assert_array_equal(model.predict(counts[:20]), tree.leaves[mass[:, tree.leaves].argmax(axis=1)])


def test_a_document_halfway_between_two_leaves_splits_evenly():
    documents = [["both", "cat"] * 20, ["both", "bond"] * 20] * 20
    model = HierarchicalLDA(depth=2, branching=2, random_state=0).fit(documents)
    assert_allclose(model.transform_level([["both", "cat", "bond"]], 1), [[0.5, 0.5]], atol=0.1)


def test_the_matrix_of_a_level_has_that_levels_topics(model, counts):
    for level in range(3):
        expected = model.path_proba(counts)[:, model.tree_.level == level]
        assert_array_equal(model.transform_level(counts, level), expected)
    with pytest.raises(ValueError, match="level must be an integer from 0 to 2"):
        model.transform_level(counts, 3)


@pytest.mark.filterwarnings("ignore::hlda.TreeShapeWarning")
def test_deep_paths_go_from_parent_to_child(counts, quick):
    model = quick(depth=5).fit(counts[:100])
    paths = model.predict_path(counts[100:])
    assert paths.shape == (60, 5)
    assert not paths[:, 0].any()
    assert_array_equal(model.tree_.parent[paths[:, 1:]], paths[:, :-1])


def test_scores_add_up_and_perplexity_ignores_the_size_of_the_test_set(model, counts):
    assert model.score(counts) == pytest.approx(model.score(counts[:9]) + model.score(counts[9:]))
    assert model.perplexity(counts) == pytest.approx(np.exp(-model.score(counts) / counts.sum()))
    doubled = sparse.vstack([counts, counts])
    assert model.perplexity(doubled) == pytest.approx(model.perplexity(counts))


def test_depth_one_scores_as_a_smoothed_unigram_model(quick):
    model = quick(depth=1, eta=1).fit([[3, 0, 1], [2, 1, 0]])
    assert model.score([[2, 1, 0]]) == pytest.approx(np.log(0.6**2 * 0.2))
    assert model.novelty([[2, 1, 0]]).shape == (1, 0)


@pytest.mark.filterwarnings("ignore:.*no term that the model knows")
@pytest.mark.parametrize("method", METHODS)
def test_empty_and_unknown_documents_keep_their_rows(text_model, texts, method):
    result = getattr(text_model, method)(["", texts[0], "unheard words", None])
    assert len(result) == 4
    assert np.isfinite(result).all()
    assert_array_equal(result[1], getattr(text_model, method)(texts[:1])[0])
    assert_array_equal(result[0], result[3])
    if method == "score_samples":  # unknown words have a cost
        assert result[2] < result[0]
    else:
        assert_array_equal(result[0], result[2])


def test_perplexity_needs_a_word(text_model):
    assert text_model.score([""]) == pytest.approx(0, abs=1e-9)
    with pytest.raises(ValueError, match="no words"):
        text_model.perplexity([""])


def test_samples_resemble_the_corpus_and_follow_their_paths(model, counts):
    drawn, paths = model.sample(400, random_state=1)
    assert drawn.shape == (400, counts.shape[1])
    assert_array_equal(drawn.sum(axis=1), 60)
    assert np.corrcoef(drawn.sum(axis=0), counts.sum(axis=0))[0, 1] > 0.97
    assert (model.predict_path(drawn) == paths).all(axis=1).mean() > 0.9
    assert (model.sample(400, random_state=1)[0] != drawn).nnz == 0
    with pytest.raises(ValueError, match="n_samples times length"):
        model.sample(10**6, length=10**6)


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        *[(name, ([[1, 2]],)) for name in [*METHODS, "score", "perplexity", "explain"]],
        *[(name, ()) for name in ["sample", "prune", "document_table", "get_feature_names_out"]],
        ("transform_level", ([[1, 2]], 1)),
        ("typical_documents", (0, [[1, 2]])),
        ("set_labels", ({},)),
        ("set_vocabulary", (["a"],)),
        ("save", ("unused.hlda",)),
    ],
)
def test_a_method_called_before_fitting_says_so(method, arguments):
    with pytest.raises(NotFittedError):
        getattr(HierarchicalLDA(), method)(*arguments)
