"""The default fit on real text: docstrings, labelled by the module that offers them.

Each floor is under what the search reaches, since docstrings vary with their versions, and
over what it reaches with one of its steps damaged. The last test shows that.
"""

import importlib
import inspect
import re

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.metrics import normalized_mutual_info_score as nmi

from hlda import CorpusNote, HierarchicalLDA, TreeShapeWarning
from hlda._search import hierarchy, leaves
from hlda.text import make_vectorizer

pytestmark = pytest.mark.filterwarnings("ignore::hlda.TreeShapeWarning", "ignore::hlda.CorpusNote")

MODULES = """scipy.signal scipy.linalg scipy.special scipy.stats scipy.ndimage scipy.optimize
    scipy.interpolate scipy.fft scipy.sparse.csgraph scipy.spatial.distance sklearn.metrics
    sklearn.datasets sklearn.linear_model sklearn.preprocessing"""
FOOTER = (
    " This note and its attachments are private and meant only for the named reader."
    " If it reached you by mistake, tell the sender at once and destroy every copy."
)
TOP, LEAF = 0.58, 0.53


@pytest.fixture(scope="module")
def labelled():
    label_of = {}
    for name in MODULES.split():
        module = importlib.import_module(name)
        for member in filter(callable, (vars(module).get(key) for key in module.__all__)):
            prose = re.split(r"\n *\w[\w ]*\n *-{3,}", inspect.getdoc(member) or "")[0]
            label_of.setdefault(" ".join(prose.split()[:60]), name)
    label_of.pop("", None)
    return list(label_of), list(label_of.values())


@pytest.fixture(scope="module")
def counts(labelled):
    return sparse.csr_array(make_vectorizer().fit_transform(labelled[0]))


def fit(X, **settings):
    return HierarchicalLDA(**{"random_state": 0, "other": 0, **settings}).fit(X)


def agreement(paths, labels):
    return nmi(labels, paths[: len(labels), 1]), nmi(labels, paths[: len(labels), -1])


@pytest.fixture(scope="module")
def clean(counts):
    return fit(counts).paths_


def test_branches_and_leaves_follow_the_modules(clean, labelled):
    top, leaf = agreement(clean, labelled[1])
    assert top > TOP and leaf > LEAF


def test_empty_rows_copies_and_unused_columns_change_nothing(counts, clean):
    n_rows, n_terms = counts.shape
    rows = [counts, sparse.csr_array((n_rows, n_terms), dtype=int), counts, counts[[0] * 500]]
    messy = sparse.vstack(rows, format="csr")
    messy.resize(messy.shape[0], n_terms + 100_000)
    with pytest.warns(CorpusNote, match=r"rows, [\d,]+ are empty and [\d,]+ are copies"):
        model = fit(messy)
    has_words = np.diff(counts.indptr) > 0
    # The copies count in the topics, which may move a row that is nearly tied.
    assert nmi(clean[has_words, -1], model.paths_[:n_rows][has_words, -1]) > 0.99
    assert len(model.tree_.leaves) == len(set(clean[has_words, -1]))
    assert (model.paths_[-500:] == model.paths_[0]).all()
    assert model.tree_.n_documents[0] + model.tree_.n_empty == len(model.paths_) == messy.shape[0]
    np.testing.assert_allclose(model.tree_.counts.sum(axis=0), messy.sum(axis=0), atol=1e-6)
    assert np.mean(model.predict_path(messy[:n_rows])[:, 1] == model.paths_[:n_rows, 1]) > 0.85


def test_a_footer_is_shown_and_discounted(labelled):
    texts = [text + FOOTER * (row % 3 == 0) for row, text in enumerate(labelled[0])]
    with pytest.warns(CorpusNote, match="not counted"):
        assert agreement(fit(texts).paths_, labelled[1])[0] > TOP


def test_the_order_of_rows_changes_nothing(counts, clean):
    np.testing.assert_array_equal(fit(counts[::-1]).paths_[::-1], clean)


def test_nor_does_it_change_a_label(labelled):
    texts = [" ".join(text.split()[:20]) for text in labelled[0]]
    assert str(fit(texts).tree_) == str(fit(texts[::-1]).tree_)


def test_nor_does_it_change_which_form_names_a_word(labelled):
    texts = labelled[0][::3]
    terms = [make_vectorizer().fit(some).get_feature_names_out() for some in (texts, texts[::-1])]
    np.testing.assert_array_equal(*terms)


