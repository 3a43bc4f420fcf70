"""The joint probability of words, levels and paths, and sampling the priors from it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import gammaln

from hlda._core.settings import PRIOR_RANGE, Priors, Settings
from hlda._kernels.document import Assignments

# Means of the exponential priors on the priors; `_size_hyperpriors` has gamma's. GEM's mean is
# uniform.
ALPHA_MEAN, ETA_MEAN, GEM_SCALE_MEAN = 10.0, 1.0, 30.0
# Where learning starts, at the root and at the leaves. Common words are slow to rise to the root,
# so it starts with more than its share.
FIRST_ALPHA = 15.0, 3.0
FIRST_ETA = 0.3
PRIOR_DOCUMENTS = 10  # under Gibbs, a topic's prior weighs at least as much as their words

Tally = tuple[np.ndarray, np.ndarray]  # values, and how often each occurs


def _tally(values: np.ndarray) -> Tally:
    times = np.bincount(values)
    found = np.flatnonzero(times)
    return found, times[found]


def _level_tallies(level_totals: np.ndarray) -> list[tuple[Tally, Tally]]:
    """For each level, the documents' words at it, and their words at it or deeper."""
    deeper = np.zeros(len(level_totals), np.int64)
    tallies = []
    for words in level_totals.T[::-1]:
        deeper += words
        tallies.append((_tally(words), _tally(deeper)))
    return tallies[::-1]


def _log_rises(start: float, steps: Tally) -> float:
    """The sum of log Γ(start + n) − log Γ(start) over the tallied n."""
    return float(((gammaln(start + steps[0]) - gammaln(start)) * steps[1]).sum())


@dataclass(frozen=True)
class Joint:
    """All that the joint probability needs of a chain's state."""

    n_terms: int
    n_documents: list[np.ndarray]  # for each level, of its nodes
    n_words: list[np.ndarray]
    cells: list[Tally]  # as Tree.count_frequencies
    levels: list[tuple[Tally, Tally]]  # as _level_tallies

    @classmethod
    def of(cls, assignments: Assignments) -> Joint:
        tree = assignments.tree
        sizes, n_words = (np.split(row, tree.first_nodes()[1:-1]) for row in tree.nodes()[1:])
        levels = _level_tallies(assignments.level_totals)
        return cls(tree.n_terms, sizes, n_words, tree.count_frequencies(), levels)

    @property
    def n_topics(self) -> int:
        return int(sum(map(np.count_nonzero, self.n_documents)))

    def log_probability(self, priors: Priors) -> float:
        return (
            self.of_levels(priors)
            + sum(self.of_words(level, eta) for level, eta in enumerate(priors.eta))
            + sum(self.of_paths(level, gamma) for level, gamma in enumerate(priors.gamma))
        )

    def of_words(self, level: int, eta: float) -> float:
        totals = self.n_words[level]
        return _log_rises(eta, self.cells[level]) - _log_rises(
            self.n_terms * eta, (totals, np.ones(len(totals)))
        )

    def of_paths(self, level: int, gamma: float) -> float:
        """The restaurants at `level`, whose tables are the nodes one level down."""
        customers, tables = self.n_documents[level : level + 2]
        tables = tables[tables > 0]
        chosen = len(tables) * np.log(gamma) + gammaln(tables).sum()
        return float(chosen - _log_rises(gamma, (customers, np.ones(len(customers)))))

    def of_levels(self, priors: Priors) -> float:
        return sum(
            _log_rises(stop, self.levels[level][0])
            + _log_rises(go, self.levels[level + 1][1])
            - _log_rises(stop + go, self.levels[level][1])
            for level, (stop, go) in enumerate(zip(priors.stop, priors.go, strict=True))
        )


def first_priors(settings: Settings) -> Priors:
    """The user's priors, with starting values for those that will be learned."""
    depth = settings.depth
    etas = np.array(settings.eta or np.full(depth, FIRST_ETA))
    gamma = np.array(settings.gamma or np.ones(depth - 1))
    if settings.level_prior == "gem":
        return Priors.gem(settings.gem_mean or 0.5, settings.gem_scale or 10.0, etas, gamma)
    return Priors.dirichlet(
        np.array(settings.alpha or [FIRST_ALPHA[0], *FIRST_ALPHA[1:] * (depth - 1)]), etas, gamma
    )


