"""Inference for new documents, against a sum over every path and every split of the words."""

import itertools
from typing import NamedTuple

import numpy as np
import pytest
from kernel_twins import canonical, log_level_prior, random_counts, random_priors, random_state
from scipy import sparse
from scipy.special import logsumexp, softmax

from hlda._core.fitted import Fitted, levels_of
from hlda._core.paths import parents_of
from hlda._core.settings import PRIOR_RANGE, Priors
from hlda._inference import Predictor

N_TERMS = 60
LEVEL_PRIORS = ["dirichlet", "gem"]
# The longest document that is integrated exactly, by depth.
EXACT_UP_TO = {1: 40, 2: 15, 3: 9, 4: 5, 5: 3, 6: 1}


class Model(NamedTuple):
    parent: np.ndarray
    table: np.ndarray
    sizes: np.ndarray
    priors: Priors

    def infer(self, documents):
        table = sparse.csr_array(self.table)
        predictor = Predictor(Fitted(self.parent, table, self.sizes, self.priors, None, None))
        return predictor.infer(canonical(documents))

    @property
    def topics(self):
        smoothed = self.table + self.priors.eta[levels_of(self.parent), None]
        return smoothed / smoothed.sum(axis=1, keepdims=True)

    def path(self, node):
        return [*self.path(self.parent[node]), node] if node else [0]

    def draw(self, length, rng):
        path = self.path(
            rng.choice(np.flatnonzero(levels_of(self.parent) == self.priors.depth - 1))
        )
        return rng.multinomial(length, rng.dirichlet(self.priors.alpha) @ self.topics[path])


def random_model(priors, branching, rng, n_documents=12):
    paths = random_state(priors.depth, branching, rng, n_documents).paths
    sizes = np.bincount(paths.ravel())
    table = rng.multinomial(40 * sizes, rng.dirichlet([0.1] * N_TERMS, len(sizes)))
    return Model(parents_of(paths), table.astype(float), sizes, priors)


def on_path(topics, document, priors):
    """log p(document | path) and its expected level shares, with θ integrated out exactly."""
    terms = np.arange(len(document)).repeat(document)
    # After each word, the total weight of the level sequences with so many words at each level.
    weight, log_scale = np.zeros((len(terms) + 1,) * (priors.depth - 1)), 0.0
    weight[(0,) * weight.ndim] = 1
    for chances in topics[:, terms].T:
        moved = [p * np.roll(weight, 1, axis) for axis, p in enumerate(chances[:-1])]
        weight = np.asarray(chances[-1] * weight + sum(moved)) / chances.sum()
        log_scale += np.log(chances.sum())
    above = np.argwhere(weight > 0)
    words = np.column_stack([above, len(terms) - above.sum(axis=1)])
    splits = np.log(weight[weight > 0]) + log_level_prior(words, priors)
    shares = softmax(splits) @ words / len(terms) if len(terms) else priors.shares
    return log_scale + logsumexp(splits), shares


def brute_force(model, document):
    """The log-likelihood, shares, path probabilities and novelty of one document."""
    priors, level, topics = model.priors, levels_of(model.parent), model.topics
    weights, shares = np.zeros(len(level)), np.zeros((len(level), len(level)))
    through = np.zeros_like(shares)
    for node in range(len(level)):
        path = model.path(node)
        tables = [*model.sizes[path[1:]], *priors.gamma[level[node] :][:1]]
        divisors = model.sizes[path[: len(tables)]] + priors.gamma[: len(tables)]
        new = np.full((priors.depth - len(path), N_TERMS), 1 / N_TERMS)
        fit, by_level = on_path(np.vstack([topics[path], new]), document, priors)
        weights[node] = np.log(tables / divisors).sum() + fit
        shares[node, path], through[node, path] = by_level[: len(path)], 1
    leaves = softmax(np.where(level == priors.depth - 1, weights, -np.inf))
    novelty = np.bincount(level, softmax(weights))[:-1]
    return logsumexp(weights), leaves @ shares, leaves @ through, novelty


