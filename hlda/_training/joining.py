"""Counts further documents into the tree of a sample, which stays as it is meanwhile.

No batch depends on another, so they may be taken in any order and on any machine.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted, levels_of, paths_to
from hlda._core.slots import slot_parents
from hlda._training.seated import SeatedDocuments
from hlda._training.settling import pool_chains
from hlda._training.state import levels_from_prior
from hlda._utils.randomness import kernel_seed, rounded_at_random
from hlda._utils.tables import indicator
from hlda._utils.threads import Map

SWEEPS = 4  # the topics are known, so a document's words soon find their levels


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
    parents, slot, topic = slot_parents(guide.parent)
    levels, background = levels_from_prior(counts, priors, rng), guide.counts[topic]
    with Map(n_threads) as run:
        documents = SeatedDocuments(
            counts, slot[paths], levels, parents, run, rounded_at_random(background, rng)
        )
        for _ in range(SWEEPS):
            documents.sweep(priors, kernel_seed(rng), run)
    words, profiles = (
        sparse.csr_array(table[np.argsort(topic)], dtype=float)
        for table in (documents.counts(), documents.profiles())
    )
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
