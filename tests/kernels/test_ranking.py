"""The ranking of paths, against NumPy."""

import numpy as np
import pytest
from kernel_twins import (
    random_priors,
    random_state,
    recount,
)
from scipy import sparse

from hlda._core.fitted import levels_of
from hlda._core.paths import parents_of
from hlda._kernels.placing import Ranker


def ranks(table, parent, sizes, priors, document):
    """Each node's log prior, plus the log-likelihood of its path less that of the root alone."""
    level = levels_of(parent)
    scale = priors.shares[level] / (table.sum(axis=1) + table.shape[1] * priors.eta[level])
    smoothing = (scale * priors.eta[level]) @ sizes / sizes[0]
    mix, log_prior = table * scale[:, None], np.zeros(len(parent))
    mix[0] += smoothing
    for node, above in list(enumerate(parent))[1:]:
        mix[node] += mix[above]
        divisor = sizes[above] + priors.gamma[level[above]]
        log_prior[node] = log_prior[above] + np.log(sizes[node] / divisor)
    return log_prior + np.log(mix / mix[0]) @ document


@pytest.mark.parametrize("level_prior", ["dirichlet", "gem"])
@pytest.mark.parametrize(("depth", "branching"), [(1, 1), (2, 3), (2, 200), (3, 12), (10, 2)])
def test_ranks_match_a_dense_mixture(depth, branching, level_prior):
    rng = np.random.default_rng([depth, branching])
    state, priors = random_state(depth, branching, rng), random_priors(depth, rng, level_prior)
    table, parent = recount(state), parents_of(state.paths)
    sizes = np.bincount(state.paths.ravel())
    ranker = Ranker(sparse.csr_array(table.T), parent, sizes, priors)
    for document in state.counts[:9].toarray():
        terms = np.flatnonzero(document).astype(np.int32)
        expected = ranks(table, parent, sizes, priors, document)
        np.testing.assert_allclose(ranker.scores(terms, document[terms]), expected, atol=2e-4)
