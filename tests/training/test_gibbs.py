"""The size of the tree that `method="gibbs"` samples when no prior is given."""

import numpy as np
import pytest

from hlda import HierarchicalLDA


def with_private_words(n_documents, length, repeats):
    """Documents on six subjects. Like real ones, each also has rare words that it repeats."""
    rng = np.random.default_rng(0)
    subjects = rng.dirichlet(np.full(1000, 0.02), 6)
    counts = rng.multinomial(length, subjects[np.arange(n_documents) % 6])
    return counts + repeats * rng.multinomial(length // 3, np.full(1000, 1e-3), n_documents)


@pytest.mark.parametrize(("n_documents", "length", "repeats"), [(1500, 5, 2), (300, 30, 2)])
def test_rare_words_do_not_shatter_the_tree(n_documents, length, repeats):
    counts = with_private_words(n_documents, length, repeats)
    model = HierarchicalLDA(method="gibbs", max_iter=40, tol=0, random_state=0).fit(counts)
    sizes = model.tree_.n_documents[model.tree_.leaves]
    assert len(sizes) >= 6
    assert (sizes < 3).mean() < 0.1


def test_below_the_root_a_topics_prior_weighs_at_least_as_much_as_ten_documents():
    counts = with_private_words(120, 9, 2)
    model = HierarchicalLDA(method="gibbs", max_iter=30, tol=0, random_state=0).fit(counts)
    least = 10 * counts.sum(axis=1).mean() / counts.shape[1]
    assert model.eta_[1:].min() == pytest.approx(least, rel=0.1)
    assert model.eta_[1:].min() >= least
