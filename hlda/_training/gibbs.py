"""The chain behind `method="gibbs"`, whose every step keeps the posterior invariant; its start."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse

from hlda._core.paths import numbered
from hlda._core.settings import Settings
from hlda._kernels.document import Assignments
from hlda._sampler import GibbsSampler
from hlda._training.chain import Chain
from hlda._training.node_moves import move_nodes
from hlda._training.state import State
from hlda._utils.progress import progress_bar
from hlda._utils.randomness import kernel_seed, stream
from hlda._utils.tables import leaf_profiles

WINDOW = 20  # of the stopping rule
MOVE_NODES_EVERY = 5  # sweeps
REBUILD_EVERY = 40  # a new tree has no free nodes, and no dense rows that have thinned out
PACK_EVERY = 10
MOST_ANNEALING_SWEEPS = 300
# A large corpus or tree anneals in fewer sweeps, so that the start takes seconds. Work is counted
# in tokens sampled, and moving a node costs about as much as NODE_WORK of them a sweep.
MOST_WORK, NODE_WORK = 20_000_000, 1000


def is_textbook(settings: Settings) -> bool:
    """Whether the chain starts from the prior, and moves only one document at a time."""
    return settings.method == "gibbs" and settings.init == "prior" and settings.branching is None


class GibbsChain(Chain):
    def __init__(self, counts: sparse.csr_array, settings: Settings, state: State) -> None:
        super().__init__(Assignments(counts, state.paths, state.levels), settings, state)
        self._sampler = GibbsSampler(self._assignments)

    @property
    def converged(self) -> bool:
        return self._has_levelled(WINDOW)

    def profiles(self) -> sparse.csr_array:
        leaf = self._assignments.paths[:, -1]
        return leaf_profiles(self._assignments.counts, leaf, leaf.max() + 1)

    def sample(self, rng: np.random.Generator) -> None:
        n_sweeps, priors, now = len(self._state.trace), self._state.priors, self._assignments
        moves_nodes = priors.depth > 2 and not is_textbook(self.settings)
        if moves_nodes and n_sweeps % MOVE_NODES_EVERY == MOVE_NODES_EVERY - 1:
            now = move_nodes(now, priors, rng)
        elif n_sweeps % REBUILD_EVERY == REBUILD_EVERY // 4:
            now = Assignments(now.counts, numbered(now.paths), now.levels)
        elif n_sweeps % PACK_EVERY == 2:
            now.tree.pack()
        if now is not self._assignments:
            self._assignments, self._sampler = now, GibbsSampler(now)
        self._sampler.sweep(priors, kernel_seed(rng))


def annealed(counts: sparse.csr_array, settings: Settings, state: State) -> State:
    """The start after sweeps in which eta falls to the user's, if that is small.

    Where one document outweighs a topic's prior, a term hardly ever enters a topic that lacks it,
    so the chain would keep whichever level its first sweeps gave each term.
    """
    priors, n_tokens, rng = state.priors, len(state.levels), stream(state.seed, 2)
    # At this eta a topic's prior weighs as much as a document's words at one level.
    first_eta = min(1, n_tokens / (counts.shape[0] * priors.depth * counts.shape[1]))
    is_small = settings.eta is not None and priors.depth > 1 and (priors.eta < first_eta).any()
    # The textbook's start and the sizes of a `branching` must reach the chain as they are.
    keeps_start = settings.init == "prior" or settings.branching is not None
    if keeps_start or not is_small or n_tokens > MOST_WORK:
        return state
    sampler = GibbsSampler(Assignments(counts, state.paths, widespread_first(counts, state.levels)))
    ratio, share_left, sweep = np.maximum(first_eta / priors.eta, 1), 1.0, 0
    with progress_bar("Annealing", "sweep", leave=False) as bar:
        while share_left > 0:
            now = replace(priors, eta=priors.eta * ratio**share_left)
            work = n_tokens + NODE_WORK * int(sampler.assignments.tree.first_nodes()[-1])
            share_left -= max(1 / MOST_ANNEALING_SWEEPS, work / MOST_WORK)
            sweep += 1
            sampler.sweep(now, kernel_seed(rng))
            if sweep % MOVE_NODES_EVERY == 0:
                sampler = GibbsSampler(move_nodes(sampler.assignments, now, rng))
            bar.update()
    end = sampler.assignments
    return replace(state, paths=numbered(end.paths), levels=end.levels)


def widespread_first(counts: sparse.csr_array, levels: np.ndarray) -> np.ndarray:
    """Each document's levels dealt out again, the shallowest to the terms in most documents."""
    document = np.repeat(np.arange(counts.shape[0], dtype=np.int32), counts.sum(axis=1))
    spread = np.repeat(np.bincount(counts.indices)[counts.indices], counts.data)
    dealt = np.empty_like(levels)
    dealt[np.lexsort((-spread, document))] = levels[np.lexsort((levels, document))]
    return dealt