def compare(model, documents):
    """What the kernel finds and what is true, each as the four arrays of `brute_force`."""
    found = model.infer(documents)
    truth = [
        np.array(part) for part in zip(*(brute_force(model, d) for d in documents), strict=True)
    ]
    proba = found.path_proba.toarray()
    leaves = np.flatnonzero(levels_of(model.parent) == model.priors.depth - 1)
    np.testing.assert_allclose(proba[range(len(proba)), found.leaf], proba[:, leaves].max(axis=1))
    return [found.log_likelihood, found.shares.toarray(), proba, found.novelty], truth


@pytest.mark.parametrize("level_prior", LEVEL_PRIORS)
@pytest.mark.parametrize("depth", EXACT_UP_TO)
def test_short_documents_are_exact(depth, level_prior):
    rng = np.random.default_rng(depth)
    model = random_model(random_priors(depth, rng, level_prior), 3, rng)
    documents = [model.draw(length, rng) for length in range(EXACT_UP_TO[depth] + 1)]
    documents.append(rng.multinomial(EXACT_UP_TO[depth], [1 / N_TERMS] * N_TERMS))
    for found, truth in zip(*compare(model, documents), strict=True):
        np.testing.assert_allclose(found, truth, atol=5e-5, rtol=0)


@pytest.mark.parametrize("level_prior", LEVEL_PRIORS)
@pytest.mark.parametrize(("depth", "length"), [(2, 16), (2, 300), (3, 10), (3, 80), (4, 20)])
def test_long_documents_get_a_close_lower_bound(depth, length, level_prior):
    rng = np.random.default_rng([depth, length])
    model = random_model(random_priors(depth, rng, level_prior), 3, rng)
    found, truth = compare(model, [model.draw(length, rng) for _ in range(6)])
    gap = truth[0] - found[0]
    assert gap.min() > -1e-3
    assert gap.max() < 0.75 * (depth - 1)
    for ours, exact in zip(found[1:], truth[1:], strict=True):
        np.testing.assert_allclose(ours, exact, atol=0.1)


@pytest.mark.parametrize("length", [2, 9, 30])
def test_the_shortlist_of_a_wide_tree_loses_little(length):
    rng = np.random.default_rng(length)
    priors = Priors.dirichlet([3, 3, 3], [0.5, 0.1, 0.1], [1, 1])
    model = random_model(priors, 10, rng, n_documents=300)
    found, truth = compare(model, [model.draw(length, rng) for _ in range(3)])
    gap = truth[0] - found[0]
    assert gap.min() > -1e-3
    assert gap.max() < (1e-3 if length <= EXACT_UP_TO[3] else 1)
    np.testing.assert_allclose(found[2], truth[2], atol=0.1)


@pytest.mark.parametrize("level_prior", LEVEL_PRIORS)
def test_the_probabilities_of_all_pairs_of_words_sum_to_one(level_prior):
    rng = np.random.default_rng(0)
    model = random_model(random_priors(3, rng, level_prior), 3, rng)
    words = np.eye(N_TERMS, dtype=int)
    pairs = (words[:, None] + words).reshape(-1, N_TERMS)
    assert np.exp(model.infer(pairs).log_likelihood).sum() == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("depth", [2, 3, 10, 32])
def test_extreme_priors_give_finite_results(depth):
    rng = np.random.default_rng(depth)
    documents = random_counts(10, N_TERMS, 20, rng).toarray()
    documents[0, -1], documents[1] = 10**6, np.eye(N_TERMS)[0]
    low, high = PRIOR_RANGE
    for eta, gamma, scale in itertools.product(PRIOR_RANGE, repeat=3):
        shared = [eta] * depth, [gamma] * (depth - 1)
        for priors in (
            Priors.dirichlet([scale] * depth, *shared),
            Priors.dirichlet([scale] + [low * high / scale] * (depth - 1), *shared),
            Priors.gem(0.001, scale, *shared),
            Priors.gem(0.999, scale, *shared),
        ):
            found = random_model(priors, 2, rng, n_documents=4).infer(documents)
            assert np.isfinite(found.log_likelihood).all(), priors
            assert found.log_likelihood.max() < 1e-4, priors
            np.testing.assert_allclose(found.shares.sum(axis=1), 1)
            assert (found.novelty >= 0).all() and (found.novelty.sum(axis=1) <= 1 + 1e-9).all()
