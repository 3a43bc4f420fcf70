"""A start for the Gibbs chain when eta is so small that one document outweighs a topic's prior.

A term then hardly ever enters a topic that lacks it, so the chain keeps whichever level its first
sweeps gave each term. Lowering eta slowly lets the terms settle before they are stuck.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse

from hlda._core.settings import Priors
from hlda._core.slots import renumbered
from hlda._sampler import GibbsSampler
from hlda._training.node_moves import MOVE_NODES_EVERY, move_nodes
from hlda._utils.progress import progress_bar
from hlda._utils.randomness import kernel_seed

MOST_SWEEPS = 300
# A large corpus or tree anneals in fewer sweeps, so that the start takes seconds. Work is counted
# in tokens sampled, and moving a node costs about as much as NODE_WORK of them a sweep.
MOST_WORK, NODE_WORK = 20_000_000, 1000


def annealed(
    counts: sparse.csr_array,
    paths: np.ndarray,
    levels: np.ndarray,
    priors: Priors,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Paths and levels after sweeps in which eta falls to that of `priors`, if it is small."""
    # At this eta a topic's prior weighs as much as a document's words at one level.
    first_eta = min(1, len(levels) / (counts.shape[0] * priors.depth * counts.shape[1]))
    if (priors.eta >= first_eta).all() or len(levels) > MOST_WORK:
        return paths, levels
    sampler = GibbsSampler(counts, paths, widespread_first(counts, levels), priors)
    ratio, share_left, sweep = np.maximum(first_eta / priors.eta, 1), 1.0, 0
    with progress_bar("Annealing", "sweep", leave=False) as bar:
        while share_left > 0:
            now = replace(priors, eta=priors.eta * ratio**share_left)
            work = len(levels) + NODE_WORK * sum(map(len, sampler.tree.nodes()))
            share_left -= max(1 / MOST_SWEEPS, work / MOST_WORK)
            sweep += 1
            sampler.set_priors(now)
            sampler.sweep(kernel_seed(rng))
            if sweep % MOVE_NODES_EVERY == 0:
                sampler = move_nodes(sampler, now, rng)
            bar.update()
    return renumbered(sampler.paths), sampler.levels


def widespread_first(counts: sparse.csr_array, levels: np.ndarray) -> np.ndarray:
    """Each document's levels dealt out again, the shallowest to the terms in most documents."""
    document = np.repeat(np.arange(counts.shape[0], dtype=np.int32), counts.sum(axis=1))
    spread = np.repeat(np.bincount(counts.indices)[counts.indices], counts.data)
    dealt = np.empty_like(levels)
    dealt[np.lexsort((-spread, document))] = levels[np.lexsort((levels, document))]
    return dealt
