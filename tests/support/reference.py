"""hLDA in plain Python, straight from its equations, for checking the compiled sampler.

Nothing here imports `hlda`. A document is a sorted tuple of term ids. A path is a tuple of node
numbers, one a level, numbered within the level. A state is `(paths, levels)`, with one tuple of
levels a document.
"""

from __future__ import annotations

import itertools
import math
from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy import stats

NEW = -1


@dataclass(frozen=True)
class Model:
    n_terms: int
    eta: tuple
    gamma: tuple
    alpha: tuple | None = None
    gem: tuple | None = None  # (mean, scale), in place of alpha

    @property
    def depth(self):
        return len(self.eta)

    def log_levels(self, levels):
        """log p(z) of one document, with its proportions integrated out."""
        sizes = [levels.count(level) for level in range(self.depth)]
        if self.gem is None:
            return log_urn(sizes, self.alpha)
        mean, scale = self.gem
        return sum(
            log_urn([sizes[level], sum(sizes[level + 1 :])], [mean * scale, (1 - mean) * scale])
            for level in range(self.depth - 1)
        )

    def log_paths(self, paths):
        """log p(c), one customer after another."""
        served, total = Counter(), 0.0
        for path in paths:
            for level, gamma in enumerate(self.gamma):
                table, restaurant = served[path[: level + 2]], served[path[: level + 1]]
                total += math.log((table or gamma) / (restaurant + gamma))
            served.update(path[: level + 1] for level in range(self.depth))
        return total

    def log_words(self, documents, paths, levels):
        """log p(w | c, z), with the topics integrated out."""
        return sum(
            log_urn(counts, [self.eta[level]] * self.n_terms)
            for (level, _), counts in self.node_counts(documents, paths, levels).items()
        )

    def log_joint(self, documents, paths, levels):
        return (
            self.log_paths(paths)
            + sum(map(self.log_levels, levels))
            + self.log_words(documents, paths, levels)
        )

    def node_counts(self, documents, paths, levels):
        counts = {}
        for document, path, its_levels in zip(documents, paths, levels, strict=True):
            for term, level in zip(document, its_levels, strict=True):
                counts.setdefault((level, path[level]), [0] * self.n_terms)[term] += 1
        return counts


def log_urn(counts, prior):
    """The Dirichlet-multinomial probability of one sequence with these counts."""
    total = math.lgamma(sum(prior)) - math.lgamma(sum(prior) + sum(counts))
    for count, weight in zip(counts, prior, strict=True):
        total += math.lgamma(weight + count) - math.lgamma(weight)
    return total


def renumber(paths):
    """Number each level's nodes in order of first use, so that equal trees compare equal."""
    columns = []
    for column in zip(*paths, strict=True):
        numbers = {}
        columns.append([numbers.setdefault(node, len(numbers)) for node in column])
    return tuple(zip(*columns, strict=True))


def candidates(others, depth):
    """Every leaf of the other documents, and a new branch under every inner node."""
    stems = {(0,)} | {path[:length] for path in others for length in range(1, depth + 1)}
    return sorted(stem + (NEW,) * (depth - len(stem)) for stem in stems)


def all_trees(n_documents, depth):
    trees = [()]
    for _ in range(n_documents):
        trees = [renumber((*tree, path)) for tree in trees for path in candidates(tree, depth)]
    return trees


def all_levels(documents, depth):
    choices = [itertools.product(range(depth), repeat=len(document)) for document in documents]
    return list(itertools.product(*choices))


def normalised(log_weights):
    top = max(log_weights.values())
    total = sum(math.exp(weight - top) for weight in log_weights.values())
    return {key: math.exp(weight - top) / total for key, weight in log_weights.items()}


def posterior(model, documents):
    """The probability of every state."""
    states = itertools.product(
        all_trees(len(documents), model.depth), all_levels(documents, model.depth)
    )
    return normalised({state: model.log_joint(documents, *state) for state in states})


def path_conditional(model, documents, paths, levels, index):
    """One document's path given all else, as a ratio of joint probabilities."""
    before, after = paths[:index], paths[index + 1 :]
    return normalised(
        {
            path: model.log_joint(documents, (*before, path, *after), levels)
            for path in candidates(before + after, model.depth)
        }
    )


