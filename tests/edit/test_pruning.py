from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from hlda import TopicTree
from hlda._core.fitted import Fitted
from hlda._core.settings import Priors
from hlda._edit import pruning
from hlda._edit.pruning import merged, survivors


def fitted_from(parent, counts, paths):
    depth = np.shape(paths)[1]
    priors = Priors.dirichlet(np.ones(depth), np.ones(depth), np.ones(depth - 1))
    table = sparse.csr_array(np.array(counts, dtype=float))
    paths = np.array(paths, dtype=np.int32)
    return Fitted(
        np.array(parent, np.int32), table, np.bincount(paths.ravel()), priors, paths, table
    )


def random_fitted(depth, seed):
    rng = np.random.default_rng(seed)
    ids, parent, paths = {(): 0}, [-1], []
    for choices in rng.geometric(0.5, (40, depth - 1)).tolist():
        prefixes = [tuple(choices[:level]) for level in range(depth)]
        for prefix in prefixes:
            if prefix not in ids:
                ids[prefix] = len(parent)
                parent.append(ids[prefix[:-1]])
        paths.append([ids[prefix] for prefix in prefixes])
    return fitted_from(parent, rng.poisson(0.4, (len(parent), 6)) / 3, paths)


def prune(fitted, min_documents=None, max_leaves=None):
    smaller, new_id = merged(fitted, survivors(fitted, min_documents, max_leaves))
    return replace(smaller, paths=new_id[fitted.paths]), new_id


def tree_of(fitted):
    return TopicTree(fitted.parent, fitted.counts, fitted.n_documents, 1, paths=fitted.paths)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(st.integers(1, 5), st.integers(0, 999), st.integers(1, 45), st.integers(1, 30))
def test_pruning_meets_its_limits_and_loses_nothing(depth, seed, min_documents, max_leaves):
    fitted = random_fitted(depth, seed)
    pruned, new_id = prune(fitted, min_documents, max_leaves)
    before, after = tree_of(fitted), tree_of(pruned)  # which checks the parents and the paths

    assert len(after.leaves) <= max_leaves
    assert after.n_documents.min() >= min(min_documents, 40)
    assert (after.level[after.leaves] == depth - 1).all()
    assert (after.level[new_id] == before.level).all()
    assert (np.bincount(pruned.paths.ravel()) == pruned.n_documents).all()
    assert new_id[survivors(fitted, min_documents, max_leaves)].tolist() == list(range(len(after)))
    expected = np.zeros(pruned.counts.shape)
    np.add.at(expected, new_id, fitted.counts.toarray())
    np.testing.assert_allclose(pruned.counts.toarray(), expected)
    np.testing.assert_allclose(pruned.profiles.toarray(), expected)

    exact = tree_of(prune(fitted, max_leaves=max_leaves)[0])
    assert len(exact.leaves) == min(max_leaves, len(before.leaves))
    assert survivors(fitted, min_documents, None)[fitted.n_documents >= min_documents].all()


@pytest.mark.parametrize("block_cells", [1, 1000])
def test_small_topics_join_the_most_similar_not_the_largest(monkeypatch, block_cells):
    monkeypatch.setattr(pruning, "_BLOCK_CELLS", block_cells)
    counts = [[1, 1, 1], [90, 0, 0], [0, 40, 0], [0, 3, 1], [3, 0, 1], [0, 0, 2]]
    paths = [[0, 1]] * 9 + [[0, 2]] * 4 + [[0, 3], [0, 4], [0, 5]]
    _, new_id = prune(fitted_from([-1, 0, 0, 0, 0, 0], counts, paths), min_documents=2)
    assert new_id.tolist() == [0, 1, 2, 2, 1, 1]


def test_a_large_branch_of_small_leaves_outlives_a_larger_leaf():
    paths = [[0, 1, 3]] * 6 + [[0, 1, 4]] * 3 + [[0, 2, leaf] for leaf in (5, 6, 7, 8)]
    fitted = fitted_from([-1, 0, 0, 1, 1, 2, 2, 2, 2], np.eye(9), paths)
    assert prune(fitted, max_leaves=2)[0].n_documents.tolist() == [13, 9, 4, 9, 4]


@pytest.mark.parametrize(
    ("limits", "cause"),
    [({}, "Give"), ({"max_leaves": 0}, "max_leaves"), ({"min_documents": 0.5}, "min_documents")],
)
def test_bad_limits_are_named(limits, cause):
    with pytest.raises(ValueError, match=cause):
        prune(random_fitted(3, 0), **limits)
