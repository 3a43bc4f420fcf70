"""Counts further documents into a published tree, which stays as it is meanwhile.

No batch depends on another, so they may be taken in any order and on any machine.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted, levels_of, paths_to
from hlda._core.paths import numbered
from hlda._core.settings import Settings
from hlda._training.chain import levels_from_prior
from hlda._training.levels import LevelChain, pool_chains
from hlda._training.state import State
from hlda._utils.randomness import rounded_at_random
from hlda._utils.tables import indicator

SWEEPS = 4  # the topics are known, so a document's words soon find their levels


class Batch(LevelChain):
    """A chain for documents whose `state.paths` are topics of a tree, which may hold no document.

    The sweeps see the tree's (topics, terms) `background` of whole counts, and keep their priors.
    """

    def __init__(
        self,
        counts: sparse.csr_array,
        settings: Settings,
        state: State,
        background: sparse.csr_array,
    ) -> None:
        nodes = numbered(state.paths)
        topic = np.zeros(nodes.max(initial=state.priors.depth - 1) + 1, np.intp)
        topic[nodes] = state.paths
        super().__init__(counts, settings, replace(state, paths=nodes), background[topic])
        self._to_topics = indicator(topic, background.shape[0], float)

    def tables(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """The (topics, terms) counts and profiles of these documents alone."""
        counts, profiles = self._to_topics @ self.counts().T, self._to_topics @ self.profiles()
        return counts.sorted_indices(), profiles.sorted_indices()

    @property
    def _learns_priors(self) -> bool:
        return False


def share_of(
    guide: Fitted,
    counts: sparse.csr_array,
    leaf: np.ndarray,
    vectors: np.ndarray | None,
    rng: np.random.Generator,
    n_threads: int,
) -> Fitted:
    """The tree of `guide`, holding only these documents, each at its `leaf`."""
    priors, n_topics = guide.priors, len(guide.parent)
    leaf = _with_empty_rows_dealt(guide, counts, leaf, rng)
    paths = paths_to(leaf, guide.parent, priors.depth)
    state = State(0, priors, paths, levels_from_prior(counts, priors, rng))
    batch = Batch(
        counts, Settings(n_threads=n_threads), state, rounded_at_random(guide.counts, rng)
    )
    for _ in range(SWEEPS):
        batch.sample(rng)
    words, profiles = batch.tables()
    return replace(
        pool_chains(replace(guide, counts=words)),
        n_documents=np.bincount(paths.ravel(), minlength=n_topics),
        paths=None,
        profiles=profiles,
        vector_sums=_summed_vectors(guide, leaf, vectors),
    )


def summed(first: Fitted, *others: Fitted) -> Fitted:
    """One tree with the documents of them all. They have the same topics and terms."""
    totals = {
        name: sum((getattr(other, name) for other in others), start)
        for name in ("counts", "n_documents", "profiles", "vector_sums")
        if (start := getattr(first, name)) is not None
    }
    return replace(first, paths=None, **totals)


def _with_empty_rows_dealt(
    guide: Fitted, counts: sparse.csr_array, leaf: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """They would all take the largest leaf. Dealt by size, they leave the topics' shares alone."""
    sizes = guide.n_documents * (levels_of(guide.parent) == guide.priors.depth - 1)
    dealt = rng.choice(len(sizes), len(leaf), p=sizes / sizes.sum()).astype(np.int32)
    return np.where(np.diff(counts.indptr) > 0, leaf, dealt)


def _summed_vectors(
    guide: Fitted, leaf: np.ndarray, vectors: np.ndarray | None
) -> np.ndarray | None:
    """A document with no embedding counts at the mean of its leaf."""
    if guide.vector_sums is None:
        return None
    members = indicator(leaf, len(guide.parent), float)
    if vectors is not None:
        return members @ vectors
    return guide.vector_sums * (members.sum(axis=1) / guide.n_documents.clip(1))[:, None]
