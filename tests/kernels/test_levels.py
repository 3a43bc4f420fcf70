"""The level step on fixed paths: lanes against the plain loop, stretches against one chain."""

import numpy as np
import pytest
from kernel_twins import State, log_joint, random_priors, random_state, recount
from scipy import sparse

from hlda._core.settings import Priors
from hlda._core.slots import parents_of, renumbered
from hlda._kernels.document import Assignments
from hlda._kernels.levelling import Stretch
from hlda._training import seated
from hlda._training.seated import SeatedDocuments
from hlda._training.state import levels_from_prior
from hlda._utils.threads import Map
from hlda.simulate import balanced_tree, make_corpus


def seated_copy(state, background=None):
    arrays = state.paths, state.levels.copy()
    return SeatedDocuments(state.counts, *arrays, parents_of(state.paths), Map(), background)


@pytest.fixture
def short_stretches(monkeypatch):
    monkeypatch.setattr(seated, "TOKENS_A_TERM", 0)
    monkeypatch.setattr(seated, "FEWEST_TOKENS", 300)


@pytest.mark.parametrize("n_terms", [3, 400])
@pytest.mark.parametrize("depth", [2, 3, 4])
def test_lanes_draw_the_levels_of_the_plain_loop(depth, n_terms):
    rng = np.random.default_rng(depth)
    state = random_state(depth, 10, rng, n_terms=n_terms, longest=100)
    priors, results, tiers = random_priors(depth, rng), [], recount(state)
    table = sparse.csr_array(np.vstack(tiers).astype(np.int32) + 1)
    first, rows = np.cumsum([0, *map(len, tiers)])[:-1], np.lexsort(state.paths.T[::-1])
    for plain in False, True:
        corpus = Assignments(state.counts, state.paths, state.levels.copy())
        stretch = Stretch(corpus, rows, table, table.sum(axis=1, dtype=np.int64), first)
        results.append((corpus.levels, *stretch.resample(priors, 0, plain)))
    np.testing.assert_equal(*results)
    assert (results[0][0] != state.levels).mean() > 0.2


@pytest.mark.usefixtures("short_stretches")
@pytest.mark.parametrize("level_prior", ["dirichlet", "gem"])
@pytest.mark.parametrize(("depth", "branching"), [(1, 1), (2, 500), (3, 3), (4, 6), (10, 2)])
def test_sweeps_keep_the_tables_whatever_the_threads(depth, branching, level_prior):
    rng = np.random.default_rng([depth, branching])
    state, priors = random_state(depth, branching, rng), random_priors(depth, rng, level_prior)
    alone, threaded = seated_copy(state), seated_copy(state)
    with Map(3) as run:
        for seed in range(3):
            alone.sweep(priors, seed, Map())
            threaded.sweep(priors, seed, run)
    np.testing.assert_array_equal(alone.levels, threaded.levels)
    assert depth == 1 or (alone.levels != state.levels).any()
    after = State(state.counts, state.paths, threaded.levels)
    np.testing.assert_array_equal(threaded.counts().toarray(), np.vstack(recount(after)))
    assert threaded.joint(Map()).log_probability(priors) == pytest.approx(log_joint(after, priors))


def test_a_background_draws_words_to_its_levels_and_stays_out_of_the_counts():
    counts = sparse.csr_array(np.array([[5, 5, 0], [5, 5, 0]], np.int32))
    state = State(counts, np.array([[0, 0], [0, 1]], np.int32), np.zeros(20, np.uint8))
    background = sparse.csr_array(np.array([[900, 0, 9], [0, 900, 9], [0, 900, 0]], np.int32))
    documents = seated_copy(state, background)
    documents.sweep(Priors.dirichlet([1, 1], [1e-3, 1e-3], [1]), 0, Map())
    documents.sweep(Priors.dirichlet([1, 1], [1e-3, 1e-3], [1]), 1, Map())
    assert documents.counts().toarray().tolist() == [[10, 0, 0], [0, 5, 0], [0, 5, 0]]


@pytest.mark.parametrize(
    "priors",
    [Priors.dirichlet([3, 3, 3], [0.05] * 3, [1, 1]), Priors.gem(0.4, 8, [0.05] * 3, [1, 1])],
    ids=["dirichlet", "gem"],
)
def test_stretches_settle_where_the_serial_chain_does(priors, monkeypatch):
    """One stretch of all the documents is exact Gibbs sampling of the levels."""
    corpus = make_corpus(120, 60, 200, parent=balanced_tree([3, 2]), random_state=0)
    levels = levels_from_prior(corpus.counts, priors, np.random.default_rng(0))
    start = State(corpus.counts, renumbered(corpus.paths), levels)

    def settled(tokens_a_stretch):
        monkeypatch.setattr(seated, "FEWEST_TOKENS", tokens_a_stretch)
        documents, trace, shares = seated_copy(start), [], []
        for seed in range(400):
            documents.sweep(priors, seed, Map())
            if seed >= 100 and seed % 3 == 0:
                trace.append(documents.joint(Map()).log_probability(priors))
                shares.append(np.eye(3)[documents.levels].reshape(120, 60, 3).mean(axis=1))
        return np.mean(trace), np.std(trace), np.mean(shares, axis=0)

    apart, _, shares_apart = settled(1200)
    serial, spread, serial_shares = settled(100_000)
    assert serial - log_joint(start, priors) > 20 * spread
    assert 0 < abs(apart - serial) < 0.04 * (serial - log_joint(start, priors))
    assert np.abs(shares_apart - serial_shares).mean() < 0.015
