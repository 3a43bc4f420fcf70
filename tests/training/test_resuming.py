"""A saved chain goes on with each document's own path and levels."""

import numpy as np

from hlda import HierarchicalLDA
from hlda.simulate import balanced_tree, make_corpus


def test_naming_the_terms_between_two_fits_leaves_the_chain_where_it_was():
    lengths = np.arange(200) % 40 + 40
    counts = make_corpus(200, lengths, parent=balanced_tree([3, 2]), random_state=0).counts
    model = HierarchicalLDA(max_iter=20, tol=0, random_state=0).fit(counts)
    paths, terms = model.paths_, [f"term{column}" for column in range(counts.shape[1])]
    model.set_params(warm_start=True, max_iter=1).fit(counts, vocabulary=terms)
    first, *_, before, after = model.history_["log_joint"]
    assert abs(after - before) < 0.1 * (before - first)
    np.testing.assert_array_equal(model.paths_, paths)
