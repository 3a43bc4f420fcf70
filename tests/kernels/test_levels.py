"""The level step on fixed paths: lanes against the plain loop, shards against one chain."""

import numpy as np
import pytest
from kernel_twins import State, log_joint, random_priors, random_state, recount
from scipy import sparse

from hlda._core.fitted import Fitted
from hlda._core.paths import numbered
from hlda._core.settings import Priors, Settings
from hlda._kernels.document import Assignments
from hlda._sampler import Shard
from hlda._training import levels
from hlda._training import state as training
from hlda._training.chain import levels_from_prior
from hlda._training.levels import LevelChain, pool_chains
from hlda.simulate import balanced_tree, make_corpus


class FixedPriors(LevelChain):
    _learns_priors = False


def chain_from(state, priors, n_threads=1, background=None):
    start = training.State(0, priors, state.paths, state.levels.copy())
    return FixedPriors(state.counts, Settings(n_threads=n_threads), start, background)


@pytest.mark.parametrize("n_terms", [3, 400])
@pytest.mark.parametrize("depth", [2, 3, 4])
def test_lanes_draw_the_levels_of_the_plain_loop(depth, n_terms):
    rng = np.random.default_rng(depth)
    state = random_state(depth, 10, rng, n_terms=n_terms, longest=100)
    priors, results = random_priors(depth, rng), []
    for plain in False, True:
        cells = sparse.csc_array(np.ones(recount(state).shape, np.int32))
        now = Assignments(state.counts, state.paths, state.levels.copy(), cells)
        shard = Shard(now, np.lexsort(state.paths.T[::-1]))
        shard.count()
        shard.commit()
        shard.sweep(priors, 0, plain)
        shard.commit()
        results.append((now.levels, now.tree.counts().toarray(), now.tree.nodes()))
    np.testing.assert_equal(*results)
    assert (results[0][0] != state.levels).mean() > 0.2


@pytest.mark.parametrize("level_prior", ["dirichlet", "gem"])
@pytest.mark.parametrize(("depth", "branching"), [(1, 1), (2, 500), (3, 3), (4, 6), (10, 2)])
def test_sweeps_keep_the_tables_whatever_the_threads(depth, branching, level_prior, monkeypatch):
    monkeypatch.setattr(levels, "TOKENS_A_TERM", 0)
    monkeypatch.setattr(levels, "FEWEST_TOKENS", 300)
    rng = np.random.default_rng([depth, branching])
    state, priors = random_state(depth, branching, rng), random_priors(depth, rng, level_prior)
    alone, threaded = chain_from(state, priors), chain_from(state, priors, n_threads=3)
    for _ in range(3):
        sweep = threaded.sweep()
        assert alone.sweep() == sweep
    after = State(state.counts, state.paths, threaded.state().levels)
    np.testing.assert_array_equal(alone.state().levels, after.levels)
    assert depth == 1 or (after.levels != state.levels).any()
    np.testing.assert_array_equal(threaded.counts().toarray().T, recount(after))
    assert sweep.log_joint == pytest.approx(log_joint(after, priors))


def test_a_background_draws_words_to_its_levels_and_stays_out_of_the_counts():
    counts = sparse.csr_array(np.array([[5, 5, 0], [5, 5, 0]], np.int32))
    state = State(counts, np.array([[0, 1], [0, 2]], np.int32), np.zeros(20, np.uint8))
    background = sparse.csr_array(np.array([[900, 0, 9], [0, 900, 9], [0, 900, 0]], np.int32))
    chain = chain_from(state, Priors.dirichlet([1, 1], [1e-3, 1e-3], [1]), background=background)
    chain.sweep()
    chain.sweep()
    assert chain.counts().toarray().T.tolist() == [[10, 0, 0], [0, 5, 0], [0, 5, 0]]


@pytest.mark.parametrize(
    "priors",
    [Priors.dirichlet([3, 3, 3], [0.05] * 3, [1, 1]), Priors.gem(0.4, 8, [0.05] * 3, [1, 1])],
    ids=["dirichlet", "gem"],
)
def test_shards_level_off_where_the_serial_chain_does(priors, monkeypatch):
    """One shard of all the documents is exact Gibbs sampling of the levels."""
    corpus = make_corpus(120, 60, 200, parent=balanced_tree([3, 2]), random_state=0)
    drawn = levels_from_prior(corpus.counts, priors, np.random.default_rng(0))
    start = State(corpus.counts, numbered(corpus.paths), drawn)

    def levelled(tokens_a_shard):
        monkeypatch.setattr(levels, "FEWEST_TOKENS", tokens_a_shard)
        chain, trace, shares = chain_from(start, priors), [], []
        for sweep in range(400):
            log_probability = chain.sweep().log_joint
            if sweep >= 100 and sweep % 3 == 0:
                trace.append(log_probability)
                shares.append(np.eye(3)[chain.state().levels].reshape(120, 60, 3).mean(axis=1))
        return np.mean(trace), np.std(trace), np.mean(shares, axis=0)

    apart, _, shares_apart = levelled(1200)
    serial, spread, serial_shares = levelled(100_000)
    assert serial - log_joint(start, priors) > 20 * spread
    assert 0 < abs(apart - serial) < 0.04 * (serial - log_joint(start, priors))
    assert np.abs(shares_apart - serial_shares).mean() < 0.015


@pytest.mark.parametrize(("n_others", "is_pooled"), [(5, True), (50, False)])
def test_a_branch_gets_the_words_of_a_child_that_has_only_strays_beside_it(n_others, is_pooled):
    parent, sizes = np.array([-1, 0, 1, 1]), np.array([100, 100, 100 - n_others, n_others])
    counts = np.diag([10.0, 20, 60, 5])
    fitted = Fitted(parent, sparse.csr_array(counts), sizes, None, None, None)
    if is_pooled:
        counts[1:3] = [[0, 5, 15, 0], [0, 15, 45, 0]]
    np.testing.assert_allclose(pool_chains(fitted).counts.toarray(), counts)
