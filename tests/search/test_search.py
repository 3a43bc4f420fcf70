"""The default search, on corpora whose true tree is known."""

import multiprocessing
import sys
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import normalized_mutual_info_score as nmi
from sklearn.metrics.cluster import contingency_matrix

from hlda import HierarchicalLDA, load
from hlda._search import constants
from hlda.simulate import balanced_tree, make_corpus

pytestmark = pytest.mark.filterwarnings("ignore::hlda.TreeShapeWarning")


def planted(branching, n_documents, seed=0, **settings):
    return make_corpus(n_documents, parent=balanced_tree(branching), random_state=seed, **settings)


def uneven_tree(n_children):
    branches = np.arange(1, len(n_children) + 1)
    return np.concatenate([[-1], 0 * branches, branches.repeat(n_children)])


def fit(counts, **settings):
    return HierarchicalLDA(**{"random_state": 0, "other": 0, **settings}).fit(counts)


def widths(paths):
    return [len(set(column)) for column in paths.T[1:]]


def assert_recovers(corpus, **settings):
    found = fit(corpus.counts, depth=corpus.paths.shape[1], **settings).paths_
    assert widths(found) == widths(corpus.paths)
    assert min(map(nmi, corpus.paths.T[1:], found.T[1:])) >= 0.98


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize(
    ("branching", "n_documents"),
    [((6,), 300), ((4, 3), 300), ((8, 2), 600), ((2, 8), 600), ((3, 2, 2), 600), ((2, 3, 3), 800)],
    ids=str,
)
def test_a_planted_tree_is_recovered(branching, n_documents, seed):
    corpus = planted(branching, n_documents, seed, n_words=40 * (len(branching) + 1))
    assert_recovers(corpus, random_state=seed)


def test_hundreds_of_leaves_that_stand_apart_are_all_kept():
    settings = {"n_terms": 20_000, "eta": np.array([4000, 100, 60]) / 20_000, "alpha": (4, 3, 3)}
    corpus = planted((18, 18), 8000, n_words=80, **settings)
    found = fit(corpus.counts, max_iter=1, tol=0).paths_
    assert widths(found) == pytest.approx([18, 324], rel=0.02)
    assert nmi(corpus.paths[:, 2], found[:, 2]) > 0.98


def test_an_unbalanced_tree_is_recovered():
    assert_recovers(make_corpus(600, parent=uneven_tree([6, 3, 2, 1]), random_state=0))


def test_a_branch_that_holds_most_documents_stays_one_branch():
    assert_recovers(planted((3, 3), 1000, leaf_weights=[10] * 3 + [1] * 6))


def test_a_tree_is_recovered_under_gem():
    assert_recovers(planted((3, 3), 450, level_prior="gem"), level_prior="gem")


@pytest.mark.parametrize("depth", [2, 3, 5])
def test_a_single_topic_gives_a_single_path(depth):
    assert widths(fit(planted((), 400).counts, depth=depth).paths_) == [1] * (depth - 1)


def test_thirty_documents_hardly_mix_branches_and_are_not_shattered():
    # A leaf has about seven documents, too few for every draw to show the tree, and one that is
    # mostly the root's words may stray.
    n_strays = 0
    for seed in range(10):
        corpus = planted((2, 2), 30, seed)
        found = fit(corpus.counts).paths_
        n_strays += 30 - contingency_matrix(corpus.paths[:, 1], found[:, 1]).max(axis=0).sum()
        assert all(len(set(found[corpus.paths[:, 2] == leaf, 2])) <= 2 for leaf in range(3, 7))
    assert n_strays <= 1


def test_twice_as_many_give_the_true_shape():
    for seed in range(5):
        assert widths(fit(planted((2, 2), 60, seed).counts).paths_) == [2, 4]


@pytest.mark.parametrize("branching", [(6,), (4, 3), (3, 2, 2), (2, 2, 2, 2)], ids=str)
def test_an_automatic_depth_finds_the_planted_one(branching, tmp_path):
    corpus = planted(branching, 60 * int(np.prod(branching)), 1, n_words=40 * (len(branching) + 1))
    model = fit(corpus.counts, depth="auto", eta=0.1)
    assert widths(model.paths_) == widths(corpus.paths)
    assert nmi(corpus.paths[:, -1], model.paths_[:, -1]) >= 0.98
    model.save(tmp_path / "m")
    assert load(tmp_path / "m").partial_fit(corpus.counts[:9]).tree_.depth == len(branching) + 1


