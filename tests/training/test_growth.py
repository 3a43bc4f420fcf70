"""`partial_fit`, on corpora whose true tree is known."""

import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import normalized_mutual_info_score as nmi
from sklearn.metrics import roc_auc_score

from hlda import HierarchicalLDA, load
from hlda.simulate import balanced_tree, make_corpus

pytestmark = pytest.mark.filterwarnings("ignore::hlda.TreeShapeWarning")


def planted(branching, n_documents, seed=0):
    parent, n_words = balanced_tree(branching), 40 * (len(branching) + 1)
    return make_corpus(n_documents, n_words=n_words, parent=parent, random_state=seed)


def fit(counts, **settings):
    return HierarchicalLDA(**{"random_state": 0, **settings}).fit(counts)


def grow_and_check(model, batch):
    """Add a batch, and check that it lands on its own paths and that nothing old is disturbed."""
    old, before = model.tree_, model.components_
    tree = model.partial_fit(batch).tree_
    assert_array_equal(tree.parent[: len(old)], old.parent)
    paths, has_words = model.paths_, np.asarray(batch.sum(axis=1)).ravel() > 0
    assert_array_equal(paths[:, -1] >= 0, has_words)
    paths = paths[has_words]
    assert_array_equal(tree.parent[paths[:, 1:]], paths[:, :-1])
    arrived = np.bincount(paths.ravel(), minlength=len(tree))
    assert (arrived[len(old) :] > 0).all()
    arrived[: len(old)] += old.n_documents
    assert_array_equal(tree.n_documents, arrived)
    added = model.components_
    added[: len(old)] -= before
    added[len(old) :] -= model.eta_[tree.level[len(old) :], None]
    assert added.min() > -1e-6
    assert_allclose(added.sum(axis=0), batch.sum(axis=0), atol=1e-6)
    # A row near a border may be placed in another leaf than the one that took its words.
    assert added[np.setdiff1d(range(len(tree)), model.paths_)].sum() <= 0.01 * batch.sum() + 1e-6


@pytest.fixture(scope="module")
def corpus():
    return planted((6, 2), 600)


@pytest.fixture(scope="module")
def halves(corpus):
    is_old = corpus.paths[:, 1] <= 4
    return corpus.counts[is_old], corpus.counts[~is_old]


@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize("branching", [(6,), (6, 2), (6, 4), (6, 2, 2)], ids=str)
def test_two_unseen_branches_join_four_known_ones(branching, seed):
    counts, paths, _ = planted(branching, 50 * int(np.prod(branching)), seed)
    is_old = paths[:, 1] <= 4
    model = fit(counts[is_old], depth=len(branching) + 1, random_state=seed)
    grow_and_check(model, counts[~is_old])
    assert min(map(nmi, paths.T[1:], model.predict_path(counts).T[1:])) >= 0.95


def test_an_unseen_leaf_hangs_under_its_own_branch():
    counts, paths, _ = planted((4, 3), 600)
    is_old = paths[:, 2] != paths[0, 2]
    model = fit(counts[is_old]).partial_fit(counts[~is_old])
    assert min(map(nmi, paths.T[1:], model.predict_path(counts).T[1:])) >= 0.98


@pytest.mark.parametrize(("n_batches", "n_documents"), [(1, 5000), (8, 2000)])
def test_more_of_the_same_opens_nothing(n_batches, n_documents):
    counts, paths, _ = planted((3, 3), 400 + n_documents)
    model = fit(counts[:400])
    for rows in np.array_split(range(400, len(paths)), n_batches):
        model.partial_fit(counts[rows])
    assert len(model.tree_) == 13
    assert nmi(paths[rows, 2], model.paths_[:, 2]) >= 0.98


def test_leaves_that_the_first_batch_was_too_small_to_show_appear_later():
    counts, paths, _ = planted((3, 8), 1500)
    model = fit(counts[:30])
    assert len(model.tree_.leaves) < 16
    for rows in np.array_split(range(30, 1500), 7):
        grow_and_check(model, counts[rows])
    assert nmi(paths[:, 2], model.predict(counts)) >= 0.95


@pytest.mark.parametrize(
    "settings",
    [
        {"depth": 1},
        {"depth": 2},
        {"depth": 4},
        {"level_prior": "gem"},
        {"method": "gibbs", "max_iter": 20, "tol": 0},
    ],
    ids=str,
)
def test_every_kind_of_model_grows(halves, settings):
    model = fit(halves[0], **settings)
    n_old = len(model.tree_)
    grow_and_check(model, halves[1])
    assert (model.paths_[:, 1:] >= n_old).all()


def test_documents_may_come_one_at_a_time(halves):
    model = fit(halves[0][20:])
    for row in range(20):
        document = halves[0][[row]]
        leaf = model.predict(document)
        grow_and_check(model, document)
        assert_array_equal(model.paths_[:, -1], leaf)


def test_empty_documents_keep_their_rows(halves):
    batch = halves[1].toarray()
    batch[::3] = 0
    grow_and_check(fit(halves[0]), batch)


def test_fixed_branching_keeps_the_shape_until_it_is_lifted(halves):
    model = fit(halves[0], branching=(4, 2), other=0)
    lifted = copy.deepcopy(model).set_params(branching="auto").partial_fit(halves[1])
    grow_and_check(model, halves[1])
    assert (len(model.tree_), len(lifted.tree_)) == (13, 19)


def test_a_pruned_tree_grows_alike_on_any_threads_and_after_saving(corpus, halves, tmp_path):
    fit(halves[0]).prune(max_leaves=5).save(tmp_path / "m")
    models = [fit(halves[0]).prune(max_leaves=5)]
    models += [load(tmp_path / "m").set_params(n_jobs=n_jobs) for n_jobs in (1, 2, 7)]
    for model in models:
        grow_and_check(model, corpus.counts)
        model.save(tmp_path / "grown")
        assert_array_equal(model.paths_, models[0].paths_)
        assert_array_equal(load(tmp_path / "grown").components_, models[0].components_)


def test_novelty_ranks_documents_and_falls_once_their_branch_is_added(halves):
    model = fit(halves[0][100:])
    known, novel = model.novelty(halves[0][:100])[:, 0], model.novelty(halves[1][:100])[:, 0]
    assert roc_auc_score([0] * 100 + [1] * 100, np.append(known, novel)) > 0.99
    assert len(set(known)) == 100
    model.partial_fit(halves[1][100:])
    assert np.median(model.novelty(halves[1][:100])[:, 0]) < 0.01 < np.median(novel)


def test_priors_are_replaced_when_a_single_path_forks_and_then_stay(corpus):
    is_first = corpus.paths[:, 2] == corpus.paths[0, 2]
    model = fit(corpus.counts[is_first])
    assert len(model.tree_) == 3
    first, rest = model.eta_.copy(), corpus.counts[~is_first]
    forked = model.partial_fit(rest[:400]).eta_.copy()
    assert (forked != first).all()
    assert_array_equal(model.partial_fit(rest[400:]).eta_, forked)
    assert nmi(corpus.paths[:, 2], model.predict(corpus.counts)) >= 0.95