def draw_state(model, lengths, rng):
    """Paths and levels from the prior."""
    paths, levels = (), []
    for length in lengths:
        options = candidates(paths, model.depth)
        weights = [math.exp(model.log_paths((*paths, path))) for path in options]
        paths = renumber((*paths, rng.choices(options, weights)[0]))
        own = ()
        for _ in range(length):
            weights = [math.exp(model.log_levels((*own, level))) for level in range(model.depth)]
            own += (rng.choices(range(model.depth), weights)[0],)
        levels.append(own)
    return paths, tuple(levels)


def draw_words(model, paths, levels, rng):
    """Fresh words for a state, each node an urn. Returns the documents and their levels, sorted."""
    urns, documents, sorted_levels = {}, [], []
    for path, its_levels in zip(paths, levels, strict=True):
        words = []
        for level in its_levels:
            urn = urns.setdefault((level, path[level]), [model.eta[level]] * model.n_terms)
            term = rng.choices(range(model.n_terms), urn)[0]
            urn[term] += 1
            words.append((term, level))
        rng.shuffle(words)  # or the order within a repeated term would depend on the last sweep
        words.sort(key=lambda word: word[0])
        documents.append(tuple(term for term, _ in words))
        sorted_levels.append(tuple(level for _, level in words))
    return tuple(documents), tuple(sorted_levels)


def sweep(model, documents, paths, levels, rng, drop=None):
    """One sweep of collapsed Gibbs sampling. `drop` names a term to leave out of the path score."""
    paths, levels = list(paths), [list(own) for own in levels]
    for index, document in enumerate(documents):
        others = [rows[:index] + rows[index + 1 :] for rows in (documents, paths, levels)]
        counts = model.node_counts(*others)
        options = candidates(others[1], model.depth)
        weights = [
            math.exp(model.log_paths((*others[1], path)))
            * _likelihood(model, counts, path, document, levels[index], drop)
            for path in options
        ]
        paths[index] = rng.choices(options, weights)[0]
        paths = list(renumber(paths))
        for word, term in enumerate(document):
            counts = model.node_counts(documents, paths, levels)
            old, weights = levels[index][word], []
            for level, eta in enumerate(model.eta):
                levels[index][word] = level
                node = counts.get((level, paths[index][level]), [0] * model.n_terms)
                own = level == old
                topic = (node[term] - own + eta) / (sum(node) - own + model.n_terms * eta)
                weights.append(math.exp(model.log_levels(levels[index])) * topic)
            levels[index][word] = rng.choices(range(model.depth), weights)[0]
    return tuple(paths), tuple(map(tuple, levels))


def _likelihood(model, counts, path, document, levels, drop):
    """The Gamma ratios of the path score, as a product over the document's words."""
    value = 1.0
    for level, eta in enumerate(model.eta):
        if drop == "ancestors" and level < model.depth - 1 and path[level] != NEW:
            continue
        node = counts.get((level, path[level]), [0] * model.n_terms)
        words = [term for term, own in zip(document, levels, strict=True) if own == level]
        for seen, term in enumerate(words):
            repeats = 0 if drop == "repeats" else words[:seen].count(term)
            value *= (node[term] + repeats + eta) / (sum(node) + seen + model.n_terms * eta)
    return value


def p_value(draws, probabilities):
    """Pearson's test of independent `draws` against `probabilities`, rare outcomes pooled."""
    seen = Counter(draws)
    if not seen.keys() <= probabilities.keys():
        return 0.0
    bins = [[0, 0.0]]
    for outcome in sorted(probabilities, key=probabilities.get, reverse=True):
        if bins[-1][1] >= 10:
            bins.append([0, 0.0])
        bins[-1][0] += seen[outcome]
        bins[-1][1] += probabilities[outcome] * len(draws)
    if bins[-1][1] < 10:
        bins[-2:] = [np.add(*bins[-2:])]
    return float(stats.chisquare(*np.transpose(bins)).pvalue)


def marginal(probabilities, summary):
    """The distribution of `summary(outcome)`."""
    totals = Counter()
    for outcome, probability in probabilities.items():
        totals[summary(outcome)] += probability
    return totals