def test_an_automatic_depth_resumes_to_the_same_tree():
    counts, settings = planted((3, 2, 2), 400).counts, {"depth": "auto", "tol": 0}
    halves = fit(counts, max_iter=3, warm_start=True, **settings).fit(counts)
    assert np.array_equal(halves.components_, fit(counts, max_iter=6, **settings).components_)


@pytest.mark.parametrize(
    "given", [{"branching": 3}, {"init": "prior"}, {"eta": (1, 1, 1)}], ids=str
)
def test_an_automatic_depth_refuses_settings_that_need_a_fixed_one(given):
    with pytest.raises(ValueError, match="depth='auto'"):
        fit([[1, 2]], depth="auto", **given)


@pytest.mark.parametrize("n_documents", [20, 40, 100])
def test_two_groups_with_no_word_in_common_get_a_leaf_each(n_documents):
    rng, group = np.random.default_rng(0), np.arange(n_documents) % 2
    documents = [[f"w{8 * side + word}" for word in rng.permutation(8)[:5]] for side in group]
    assert nmi(group, fit(documents, depth=2).paths_[:, 1]) == pytest.approx(1)


@pytest.mark.parametrize(
    ("n_documents", "n_words", "n_terms"), [(400, 100, 1000), (2000, 5, 1000), (100, 300, 5000)]
)
def test_noise_gives_a_single_path(n_documents, n_words, n_terms):
    rng = np.random.default_rng(0)
    counts = rng.multinomial(n_words, rng.dirichlet(np.full(n_terms, 0.5)), n_documents)
    assert widths(fit(counts).paths_) == [1, 1]


def test_a_rare_subject_outside_the_sample_opens_a_leaf(monkeypatch):
    monkeypatch.setattr(constants, "SAMPLE_DOCUMENTS", 1000)
    common, rng = planted((3, 3), 20_000, n_words=40).counts, np.random.default_rng(0)
    own = np.zeros((20_000, 20), int)
    own[:10] = rng.multinomial(18, np.full(20, 0.05), 10)  # beside 40 words of common subjects
    leaf = fit(sparse.hstack([common, sparse.csr_array(own)]), max_iter=1, tol=0).paths_[:, -1]
    assert np.flatnonzero(leaf == leaf[0]).tolist() == list(range(10))


def thin_corpus(n_subjects, seed):
    """200 texts of 12 words, a third of them from their subject, in which few terms recur."""
    rng = np.random.default_rng(seed)
    subject = np.arange(200) % n_subjects
    terms = rng.integers(1000, 3000, (200, 12))
    terms[:, :4] = 25 * subject[:, None] + rng.integers(25, size=(200, 4))
    return np.array([np.bincount(row, minlength=3000) for row in terms]), subject


@pytest.mark.parametrize("seed", range(3))
def test_a_corpus_in_which_few_terms_recur_still_shows_its_subjects(seed):
    counts, subject = thin_corpus(8, seed)
    found = fit(counts).paths_
    assert 6 <= widths(found)[1] <= 14
    assert nmi(subject, found[:, 2]) > 0.6


@pytest.mark.parametrize("n_documents", [30, 200, 500])
def test_a_thin_corpus_of_one_topic_gives_a_single_path(n_documents):
    rng = np.random.default_rng(0)
    for _ in range(4):
        counts = rng.multinomial(15, rng.dirichlet(np.full(3000, 0.5)), n_documents)
        assert widths(fit(counts).paths_) == [1, 1]


def test_a_thin_corpus_keeps_the_branching_asked_for():
    assert widths(fit(thin_corpus(8, 0)[0], branching=(4, 2)).paths_) == [4, 8]


def test_a_thin_corpus_resumes_to_the_same_tree():
    counts = thin_corpus(8, 0)[0]
    halves = fit(counts, max_iter=2, tol=0, warm_start=True).set_params(max_iter=10).fit(counts)
    assert np.array_equal(halves.paths_, fit(counts, max_iter=12, tol=0).paths_)


@pytest.fixture(scope="module")
def corpus():
    return planted((3, 3), 300)


@pytest.mark.parametrize(
    "branching", [(3, 3), (2, 2), (4, 1), (1, 4), (3, 2), 2, (3, 1, 3)], ids=str
)
def test_branching_is_honoured(corpus, branching):
    wanted = [branching] * 2 if isinstance(branching, int) else branching
    tree = fit(corpus.counts, depth=len(wanted) + 1, branching=branching).tree_
    n_children = np.bincount(tree.parent[1:])
    assert n_children.tolist() == [wanted[level] for level in tree.level[: len(n_children)]]