def _size_hyperpriors(joint: Joint, settings: Settings) -> tuple[float, float]:
    """The mean of gamma's prior, and the least eta below the root.

    Where the chain opens nodes, leaves of one or two documents raise gamma and lower eta, which
    opens more of them. The process gives every node about 1.5 gamma such children, so gamma must
    shrink as the corpus grows. And a document that repeats its words would make a topic alone,
    unless a topic's prior outweighs it.
    """
    if settings.method != "gibbs":
        return 1.0, PRIOR_RANGE[0]
    n_documents, n_words = int(joint.n_documents[0][0]), sum(map(np.sum, joint.n_words))
    least_eta = PRIOR_DOCUMENTS * (n_words / n_documents) / joint.n_terms
    return 1 / n_documents, float(np.clip(least_eta, PRIOR_RANGE[0], FIRST_ETA))


def resample_priors(
    joint: Joint, priors: Priors, settings: Settings, rng: np.random.Generator
) -> Priors:
    """One slice-sampling step for every prior that the user left at "auto"."""
    eta, gamma, alpha = priors.eta.copy(), priors.gamma.copy(), priors.alpha.copy()
    gamma_mean, least_eta = _size_hyperpriors(joint, settings)
    for level in range(priors.depth if settings.eta is None else 0):
        least = least_eta if level else PRIOR_RANGE[0]
        eta[level] = _positive(partial(joint.of_words, level), eta[level], ETA_MEAN, rng, least)
    for level in range(priors.depth - 1 if settings.gamma is None else 0):
        gamma[level] = _positive(partial(joint.of_paths, level), gamma[level], gamma_mean, rng)
    if priors.depth == 1:
        return Priors(priors.stop, priors.go, alpha, eta, gamma)
    if settings.level_prior == "gem":
        return _resample_gem(joint, priors, settings, eta, gamma, rng)

    def with_alpha(level: int, value: float) -> float:
        alpha[level] = value
        return joint.of_levels(Priors.dirichlet(alpha, eta, gamma))

    for level in range(priors.depth if settings.alpha is None else 0):
        alpha[level] = _positive(partial(with_alpha, level), alpha[level], ALPHA_MEAN, rng)
    return Priors.dirichlet(alpha, eta, gamma)


def _resample_gem(
    joint: Joint,
    priors: Priors,
    settings: Settings,
    eta: np.ndarray,
    gamma: np.ndarray,
    rng: np.random.Generator,
) -> Priors:
    def fit(mean: float, scale: float) -> float:
        return joint.of_levels(Priors.gem(mean, scale, eta, gamma)) if 0 < mean < 1 else -np.inf

    scale = settings.gem_scale or priors.stop[0] + priors.go[0]
    mean = settings.gem_mean or _slice(lambda m: fit(m, scale), priors.stop[0] / scale, 0.1, rng)
    if settings.gem_scale is None:
        scale = _positive(partial(fit, mean), scale, GEM_SCALE_MEAN, rng)
    return Priors.gem(mean, scale, eta, gamma)


def _positive(
    log_likelihood: Callable[[float], float],
    value: float,
    mean: float,
    rng: np.random.Generator,
    least: float = PRIOR_RANGE[0],
) -> float:
    """Resample a number, on the log scale, under an exponential prior that starts at `least`."""
    low, high = np.log([least, PRIOR_RANGE[1]])

    def log_density(x: float) -> float:
        value = np.exp(x)
        return log_likelihood(value) - value / mean + x if low <= x <= high else -np.inf

    return float(np.exp(_slice(log_density, np.clip(np.log(value), low, high), 0.5, rng)))


def _slice(
    log_density: Callable[[float], float], x: float, width: float, rng: np.random.Generator
) -> float:
    """Neal's (2003) slice sampler, stepping out and then shrinking."""
    height = log_density(x) - rng.exponential()
    low = x - width * rng.random()
    high = low + width
    while log_density(low) > height:
        low -= width
    while log_density(high) > height:
        high += width
    while True:
        proposal = rng.uniform(low, high)
        if log_density(proposal) >= height:
            return proposal
        low, high = (proposal, high) if proposal < x else (low, proposal)
