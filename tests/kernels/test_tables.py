"""The count tables and the joint probability, against a recount of the assignments."""

import itertools

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from kernel_twins import (
    State,
    assert_tables_match,
    canonical,
    log_joint,
    random_priors,
    random_state,
    recount,
    tokens,
)
from scipy.special import gammaln, softmax

from hlda._core.settings import PRIOR_RANGE, Priors
from hlda._kernels.document import Assignments
from hlda._sampler import GibbsSampler
from hlda._training.joint import Joint
from hlda._tree import Tree

# (depth, most children a node). Past about 80 nodes a level there is no table, and rare terms keep
# sparse rows.
SHAPES = [(1, 1), (2, 3), (2, 500), (3, 3), (3, 40), (4, 6), (5, 4), (7, 3), (10, 2)]
LEVEL_PRIORS = ["dirichlet", "gem"]


@settings(max_examples=25)
@given(st.sampled_from([1, 7, 8, 64, 65, 300, 1500]), st.integers(0, 2**32))
def test_rows_hold_their_counts_as_they_fill_turn_dense_and_empty(width, seed):
    rng, n_terms = np.random.default_rng(seed), 200
    tree = Tree(np.append(-1, np.zeros(width, int)), n_terms)
    table = np.zeros((n_terms, width), np.int32)
    for filled in [1, 0.1, 1, 1, 0.5, 0, 1]:
        # Term t has about one slot in t + 1, so rows pass through every size.
        wanted = rng.random(table.shape) < filled / np.arange(1, n_terms + 1)[:, None]
        delta = wanted * rng.integers(1, 400, table.shape) - table
        term, slot = rng.permutation(np.argwhere(delta)).T
        tree.add_counts(*np.array([1 + slot, term, delta[term, slot]], np.int32))
        table += delta
        stored = tree.counts()
        np.testing.assert_array_equal(stored.toarray()[:, 1:], table)
        assert stored.nnz == np.count_nonzero(table)


@pytest.mark.parametrize("level_prior", LEVEL_PRIORS)
@pytest.mark.parametrize(("depth", "branching"), SHAPES)
def test_gibbs_sweeps_keep_the_tables_and_the_joint(depth, branching, level_prior):
    rng = np.random.default_rng([depth, branching])
    state, priors = random_state(depth, branching, rng), random_priors(depth, rng, level_prior)
    now = Assignments(state.counts, state.paths, state.levels.copy())
    sampler = GibbsSampler(now)
    for seed in range(3):
        assert_tables_match(now)
        sampler.sweep(priors, seed)
    assert_tables_match(now)
    assert depth == 1 or ((now.paths != state.paths).any() and any(now.levels != state.levels))

    joint, expected = Joint.of(now), log_joint(State(state.counts, now.paths, now.levels), priors)
    assert joint.log_probability(priors) == pytest.approx(expected, rel=1e-10)
    assert joint.n_topics == len(np.unique(now.paths))


@pytest.mark.parametrize("depth", [2, 3, 10])
def test_a_tree_grows_from_one_path_to_hundreds_and_shrinks_again(depth):
    state = random_state(depth, 1, np.random.default_rng(depth))

    def priors(gamma):
        return Priors.dirichlet([1] * depth, [1] * depth, [gamma] * (depth - 1))

    now = Assignments(*state)
    sampler, n_leaves = GibbsSampler(now), []
    for seed, gamma in enumerate([1e6, 1e6, 1e-6, 1e-6, 1e6]):
        sampler.sweep(priors(gamma), seed)
        assert_tables_match(now)
        n_leaves.append(len(set(now.paths[:, -1])))
    assert n_leaves[1] > 150 > n_leaves[3]
    assert np.diff(now.tree.first_nodes())[-1] <= len(state.paths) + 1, "free slots are not reused"


