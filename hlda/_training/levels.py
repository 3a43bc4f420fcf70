"""The chain behind `method="auto"`, which samples levels on the paths that a search found.

It is not exact. The documents are cut into fixed shards, and each is sampled against the counts of
the sweep's start and its own changes. Sums of integers have no order, so threads leave no trace.
The counts published are an average over sweeps.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse

from hlda._core.fitted import Fitted, subtree_matrix
from hlda._core.paths import parents_of
from hlda._core.settings import Settings, Sweep
from hlda._kernels.document import Assignments
from hlda._sampler import Shard
from hlda._training.chain import Chain
from hlda._training.state import State
from hlda._utils.randomness import kernel_seed
from hlda._utils.tables import indicator, leaf_profiles, with_small_indices
from hlda._utils.threads import Map, even_spans

BURN_IN = 7  # sweeps before counts are averaged
WINDOW = 3  # of the stopping rule
MEMORY = 8  # the average forgets at this pace
ALL_BUT_STRAYS = 0.9  # of a parent's documents: a child with these counts as its only one
# A shard copies the root's counts, so it has several tokens for each of them.
TOKENS_A_TERM, FEWEST_TOKENS, MOST_TOKENS = 6, 4000, 1_000_000


class LevelChain(Chain):
    """A `background` has the (nodes, terms) whole counts of other documents, which stay."""

    def __init__(
        self,
        counts: sparse.csr_array,
        settings: Settings,
        state: State,
        background: sparse.csr_array | None = None,
    ) -> None:
        parent = parents_of(state.paths)
        with Map(settings.n_threads) as run:
            self._profiles = leaf_profiles(counts, state.paths[:, -1], len(parent), run)
        cells = _cells(parent, self._profiles, background)
        super().__init__(Assignments(counts, state.paths, state.levels, cells), settings, state)
        self._background = None
        if background is not None:
            self._assignments.tree.add_words(background.sum(axis=1, dtype=np.int32))
            self._background = self._assignments.tree.counts()

        order = np.lexsort(state.paths.T[::-1])
        work = np.append(0, (self._assignments.level_totals.sum(axis=1)[order] + 8).cumsum())
        size = np.clip(
            TOKENS_A_TERM * np.count_nonzero(np.diff(cells.indptr)), FEWEST_TOKENS, MOST_TOKENS
        )
        spans = even_spans(work, 0, len(order), 1 + work[-1] // size)
        self._shards = [Shard(self._assignments, order[start:stop]) for start, stop in spans]
        self._on_shards(Shard.count)

    @property
    def converged(self) -> bool:
        return self._state.n_averaged >= MEMORY and self._has_levelled(WINDOW)

    def sweep(self) -> Sweep:
        sweep, state = super().sweep(), self._state
        if len(state.trace) > BURN_IN:
            share = 1 / min(state.n_averaged + 1, MEMORY)
            average = share * self._present_counts()
            if state.average is not None:
                average += (1 - share) * state.average
            self._state = replace(state, average=average, n_averaged=state.n_averaged + 1)
        return sweep

    def profiles(self) -> sparse.csr_array:
        return self._profiles

    def result(self) -> Fitted:
        return pool_chains(super().result())

    @property
    def _learns_priors(self) -> bool:
        return len(self._state.trace) % 2 == 1

    def sample(self, rng: np.random.Generator) -> None:
        seed = kernel_seed(rng)
        self._on_shards(lambda shard: shard.sweep(self._state.priors, seed))

    def _on_shards(self, step: Callable[[Shard], None]) -> None:
        with Map(self.settings.n_threads) as run:
            run(step, self._shards)
        for shard in self._shards:
            shard.commit()

    def _present_counts(self) -> sparse.csr_array:
        counts = super()._present_counts()
        return counts if self._background is None else counts - self._background


def _cells(
    parent: np.ndarray, profiles: sparse.csr_array, background: sparse.csr_array | None
) -> sparse.csc_array:
    """(nodes, terms): the background, with a cell for just the terms of each node's leaves."""
    cells = with_small_indices(subtree_matrix(parent)).astype(np.int32) @ profiles
    cells.data[:] = 1
    if background is not None:
        cells += cells * background
    cells.data -= 1
    return cells.tocsc()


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
