"""The sweeps behind `method="auto"`, which follow the search for a shape. They are not exact.

Paths stay as they are, and words find their levels, until the joint probability levels off.
The counts published are an average over sweeps.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted
from hlda._core.settings import Priors, Settings, Sweep
from hlda._core.slots import publish
from hlda._training.joint import resample_priors
from hlda._training.seated import SeatedDocuments
from hlda._training.state import has_levelled
from hlda._utils.randomness import kernel_seed, stream
from hlda._utils.tables import indicator
from hlda._utils.threads import Map

BURN_IN = 7  # sweeps before counts are averaged
WINDOW = 3  # of the stopping rule
MEMORY = 8  # the average forgets at this pace
ALL_BUT_STRAYS = 0.9  # of a parent's documents: a child with these counts as its only one


@dataclass(frozen=True)
class Stage:
    """Where the sweeps stand."""

    priors: Priors
    keeps_priors: bool = False
    trace: tuple[float, ...] = ()
    shaped_at: int = 0  # the sweeps before this shape, which release 1 changed between them
    n_averaged: int = 0
    average: sparse.csr_array | None = None  # (nodes, terms)


class Settling:
    def __init__(
        self, documents: SeatedDocuments, settings: Settings, seed: int, stage: Stage
    ) -> None:
        self._documents, self._settings, self._seed, self.stage = documents, settings, seed, stage

    @property
    def converged(self) -> bool:
        now = self.stage
        trace = list(now.trace[now.shaped_at :])
        return now.n_averaged >= MEMORY and has_levelled(trace, WINDOW, self._settings.tol)

    def sweep(self) -> Sweep:
        documents, settings, now = self._documents, self._settings, self.stage
        rng, age = stream(self._seed, 1, len(now.trace)), len(now.trace) - now.shaped_at
        with Map(settings.n_threads) as run:
            documents.sweep(now.priors, kernel_seed(rng), run)
            joint = documents.joint(run)
        learns = age % 2 and not now.keeps_priors
        priors = resample_priors(joint, now.priors, settings, rng) if learns else now.priors
        now = replace(now, priors=priors, trace=(*now.trace, joint.log_probability(priors)))
        if age >= BURN_IN:
            average, share = documents.counts().astype(float), 1 / min(now.n_averaged + 1, MEMORY)
            if now.average is not None:
                average = share * average + (1 - share) * now.average
            now = replace(now, n_averaged=now.n_averaged + 1, average=average)
        self.stage = now
        return Sweep(now.trace[-1], joint.n_topics)

    def counts(self) -> sparse.csr_array:
        """(nodes, terms): the average, or the last sweep's if there is none yet."""
        return self._documents.counts() if self.stage.average is None else self.stage.average

    def result(self) -> Fitted:
        documents = self._documents
        tables = documents.nodes(), self.counts(), documents.profiles()
        return pool_chains(publish(*tables, self.stage.priors, documents.paths))


def pool_chains(fitted: Fitted) -> Fitted:
    """Give an only child below the first level and its parent the same words, in their shares.

    They have the same documents, so which of the two took a word is mostly chance. Beside a stray
    sibling, the parent would be left with the few words that the two happen to share.
    """
    parent = fitted.parent
    head = np.arange(len(parent))
    is_only = fitted.n_documents >= ALL_BUT_STRAYS * fitted.n_documents[parent]
    for topic in np.flatnonzero((parent > 0) & is_only):
        head[topic] = head[parent[topic]]
    n_words = fitted.counts.sum(axis=1)
    share = n_words / np.bincount(head, n_words).clip(1e-300)[head]
    counts = sparse.diags_array(share) @ (indicator(head, len(head), float) @ fitted.counts)[head]
    counts.sort_indices()
    return replace(fitted, counts=counts)
