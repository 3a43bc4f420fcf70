"""Grows a published tree by a batch of documents, with the search and the sweeps of a fit.

The earlier documents are gone. Their leaves' profiles stand in for them in the search, and their
counts as a frozen background to the sweeps. Nothing old is merged, moved or renumbered.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted
from hlda._core.settings import MAX_TOKENS, Priors, Settings
from hlda._search.extending import extend
from hlda._training.chain import levels_from_prior
from hlda._training.joining import Batch
from hlda._training.joint import first_priors
from hlda._training.state import State
from hlda._utils.randomness import rounded_at_random, stream
from hlda._utils.tables import indicator

LEAF_ALPHA = 3.0  # further words of each document that the sweeps expect at its leaf
LEAST_ETA = 0.1  # in those sweeps, so that new words can enter a topic
# About what fits of real text learn: alpha at any level, and eta at the root and at the leaves.
TYPICAL_ALPHA, TYPICAL_ETA = 2.5, (0.2, 0.02)

Extend = Callable[
    [Fitted, sparse.csr_array, np.ndarray | None, Settings], tuple[np.ndarray, np.ndarray]
]


class Growth(Batch):
    """`counts` may have further terms. The `paths` of the result are the batch's."""

    def __init__(
        self,
        fitted: Fitted,
        counts: sparse.csr_array,
        settings: Settings,
        seed: int,
        vectors: np.ndarray | None = None,
        extend: Extend = extend,
    ) -> None:
        if fitted.profiles is None:
            raise ValueError("A tree cannot grow without its training state.")
        self._old = old = fitted.widened(len(fitted.parent), counts.shape[1])
        _check_room(old, counts)
        self._counts, self._vectors, rng = counts, vectors, stream(seed, 2)
        self._parent, self._paths = parent, paths = extend(old, counts, vectors, settings)
        background = rounded_at_random(old.widened(len(parent), counts.shape[1]).counts, rng)
        self._priors = old.priors
        if len(old.parent) == old.priors.depth < len(parent):
            self._priors = _typical_priors(settings.at_depth(old.priors.depth))
        priors = _for_young_topics(self._priors, settings)
        state = State(seed, priors, paths, levels_from_prior(counts, priors, rng))
        super().__init__(counts, settings, state, background)

    def result(self) -> Fitted:
        n_topics = len(self._parent)
        old = self._old.widened(n_topics, self._counts.shape[1])
        sums = old.vector_sums
        if sums is not None:
            sums = sums + self._summed_vectors(sums, old.n_documents)
        counts, profiles = self.tables()
        return replace(
            old,
            parent=self._parent,
            counts=old.counts + counts,
            n_documents=old.n_documents + np.bincount(self._paths.ravel(), minlength=n_topics),
            priors=self._priors,
            paths=self._paths,
            profiles=old.profiles + profiles,
            vector_sums=sums,
        )

    def _summed_vectors(self, sums: np.ndarray, n_documents: np.ndarray) -> np.ndarray:
        """A batch with no embeddings counts at the mean of its leaves, or of the whole tree."""
        members = indicator(self._paths[:, -1], len(sums), float)
        if self._vectors is not None:
            return members @ self._vectors
        means = sums / n_documents.clip(1)[:, None]
        means[n_documents == 0] = sums.sum(axis=0) / n_documents[0]
        return members.sum(axis=1)[:, None] * means


def _typical_priors(settings: Settings) -> Priors:
    """For a single path that forks. Its own priors are chance, and a batch may teach no better."""
    alpha = settings.alpha or (TYPICAL_ALPHA,) * settings.depth
    eta = settings.eta or tuple(np.geomspace(*TYPICAL_ETA, settings.depth))
    return first_priors(replace(settings, alpha=alpha, eta=eta))


def _for_young_topics(priors: Priors, settings: Settings) -> Priors:
    """The learned priors, made more open for the sweeps. Those that the user set stay.

    Old counts are frozen, so the root would keep every word that it took before a leaf was there.
    """
    eta = priors.eta if settings.eta is not None else priors.eta.clip(LEAST_ETA)
    if settings.alpha is not None or settings.level_prior == "gem":
        return replace(priors, eta=eta)
    alpha = np.append(priors.alpha[:-1], priors.alpha[-1] + LEAF_ALPHA)
    return Priors.dirichlet(alpha.clip(1), eta, priors.gamma)


def _check_room(old: Fitted, counts: sparse.csr_array) -> None:
    """The kernels count in 32 bits, the background included."""
    n_tokens = np.ceil(old.counts.data).sum() + counts.data.sum(dtype=float)
    if max(n_tokens, int(old.n_documents[0]) + counts.shape[0]) > MAX_TOKENS:
        raise ValueError(
            f"With this batch the model would pass its limit of {MAX_TOKENS:,} tokens or documents."
        )
    assert old.profiles is not None
    if old.profiles.sum() > n_tokens + 1:
        raise ValueError("The saved training state has more words in its profiles than tokens.")
