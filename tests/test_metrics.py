"""The metrics against counts by hand."""

from math import log, nan, sqrt

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from hlda import TopicTree, metrics

DOCUMENTS = np.array(
    [
        [2, 1, 0, 0, 0],
        [1, 3, 1, 0, 0],
        [1, 0, 1, 1, 0],
        [0, 0, 0, 5, 0],
    ]
)
PATHS = np.array([[0, 1, 3], [0, 1, 3], [0, 2, 4], [0, 2, 5]])
TOPICS = np.array(
    [
        [3, 2, 1, 0, 0],  # top two: 0, 1
        [0, 4, 4, 4, 0],  # 1, 2: the tie goes to the earlier terms
        [0, 1, 0, 2, 0],  # 3, 1
        [0, 0, 0, 0, 0],
        [0, 0, 7, 0, 0],
        [1, 0, 0, 0, 9],  # term 4 is in no document
    ]
)
NPMI_01 = log((2 / 4) / (3 / 4 * 2 / 4)) / -log(2 / 4)
NPMI_02 = NPMI_01
NPMI_03 = log((1 / 4) / (3 / 4 * 2 / 4)) / -log(1 / 4)
NPMI_12 = NPMI_23 = 0  # one document in four, as chance would have it


def make_tree(paths=PATHS):
    parent, sizes = np.array([-1, 0, 0, 1, 2, 2]), np.bincount(PATHS.ravel())
    return TopicTree(parent, sparse.csr_array(TOPICS * 1.0), sizes, np.ones(3), paths=paths)


@pytest.mark.parametrize("container", [np.array, sparse.csr_matrix, sparse.coo_array])
def test_coherence_matches_a_count_by_hand(container):
    found = metrics.coherence(make_tree(), container(DOCUMENTS), n_words=2)
    assert_allclose(found, [NPMI_01, NPMI_12, -1, nan, nan, -1])


def test_terms_that_are_never_apart_score_one():
    assert metrics.coherence(make_tree(), np.ones((3, 5)))[0] == 1
    assert metrics.coherence(make_tree(), [[1] * 5, [0] * 5])[0] == pytest.approx(1)


def test_parent_child_coherence_matches_a_count_by_hand():
    expected = [
        nan,
        (NPMI_01 + NPMI_02 + NPMI_12) / 3,
        (NPMI_03 - 1 + NPMI_01) / 3,
        nan,
        (NPMI_23 + NPMI_12) / 2,
        (-1 - 1 + NPMI_03 + NPMI_01) / 4,
    ]
    assert_allclose(metrics.parent_child_coherence(make_tree(), DOCUMENTS, n_words=2), expected)


def test_sibling_diversity_counts_words_that_no_sibling_lists():
    assert_allclose(metrics.sibling_diversity(make_tree(), n_words=2), [nan, 0.5, 0.5, nan, 1, 1])


def test_specialisation_is_the_cosine_distance_from_the_corpus():
    corpus = sqrt(4**2 + 7**2 + 12**2 + 6**2 + 9**2)
    cosines = [38 / sqrt(14), (100 / sqrt(48) + 19 / sqrt(5)) / 2, (12 + 85 / sqrt(82)) / 2]
    assert_allclose(metrics.specialisation(make_tree()), 1 - np.array(cosines) / corpus)


def test_agreement_goes_level_by_level():
    tree = make_tree()
    crossed = [[0, 1, 5], [0, 2, 5], [0, 1, 7], [0, 2, 9]]
    assert_allclose(metrics.tree_agreement(tree, crossed), [0, 1], atol=1e-12)
    assert_allclose(metrics.tree_agreement(tree, crossed, "ari"), [-0.5, 1])
    assert_allclose(metrics.tree_agreement(tree, PATHS[:, :2]), [1])
    # The leaves carry 1.5 bits, the labels 1, and they share 1.
    assert_allclose(metrics.label_agreement(tree, list("aabb")), [1, 1 / 1.25])
    assert_allclose(metrics.label_agreement(tree, np.c_[list("aabb"), list("xxyz")]), [1, 1])


def test_each_branchs_other_is_a_group_of_its_own():
    paths = np.array([[0, 1, 3], [0, 1, -1], [0, 1, -1], [0, 2, -1], [0, -1, -1], [0, -1, -1]])
    labels = np.c_[list("aaabcc"), list("vwwxyy")]
    assert_allclose(metrics.label_agreement(paths, labels, "ari"), [1, 1])
    assert (paths[1:, 2] == -1).all()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda tree: metrics.coherence(tree, DOCUMENTS[:, :3]), "3 columns"),
        (lambda tree: metrics.coherence(tree, -DOCUMENTS), "Negative"),
        (lambda tree: metrics.sibling_diversity(tree, 0), "n_words"),
        (lambda tree: metrics.tree_agreement(tree, PATHS[:3]), "4 documents"),
        (lambda tree: metrics.tree_agreement(tree, PATHS[:, 1:]), "root first"),
        (lambda tree: metrics.tree_agreement(tree, tree, "f1"), "measure"),
        (lambda tree: metrics.tree_agreement(tree, make_tree(paths=None)), "predict_path"),
        (lambda tree: metrics.label_agreement(tree, PATHS), "labels"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(make_tree())
