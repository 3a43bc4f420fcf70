"""Random states, and dense NumPy versions of what the kernels compute from them."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import betaln, gammaln

from hlda._core.settings import Priors
from hlda._core.slots import renumbered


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
    paths = renumbered(rng.integers(branching, size=(n_documents, depth)))
    return State(counts, paths, rng.integers(depth, size=counts.sum()).astype(np.uint8))


def tokens(counts):
    """The document and the term of every token."""
    entries = counts.tocoo()
    return entries.row.repeat(entries.data), entries.col.repeat(entries.data)


def recount(state, widths=None):
    """For each level, its (slots, terms) counts."""
    document, term = tokens(state.counts)
    tables = []
    for level, width in enumerate(widths or state.paths.max(axis=0) + 1):
        table, here = np.zeros((width, state.counts.shape[1]), np.int64), state.levels == level
        np.add.at(table, (state.paths[document[here], level], term[here]), 1)
        tables.append(table)
    return tables


def level_totals(state):
    totals = np.zeros(state.paths.shape, np.int64)
    np.add.at(totals, (tokens(state.counts)[0], state.levels), 1)
    return totals


def assert_tables_match(tree, assignments):
    """Everything that the tree holds follows from the paths and the levels."""
    state, nodes = State(assignments.counts, assignments.paths, assignments.levels), tree.nodes()
    tables = recount(state, [len(table) for table in nodes])
    stored = tree.counts()
    np.testing.assert_array_equal(stored.toarray().T, np.vstack(tables))
    assert stored.data.all()
    np.testing.assert_array_equal(assignments.level_totals, level_totals(state))
    frequencies = tree.count_frequencies()
    for level, table in enumerate(tables):
        parent, n_documents, n_words = nodes[level].T
        slots = state.paths[:, level]
        np.testing.assert_array_equal(n_documents, np.bincount(slots, minlength=len(table)))
        np.testing.assert_array_equal(n_words, table.sum(axis=1))
        np.testing.assert_array_equal(parent[slots], state.paths[:, level - 1] if level else -1)
        expected = np.unique(table[table > 0], return_counts=True)
        np.testing.assert_array_equal(frequencies[level], expected)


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
    for table, eta in zip(recount(state), priors.eta, strict=True):
        mass = table.shape[1] * eta
        total += (gammaln(table + eta) - gammaln(eta)).sum()
        total -= (gammaln(table.sum(axis=1) + mass) - gammaln(mass)).sum()
    for level, gamma in enumerate(priors.gamma):
        guests, tables = (
            np.unique(column, return_counts=True)[1] for column in state.paths.T[level : level + 2]
        )
        total += (np.log(gamma) + gammaln(tables)).sum()
        total -= (gammaln(guests + gamma) - gammaln(gamma)).sum()
    return total