def test_counts_too_large_to_tally_are_listed():
    counts = canonical([[255, 256, 257, 70_000, 256, 1], [0, 0, 0, 1, 0, 0]])
    levels = np.ones(counts.sum(), np.uint8)
    assert_tables_match(Assignments(counts, np.array([[0, 1], [0, 2]]), levels))


@pytest.mark.parametrize("levels", [{"alpha": (0.5, 2.0, 1.0)}, {"gem": (0.3, 4.0)}])
def test_the_dense_joint_is_the_plain_references(levels):
    state = random_state(3, 3, np.random.default_rng(0), n_documents=20, n_terms=9)
    model = reference.Model(9, (0.7, 0.2, 0.1), (1.5, 0.4), **levels)
    if model.gem:
        priors = Priors.gem(*model.gem, model.eta, model.gamma)
    else:
        priors = Priors.dirichlet(model.alpha, model.eta, model.gamma)
    document, term = tokens(state.counts)
    documents, own = ([a[document == d].tolist() for d in range(20)] for a in (term, state.levels))
    expected = model.log_joint(documents, list(map(tuple, state.paths.tolist())), own)
    assert log_joint(state, priors) == pytest.approx(expected)


def path_distribution(state, priors, index):
    """The path step's distribution, from Gamma functions of the dense tables."""
    keep = np.arange(len(state.paths)) != index
    mine = tokens(state.counts)[0] == index
    n_nodes = state.paths.max() + 2  # the last, -1, stays empty
    others = recount(State(state.counts[keep], state.paths[keep], state.levels[~mine]), n_nodes)
    its = recount(State(state.counts[[index]], state.paths[[index]], state.levels[mine]))
    fits, sizes = [], np.bincount(state.paths[keep].ravel(), minlength=n_nodes)
    for words, eta in zip(its[state.paths[index]], priors.eta, strict=True):
        mass = others.sum(axis=1) + others.shape[1] * eta
        fit = (gammaln(others + words + eta) - gammaln(others + eta)).sum(axis=1)
        fits.append(fit + gammaln(mass) - gammaln(mass + words.sum()))
    paths = reference.candidates(list(map(tuple, state.paths[keep].tolist())), priors.depth)
    weights = np.zeros(len(paths))
    for level, (above, nodes) in enumerate(itertools.pairwise(np.transpose(paths))):
        gamma = priors.gamma[level]
        table = np.where(nodes < 0, gamma, sizes[nodes])
        weights += np.log(table / (sizes[above] + gamma)) + fits[level + 1][nodes]
    return dict(zip(paths, softmax(weights), strict=True))


def assert_path_step_matches(state, priors, documents, tolerance):
    for index in documents:
        expected = path_distribution(state, priors, index)
        found = GibbsSampler(Assignments(*state)).path_probabilities(priors, index)
        assert found.keys() <= expected.keys()
        assert [found.get(path, 0) for path in expected] == pytest.approx(
            list(expected.values()), rel=tolerance, abs=1e-9
        )


@pytest.mark.parametrize(("depth", "branching"), SHAPES[1:])
def test_the_path_step_on_a_wide_tree_skips_only_what_is_negligible(depth, branching):
    rng = np.random.default_rng([depth, branching])
    state = random_state(depth, branching, rng, longest=120)
    assert_path_step_matches(state, random_priors(depth, rng), range(6, 10), 1e-4)


def test_the_path_step_survives_products_far_past_the_range_of_floats():
    rng = np.random.default_rng(0)
    counts = canonical(rng.multinomial(3000, [0.6, 0.3, 0.1], size=40))
    paths = np.column_stack([np.zeros(40, int), 1 + np.arange(40) % 8])
    state = State(counts, paths, (rng.random(counts.sum()) < 0.9).astype(np.uint8))
    for eta in (*PRIOR_RANGE, 0.1):
        assert_path_step_matches(state, Priors.dirichlet([1, 1], [eta, eta], [1]), [0, 1], 1e-3)