def test_asking_for_the_true_size_or_a_coarser_one_follows_the_true_tree(corpus):
    assert_recovers(corpus, branching=(3, 3))
    coarse = fit(corpus.counts, depth=2, branching=3).paths_
    assert nmi(corpus.paths[:, 1], coarse[:, 1]) >= 0.98


def test_branching_past_what_the_data_holds_keeps_the_true_leaves_apart(corpus):
    found = fit(corpus.counts, branching=(3, 5)).paths_
    assert widths(found)[0] == 3
    assert 9 <= widths(found)[1] <= 15
    assert nmi(corpus.paths[:, 2], found[:, 2]) >= 0.9


def test_documents_that_differ_in_one_repeated_word_are_told_apart():
    paths = fit([["both", "cat"] * 20, ["both", "bond"] * 20] * 20).paths_
    assert nmi([0, 1] * 20, paths[:, 1]) == pytest.approx(1)


def test_unrelated_subjects_get_a_branch_each_and_share_their_words_with_their_only_leaf():
    corpus = planted((4, 1), 300)
    model = fit(corpus.counts)
    assert widths(model.paths_) == [4, 4]
    tree = model.tree_
    topics = tree.counts.toarray() / tree.n_words[:, None]
    np.testing.assert_allclose(topics[5:], topics[tree.parent[5:]])
    np.testing.assert_allclose(tree.counts.sum(axis=0), corpus.counts.sum(axis=0))


def test_branching_gives_way_when_there_are_too_few_documents():
    paths = fit(np.eye(4, dtype=int) * 9, branching=(8, 5)).paths_
    assert widths(paths) == [4, 4]


@pytest.mark.parametrize("given", ["alpha", "eta", "gamma"])
def test_a_given_prior_stays_fixed_while_the_others_are_learned(corpus, given):
    start, model = (fit(corpus.counts, max_iter=n, tol=0, **{given: 0.3}) for n in (1, 40))
    for name in "alpha", "eta", "gamma":
        before, after = getattr(start, f"{name}_"), getattr(model, f"{name}_")
        assert (after == 0.3).all() if name == given else (after != before).all()


def test_learned_priors_come_near_the_truth():
    eta = [0.2, 0.05, 0.02]
    model = fit(planted((3, 3), 600, eta=eta, alpha=[6, 3, 3]).counts)
    np.testing.assert_allclose(np.log2(model.eta_ / eta), 0, atol=1)
    np.testing.assert_allclose(model.alpha_ / model.alpha_.sum(), [0.5, 0.25, 0.25], atol=0.1)


def outcome(counts, n_jobs=2):
    """Enough sweeps to move documents, learn the priors and average the counts."""
    model = fit(counts, n_jobs=n_jobs, max_iter=30, tol=0)
    return model.paths_, model.components_, model.history_["log_joint"], model.transform(counts)


@pytest.fixture(scope="module")
def serial(corpus):
    return outcome(corpus.counts, n_jobs=1)


@pytest.mark.parametrize("n_jobs", [2, 7])
def test_a_whole_fit_is_the_same_on_any_number_of_threads(corpus, serial, n_jobs):
    np.testing.assert_equal(outcome(corpus.counts, n_jobs), serial)


@pytest.mark.skipif(sys.platform != "linux", reason="fork is safe only on Linux")
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_forked_child_fits_after_its_parent_used_threads(corpus, serial):
    outcome(corpus.counts)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_equal(pool.apply_async(outcome, [corpus.counts]).get(120), serial)


def test_a_fit_inside_joblib_is_the_same_on_read_only_memory(corpus, serial):
    model = HierarchicalLDA(n_jobs=2, max_iter=30, tol=0, random_state=0)
    in_workers = joblib.Parallel(n_jobs=2, max_nbytes=0, timeout=120)
    for fitted in in_workers(joblib.delayed(model.fit)(corpus.counts) for _ in range(2)):
        np.testing.assert_equal((fitted.paths_, fitted.components_), serial[:2])


def test_two_models_fit_at_once(corpus, serial):
    other = planted((2, 2), 200, seed=1).counts
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(outcome, [corpus.counts, other]))
    np.testing.assert_equal(together, [serial, outcome(other, n_jobs=1)])
