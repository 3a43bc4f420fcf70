"""The annealed start of the Gibbs chain."""

import numpy as np
import pytest
from scipy import sparse

from hlda._core.paths import numbered
from hlda._core.settings import Priors, Settings
from hlda._training.chain import levels_from_prior
from hlda._training.gibbs import annealed, widespread_first
from hlda._training.state import State
from hlda.metrics import tree_agreement
from hlda.simulate import make_corpus


def test_the_most_widespread_terms_get_a_documents_shallowest_levels():
    counts = sparse.csr_array(np.array([[1, 2, 1], [0, 0, 0], [0, 1, 1], [0, 0, 3]], np.int32))
    levels = np.array([0, 1, 2, 1, 0, 2, 2, 0, 1], np.uint8)
    assert widespread_first(counts, levels).tolist() == [2, 1, 1, 0, 2, 0, 0, 1, 2]


def started(eta, **settings):
    """The true paths, the flat start, and the state that a new chain makes of that start."""
    counts, truth, _ = make_corpus(100, 250, 100, eta=0.005, gamma=1.0, alpha=10.0, random_state=5)
    counts = sparse.csr_array(counts, dtype=np.int32)
    priors = Priors.dirichlet([10] * 3, [eta] * 3, [1, 1])
    paths = numbered(truth[:, [0, 0, 2]])  # every leaf under one branch
    levels = levels_from_prior(counts, priors, np.random.default_rng(0))
    settings = Settings(**{"method": "gibbs", "eta": (eta,) * 3, **settings})
    state = annealed(counts, settings, State(0, priors, paths.copy(), levels.copy()))
    return truth, {"paths": paths, "levels": levels}, state


def test_annealing_finds_the_branches_under_a_small_eta():
    truth, _, state = started(0.005)
    # One branch scores 0. Short of 1, since the posterior lets a stray document go either way.
    assert tree_agreement(state.paths, truth, "ari").min() > 0.9
    assert state.priors.eta.tolist() == [0.005] * 3
    assert len(state.trace) == 0


@pytest.mark.parametrize(
    ("eta", "settings"), [(1.0, {}), (0.005, {"init": "prior"}), (0.005, {"branching": (2, 2)})]
)
def test_other_starts_reach_the_chain_as_they_are(eta, settings):
    _, start, state = started(eta, **settings)
    np.testing.assert_equal({name: getattr(state, name) for name in start}, start)