def test_small_batches_of_the_same_subjects_open_few_leaves(counts, clean):
    model = fit(counts[::2])
    for start in (1, 3, 5):
        model.partial_fit(counts[start::6])
    assert len(model.tree_.leaves) < 1.5 * len(set(clean[:, -1]))


def test_a_row_fewer_leaves_the_tree_much_as_it_was(labelled):
    texts = labelled[0]
    whole, agreements = fit(texts).paths_, []
    for row in range(0, 400, 100):
        fewer, same = fit(texts[:row] + texts[row + 1 :]).paths_, np.delete(whole, row, axis=0)
        agreements.append([ari(same[:, level], fewer[:, level]) for level in (1, 2)])
    assert (np.mean(agreements, axis=0) > 0.8).all()


def test_named_terms_give_the_same_tree_in_any_order_of_columns(counts):
    terms = np.array([f"term{column}" for column in range(counts.shape[1])])
    model = HierarchicalLDA(max_iter=1, tol=0, other=0, random_state=0)
    leaves = [
        model.fit(counts[:, columns], vocabulary=terms[columns]).paths_[:, -1]
        for columns in (np.arange(len(terms)), np.roll(np.arange(len(terms)), 7))
    ]
    assert ari(*leaves) > 0.9


def test_templated_rows_get_a_topic_and_leave_the_rest_alone(labelled, clean):
    (texts, labels), rng = labelled, np.random.default_rng(0)
    words = [word for word in " ".join(texts).split() if word.isalpha() and len(word) > 4]
    form = "Nightly {} failed on host {} since {} was full, so page the operator on duty"
    paths = fit(texts + [form.format(*rng.choice(words, 3)) for _ in range(150)]).paths_
    assert agreement(paths, labels)[0] > agreement(clean, labels)[0] - 0.05
    assert np.isin(paths[: len(texts), -1], paths[len(texts) :, -1]).mean() < 0.02


def test_embeddings_that_are_noise_leave_the_tree_as_good(counts, labelled):
    noise = np.random.default_rng(0).normal(size=(counts.shape[0], 32))
    model = HierarchicalLDA(other=0, random_state=0).fit(counts, embeddings=noise)
    top, leaf = agreement(model.paths_, labelled[1])
    assert top > TOP and leaf > LEAF


@pytest.mark.parametrize(("name", "coarse", "fine"), [("gamma", 0.01, 100), ("eta", 10, 0.001)])
def test_a_larger_gamma_or_a_smaller_eta_gives_more_topics(counts, clean, name, coarse, fine):
    few, many = (fit(counts, **{name: value}).tree_ for value in (coarse, fine))
    for level in (1, 2):
        usual = len(set(clean[:, level]) - {-1})
        assert np.sum(few.level == level) < usual < np.sum(many.level == level)


def test_leaves_rise_with_the_resolution(counts):
    values = (0.25, 0.5, 1, 2, 8, 64)
    *rising, finest = [len(fit(counts, resolution=value).tree_.leaves) for value in values]
    assert (np.diff(rising) > 0).all()
    assert finest > 0.95 * rising[-1]


def test_a_large_mixed_leaf_is_named_with_the_dial(counts):
    with pytest.warns(TreeShapeWarning, match=r"Leaf \d+ \(.*\) holds \d+% .* raise resolution"):
        fit(counts, resolution=0.02)


def test_every_level_of_an_automatic_depth_divides_something(counts):
    paths = fit(counts, depth="auto").paths_
    widths = [len(set(column)) for column in paths.T]
    assert len(widths) >= 3 and (np.diff(widths) > 1).all()


reassigned = leaves._Search._reassigned
DAMAGE = {
    "splitting": (leaves, "communities", lambda graph, _: np.arange(graph.shape[0]) % 2),
    "assigning": (leaves._Search, "_reassigned", lambda *a, **k: np.roll(reassigned(*a, **k), 1)),
    "merging": (leaves._Search, "_merged", lambda _, score, *__: np.arange(len(score.leaves)) // 4),
    "voting": (leaves, "alike", lambda table, _: np.arange(table.shape[0]) % 3),
    "grouping": (hierarchy, "_branches", lambda _, members, __: np.arange(len(members)) % 10),
}


@pytest.mark.parametrize("step", DAMAGE)
def test_the_floors_notice_a_damaged_step(counts, labelled, monkeypatch, step):
    monkeypatch.setattr(*DAMAGE[step])
    top, leaf = agreement(fit(counts).paths_, labelled[1])
    assert top < TOP or leaf < LEAF
