"""Random states, and dense NumPy versions of what the kernels compute from them."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import betaln, gammaln

from hlda._core.fitted import levels_of
from hlda._core.paths import numbered
from hlda._core.settings import Priors


class State(NamedTuple):
    counts: sparse.csr_array
    paths: np.ndarray
    levels: np.ndarray


def canonical(dense):
    return sparse.csr_array(np.asarray(dense, np.int32))


def random_priors(depth, rng, level_prior="dirichlet"):
    eta, gamma = 10 ** rng.uniform(-2, 0.3, depth), 10 ** rng.uniform(-1, 1, depth - 1)
    if level_prior == "gem":
        return Priors.gem(rng.uniform(0.2, 0.7), rng.uniform(1, 10), eta, gamma)
    return Priors.dirichlet(rng.uniform(0.3, 5, depth), eta, gamma)


def random_counts(n_documents, n_terms, longest, rng):
    """Zipf's law makes some terms common and most rare. One document in ten is empty."""
    weights = 1 / np.arange(1, n_terms + 1)
    lengths = rng.integers(1, longest + 1, n_documents) * (np.arange(n_documents) % 10 != 9)
    return canonical(rng.multinomial(lengths, weights / weights.sum()))


def random_state(depth, branching, rng, n_documents=300, n_terms=400, longest=30):
    counts = random_counts(n_documents, n_terms, longest, rng)
    paths = numbered(rng.integers(branching, size=(n_documents, depth)))
    return State(counts, paths, rng.integers(depth, size=counts.sum()).astype(np.uint8))


def tokens(counts):
    """The document and the term of every token."""
    entries = counts.tocoo()
    return entries.row.repeat(entries.data), entries.col.repeat(entries.data)


def recount(state, n_nodes=None):
    """(nodes, terms) counts."""
    document, term = tokens(state.counts)
    table = np.zeros((n_nodes or state.paths.max() + 1, state.counts.shape[1]), np.int64)
    np.add.at(table, (state.paths[document, state.levels], term), 1)
    return table


def level_totals(state):
    totals = np.zeros(state.paths.shape, np.int64)
    np.add.at(totals, (tokens(state.counts)[0], state.levels), 1)
    return totals


def assert_tables_match(assignments):
    """Everything that the tree holds follows from the paths and the levels."""
    state, tree = State(assignments.counts, assignments.paths, assignments.levels), assignments.tree
    table, stored = recount(state), tree.counts()
    np.testing.assert_array_equal(stored.toarray().T, table)
    assert stored.data.all()
    np.testing.assert_array_equal(assignments.level_totals, level_totals(state))
    parent, n_documents, n_words = tree.nodes()
    np.testing.assert_array_equal(n_documents, np.bincount(state.paths.ravel()))
    np.testing.assert_array_equal(n_words, table.sum(axis=1))
    np.testing.assert_array_equal(parent[state.paths[:, 1:]], state.paths[:, :-1])
    assert parent[0] == -1
    for level, frequencies in enumerate(tree.count_frequencies()):
        cells = table[levels_of(parent) == level]
        np.testing.assert_array_equal(frequencies, np.unique(cells[cells > 0], return_counts=True))


def log_level_prior(words, priors):
    """log E ∏ θ_l^words_l, for (..., depth) words."""
    deeper = np.cumsum(words[..., ::-1], axis=-1)[..., ::-1][..., 1:]
    after = betaln(priors.stop + words[..., :-1], priors.go + deeper)
    return (after - betaln(priors.stop, priors.go)).sum(axis=-1)


def mean_shares(words, priors):
    """E[θ | words], each as a ratio of two moments."""
    one_more = log_level_prior(words + np.eye(priors.depth), priors)
    return np.exp(one_more - log_level_prior(words, priors))


def likelihood_bound(topics, repeats, priors, n_steps):
    """The variational bound on one document, for (depth, entries) `topics`."""
    words = np.zeros(priors.depth)
    for _ in range(n_steps):
        chances = mean_shares(words, priors)[:, None] * topics
        chances /= chances.sum(axis=0)
        words = chances @ repeats
    return (chances * np.log(topics / chances)).sum(axis=0) @ repeats + log_level_prior(
        words, priors
    )


def log_joint(state, priors):
    total = log_level_prior(level_totals(state), priors).sum()
    counts = recount(state)
    for nodes, eta in zip(state.paths.T, priors.eta, strict=True):
        table, mass = counts[np.unique(nodes)], counts.shape[1] * eta
        total += (gammaln(table + eta) - gammaln(eta)).sum()
        total -= (gammaln(table.sum(axis=1) + mass) - gammaln(mass)).sum()
    for level, gamma in enumerate(priors.gamma):
        customers, tables = (
            np.unique(column, return_counts=True)[1] for column in state.paths.T[level : level + 2]
        )
        total += (np.log(gamma) + gammaln(tables)).sum()
        total -= (gammaln(customers + gamma) - gammaln(gamma)).sum()
    return total
